import gzip
import io

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse
from scipy.io import mmwrite

GENES = ["CD3D", "CD3E", "CD79A", "MS4A1", "NKG7", "GNLY", "LYZ", "MT-CO1", "mt-Nd1", "MTOR", "ACTB", "HLA-DRA"]


@pytest.fixture
def clean():
    """40 cells by 12 genes, with dense whole counts, labels and donors."""
    rng = np.random.default_rng(0)
    barcodes = ["".join(rng.choice(list("ACGT"), 14)) + "-1" for _ in range(40)]
    counts = rng.poisson(rng.uniform(0.3, 3, (40, 1)), (40, len(GENES))).astype(np.float32)
    counts[:, GENES.index("ACTB")] += 1
    obs = pd.DataFrame(
        {"type": ["T cell", "B", "NK, bright", "Müller"] * 10, "donor": ["b"] * 20 + ["a"] * 20}, barcodes
    )
    var = pd.DataFrame({"gene_ids": [f"ENSG{at:011}" for at in range(len(GENES))]}, GENES)
    return AnnData(counts, obs, var)


@pytest.fixture
def write_10x():
    """Write an AnnData as Cell Ranger 3 does, or with old=True as versions 1 and 2 do."""

    def write(adata, folder, prefix="", old=False):
        matrix = io.BytesIO()
        mmwrite(matrix, sparse.coo_array(adata.X.T.astype(int)), symmetry="general")
        kinds = adata.var.get("feature_types", "Gene Expression")
        features = pd.DataFrame({"id": adata.var.gene_ids, "name": adata.var_names} | ({} if old else {"kind": kinds}))
        files = {
            "matrix.mtx": matrix.getvalue(),
            "barcodes.tsv": "\n".join(adata.obs_names).encode(),
            "genes.tsv" if old else "features.tsv": features.to_csv(sep="\t", header=False, index=False).encode(),
        }
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            (folder / f"{prefix}{name}{'' if old else '.gz'}").write_bytes(data if old else gzip.compress(data))
        return folder

    return write
