"""Counting the pairs of cells that share no community, or exactly one, 64 pairs to an instruction."""

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel, popcount
from ..digests import derived_seed
from .agreement import Codes


def pairs_sharing(groups: Codes, membership: NDArray[np.bool_]) -> tuple[int, int]:
    """Among the pairs of cells in the same group: how many share no community, and how many exactly one."""
    order = _order(groups, membership)
    none, one = _count(membership[order], np.bincount(groups)).sum(axis=1)
    return int(none), int(one)


def partners_sharing(groups: Codes, membership: NDArray[np.bool_]) -> Codes:
    """Two rows: how many others in each cell's group share no community with it, and how many exactly one."""
    order, sizes = _order(groups, membership), np.bincount(groups)
    partners = np.empty((2, len(groups)), np.int64)
    partners[:, order] = _count(membership[order], sizes)
    partners[:, order[::-1]] += _count(membership[order[::-1]], sizes[::-1].copy())
    return partners


def _order(groups: Codes, membership: NDArray[np.bool_]) -> Codes:
    salts = np.array([derived_seed(community) for community in range(membership.shape[1])], np.int64)
    return np.argsort(_sort_keys(groups, np.ascontiguousarray(membership), salts))


@kernel
def _sort_keys(groups: Codes, membership: NDArray[np.bool_], salts: Codes) -> Codes:
    """Keys that order cells by group, and bring together those with the same communities."""
    keys = np.empty(len(groups), np.int64)
    for cell, group in enumerate(groups):
        pattern = 0
        for community, salt in enumerate(salts):
            pattern += salt * membership[cell, community]
        keys[cell] = (np.int64(group) << 32) | (pattern & 0xFFFFFFFF)
    return keys


@kernel
def _count(membership: NDArray[np.bool_], sizes: Codes) -> Codes:
    """For cells in order of group: how many earlier ones of the group share no community with each, and one."""
    n_cells, n_communities = membership.shape
    members = np.zeros((n_communities, n_cells // 64 + 1), np.uint64)
    once, twice = np.empty(members.shape[1], np.uint64), np.empty(members.shape[1], np.uint64)
    counts, end = np.empty((2, n_cells), np.int64), 0
    for group_size in sizes:
        # Each run of equal cells is compared with the cells before it, and then joins them.
        first, cell, end = end, end, end + group_size
        while cell < end:
            run = 1
            while cell + run < end and _same(membership, cell, cell + run):
                run += 1
            words, size = np.uint64((cell - first + 63) // 64), 0
            for word in range(words):
                once[word] = twice[word] = 0
            for community in range(n_communities):
                if membership[cell, community]:
                    size += 1
                    for word in range(words):
                        twice[word] |= once[word] & members[community, word]
                        once[word] |= members[community, word]
            some = several = 0
            for word in range(words):
                some += popcount(once[word])
                several += popcount(twice[word])
            for earlier in range(run):
                counts[0, cell + earlier] = cell - first - some + earlier * (size == 0)
                counts[1, cell + earlier] = some - several + earlier * (size == 1)
            for place in range(cell - first, cell - first + run):
                for community in range(n_communities):
                    members[community, place >> 6] |= np.uint64(membership[cell, community]) << np.uint64(place & 63)
            cell += run
        for community in range(n_communities):
            for word in range((end - first + 63) // 64):
                members[community, word] = 0
    return counts


@kernel
def _same(membership: NDArray[np.bool_], cell: int, other: int) -> bool:
    differing = 0
    for community in range(membership.shape[1]):
        differing += membership[cell, community] != membership[other, community]
    return differing == 0
