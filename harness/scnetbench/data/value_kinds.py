"""Telling raw counts from normalised, logged or scaled values."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .cells import Matrix
from .matrices import canonical

SAMPLED_CELLS = 500
LARGEST_LOGARITHM = 20  # log2 of a million


class Kind(StrEnum):
    """What a matrix holds. The values complete 'X holds ...'."""

    COUNTS = "whole counts"
    FRACTIONAL = "fractional counts"
    NORMALISED = "normalised values"
    PROBABLY_LOGGED = "small fractions that look logged"
    LOGGED = "logged values"
    NEGATIVE = "negative values, as scaled data do"
    MISSING = "NaN or infinite values"
    EMPTY = "only zeros"


def defect(values: NDArray[np.floating]) -> Kind | None:
    """What rules out these non-zero values as counts at a glance, if anything."""
    if not values.size:
        return Kind.EMPTY
    lowest, highest = values.min(), values.max()
    if not (np.isfinite(lowest) and np.isfinite(highest)):
        return Kind.MISSING
    return Kind.NEGATIVE if lowest < 0 else None


def kind_of(matrix: Matrix) -> Kind:
    """Judge a matrix from evenly spaced cells."""
    sample = canonical(matrix[:: max(1, matrix.shape[0] // SAMPLED_CELLS)])
    if not sample.nnz:
        sample = canonical(matrix)
    if found := defect(sample.data):
        return found
    sample = sample[np.diff(sample.indptr) > 0].astype(np.float64)
    whole = _is_whole(sample.data)
    if whole.all():
        return Kind.COUNTS
    if sample.data.max() > LARGEST_LOGARITHM:
        return Kind.NORMALISED if _is_normalised(sample) else Kind.FRACTIONAL
    for base in (np.e, 2, 10):
        unlogged = (sample * np.log(base)).expm1()
        if _is_whole(unlogged.data).all() or _is_normalised(unlogged):
            return Kind.LOGGED
    if _is_normalised(sample):
        return Kind.NORMALISED
    return Kind.FRACTIONAL if whole.mean() > 0.25 else Kind.PROBABLY_LOGGED


def _is_whole(values: NDArray[np.floating], tolerance: float = 1e-3) -> NDArray[np.bool_]:
    return np.abs(values - np.rint(values)) < tolerance


def _is_normalised(sample: sparse.csr_array) -> bool:
    """Whether all cells have one total, or hold whole multiples of a unit that differs from cell to cell."""
    totals = sample.sum(axis=1)
    if totals.std() < 1e-3 * totals.mean():
        return True
    units = np.minimum.reduceat(sample.data, sample.indptr[:-1])
    multiples = sample.data / np.repeat(units, np.diff(sample.indptr))
    above_unit = multiples[(multiples > 1.01) & (multiples < 100)]
    units_differ = np.mean(~np.isclose(units, np.median(units))) > 0.5
    return bool(units_differ and above_unit.size and _is_whole(above_unit, 0.02).mean() > 0.9)
