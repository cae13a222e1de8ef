"""Cells as points, prepared so that every metric comes from plain dot products and sparse data stay sparse.

Each cell stands for a vector z: itself for Euclidean distance, scaled to length 1 for cosine, and centred first
for correlation. The search ranks cells by

    separation(i, j) = norm[i] + norm[j] - 2 z[i].z[j]
    z[i].z[j] = scale[i] scale[j] (x[i].x[j] - shift[i] - shift[j] - mean[i] mean[j])

which is the squared Euclidean distance, or twice the cosine or correlation distance. Dense rows x are stored as z.
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..data.cells import Matrix

Metric: TypeAlias = Literal["correlation", "cosine", "euclidean"]


class Terms(NamedTuple):
    """The per-cell terms of the formula above."""

    norm: NDArray[np.float64]
    scale: NDArray[np.float64]
    shift: NDArray[np.float64]
    mean: NDArray[np.float64]
    slack: NDArray[np.float64]
    """A separation computed in float32 is off by less than the two cells' slack together."""


class Space:
    """The rows of ``values - offset`` under one metric."""

    def __init__(self, values: Matrix, metric: Metric, offset: NDArray[np.float64] | None = None) -> None:
        self.metric = metric
        self.n_cells, self.n_features = values.shape
        self.is_sparse = sparse.issparse(values)
        if offset is None or metric == "euclidean":
            offset = np.zeros(self.n_features)
        self.values, self.terms = (_from_sparse if self.is_sparse else _from_dense)(values, offset, metric)

    def distances(self, separations: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.sqrt(separations) if self.metric == "euclidean" else separations / 2


def _from_dense(values: Matrix, offset: NDArray[np.float64], metric: Metric) -> tuple[Matrix, Terms]:
    points = np.subtract(values, offset, dtype=np.float64, order="C")
    magnitude = np.einsum("ij,ij->i", points, points)
    if metric != "cosine":
        # Euclidean points are moved to the origin as a whole, where float32 products lose the least.
        points -= points.mean(axis=0 if metric == "euclidean" else 1, keepdims=True)
    norm = np.einsum("ij,ij->i", points, points)
    if metric != "euclidean":
        points *= _unit_scale(norm, magnitude)[:, None]
        norm = np.ones(len(points))
    zeros = np.zeros(len(points))
    return points, Terms(norm, zeros + 1, zeros, zeros, _rounding(points.shape[1]) * norm)


def _from_sparse(values: Matrix, offset: NDArray[np.float64], metric: Metric) -> tuple[Matrix, Terms]:
    points = sparse.csr_array(values, dtype=np.float64)
    n_cells, n_features = points.shape
    squares = sparse.csr_array((points.data**2, points.indices, points.indptr), points.shape).sum(axis=1)
    shift = points @ offset - offset @ offset / 2
    mean = (points.sum(axis=1) - offset.sum()) / np.sqrt(n_features) * (metric == "correlation")
    magnitude = (np.sqrt(squares) + np.linalg.norm(offset)) ** 2
    if metric == "euclidean":
        norm, scale = squares, np.ones(n_cells)
    else:
        norm, scale = np.ones(n_cells), _unit_scale(squares - 2 * shift - mean**2, magnitude)
    slack = _rounding(np.diff(points.indptr).max()) * np.maximum(norm, scale**2 * magnitude)
    return points, Terms(norm, scale, shift, mean, slack)


def _unit_scale(norm: NDArray[np.float64], magnitude: NDArray[np.float64]) -> NDArray[np.float64]:
    """1 / length, or 0 for a row with no direction, which is then at distance 1 from every other."""
    has_direction = norm > 1e-12 * magnitude
    return has_direction / np.sqrt(np.where(has_direction, norm, 1))


def _rounding(n_terms: int) -> float:
    """A bound on the relative error of a float32 dot product of this length, and of the arithmetic around it."""
    return (n_terms + 32) * 2.0**-24
