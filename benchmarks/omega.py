"""Omega against 40 marker genes, beside omega-index-py3 on up to 3,000 cells; and alone on 68,000."""

from collections.abc import Iterator

import numpy as np
from omega_index_py3 import Omega

import scnetbench as snb

from .common import Row, features, load, name_of, timed


def measure(sources: list[str]) -> Iterator[Row]:
    for source in [*sources, "simulated-3000", "simulated-68000"]:
        compared = source != "simulated-68000"
        cells = np.random.default_rng(0).permutation(load(source).n_obs)[: 3000 if compared else None]
        labels = load(source).obs["cell_type"].factorize()[0][cells]
        membership = features(source, n_genes=40, reduce="none").counts[cells].toarray() > 0
        snb.omega(labels[:200], membership[:200])
        ours, value = timed(snb.omega, labels, membership)
        row = {"data": name_of(source), "cells": len(cells), "ours s": ours}
        if compared:
            communities = [labels[:, None] == np.unique(labels), membership]
            lists = [dict(enumerate(np.flatnonzero(column).tolist() for column in each.T)) for each in communities]
            theirs, reference = timed(Omega, *lists)
            row |= {"theirs s": theirs, "ratio": theirs / ours, "difference": abs(value - reference.omega_score)}
        yield row
