"""Matching cell names across the ways in which tools spell them."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def _plain(name: str) -> str:
    """Without the differences that R makes: dots for dashes, and an X before a leading digit."""
    return re.sub(r"^X(?=\d)", "", re.sub(r"[._:\s]", "-", normalize("NFC", name).upper()))


def _without_suffix(name: str) -> str:
    return re.sub(r"(?<=[ACGT]{6})-\d+$", "", _plain(name))


def _without_prefix(name: str) -> str:
    return re.sub(r"^.*-(?=[ACGT]{8})", "", _plain(name))


def _barcode_alone(name: str) -> str:
    return _without_suffix(_without_prefix(name))


# Only one side is ever shortened, so AAAC-1 can match AAAC but never AAAC-2.
SPELLINGS: list[tuple[Callable[[str], str], Callable[[str], str]]] = [
    (str.strip, str.strip),
    (_plain, _plain),
    (_without_suffix, _plain),
    (_plain, _without_suffix),
    (_without_prefix, _plain),
    (_plain, _without_prefix),
    (_barcode_alone, _plain),
    (_plain, _barcode_alone),
]


def match_names(cells: Iterable[str], keys: Iterable[str]) -> NDArray[np.intp]:
    """For each cell, the position of its key, or -1. A spelling that fits two cells or two keys matches neither."""
    sides = [str(name).strip() for name in cells], [str(name).strip() for name in keys]
    found = np.full(len(sides[0]), -1, np.intp)
    used = np.zeros(len(sides[1]), bool)

    @cache
    def spelled(side: int, spelling: Callable[[str], str]) -> pd.Index:
        return pd.Index([spelling(name) for name in sides[side]], dtype=object)

    for of_cell, of_key in SPELLINGS:
        if used.all() or (found >= 0).all():
            break
        cell_names, key_names = spelled(0, of_cell), spelled(1, of_key)
        open_cells = np.flatnonzero((found < 0) & ~cell_names.duplicated(keep=False))
        open_keys = np.flatnonzero(~used & ~key_names.duplicated(keep=False))
        hits = key_names[open_keys].get_indexer(cell_names[open_cells])
        matched = open_keys[hits[hits >= 0]]
        found[open_cells[hits >= 0]] = matched
        used[matched] = True
    return found
