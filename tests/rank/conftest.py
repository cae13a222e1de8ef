from itertools import count

import numpy as np
import pandas as pd
import pytest

import scnetbench as snb
from scnetbench.partition import canonical, with_singletons
from scnetbench.scoring.agreement import ari
from scnetbench.store.writer import writing


@pytest.fixture
def stored(tmp_path):
    """Results with chooseR off, from given types and pipelines.

    A pipeline is a dict of its ``partitions``, one for each resolution from 1 up, and optionally its ``name``,
    ``dataset``, ``seed``, ``method`` and grid keys.
    """
    numbers = count()

    def store(types, pipelines):
        folder = tmp_path / f"results{next(numbers)}"
        with writing(folder) as writer:
            entries = [_filed(writer, types, number, **each) for number, each in enumerate(pipelines)]
            names = pd.Series([f"cell{number}" for number in range(len(types))]).to_json(orient="values")
            labels = {"codes": writer.add_array(types), "categories": list(range(types.max() + 1))}
            dataset = {
                "n_cells": len(types),
                "notes": [],
                "names": writer.add_array(np.frombuffer(names.encode(), np.uint8)),
                "labels": {"type": labels | {"n_scored": int((types >= 0).sum())}},
                "markers": None,
                "scorers": [{"key": "ari", "score": "ari", "labels": "type"}],
            }
            datasets = [dataset | {"name": name} for name in dict.fromkeys(each["dataset"] for each in entries)]
            writer.begin_job({"rule": "chooser", "datasets": datasets, "pipelines": entries})
        return snb.load(folder)

    return store


def _filed(writer, types, number, partitions, name=None, dataset="data", seed=0, method="leiden", **keys):
    name = name or " ".join([*(f"{key}={value}" for key, value in keys.items()), method])
    fits = [f"{number} {place}" for place in range(len(partitions))]
    for fit, partition in zip(fits, map(canonical, partitions), strict=True):
        [level] = writer.add_fit(fit, [partition], None, 0.5)
        writer.add_scores("ari", [(level.partition, ari(with_singletons(partition)[types >= 0], types[types >= 0]))])
    return {
        **{"dataset": dataset, "pipeline": name, "identity": str(number), "keys": keys, "seed": seed},
        **{"method": method, "engine": method, "granularity": "resolution", "finer": "higher", "subsamples": 0},
        **{"scheme": None, "skipped": None, "settings": list(range(1, len(fits) + 1)), "fits": fits},
    }


@pytest.fixture(scope="session")
def noisy():
    """The types, with each cell's redrawn at this rate. With equal types, its expected ARI is (1 - rate) squared."""

    def partition(random, types, rate):
        return np.where(random.random(len(types)) < rate, random.integers(0, types.max() + 1, len(types)), types)

    return partition
