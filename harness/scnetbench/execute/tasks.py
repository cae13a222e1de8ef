"""What workers do. Each task is a pure function of its arguments."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..data.cells import Cells, Features
from ..fitting import fit
from ..graph.network import Network
from ..partition import Partition, with_singletons
from ..plugins.methods import Method
from ..plugins.scores import Score
from ..robustness.reduce import Robustness, robustness_of
from .worker import begin_item

if TYPE_CHECKING:
    from ..graph.sample import Neighborhoods
    from ..graph.space import Metric
    from ..plan.recipes import Call, Recipe

TASK_SECONDS = 0.5
"""A task hands back what it has after about this long, so that results are stored and work is shared out."""
MOST_PATIENCE = 10
WHOLE = -1
"""The subsample number of all cells."""

State: TypeAlias = tuple[Any, Any, Any] | None
"""The fields of ``Features`` after its cells, or None before the first step."""
Table: TypeAlias = tuple[NDArray[np.integer], NDArray[np.floating]]

_set_up: set[tuple[Method, str]] = set()


class Order(NamedTuple):
    """A fit, as workers get it. Its method is unpickled apart, so that one that cannot load fails alone."""

    method: bytes
    options: dict[str, Any]
    weighted: bool
    restarts: int
    seed: int
    timeout: float | None


class Outcome(NamedTuple):
    hierarchy: NDArray[np.integer]
    """Levels x cells, coarsest first."""
    objective: float | None
    seconds: float


def preprocess(cells: Cells, state: State, calls: Sequence[Call]) -> State:
    features = _features(cells, state)
    for call in calls:
        features = call(features)
    return features.values, features.offset, features.columns


def search(cells: Cells, state: State, metric: Metric, rows: range | None, depth: int) -> Table:
    """The neighbours of some cells exactly, or with no rows, of all cells approximately."""
    from ..graph.approximate import approximate_search

    exact = _neighborhoods(cells, state, metric, None).exact
    return exact.search(np.arange(rows.start, rows.stop), depth) if rows else approximate_search(exact, depth)


def fit_items(
    recipe: Recipe,
    inputs: tuple[Cells, State, Table | None],
    draws: NDArray[np.bool_] | None,
    orders: dict[int, Order],
    items: NDArray[np.integer],
) -> list[Outcome]:
    """Fit rows of (subsample, order) for a while, and return the outcomes of the first ones."""
    cells, state, table = inputs
    source = _neighborhoods(cells, state, recipe.metric, table) if recipe.builder else _features(cells, state)
    outcomes: list[Outcome] = []
    start, current, data, patience, method, pickled = perf_counter(), None, None, 0.0, None, None
    for item, (subsample, number) in enumerate(items.tolist()):
        order, same_input = orders[number], subsample == current
        shares_work = same_input and method and method.shares_work and order.method == pickled
        if outcomes and not shares_work and perf_counter() - start > TASK_SECONDS + patience * same_input:
            break
        begin_item(item)
        method, pickled = prepared(order), order.method
        if not same_input:
            began, current, data = perf_counter(), subsample, None
            data = _input(
                recipe, source, np.arange(cells.n_cells) if draws is None else np.flatnonzero(draws[subsample])
            )
            patience = min(20 * (perf_counter() - began), MOST_PATIENCE)  # Stopping means building it again.
        given = data if order.weighted else data.unweighted()  # type: ignore[union-attr]
        given = given.copy() if recipe.gives == "counts" else given  # type: ignore[union-attr]
        begin_item(item, order.timeout)
        began = perf_counter()
        levels, objective = fit(
            method, given, order.options, order.restarts, order.seed, None if draws is None else subsample
        )
        outcomes.append(Outcome(np.stack(levels), objective, perf_counter() - began))
    return outcomes


def reduce_subsamples(
    draws: NDArray[np.bool_], fits: Sequence[tuple[dict[int, Partition], list[Partition]]]
) -> list[dict[int, Robustness]]:
    """Each fit comes as its partitions by level, and its hierarchy on each subsample."""
    return [
        {level: robustness_of(partition, draws, hierarchies) for level, partition in levels.items()}
        for levels, hierarchies in fits
    ]


def score_partitions(score: Score, reference: NDArray[Any], partitions: Sequence[Partition]) -> list[float]:
    """Cells whose label is negative have none, and are not scored."""
    scored = reference >= 0 if reference.ndim == 1 else slice(None)
    return [float(score.function(with_singletons(each)[scored], reference[scored])) for each in partitions]


def _features(cells: Cells, state: State) -> Features:
    return Features(cells, *state) if state else Features(cells, cells.counts)


def _neighborhoods(cells: Cells, state: State, metric: Metric | None, table: Table | None) -> Neighborhoods:
    from ..graph.sample import Neighborhoods

    return Neighborhoods(_features(cells, state), metric or "euclidean", table)


def _input(recipe: Recipe, source: Any, drawn: NDArray[np.integer]) -> Any:
    if recipe.builder:
        from ..graph.sample import Sample

        network = recipe.builder(Sample(source, drawn))
        if not isinstance(network, Network) or network.n_cells != len(drawn):
            raise ValueError(f"the graph step {recipe.builder.step.name} must return a Network of the drawn cells")
        return network
    if recipe.gives == "counts":
        return source.counts[drawn]
    embedding = source.dense(drawn)
    embedding.flags.writeable = False
    return embedding


_unpickled = lru_cache(64)(pickle.loads)


def prepared(order: Order) -> Method:
    """The method, with its imports and compilation behind it."""
    method: Method = _unpickled(order.method)
    variant = (method, repr([value for name, value in order.options.items() if name != method.granularity]))
    if variant not in _set_up:
        if method.setup:
            method.setup(order.options)
        else:
            for module in method.requires:
                import_module(module)
        _set_up.add(variant)
    return method
