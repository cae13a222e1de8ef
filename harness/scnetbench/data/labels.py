"""Turning annotation columns into labels to score against, partitions and batches."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .annotations import is_measurement
from .wording import counted, some

READS_AS_MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-", "?")


def groups(name: str, column: pd.Categorical, rows: NDArray[np.intp]) -> pd.Categorical:
    """The column for the kept cells, checked to name groups."""
    kept = column[rows].remove_unused_categories()
    if kept.categories.empty:
        raise InputError(f"The column {name!r} is empty for all cells in use. Name another.")
    if is_measurement(kept.categories):
        raise InputError(f"The column {name!r} holds measurements ({some(kept.categories, 3)}). Name one of groups.")
    return kept


def scored_labels(
    columns: Sequence[tuple[str, pd.Categorical]], rows: NDArray[np.intp], ignore: Sequence[str], notes: list[str]
) -> dict[str, pd.Categorical]:
    """The labels of the kept cells by a unique name, missing where a cell is not to be scored."""
    labels: dict[str, pd.Categorical] = {}
    ignore = [str(label).strip() for label in ignore]
    for name, column in columns:
        name = f"{name} ({len(labels) + 1})" if name in labels else name
        kept = groups(name, column, rows)
        labels[name] = kept.remove_categories(kept.categories.intersection(ignore))
        if labels[name].categories.empty:
            raise InputError(f"--ignore-label leaves no label in {name!r} to score. Ignore fewer.")
        notes.extend(_describe(name, labels[name], ignored=kept.isin(ignore).sum()))
    if absent := [label for label in ignore if not any(label in column.categories for _, column in columns)]:
        notes.append(f"No cell has the label to ignore: {some(map(repr, absent))}.")
    return labels


def batch_numbers(name: str, column: pd.Categorical, rows: NDArray[np.intp], notes: list[str]) -> NDArray[np.int32]:
    """Each kept cell's batch, numbered in order of appearance so that renaming batches changes nothing."""
    kept = groups(name, column, rows)
    if missing := kept.isna().sum():
        raise InputError(f"The batch column {name!r} is empty for {counted(missing, 'cell')}. Give every cell a batch.")
    notes.append(f"Batches: {len(kept.categories):,} in {name!r}.")
    return pd.factorize(kept.codes)[0].astype(np.int32)


def _describe(name: str, labels: pd.Categorical, ignored: int) -> list[str]:
    types, scored = labels.categories, labels.notna().sum()
    summary = f"Labels {name!r}: {counted(len(types), 'type')} on {scored:,} of {counted(len(labels), 'cell')}"
    lines = [summary + (f"; {ignored:,} ignored." if ignored else ".")]
    for label in types[types.str.lower().isin(READS_AS_MISSING)]:
        cells = counted((labels == label).sum(), "cell")
        lines.append(f"The label {label!r} ({cells}) is scored as a type; --ignore-label {label} leaves it out.")
    if len(alike := types[types.str.lower().str.replace(r"\s", "", regex=True).duplicated(keep=False)]):
        lines.append(f"Labels that differ only in case or spaces are separate types: {some(map(repr, alike))}.")
    return lines
