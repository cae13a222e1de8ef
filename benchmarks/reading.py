"""Reading 68,000 simulated cells from each format, beside scanpy; each in a fresh process, imports included."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.io import mmwrite

from .common import Row, load, measured

SCANPY = {
    "data.h5ad": "read_h5ad",
    "data.h5": "read_10x_h5",
    "mtx": "read_10x_mtx",
    "data.loom": "read_loom",
    "data.csv": "read_csv",
}


def measure(sources: list[str]) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        _write_formats(load("simulated-68000"), Path(folder))
        for name, reader in SCANPY.items():
            imports = "from scnetbench import read_source as read", f"from scanpy import {reader} as read"
            commands = [[sys.executable, "-c", f"{each}; read({str(Path(folder, name))!r})"] for each in imports]
            (seconds, memory), (their_seconds, their_memory) = map(measured, commands)
            yield {"file": name, "ours s": seconds, "scanpy s": their_seconds, "GB": memory, "scanpy GB": their_memory}


def _write_formats(adata: AnnData, folder: Path) -> None:
    counts, cells, genes = adata.X.astype(np.int32), adata.obs_names, adata.var_names
    adata.write_h5ad(folder / "data.h5ad")

    (folder / "mtx").mkdir()
    mmwrite(folder / "mtx" / "matrix.mtx", counts.T)
    pd.Series(genes, genes).to_csv(folder / "mtx" / "genes.tsv", sep="\t", header=False)
    pd.Series(cells).to_csv(folder / "mtx" / "barcodes.tsv", header=False, index=False)

    cell_names, gene_names = np.array(cells, "S"), np.array(genes, "S")
    with h5py.File(folder / "data.h5", "w") as file:
        arrays = {"data": counts.data, "indices": counts.indices, "indptr": counts.indptr, "shape": counts.shape[::-1]}
        for name, values in (arrays | {"barcodes": cell_names, "genes": gene_names, "gene_names": gene_names}).items():
            file.create_dataset(f"genome/{name}", data=values, compression="gzip")

    dense = counts.toarray()
    with h5py.File(folder / "data.loom", "w") as file:
        file.create_dataset("matrix", data=dense.T, chunks=(64, 64), compression="gzip", compression_opts=2)
        file["row_attrs/Gene"], file["col_attrs/CellID"] = gene_names, cell_names
        for group in ("layers", "row_graphs", "col_graphs"):
            file.create_group(group)
    pd.DataFrame(dense, cells, genes).to_csv(folder / "data.csv")
