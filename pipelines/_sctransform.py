"""SCTransform v1's regularised models (Hafemeister and Satija 2019): fit some genes, then smooth over abundance."""

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import HermiteE
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize_scalar
from scipy.special import digamma, zeta
from scipy.stats import gaussian_kde, iqr

from scnetbench import Unavailable

from ._count_model import CountsByGene, GeneModel
from ._sparse import Vector

FEWEST_CELLS_DETECTED = 5
TRAINING_GENES = 2000
OUTLIER_SCORE = 10
SMOOTHING_SD = 3 * 0.3706506  # In bandwidths. R's ksmooth puts the kernel's quartiles at a quarter of its width.


def regularised_models(counts: CountsByGene, seed: int) -> list[GeneModel]:
    """A model for each gene that is detected in enough cells."""
    genes = [gene for gene in range(counts.n_genes) if len(counts.nonzero(gene)[0]) >= FEWEST_CELLS_DETECTED]
    abundance = np.log10(np.expm1([np.log1p(counts.nonzero(gene)[1]).sum() / counts.n_cells for gene in genes]))
    if not genes or iqr(abundance) == 0:
        raise Unavailable(
            f"SCTransform needs genes of differing abundance that are detected in {FEWEST_CELLS_DETECTED} cells or "
            'more, and these data have too few. Use normalize = "pearson".'
        )
    training = _draw_evenly(abundance, seed)
    fits = np.array([fit_gene(counts, genes[each]) for each in training])
    usual = ~_outliers(abundance[training], fits)
    smoothed = _smooth(abundance[training][usual], fits[usual], abundance)
    return [
        GeneModel(gene, intercept, slope, 10**log_theta)
        for gene, (intercept, slope, log_theta) in zip(genes, smoothed, strict=True)
    ]


def fit_gene(counts: CountsByGene, gene: int) -> tuple[float, float, float]:
    """The intercept and slope of a Poisson regression on log depth, and log10 of theta given that fit."""
    cells, values = counts.nonzero(gene)
    depths = counts.depth_of[cells]
    centred = counts.log_depths - np.average(counts.log_depths[depths], weights=values)

    def profile_loss(slope: float) -> float:
        # The tiny penalty settles the slope when all cells have one depth.
        return np.log(counts.cells_at @ np.exp(slope * centred)) + 1e-9 * (slope - 1) ** 2

    slope = minimize_scalar(profile_loss, bounds=(-20, 20), options={"xatol": 1e-7}).x
    intercept = np.log(values.sum() / (counts.cells_at @ np.exp(slope * counts.log_depths)))
    expected = np.exp(intercept + slope * counts.log_depths)
    return intercept, slope, np.log10(_theta(values, depths, expected, counts.cells_at))


def sheather_jones(points: Vector) -> float:
    """The solve-the-equation bandwidth of Sheather and Jones (1991), from binned pairwise differences."""
    n = len(points)
    histogram, edges = np.histogram(points, 2000)
    pairs = np.correlate(histogram, histogram, "full")
    differences = np.arange(1 - len(histogram), len(histogram)) * (edges[1] - edges[0])

    def roughness(order: int, width: float) -> float:
        z = differences / width
        derivative = HermiteE.basis(order)(z) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        return pairs @ derivative / (n * (n - 1) * width ** (order + 1))

    def excess(width: float) -> float:
        return (2 * np.sqrt(np.pi) * n * roughness(4, pilot * width ** (5 / 7))) ** -0.2 - width

    spread = min(points.std(ddof=1), iqr(points) / 1.349 or np.inf)
    ratio = -roughness(4, 1.24 * spread * n ** (-1 / 7)) / roughness(6, 1.23 * spread * n ** (-1 / 9))
    pilot = 1.357 * ratio ** (1 / 7)
    high = 1.144 * spread * n**-0.2
    low = high / 10
    while excess(low) * excess(high) > 0:
        low, high = low / 1.2, high * 1.2
    return brentq(excess, low, high)


def _theta(values: Vector, depths: NDArray[np.integer], expected: Vector, cells_at: NDArray[np.integer]) -> float:
    """Newton's method on the negative binomial likelihood, cut off as in R: near-Poisson genes never converge."""
    n_cells = cells_at.sum()
    distinct, times = np.unique(values, return_counts=True)
    observed = np.bincount(depths, values, len(expected))
    theta = n_cells / max(((values / expected[depths] - 1) ** 2).sum() + n_cells - len(values), 1e-7)
    for _ in range(9):
        theta = abs(theta)
        inverse = 1 / (expected + theta)
        ratios = (observed + cells_at * theta) * inverse
        score = times @ (digamma(theta + distinct) - digamma(theta))
        score += cells_at @ np.log(theta * inverse) + n_cells - ratios.sum()
        information = times @ (zeta(2, theta) - zeta(2, theta + distinct))
        information += 2 * cells_at @ inverse - n_cells / theta - ratios @ inverse
        change = score / information if information else 0
        theta += change
        if abs(change) <= 2**-13:
            break
    return max(theta, 1e-7)


def _draw_evenly(abundance: Vector, seed: int) -> NDArray[np.integer]:
    """The training genes, drawn so that they cover the range of abundance evenly."""
    if len(abundance) <= TRAINING_GENES:
        return np.arange(len(abundance))
    grid = np.linspace(abundance.min(), abundance.max(), 512)
    rarity = 1 / np.interp(abundance, grid, gaussian_kde(abundance, "silverman")(grid))
    return np.random.default_rng(seed).choice(len(abundance), TRAINING_GENES, replace=False, p=rarity / rarity.sum())


def _outliers(abundance: Vector, fits: Vector) -> NDArray[np.bool_]:
    """Genes with a parameter far from those of similarly abundant genes, on both of two staggered sets of bins."""
    position = (abundance - abundance.min()) / (np.ptp(abundance) * sheather_jones(abundance) / 2)
    table, far = pd.DataFrame(fits), np.ones(fits.shape, bool)
    for bins in np.floor(position), np.floor(position + 0.5):
        deviation = (table - table.groupby(bins).transform("median")).abs()
        far &= (deviation > OUTLIER_SCORE * 1.4826 * deviation.groupby(bins).transform("median")).to_numpy()
    return far.sum(axis=1) > 0


def _smooth(abundance: Vector, fits: Vector, at: Vector) -> Vector:
    """Gaussian-weighted means of the fits, out to 4 sd or to the nearest training gene if that is further."""
    sd = SMOOTHING_SD * sheather_jones(abundance)
    smoothed = np.empty((len(at), fits.shape[1]))
    for row, point in enumerate(at.clip(abundance.min(), abundance.max())):
        squares = ((abundance - point) / sd) ** 2
        near = squares <= max(16, squares.min())
        weights = np.exp((squares.min() - squares[near]) / 2)
        smoothed[row] = weights @ fits[near] / weights.sum()
    return smoothed
