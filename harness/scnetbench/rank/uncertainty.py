"""Which differences in a ranking are real: intervals, ties with the leader, and the leader's corrected score."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

ALPHA = 0.05
COLUMNS = ["score_low", "score_high", "gap", "gap_low", "gap_high", "tied", "corrected"]
DRAWS = 1000
GROUPS = 256
"""For the correction, cells are pooled at random in this many groups."""
REACH = 3
"""A run that trails by this many margins of error would never be picked."""

Floats: TypeAlias = NDArray[np.float64]
Influences: TypeAlias = Callable[[str], Floats]
"""From a partition's key to each cell's influence on its score."""
Entry: TypeAlias = tuple[tuple[tuple[float, str], ...], ...]
"""For each seed, the score and partition of the runs that a pipeline's score was picked from, highest first."""


@dataclass(frozen=True)
class Estimate:
    """A pipeline's mean score over its seeds, and the two sources of its noise."""

    score: float
    cells: Floats
    """Each cell's influence on the mean."""
    n_seeds: int = 1
    of_seeds: float = 0
    """The variance of the mean, going by the differences between seeds."""
    of_both: float = 0
    """The variance that cells and seeds both count, since seeds differ by which cells they get wrong."""

    @classmethod
    def of(cls, entry: Entry, influence: Influences) -> "Estimate":
        scores, partitions = zip(*(runs[0] for runs in entry), strict=True)
        if len(entry) == 1:
            return cls(scores[0], influence(partitions[0]))
        cells, n_seeds = np.array([influence(partition) for partition in partitions]), len(entry)
        variances = np.var(scores, ddof=1) / n_seeds, cells.var(axis=0, ddof=1).sum() / n_seeds
        return cls(float(np.mean(scores)), cells.mean(axis=0), n_seeds, *variances)


def uncertainty(candidates: pd.DataFrame, influence: Influences) -> pd.DataFrame:
    """The ``COLUMNS`` by pipeline, from runs with a ``pipeline``, ``contest``, ``score`` and ``partition``.

    The leader's runs come first.
    """
    by_pipeline = _entries(candidates)
    entries = list(dict.fromkeys(by_pipeline.values()))  # Pipelines with the same partitions are one comparison.
    leader = Estimate.of(entries[0], influence)
    rows = []
    for entry in entries:
        own = leader if entry is entries[0] else Estimate.of(entry, influence)
        paired = 0 if own is leader else _margin(leader.cells - own.cells, leader, own)
        rows.append((own.score, max(0, own.of_seeds - own.of_both), _margin(own.cells, own), paired))
    score, seed_variance, margin, gap_margin = np.array(rows).T
    gap = np.maximum(leader.score - score, 0)
    bonferroni = ndtri(ALPHA / 2 / max(1, len(entries) - 1)) / ndtri(ALPHA / 2)
    contenders = [(entries[at], seed_variance[at]) for at in np.flatnonzero(gap <= REACH * gap_margin)]
    corrected = _held_out_score(contenders, influence, REACH * _margin(leader.cells))
    columns = [
        *(np.maximum(score - margin, -1), np.minimum(score + margin, 1), gap, gap - gap_margin, gap + gap_margin),
        *(gap <= bonferroni * gap_margin + 1e-12, np.where(gap == 0, min(corrected, leader.score), np.nan)),
    ]
    places = {entry: place for place, entry in enumerate(entries)}
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    return table.iloc[[places[entry] for entry in by_pipeline.values()]].set_axis(list(by_pipeline))


def _entries(candidates: pd.DataFrame) -> dict[str, Entry]:
    found: dict[str, dict[int, set[tuple[float, str]]]] = {}
    columns = (candidates[name].tolist() for name in ("pipeline", "contest", "score", "partition"))
    for pipeline, contest, score, partition in zip(*columns, strict=True):
        found.setdefault(pipeline, {}).setdefault(contest, set()).add((score, partition))
    return {name: tuple(tuple(sorted(runs, reverse=True)) for runs in seeds.values()) for name, seeds in found.items()}


def _margin(cells: Floats, *estimates: Estimate) -> float:
    """Half an interval's width. Each source of noise has Student's t for its own number of samples."""
    of_cells = max(0, np.einsum("i,i", cells, cells) - sum(each.of_both for each in estimates))
    sources = [(of_cells, len(cells)), *((each.of_seeds, each.n_seeds) for each in estimates)]
    return sum(variance * stdtrit(count - 1, ALPHA / 2) ** 2 for variance, count in sources if count > 1) ** 0.5


def _held_out_score(contenders: list[tuple[Entry, float]], influence: Influences, reach: float) -> float:
    """The mean score, on one half of the data, of the run that wins on the other half.

    Scores on two halves are the full score plus and minus one draw of its noise, and are independent of each other.
    """
    random = np.random.default_rng(0)

    def normal(*shape: int) -> Any:
        draws = random.standard_normal((*shape, DRAWS // 2), np.float32)
        return np.concatenate([draws, -draws], axis=-1)

    n_cells = len(influence(contenders[0][0][0][0][1]))
    groups, signs, weights = random.permutation(n_cells) % GROUPS, random.choice([-1.0, 1.0], n_cells), normal(GROUPS)

    @cache
    def pooled(partition: str) -> Any:
        return np.bincount(groups, signs * influence(partition), GROUPS).astype(np.float32)

    def halves(runs: tuple[tuple[float, str], ...]) -> Floats:
        near = [(score, partition) for score, partition in runs if score >= runs[0][0] - reach]
        scores = np.array([score for score, _ in near])
        noise = np.einsum("rg,gd->rd", np.array([pooled(partition) for _, partition in near]), weights)
        picked = (scores[:, None] + noise).argmax(axis=0)
        return scores[picked] + [[1], [-1]] * noise[picked, np.arange(DRAWS)]

    winner = np.full((2, DRAWS), -np.inf)
    for entry, seed_variance in contenders:
        own = np.mean([halves(runs) for runs in entry], axis=0) + [[1], [-1]] * normal() * seed_variance**0.5
        winner = np.where(own[0] > winner[0], own, winner)
    return float(winner[1].mean())
