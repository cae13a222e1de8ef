"""The dynamic hybrid tree cut (Langfelder, Zhang and Horvath 2008), with its PAM stage confined by the tree."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import sqrt

import numpy as np
from numpy.typing import NDArray

CORE_SCATTER = (0.64, 0.73, 0.82, 0.91, 0.95)
"""For each deep split, the most that a cluster's core may scatter, as a share of the tree's height."""


@dataclass(frozen=True)
class Dendrogram:
    merges: NDArray[np.float64]
    """SciPy's linkage matrix."""
    distances: NDArray[np.float64]
    """Cells x cells."""


@dataclass(frozen=True)
class Limits:
    size: int
    floor: float
    """No branches stay apart below this height."""
    ceiling: float
    """Merges above this height are ignored."""
    scatter: float
    gap: float


@dataclass(eq=False)
class Branch:
    """A simple branch, which may become a cluster, or a compound of such branches and loose cells."""

    cells: list[int]
    """A simple branch's cells in order of joining, or a compound's loose cells."""
    size: int
    parts: list[Branch] = field(default_factory=list)
    """The simple branches inside a compound."""
    attached_at: float | None = None
    dissolved: bool = False
    stays_together: bool = False
    """Dissolved though tight and well apart, so its cells are later assigned as one."""

    def take(self, cells: list[int]) -> None:
        self.cells += cells
        self.size += len(cells)


def cut_tree(tree: Dendrogram, deep_split: int, min_size: int) -> NDArray[np.intp]:
    """A cluster for each cell, or -1."""
    labels = np.full(len(tree.distances), -1)
    heights = tree.merges[:, 2]
    floor = heights[max(1, round(0.05 * len(heights))) - 1]
    span, share = 0.99 * (heights[-1] - floor), CORE_SCATTER[deep_split]
    limits = Limits(min_size, floor, floor + span, scatter=floor + share * span, gap=0.75 * (1 - share) * span)
    if np.count_nonzero(heights <= limits.ceiling) < min_size:
        return labels

    branches = _grow(tree, limits)
    clusters = [branch for branch in branches if _is_cluster(branch, tree, limits)]
    for number, cluster in enumerate(clusters):
        labels[cluster.cells] = number
    if clusters and (labels < 0).any():
        _assign_loose_cells(labels, branches, clusters, tree, limits)
    return labels


def _grow(tree: Dendrogram, limits: Limits) -> list[Branch]:
    """Follow the merges upwards, and return every branch in order of founding."""
    n = len(tree.distances)
    branches: list[Branch] = []
    branch_at: dict[int, Branch] = {}
    merges = tree.merges[tree.merges[:, 2] <= limits.ceiling]
    pairs = np.sort(merges[:, :2].astype(int)).tolist()
    for node, ((first, second), height) in enumerate(zip(pairs, merges[:, 2].tolist(), strict=True), n):
        if second < n:
            branch = Branch([first, second], 2)
            branches.append(branch)
        elif first < n:
            branch = branch_at.pop(second)
            branch.take([first])
        else:
            pair = sorted([branch_at.pop(first), branch_at.pop(second)], key=lambda each: each.size)
            branch = _join(pair, height, tree, limits)
            if branch not in pair:
                branches.append(branch)
        branch_at[node] = branch
    return branches


def _join(pair: list[Branch], height: float, tree: Dendrogram, limits: Limits) -> Branch:
    """Dissolve the first weak branch into the other, or else make a compound of both."""
    for branch, other in (pair, pair[::-1]):
        if branch.parts:
            continue
        scatter = _core_scatter(branch, tree, limits)
        distinct = scatter <= limits.scatter and height - scatter >= limits.gap
        if not distinct or branch.size < limits.size or height < limits.floor:
            branch.dissolved, branch.stays_together = True, distinct
            other.take(branch.cells)
            return other
    for branch in pair:
        branch.attached_at = height
    return Branch([], pair[0].size + pair[1].size, [part for branch in pair for part in branch.parts or [branch]])


def _core_scatter(branch: Branch, tree: Dendrogram, limits: Limits) -> float:
    """The mean distance among the first cells to join a simple branch."""
    base = limits.size / 2 + 1
    core = branch.cells[: int(base + sqrt(max(branch.size - base, 0)))]
    return float(tree.distances[np.ix_(core, core)].sum()) / (len(core) * (len(core) - 1))


def _is_cluster(branch: Branch, tree: Dendrogram, limits: Limits) -> bool:
    if branch.parts or branch.dissolved or branch.size < limits.size:
        return False
    scatter = _core_scatter(branch, tree, limits)
    top = limits.ceiling if branch.attached_at is None else branch.attached_at
    return scatter < limits.scatter and top - scatter > limits.gap


def _assign_loose_cells(
    labels: NDArray[np.intp], branches: list[Branch], clusters: list[Branch], tree: Dendrogram, limits: Limits
) -> None:
    """The PAM stage: a loose cell, or its whole group, joins the nearest cluster of its compound, if near enough."""
    from scipy import sparse

    members = np.flatnonzero(labels >= 0)
    membership = sparse.csr_array((np.ones(len(members)), (labels[members], members)), (len(clusters), len(labels)))
    sums = membership @ tree.distances
    diameters = [sums[number, each.cells].max() / (each.size - 1) for number, each in enumerate(clusters)]
    reach = np.maximum(diameters, limits.ceiling)
    mean_distances = sums.T / [each.size for each in clusters]

    group_of = {cell: branch for branch in branches if branch.stays_together for cell in branch.cells}
    number_of = {cluster: number for number, cluster in enumerate(clusters)}
    for compound in branches:
        candidates = sorted(number_of[part] for part in compound.parts if part in number_of)
        if not candidates:
            continue
        groups: dict[Branch | int, list[int]] = {}
        for cell in compound.cells:
            groups.setdefault(group_of.get(cell, cell), []).append(cell)
        for cells in groups.values():
            distances = mean_distances[cells].mean(axis=0)
            nearest = candidates[distances[candidates].argmin()]
            if distances[nearest] < reach[nearest]:
                labels[cells] = nearest
