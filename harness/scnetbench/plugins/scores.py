"""Scores as plugins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from ..errors import unknown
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
        SCORES.add(Score(name=label, function=function, requires=tuple(requires), against=against, default=default))
        return function

    return register
