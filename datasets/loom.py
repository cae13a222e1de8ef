"""The loom format: a dense genes x cells matrix in HDF5, with attributes for rows and columns."""

from __future__ import annotations

import html
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scnetbench import reader, to_sparse

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData

CELL_NAMES = ("CellID", "obs_names", "cell_names", "cell_id", "Barcode")
GENE_NAMES = ("Gene", "var_names", "gene_names", "gene_name", "Accession")


@reader(".loom")
def loom(path: Path) -> AnnData:
    """A loom file, with its layers. Column attributes become annotations, or embeddings if they have several values."""
    import h5py
    from anndata import AnnData

    with h5py.File(path, "r") as file:
        return AnnData(
            to_sparse(file["matrix"]).T.tocsr(),
            obs=_table(file["col_attrs"], CELL_NAMES),
            var=_table(file["row_attrs"], GENE_NAMES),
            layers={name: to_sparse(layer).T.tocsr() for name, layer in file.get("layers", {}).items()},
            obsm={name: values[:] for name, values in file["col_attrs"].items() if values.ndim == 2},
        )


def _table(attributes: Any, name_columns: tuple[str, ...]) -> pd.DataFrame | None:
    import pandas as pd

    columns = {name: _values(each) for name, each in attributes.items() if each.ndim == 1 and not each.dtype.names}
    names = next((columns.pop(name) for name in name_columns if name in columns), None)
    if names is None and not columns:
        return None
    return pd.DataFrame(columns, index=names).rename(index=str)


def _values(attribute: Any) -> Any:
    if attribute.dtype.kind == "S":  # Before version 3, text was ASCII with XML character references.
        return [html.unescape(text) for text in attribute.asstr("utf-8")[:]]
    return attribute.asstr("utf-8")[:] if attribute.dtype.kind == "O" else attribute[:]
