"""A job: pipelines bound to data sets, with a cache key for every fit and score."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..digests import array_digest, digest
from ..plugins.scores import SCORES, Score
from ..resources import in_gigabytes
from ..robustness.subsamples import Scheme
from . import costs
from .fingerprints import Fingerprints, missing_library, subsampling_fingerprint
from .grid import Grid
from .pipelines import Fit, Pipeline
from .recipes import Recipe

if TYPE_CHECKING:
    from ..data.dataset import Dataset


@dataclass(eq=False)
class PlannedFit:
    key: str
    fit: Fit
    memory: float
    schemes: dict[Scheme, str] = field(default_factory=dict)
    """The ways in which it is subsampled, and their cache keys."""


@dataclass(eq=False)
class Group:
    """The fits that have one input."""

    recipe: Recipe
    fits: dict[str, PlannedFit] = field(default_factory=dict)

    @property
    def smallest_fraction(self) -> float:
        return min((scheme.fraction for planned in self.fits.values() for scheme in planned.schemes), default=1)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A score, and the annotation that it compares partitions with."""

    key: str
    score: Score
    labels: str | None
    reference: NDArray[Any]


@dataclass(frozen=True)
class Entry:
    """A pipeline on one data set."""

    pipeline: Pipeline
    fit_keys: list[str]
    """One for each setting."""
    skipped: str | None


class Work:
    """Everything to be done on one data set."""

    def __init__(self, dataset: Dataset, scores: Sequence[Score], fingerprints: Fingerprints, memory: float) -> None:
        self.dataset, self._fingerprints, self._memory = dataset, fingerprints, memory
        self.entries: list[Entry] = []
        self.groups: dict[str, Group] = {}
        cells = dataset.cells
        self._digests = {("use_rep", key): array_digest(each) for key, each in cells.embeddings.items()}
        self._digests |= {("use_graph", key): _sparse_digest(each) for key, each in cells.graphs.items()}
        counts = None if cells.counts is None else _sparse_digest(cells.counts)
        self.identity = digest(cells.n_cells, counts, None if cells.batch is None else array_digest(cells.batch))
        self._genes = digest(cells.genes.tolist())
        self._recipe_keys: dict[Recipe, str] = {}
        self.scorers = [
            Scorer(digest(fingerprints[score], score.name, array_digest(reference)), score, labels, reference)
            for score in scores
            for labels, reference in _references(dataset, score)
        ]
        self.partitions = {name: each.codes.astype(np.int64) for name, each in dataset.partitions.items()}
        """Those computed elsewhere, which are scored like any other."""

    @property
    def fit_keys(self) -> list[str]:
        return [
            *(key for group in self.groups.values() for key in group.fits),
            *map(array_digest, self.partitions.values()),
        ]

    def identity_of(self, recipe: Recipe) -> str:
        """Of the values that a recipe starts from."""
        given = [self._digests[option, key] for option in ("use_rep", "use_graph") for key in recipe.values_of(option)]
        return digest(self.identity, given)

    def key_of(self, recipe: Recipe) -> str:
        if recipe not in self._recipe_keys:
            code = [self._fingerprints[call.step] for call in recipe.calls]
            self._recipe_keys[recipe] = digest(self.identity_of(recipe), self._genes, recipe.identity, code)
        return self._recipe_keys[recipe]

    def add(self, pipeline: Pipeline) -> None:
        fits = [fit for _, fit in pipeline.settings.values()]
        keys = [digest(self.key_of(fit.recipe), fit.identity, self._fingerprints[fit.method]) for fit in fits]
        by_recipe = {fit.recipe: fit for fit in fits}
        memory = max(costs.fit_bytes(self.dataset.cells, fit) for fit in by_recipe.values())
        skipped = self._obstacle(pipeline, list(by_recipe), memory)
        self.entries.append(Entry(pipeline, keys, skipped))
        for key, fit in zip(keys, fits, strict=True) if not skipped else ():
            group = self.groups.setdefault(fit.recipe.identity, Group(fit.recipe))
            planned = group.fits.setdefault(key, PlannedFit(key, fit, memory))
            if pipeline.scheme.subsamples:
                planned.schemes[pipeline.scheme] = scheme_key(pipeline.scheme)

    def _obstacle(self, pipeline: Pipeline, recipes: list[Recipe], memory: float) -> str | None:
        cells = self.dataset.cells
        plugins = [pipeline.method, *(call.step for recipe in recipes for call in recipe.calls)]
        if problem := pipeline.problem or next(filter(None, map(missing_library, plugins)), None):
            return problem
        if pipeline.max_cells and cells.n_cells > pipeline.max_cells:
            return f"The grid keeps it to {pipeline.max_cells:,} cells (max_cells), and there are {cells.n_cells:,}."
        memory = max(memory, *(costs.features_bytes(cells, recipe.steps) for recipe in recipes))
        if memory > self._memory:
            return f"It needs about {in_gigabytes(memory)} of memory, and {in_gigabytes(self._memory)} can be had."
        return None


class Job:
    def __init__(
        self, grid: Grid, pipelines: Sequence[Pipeline], datasets: Sequence[Dataset], seed: int, memory: float
    ) -> None:
        """``memory`` is the most bytes that one task can get."""
        self.grid, self.seed, self.fingerprints = grid, seed, Fingerprints()
        self.works = [Work(dataset, scores_of(grid), self.fingerprints, memory) for dataset in datasets]
        for work in self.works:
            for pipeline in pipelines:
                work.add(pipeline)

    @property
    def planned_fits(self) -> list[PlannedFit]:
        return [planned for work in self.works for group in work.groups.values() for planned in group.fits.values()]


def scores_of(grid: Grid) -> list[Score]:
    named = [SCORES[name] for name in grid.scores]
    return [score for score in SCORES.all().values() if score.default or score in named]


def scheme_key(scheme: Scheme) -> str:
    return f"{scheme.subsamples}x{scheme.fraction}-{scheme.seed}-{subsampling_fingerprint()[:12]}"


def _references(dataset: Dataset, score: Score) -> Iterator[tuple[str | None, NDArray[Any]]]:
    if score.against == "labels":
        yield from ((name, labels.codes.astype(np.int32)) for name, labels in dataset.labels.items())
    elif score.against == "markers" and dataset.markers:
        yield None, np.ascontiguousarray(dataset.markers.membership)
    elif score.against == "batch" and dataset.cells.batch is not None:
        yield None, dataset.cells.batch


def _sparse_digest(matrix: Any) -> str:
    return array_digest(matrix.data, matrix.indices.astype(np.int32, copy=False), matrix.indptr.astype(np.int64))
