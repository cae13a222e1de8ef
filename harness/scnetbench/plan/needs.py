"""What pipelines need from a data set, and whether it has enough."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import InputError
from .grid import Grid
from .pipelines import Pipeline
from .recipes import Recipe

if TYPE_CHECKING:
    from ..data.dataset import Dataset, Request

FEWEST_CELLS = 3


def complete_request(request: Request, grid: Grid, pipelines: Sequence[Pipeline]) -> Request:
    """The request, with the grid's filters and the matrices that its pipelines start from."""
    recipes = _recipes(pipelines)
    for step in (call.step for recipe in recipes for call in recipe.calls if call.step.needs_batch):
        if request.batch is None:
            raise InputError(f'{step.stage} = "{step.name}" needs a batch column. Name one with --batch.')
    return replace(
        request,
        needs_counts=any(recipe.needs_counts for recipe in recipes),
        embeddings=sorted({key for recipe in recipes for key in recipe.values_of("use_rep")}),
        graphs=sorted({key for recipe in recipes for key in recipe.values_of("use_graph")}),
        **grid.filter.model_dump(exclude_none=True),
    )


def check_size(dataset: Dataset, pipelines: Sequence[Pipeline]) -> list[str]:
    """Refuse too few cells. Return a note if genes or components will be capped."""
    cells, recipes = dataset.cells, _recipes(pipelines)
    for pipeline in pipelines:
        needed = max(FEWEST_CELLS, *(fit.recipe.n_neighbors for _, fit in pipeline.settings.values()))
        drawn = pipeline.scheme.size(cells.n_cells) if pipeline.scheme.subsamples else cells.n_cells
        if drawn < needed:
            sample = f", {drawn} in a subsample" if drawn < cells.n_cells else ""
            cure = (
                f"n_neighbors = {needed}. Lower n_neighbors, or use more cells"
                if needed > FEWEST_CELLS
                else "a network"
            )
            raise InputError(f"{dataset.name} has {cells.n_cells} cells{sample}: too few for {cure}.")
    most = {"n_genes": len(cells.genes), "n_pcs": min(len(cells.genes), cells.n_cells - 1)}
    capped = [
        f"{option} is capped at {limit:,}"
        for option, limit in most.items()
        if any(value > limit for recipe in recipes if recipe.needs_counts for value in recipe.values_of(option))
    ]
    return [f"The data set is small, so {' and '.join(capped)}."] if capped else []


def _recipes(pipelines: Sequence[Pipeline]) -> list[Recipe]:
    return list({id(fit.recipe): fit.recipe for each in pipelines for _, fit in each.settings.values()}.values())
