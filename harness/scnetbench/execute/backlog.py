"""What a job still has to do, given what the store holds."""

from collections import defaultdict
from typing import Any

from ..partition import is_degenerate
from ..plan.job import Group, PlannedFit
from ..robustness.subsamples import Scheme
from ..store.reader import Store
from ..store.writer import Level


class Backlog:
    def __init__(self, store: Store | None) -> None:
        def rows(query: str) -> list[Any]:
            return store.rows(query) if store else []

        self.levels: dict[str, list[Level]] = defaultdict(list)
        """Of every finished fit."""
        for fit, *level in rows("SELECT fit, partition, n_clusters, n_assigned FROM levels ORDER BY fit, level"):
            self.levels[fit].append(Level(*level))
        self.scored: set[tuple[str, str]] = set(rows("SELECT scorer, partition FROM scores"))
        self._reduced: set[tuple[str, str]] = set(rows("SELECT scheme, fit FROM robustness"))

    def unfitted(self, group: Group) -> list[PlannedFit]:
        return [planned for planned in group.fits.values() if planned.key not in self.levels]

    def candidates(self, planned: PlannedFit) -> dict[int, str]:
        """The partitions of a finished fit that chooseR could choose, by level."""
        levels = enumerate(self.levels.get(planned.key, ()), 1)
        return {depth: each.partition for depth, each in levels if not is_degenerate(each.n_clusters, each.n_assigned)}

    def schemes(self, planned: PlannedFit) -> list[Scheme]:
        """The subsampling that a fit lacks. One with only degenerate partitions gets none."""
        if planned.key in self.levels and not self.candidates(planned):
            return []
        return [scheme for scheme, key in planned.schemes.items() if (key, planned.key) not in self._reduced]

    def count(self, planned: PlannedFit) -> int:
        """How many times it is still to be fitted, on all cells and on subsamples."""
        return (planned.key not in self.levels) + sum(scheme.subsamples for scheme in self.schemes(planned))
