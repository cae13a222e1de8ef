"""Preprocessing steps and network builders as plugins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..errors import unknown
from .registry import Function, Plugin, Registry

Form: TypeAlias = Literal["counts", "expression", "residuals", "embedding"]

STAGES = ("normalize", "transform", "select", "scale", "reduce", "graph")
"""The grid keys that name a step, in the order in which steps run."""

_GENE_VALUES: tuple[Form, ...] = ("counts", "expression")
_USUAL_FORMS: dict[str, tuple[tuple[Form, ...], Form | None]] = {
    "normalize": (("counts",), "expression"),
    "transform": (_GENE_VALUES, "expression"),
    "select": (_GENE_VALUES, None),
    "scale": (_GENE_VALUES, "expression"),
    "reduce": ((*_GENE_VALUES, "residuals"), "embedding"),
    "graph": ((*_GENE_VALUES, "residuals", "embedding"), None),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Step(Plugin):
    """A preprocessing step or network builder. ``step`` describes the fields."""

    stage: str
    takes: tuple[Form, ...]
    gives: Form | None
    rescales_cells: bool
    needs_batch: bool


STEPS: dict[str, Registry[Step]] = {stage: Registry(f"{stage} step", "scnetbench.pipelines") for stage in STAGES}


def step(
    stage: str,
    *,
    name: str | None = None,
    takes: Sequence[Form] | None = None,
    gives: Form | None = None,
    rescales_cells: bool = False,
    needs_batch: bool = False,
    requires: Sequence[str] = (),
) -> Callable[[Function], Function]:
    """Register a function as one value of a grid's ``normalize``, ``transform``, ``select``, ``reduce`` or ``graph``.

    The function takes ``Features`` and returns new ones; a ``graph`` step takes a ``Sample`` and returns a
    ``Network``. Its keyword options become grid keys, and it gets a ``seed`` if it has that parameter.

    Parameters
    ----------
    stage
        The grid key.
    name
        The value in grids; the function's own name by default.
    takes
        The forms of data that it works on, if not those usual for its stage. On any other form it is left out.
        With ``["counts"]`` it gets the raw counts of the selected genes, and with ``[]`` no earlier step runs.
    gives
        The form of data that it returns, if not the one usual for its stage.
    rescales_cells
        Whether it only multiplies each cell by a positive number, which changes no cosine or correlation.
    needs_batch
        Whether it cannot run without a batch column.
    requires
        Modules that must be installed. Their versions are part of the cache key.
    """
    if stage not in STAGES:
        raise unknown("stage", stage, STAGES)
    usually_takes, usually_gives = _USUAL_FORMS[stage]

    def register(function: Function) -> Function:
        STEPS[stage].add(
            Step(
                name=name or function.__name__,
                function=function,
                requires=tuple(requires),
                stage=stage,
                takes=usually_takes if takes is None else tuple(takes),
                gives=gives or usually_gives,
                rescales_cells=rescales_cells,
                needs_batch=needs_batch,
            )
        )
        return function

    return register
