"""The BCa interval of a median, as R's ``boot.ci`` gives it in the limit of many resamples.

The bootstrap distribution of a median has a closed form, so nothing is resampled and no seed is involved.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, gammaln, ndtr, ndtri, xlogy

TAILS = np.array([0.025, 0.975])
RESAMPLES = 25_000
"""chooseR's number. R can reach no quantile beyond the first and last of them."""

Floats = NDArray[np.float64]


class Interval(NamedTuple):
    median: float
    low: float
    high: float
    kind: Literal["bca", "percentile", "point"]
    """R gives no BCa interval where all values are equal, or where the median is the lowest value."""


def median_interval(values: Floats) -> Interval:
    """The median, and its 95% interval."""
    values = np.sort(values)
    ranks = np.array([(len(values) + 1) // 2, len(values) // 2 + 1])  # The same rank twice for an odd count.
    median = float(values[ranks - 1].sum() / 2)
    if values[0] == values[-1]:
        return Interval(median, median, median, "point")
    medians, chances = _bootstrap_medians(values)
    below = chances[medians < median].sum()
    has_bca, tails = below > 1 / RESAMPLES, TAILS
    if has_bca:
        shifted = ndtri(below) + ndtri(TAILS)
        tails = ndtr(ndtri(below) + shifted / (1 - _acceleration(values, ranks) * shifted))
    reach = 1 / (RESAMPLES + 1)
    low, high = medians[np.searchsorted(chances.cumsum(), np.clip(tails, reach, 1 - reach))]
    return Interval(median, float(low), float(high), "bca" if has_bca else "percentile")


def _bootstrap_medians(values: Floats) -> tuple[Floats, Floats]:
    """Every value that a resample's median can take, in order, and its probability."""
    n, rank = len(values), (len(values) + 1) // 2
    reach = int(4 * np.sqrt(n)) + 1  # Eight standard deviations of the median's position.
    kept = np.arange(max(0, rank - reach), min(n, rank + reach))
    lower = betainc(rank, n - rank + 1, (kept + 1) / n) - betainc(rank, n - rank + 1, kept / n)
    if n % 2:
        return values[kept], lower
    # The two middle draws are values i < j if the lower half's highest is i, and the upper half's lowest is j.
    with np.errstate(divide="ignore"):
        highest = rank * np.log((kept + 1) / n) + np.log1p(-((kept / (kept + 1)) ** rank))
        lowest = rank * np.log((n - kept) / n) + np.log1p(-(((n - kept - 1) / (n - kept)) ** rank))
    first, second = np.triu_indices(len(kept), 1)
    apart = np.exp(gammaln(n + 1) - 2 * gammaln(rank + 1) + highest[first] + lowest[second])
    medians = np.append(values[kept], (values[kept[first]] + values[kept[second]]) / 2)
    chances = np.append(np.maximum(lower - np.bincount(first, apart, len(kept)), 0), apart)
    order = np.argsort(medians, kind="stable")
    return medians[order], chances[order]


def _acceleration(values: Floats, ranks: NDArray[np.integer]) -> float:
    """From the slope of the expected resampled median in each value's weight, which is what R's regression fits."""
    n, below = len(values), ranks[:, None] - 1
    share = np.arange(1, n) / n
    ways = gammaln(n) - gammaln(below + 1) - gammaln(n - below)
    density = np.exp(ways + xlogy(below, share) + xlogy(n - 1 - below, 1 - share)).sum(axis=0)
    influence = np.append(0, np.cumsum(np.diff(values) * density))
    influence -= influence.mean()
    influence /= np.abs(influence).max() or 1
    return float((influence**3).sum() / (6 * (influence**2).sum() ** 1.5 or 1))
