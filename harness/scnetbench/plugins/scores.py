"""Scores as plugins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from ..errors import InputError, unknown
from .registry import Function, Plugin, Registry

Reference: TypeAlias = Literal["labels", "markers", "batch"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Score(Plugin):
    """A measure of a partition. ``score`` describes the fields."""

    against: Reference
    default: bool


SCORES: Registry[Score] = Registry("score", "scnetbench.scoring")


def score(
    against: Reference = "labels", *, name: str | None = None, default: bool = True, requires: Sequence[str] = ()
) -> Callable[[Function], Function]:
    """Register ``function(clusters, reference) -> float`` as a column of the tables. Higher must be better.

    ``clusters`` holds an integer per scored cell, and each unassigned cell has one of its own.

    Parameters
    ----------
    against
        What ``reference`` is: an integer per cell for ``labels`` and ``batch``, or a boolean cells x communities
        matrix for ``markers``.
    name
        The column's name; the function's own by default.
    default
        Whether it is computed without being named in a grid's ``scores``.
    requires
        Modules that must be installed. Their versions are part of the cache key.
    """
    if against not in get_args(Reference):
        raise unknown("reference", against, get_args(Reference))

    def register(function: Function) -> Function:
        label = name or function.__name__
        plugin = Score(name=label, function=function, requires=tuple(requires), against=against, default=default)
        if not plugin.built_in:
            _check_name(label)
        SCORES.add(plugin)
        return function

    return register


def _check_name(name: str) -> None:
    from ..plan.names import RESERVED_COLUMNS
    from ..plan.networks import network_keys
    from .methods import METHODS

    options = (option for method in METHODS.all().values() for option in method.options)
    if name in (*RESERVED_COLUMNS, *network_keys(), *options):
        raise InputError(f"The tables have a column {name!r} already. Give the score another name.")
