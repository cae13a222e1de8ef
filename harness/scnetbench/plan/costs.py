"""Rough costs of each kind of task. Memory decides what runs side by side and what is skipped; time is only shown."""

from collections.abc import Mapping, Sequence

from ..data.cells import Cells
from .pipelines import Fit
from .recipes import Call, Recipe

LIBRARY_BYTES_AN_EDGE = 250
NATIVE_BYTES_AN_EDGE = 110


def data_bytes(cells: Cells) -> float:
    """Of the data set itself, and the copy that workers map."""
    matrices = [each for each in (cells.counts, *cells.graphs.values()) if each is not None]
    return 2 * (sum(8 * each.nnz for each in matrices) + sum(each.nbytes for each in cells.embeddings.values()))


def features_bytes(cells: Cells, steps: Sequence[Call]) -> float:
    """Of running the steps."""
    from_counts = cells.counts is not None and (not steps or steps[0].step.takes)
    sparse = 10 * cells.counts.nnz if from_counts and cells.counts is not None else 0
    return sparse + 2 * max((_dense_bytes(cells, call) for call in steps), default=0)


def search_bytes(cells: Cells, steps: Sequence[Call], depth: int) -> float:
    dense = [size for call in steps if (size := _dense_bytes(cells, call))]
    values = dense[-1] if dense else 8 * (cells.counts.nnz if cells.counts is not None else 0)
    return 2.5 * values + 24 * depth * cells.n_cells


def fit_bytes(cells: Cells, fit: Fit) -> float:
    """Of building the input and fitting it."""
    recipe = fit.recipe
    own = fit.method.memory(cells.n_cells) if fit.method.memory else 0
    if recipe.builder is None:
        return own or search_bytes(cells, recipe.steps, 0)
    n_edges = cells.n_cells * (recipe.n_neighbors or 50) * (2 if recipe.builder.step.name == "snn" else 1)
    return own + n_edges * (NATIVE_BYTES_AN_EDGE if fit.options.get("engine") == "native" else LIBRARY_BYTES_AN_EDGE)


def reduce_bytes(n_labels: int) -> float:
    return 20 * n_labels


def reduce_seconds(n_cells: int, subsamples: int) -> float:
    return 0.01 + 3e-11 * n_cells**2 * subsamples


def input_seconds(cells: Cells, samples: Mapping[Recipe, int]) -> float:
    """Of the steps and searches that the recipes share, and of building each one's networks so many times."""
    n_values = cells.counts.nnz if cells.counts is not None else 0
    steps = {recipe.steps[: end + 1] for recipe in samples for end in range(len(recipe.steps))}
    total = sum(n_values * (3e-7 if each[-1].step.stage == "reduce" else 2e-8) for each in steps)
    for calls, _ in {(recipe.steps, recipe.metric) for recipe in samples if recipe.builder}:
        is_embedded = any(call.step.gives == "embedding" for call in calls)
        total += cells.n_cells**2 * (3e-9 if is_embedded else 1e-8)
    return total + sum(2e-7 * cells.n_cells * recipe.n_neighbors * count for recipe, count in samples.items())


def untimed_steps(recipe: Recipe) -> set[str]:
    """The embeddings that another library trains. They can take far longer than the PCA that is counted for them."""
    return {call.step.name for call in recipe.steps if call.step.stage == "reduce" and call.step.requires}


def _dense_bytes(cells: Cells, call: Call) -> int:
    if call.step.gives == "residuals":
        return 8 * cells.n_cells * min(len(cells.genes), call.options.get("n_genes", len(cells.genes)))
    return 8 * cells.n_cells * (call.options.get("n_pcs") or 50) if call.step.gives == "embedding" else 0
