"""Filing a job: its plan, and enough of its data sets that tables and reports need nothing else."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from ..digests import array_digest, digest
from ..partition import canonical
from ..plan.job import Entry, Job, Work, scheme_key
from .sketch import file_sketch
from .writer import Writer

if TYPE_CHECKING:
    from ..data.dataset import Markers


def file_job(job: Job, store: Writer) -> int:
    """Make the job the folder's latest, clear its earlier failures for another try, and return its number."""
    manifest = {
        "grid": job.grid.model_dump(mode="json", exclude_defaults=True, fallback=str),
        "rule": job.grid.robustness.rule,
        "seed": job.seed,
        "versions": job.fingerprints.versions,
        "datasets": [_dataset(work, store) for work in job.works],
        "pipelines": [
            pipeline
            for work in job.works
            for pipeline in (*(_pipeline(work, entry) for entry in work.entries), *_given_partitions(work, store))
        ],
    }
    fits = {key for work in job.works for key in work.fit_keys}
    partitions = store.rows("SELECT fit, partition FROM levels WHERE partition IN (SELECT subject FROM failures)")
    failed = {subject for (subject,) in store.rows("SELECT subject FROM failures")}
    store.forget_failures([*(failed & fits), *(partition for fit, partition in partitions if fit in fits)])
    return store.begin_job(manifest)


def _dataset(work: Work, store: Writer) -> dict[str, Any]:
    dataset = work.dataset
    names = np.frombuffer(json.dumps(dataset.names.astype(str).tolist()).encode(), np.uint8)
    return {
        "name": dataset.name,
        "source": dataset.source,
        "identity": work.identity,
        "n_cells": dataset.cells.n_cells,
        "notes": dataset.notes,
        "names": store.add_array(names),
        "rows": None if dataset.rows is None else store.add_array(dataset.rows),
        "batch": None if dataset.cells.batch is None else store.add_array(dataset.cells.batch),
        "sketch": file_sketch(dataset.cells, work.identity, store),
        "labels": {
            name: {
                "codes": store.add_array(labels.codes),
                "categories": labels.categories.tolist(),
                "n_scored": int((labels.codes >= 0).sum()),
            }
            for name, labels in dataset.labels.items()
        },
        "markers": dataset.markers and _markers(dataset.markers, store),
        "scorers": [{"key": each.key, "score": each.score.name, "labels": each.labels} for each in work.scorers],
    }


def _markers(markers: Markers, store: Writer) -> dict[str, Any]:
    arrays = {"expression": store.add_array(markers.expression), "membership": store.add_array(markers.membership)}
    return {"genes": markers.genes, "types": markers.types, **arrays}


def _pipeline(work: Work, entry: Entry) -> dict[str, Any]:
    pipeline, scheme = entry.pipeline, entry.pipeline.scheme
    fits = [fit for _, fit in pipeline.settings.values()]
    identity = digest(work.identity_of(fits[0].recipe), pipeline.name, scheme.seed)
    return {
        "dataset": work.dataset.name,
        "pipeline": pipeline.name,
        "identity": identity,
        "keys": pipeline.keys,
        "method": pipeline.method.name,
        "engine": pipeline.keys.get("engine", pipeline.method.engine),
        "seed": scheme.seed,
        "granularity": pipeline.granularity,
        "finer": pipeline.finer,
        "subsamples": scheme.subsamples,
        "scheme": scheme_key(scheme) if scheme.subsamples else None,
        "skipped": entry.skipped,
        "settings": [value for value, _ in pipeline.settings.values()],
        "fits": entry.fit_keys,
    }


def _given_partitions(work: Work, store: Writer) -> list[dict[str, Any]]:
    pipelines: list[dict[str, Any]] = []
    for name, codes in work.partitions.items():
        key = array_digest(codes)
        store.add_fit(key, [canonical(codes)], None, None)
        own = {"pipeline": f"given:{name}", "identity": digest(key, name), "method": "given", "engine": "given"}
        unused = dict.fromkeys(["seed", "granularity", "finer", "scheme", "skipped"])
        pipelines.append(
            {
                "dataset": work.dataset.name,
                **own,
                **unused,
                "keys": {},
                "subsamples": 0,
                "settings": [None],
                "fits": [key],
            }
        )
    return pipelines
