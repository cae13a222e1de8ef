"""What every backend must do. Each clause is tried on a small input with a known answer, in a supervised child."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ..digests import array_digest
from ..errors import Failure, InputError
from ..execute.spool import dumps
from ..execute.tasks import Order, prepared
from ..execute.worker import begin_item
from ..fitting import fit
from ..graph.network import Network
from ..partition import UNASSIGNED, Partition, count_clusters, with_singletons
from .methods import Method
from .options import REQUIRED

if TYPE_CHECKING:
    from ..execute.pool import Pool

PLANTED = np.random.default_rng(0).permutation(np.repeat(np.arange(4), 30))
SAME = PLANTED[:, None] == PLANTED
ISOLATED = [0, 60, 119]
LOWEST_ARI = 0.8
RESTARTS = 5
FIT_SECONDS = 120


class Verdict(NamedTuple):
    clause: str
    outcome: str
    """``passed``, ``failed`` or ``not applicable``."""
    detail: str = ""


class Breach(Exception):
    """How a backend broke a clause."""


class Fitted(NamedTuple):
    levels: list[Partition]
    objective: float | None
    changed_input: bool


class Contract:
    def __init__(self, method: Method, options: dict[str, Any], pool: Pool) -> None:
        """``options`` replace the backend's defaults and its own grid."""
        self._method, self._pickled, self._pool = method, dumps(method), pool
        defaults = {name: each.default for name, each in method.options.items()}
        grid = {name: [method.options[name].check(each) for each in values] for name, values in method.grid.items()}
        grid = {name: values for name, values in grid.items() if name not in options}
        self._usual = defaults | {name: grid[name][0] for name in grid if defaults[name] is REQUIRED} | options
        for name in (name for name, value in self._usual.items() if value is REQUIRED):
            raise InputError(f"{method.name}'s option {name} needs a default, or values in the backend's grid.")
        self._range = grid.get(method.granularity or "", [])
        self._settings = [{}, *(dict(zip(grid, values, strict=True)) for values in product(*grid.values()) if grid)]

    def verdicts(self) -> Iterator[Verdict]:
        method = self._method
        on_network = method.takes == "network"
        clauses: list[tuple[str, Callable[[], object], object]] = [
            ("a label per cell", self._labels_each_cell, True),
            ("repeatable by seed", self._repeats, True),
            ("input unchanged", self._leaves_input, True),
            ("weights used", self._uses_weights, on_network and method.uses_weights),
            ("planted clusters found", lambda: self._finds(_input(method), {}, "4 clear clusters of 30 cells"), True),
            ("isolated cells kept", self._keeps_isolated, on_network),
            ("finer as declared", self._gets_finer, len(self._range) > 1 and not isinstance(self._range[0], str)),
        ]
        for clause, test, applies in clauses:
            try:
                if applies:
                    test()
                yield Verdict(clause, "passed" if applies else "not applicable")
            except Breach as breach:
                yield Verdict(clause, "failed", str(breach))
            except Failure as failure:
                if failure.status == "skipped":
                    raise InputError(f"{method.name} cannot run here. {failure.message}") from None
                yield Verdict(clause, "failed", failure.message)
                if test == self._labels_each_cell:  # The other clauses would only repeat it.
                    return

    def _fit(self, data: Any, seed: int = 0, restarts: int = 1, /, **options: Any) -> Fitted:
        order = Order(self._pickled, self._usual | options, True, restarts, seed, FIT_SECONDS)
        return self._pool.submit(0, _fit_in_child, order, data).result()

    def _labels_each_cell(self) -> None:
        self._fit(_input(self._method))

    def _repeats(self) -> None:
        noise = _input(self._method, clear=False)  # Here luck decides, so a stray generator shows.
        first, _, again = (self._fit(noise, seed) for seed in (1, 2, 1))
        if array_digest(*first.levels) != array_digest(*again.levels):
            cure = "Pass `seed` to everything random" if self._method.seeded else "Add a `seed` parameter, and use it"
            raise Breach(f"The same call gave different labels. {cure}.")

    def _leaves_input(self) -> None:
        if self._fit(_input(self._method)).changed_input:
            raise Breach("It changed its input, which other fits share. Work on a copy.")

    def _uses_weights(self) -> None:
        switch = {self._method.uses_weights: True} if isinstance(self._method.uses_weights, str) else {}
        weights = _edges(0.5, 0.5) * np.where(SAME, 1, 0.01)
        self._finds(Network.from_matrix(weights), switch, "4 clusters that only the weights show")

    def _finds(self, data: Any, options: dict[str, Any], what: str) -> None:
        from sklearn.metrics import adjusted_rand_score

        best, restarts = -1.0, 1 if self._fit(data, **options).objective is None else RESTARTS
        for setting in self._settings:
            levels = self._fit(data, 0, restarts, **setting | options).levels
            best = max(best, *(adjusted_rand_score(PLANTED, with_singletons(each)) for each in levels))
            if best >= LOWEST_ARI:
                return
        raise Breach(f"On {what}, the best ARI over its grid is {best:.2f}, below {LOWEST_ARI}.")

    def _keeps_isolated(self) -> None:
        edges = _edges(0.6, 0.02)
        edges[ISOLATED] = edges[:, ISOLATED] = 0
        for level in self._fit(Network.from_matrix(edges)).levels:
            if any(label != UNASSIGNED and (level == label).sum() > 1 for label in level[ISOLATED]):
                raise Breach("A cell with no edges shares a cluster. Give it one of its own, or -1.")

    def _gets_finer(self) -> None:
        method, data = self._method, _input(self._method, clear=False)
        ends = (min(self._range), max(self._range))[:: 1 if method.finer == "higher" else -1]
        coarse, fine = (count_clusters(self._fit(data, **{str(method.granularity): end}).levels[-1]) for end in ends)
        if fine < coarse:
            counts = f"{ends[0]} gives {coarse} clusters and {ends[1]} gives {fine}"
            raise Breach(f'It declares finer="{method.finer}", but {method.granularity} = {counts}.')


def _edges(inside: float, outside: float) -> NDArray[np.float64]:
    """Random edges with these chances, and weights near 1."""
    random = np.random.default_rng(0)
    drawn = random.random(SAME.shape) < np.where(SAME, inside, outside)
    upper = np.triu(drawn * random.uniform(0.5, 1, SAME.shape), 1)
    return upper + upper.T


def _input(method: Method, clear: bool = True) -> Any:
    """The planted clusters, or else noise."""
    random, groups = np.random.default_rng(0), PLANTED * clear
    if method.takes == "network":
        return Network.from_matrix(_edges(0.6, 0.02) if clear else _edges(0.05, 0.05))
    if method.takes == "embedding":
        return 4 * clear * np.eye(4).repeat(3, 1)[groups] @ np.eye(12, 30) + random.normal(size=(len(groups), 30))
    return csr_array(random.poisson(random.gamma(1, 3, (4, 100))[groups]).astype(np.float32))


def _fit_in_child(order: Order, data: Any) -> Fitted:
    """The input is writable here, so that a change is reported as such."""

    def state() -> str:
        matrix = data.adjacency if isinstance(data, Network) else data
        return array_digest(*((matrix.data, matrix.indices, matrix.indptr) if issparse(matrix) else (matrix,)))

    data, method = pickle.loads(pickle.dumps(data, protocol=4)), prepared(order)
    before = state()
    begin_item(0, order.timeout)
    return Fitted(*fit(method, data, order.options, order.restarts, order.seed), state() != before)
