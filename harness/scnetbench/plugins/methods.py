"""Clustering backends as plugins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from ..errors import unknown
from .registry import Function, Plugin, Registry

Input: TypeAlias = Literal["network", "embedding", "counts"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Method(Plugin):
    """A clustering backend. ``method`` describes the fields."""

    grid: Mapping[str, Sequence[Any]]
    granularity: str | None
    finer: Literal["higher", "lower"]
    takes: Input
    uses_weights: bool | str
    restarts: int
    minimize: bool
    engine: str
    reference: Mapping[str, Any]
    memory: Callable[[int], float] | None
    setup: Callable[[dict[str, Any]], object] | None
    version: Callable[[], str] | None = None
    shares_work: bool = False
    seconds: Callable[[int, dict[str, Any]], float] | None = None


METHODS: Registry[Method] = Registry("method", "scnetbench.methods")


def method(
    *,
    name: str | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    granularity: str | None = None,
    finer: Literal["higher", "lower"] = "higher",
    takes: Input = "network",
    uses_weights: bool | str = True,
    restarts: int = 1,
    minimize: bool = False,
    requires: Sequence[str] = (),
    engine: str | None = None,
    reference: Mapping[str, Any] | None = None,
    memory: Callable[[int], float] | None = None,
    setup: Callable[[dict[str, Any]], object] | None = None,
    version: Callable[[], str] | None = None,
    shares_work: bool = False,
    seconds: Callable[[int, dict[str, Any]], float] | None = None,
) -> Callable[[Function], Function]:
    """Register a function as a clustering backend.

    The function takes its input, keyword options and, if it is random, ``seed``, which is always positive. It
    returns ``Labels`` or a ``Clustering``.

    Parameters
    ----------
    name
        The name in grids; the function's own by default.
    grid
        The values to try of each option that a grid leaves out.
    granularity
        The option whose values are one pipeline's settings; the first key of ``grid`` by default.
    finer
        Which values of that option give more clusters.
    takes
        A ``Network``, a dense cells x components array, or the sparse counts of the selected genes.
    uses_weights
        Whether edge weights matter, or the name of the option that decides it.
    restarts
        How many seeds the engine tries unless a grid says otherwise. The best objective wins.
    minimize
        Whether a lower objective is better.
    requires
        Modules that must be installed. Their versions are part of the cache key.
    engine
        What rows record as the engine, if there is no ``engine`` option; the first of ``requires`` by default.
    reference
        The options that select the authors' own library, if the defaults do not.
    memory
        The peak bytes of one fit, given the number of cells. A fit that cannot fit is skipped.
    setup
        Called with the options before a worker's first fit, outside its timing and its timeout. By default the
        modules of ``requires`` are imported.
    version
        Identifies whatever else decides the results, such as an outside program and its script, for the cache key.
        It should be quick, install nothing, and return even if the program is missing.
    shares_work
        Whether it keeps something costly from one fit for the next on the same input. One worker then does them all.
    seconds
        The rough time of one restart, given the number of cells and the options, for ``--dry-run``.
    """
    if takes not in get_args(Input):
        raise unknown("input", takes, get_args(Input))

    def register(function: Function) -> Function:
        plugin = Method(
            name=name or function.__name__,
            function=function,
            requires=tuple(requires),
            grid=grid or {},
            granularity=granularity or next(iter(grid or {}), None),
            finer=finer,
            takes=takes,
            uses_weights=uses_weights,
            restarts=restarts,
            minimize=minimize,
            engine=engine or next(iter(requires), "plugin"),
            reference=reference or {},
            memory=memory,
            setup=setup,
            version=version,
            shares_work=shares_work,
            seconds=seconds,
        )
        for option in filter(None, [*plugin.grid, plugin.granularity]):
            if option not in plugin.options:
                raise unknown(f"option of {plugin.name}", option, plugin.options)
        METHODS.add(plugin)
        return function

    return register
