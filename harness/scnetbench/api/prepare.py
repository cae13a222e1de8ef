"""From a call's arguments to a checked job. Every refusal comes here, before any work."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.dataset import Dataset, Request
from ..data.load import load_dataset
from ..errors import InputError, known
from ..plan.grid import Grid, GridSource, as_list, load_grid
from ..plan.job import Job, scores_of
from ..plan.needs import check_size, complete_request
from ..plan.pipelines import expand

if TYPE_CHECKING:
    from .run import Say

GIVEN_EMBEDDING = {"metric": "euclidean", "graph": "snn", "n_neighbors": 20}


def make_request(
    labels: Any = (),
    markers: Any = None,
    layer: str | None = None,
    batch: str | None = None,
    subset: Any = (),
    ignore_labels: Any = (),
    partitions: Any = (),
    communities: Any = "gene",
) -> Request:
    return Request(
        labels=_several(labels),
        ignore_labels=[str(each) for each in _several(ignore_labels)],
        markers=markers,
        communities=known("kind of marker community", communities, ["gene", "cell_type"]),  # type: ignore[arg-type]
        layer=layer,
        batch=batch,
        subset=[f"{key}={each}" for key, values in subset.items() for each in as_list(values)]
        if isinstance(subset, Mapping)
        else _several(subset),
        partitions=_several(partitions),
    )


def prepare_job(
    data: Any,
    request: Request,
    source: GridSource | None,
    use_rep: Any,
    use_graph: Any,
    seed: int,
    memory: float,
    say: Say,
) -> Job:
    grid = _grid_with_given(source, _several(use_rep), [str(each) for each in _several(use_graph)])
    scores_of(grid)
    pipelines = expand(grid, seed)
    datasets = _load_all(data, complete_request(request, grid, pipelines))
    datasets = [replace(each, notes=[*each.notes, *check_size(each, pipelines)]) for each in datasets]
    for dataset in datasets:
        say(f"{dataset.name}: " + "\n  ".join(dataset.notes))
    return Job(grid, pipelines, datasets, seed, memory)


def _several(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _grid_with_given(source: GridSource | None, use_rep: list[str], use_graph: list[str]) -> Grid:
    """Embeddings and graphs fill in the grid's ``given`` blocks. If it has none, they join its networks."""
    grid = load_grid(source if source is not None else "given" if use_rep or use_graph else "quick")
    networks = list(grid.networks)
    for stage, key, values in (("reduce", "use_rep", use_rep), ("graph", "use_graph", use_graph)):
        waiting = [block for block in networks if "given" in as_list(block.get(stage)) and key not in block]
        if values and not waiting:
            networks.append({key: values} | (GIVEN_EMBEDDING if key == "use_rep" else {}))
        elif values:
            networks = [block | {key: values} if block in waiting else block for block in networks]
        elif use_rep or use_graph:
            networks = [block for block in networks if block not in waiting or as_list(block[stage]) != ["given"]]
    return grid.model_copy(update={"networks": networks})


def _load_all(data: Any, request: Request) -> list[Dataset]:
    sources: Sequence[tuple[str | None, Any]]
    sources = list(data.items()) if isinstance(data, Mapping) else [(None, each) for each in _several(data)]
    if not sources:
        raise InputError("No data set was given.")
    datasets = [load_dataset(source, request, name and str(name)) for name, source in sources]
    names = [dataset.name for dataset in datasets]
    for place, dataset in enumerate(datasets):
        if names.count(dataset.name) > 1:  # Such as two folders called filtered_feature_bc_matrix.
            folder = Path(dataset.source or "").parent.name
            datasets[place] = replace(dataset, name="-".join(filter(None, [folder, dataset.name, str(place + 1)])))
    return datasets
