"""Cell Ranger's HDF5 files: one group per genome up to version 2, one group in all since."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from scnetbench import InputError, reader

from ._choice import pick

if TYPE_CHECKING:
    from anndata import AnnData

OLD_COLUMNS = {"name": "gene_names", "gene_ids": "genes"}
COLUMNS = {
    "name": "features/name",
    "gene_ids": "features/id",
    "feature_types": "features/feature_type",
    "genome": "features/genome",
}


@reader(".h5", ".hdf5", name="10x h5")
def tenx_h5(path: Path, *, genome: str | None = None) -> AnnData:
    """A feature-barcode matrix of any Cell Ranger version."""
    import h5py
    import numpy as np
    import pandas as pd
    from anndata import AnnData
    from scipy import sparse

    with h5py.File(path, "r") as file:
        groups = [name for name in file if f"{name}/barcodes" in file and f"{name}/indptr" in file]
        if not groups:
            raise InputError(
                f"{path} is HDF5, but not a 10x count matrix: it holds {', '.join(file) or 'nothing'}. "
                "If it is an h5ad or loom file, give it that ending."
            )
        is_old = "matrix/features" not in file
        group = file[pick(groups, genome, "genomes", path) if is_old else "matrix"]
        columns = OLD_COLUMNS if is_old else COLUMNS
        var = pd.DataFrame({name: group[key].asstr("utf-8")[:] for name, key in columns.items() if key in group})
        obs = pd.DataFrame(index=group["barcodes"].asstr("utf-8")[:])
        arrays = group["data"][:].astype(np.float32), group["indices"][:], group["indptr"][:]
    counts = sparse.csr_array(arrays, shape=(len(obs), len(var)))
    counts.check_format()
    adata = AnnData(counts, obs, var.set_index("name").rename_axis(None))
    genomes = set(var.get("genome", ())) - {""}
    if is_old or genome == "all" or (genome is None and len(genomes) < 2):
        return adata
    chosen = pick(genomes, genome, "genomes", path, otherwise="all")
    return adata[:, (var["genome"] == chosen).to_numpy()].copy()
