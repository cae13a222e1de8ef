"""Native Infomap beside the infomap library, on one core.

Agreement is the ARI of each of the library's levels with the nearest level of another fit: ours, or its own from
another seed.
"""

from collections.abc import Iterator

import numpy as np

from scnetbench.scoring.agreement import ari

from .common import Row, name_of
from .engines import Fitted, networks_of, side_by_side, warm_up

MARKOV_TIMES = [0.5, 1, 3, 10]
SEEDS = 2


def measure(sources: list[str]) -> Iterator[Row]:
    for source in [*sources, "simulated-5000"]:
        graphs = list(networks_of(source))
        for graph in graphs:
            warm_up("infomap", "infomap", graph)
        for two_level in (True, False):
            cases = [
                side_by_side("infomap", "infomap", graph, SEEDS, markov_time=time, two_level=two_level)
                for graph in graphs
                for time in MARKOV_TIMES
            ]
            seconds, lengths = (
                np.array([[[getattr(each, field) for each in fits] for fits in case] for case in cases]).mean(axis=2)
                for field in ("seconds", "objective")
            )
            longer = 100 * (lengths[:, 0] / lengths[:, 1] - 1)
            yield {
                "data": name_of(source),
                "levels": "two" if two_level else "all",
                "native ms": 1000 * seconds[:, 0].mean(),
                "infomap ms": 1000 * seconds[:, 1].mean(),
                "ratio": seconds[:, 1].sum() / seconds[:, 0].sum(),
                "mean % longer": longer.mean(),
                "worst % longer": longer.max(),
                "agreement": np.mean([_agreement(theirs, ours) for ours, theirs in cases]),
                "its own": np.mean([_agreement(theirs, theirs) for _, theirs in cases]),
            }


def _agreement(references: list[Fitted], others: list[Fitted]) -> float:
    pairs = [(a, b) for a in references for b in others if a is not b]
    return float(np.mean([np.mean([max(ari(x, y) for y in b.levels) for x in a.levels]) for a, b in pairs]))
