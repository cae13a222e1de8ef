"""AnnData's own file format."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scnetbench import reader, to_sparse

if TYPE_CHECKING:
    from anndata import AnnData


@reader(".h5ad")
def h5ad(path: Path) -> AnnData:
    """An h5ad file of any age. Dense matrices that are mostly zeros are read in blocks and come back sparse."""
    import h5py
    from anndata import read_h5ad
    from anndata.experimental import read_dispatched

    with h5py.File(path, "r") as file:
        if "encoding-type" in file.attrs:
            return read_dispatched(file, _read_element)
        dense = [key for key in ("X", "raw/X") if _is_dense_with_zeros(file.get(key))]
    return read_h5ad(path, as_sparse=dense, chunk_size=256)


def _read_element(read: Any, elem_name: str, elem: Any, iospec: Any) -> Any:
    is_matrix = elem.name in ("/X", "/raw/X") or elem.name.startswith("/layers/")
    if is_matrix and _is_dense_with_zeros(elem):
        return to_sparse(elem, np.promote_types(elem.dtype, np.float32))
    return read(elem)


def _is_dense_with_zeros(element: Any) -> bool:
    if getattr(element, "ndim", 0) != 2 or element.dtype.kind not in "fiu":
        return False
    first_rows = element[:64]
    return np.count_nonzero(first_rows) < first_rows.size / 2
