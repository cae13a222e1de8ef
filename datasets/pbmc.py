"""Blood cells published by 10x Genomics, downloaded on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from scnetbench import dataset, read_source

from ._download import Download, fetch

if TYPE_CHECKING:
    from anndata import AnnData

SAMPLES = "https://cf.10xgenomics.com/samples/cell-exp"
COUNTS_68K = Download(
    f"{SAMPLES}/1.1.0/fresh_68k_pbmc_donor_a/fresh_68k_pbmc_donor_a_filtered_gene_bc_matrices.tar.gz",
    "3f35f37ff344bc9b32f97cd003ac986ebb9b5d7f31006c53dff4cb38da267931",
)
LABELS_68K = Download(
    "https://raw.githubusercontent.com/10XGenomics/single-cell-3prime-paper/"
    "48c22117e5d8341903720f2bd66847ca5a7246c5/pbmc68k_analysis/68k_pbmc_barcodes_annotation.tsv",
    "98dc85c047b56cb209ece200b7bebeb2ad53634ff3d5f42143987f59510624b3",
)
COUNTS_10K = Download(f"{SAMPLES}/3.0.0/pbmc_10k_v3/pbmc_10k_v3_filtered_feature_bc_matrix.tar.gz")

ORIGIN = "Zheng et al. 2017, by each cell's correlation with the profiles of sorted cells"
DISTINCT_TYPES = ("CD56+ NK", "CD19+ B", "CD4+/CD25 T Reg")
SIMILAR_TYPES = ("CD8+/CD45RA+ Naive Cytotoxic", "CD4+/CD25 T Reg", "CD4+/CD45RA+/CD25- Naive T")
CHALLENGING_CELLS = 2000


@dataset(labels="cell_type", markers="pbmc", origin=ORIGIN)
def pbmc68k() -> AnnData:
    """68,579 blood cells of 11 types (Zheng et al. 2017); a download."""
    import pandas as pd

    counts, labels = fetch(COUNTS_68K, LABELS_68K)
    adata = read_source(counts)
    adata.obs["cell_type"] = pd.read_csv(labels, sep="\t", index_col="barcodes")["celltype"]
    return adata


@dataset(name="pbmc68k-simple", labels="cell_type", markers="pbmc", origin=ORIGIN)
def pbmc68k_simple() -> AnnData:
    """The 20,871 NK, B and regulatory T cells of pbmc68k; a download."""
    adata = pbmc68k()
    return adata[adata.obs["cell_type"].isin(DISTINCT_TYPES)].copy()


@dataset(name="pbmc68k-challenging", labels="cell_type", markers="pbmc", origin=ORIGIN)
def pbmc68k_challenging() -> AnnData:
    """A fixed draw of 2,000 cells from three similar T cell types of pbmc68k, in proportion; a download."""
    from sklearn.utils import resample

    adata = pbmc68k()
    types = adata.obs["cell_type"].to_numpy()
    rows = np.flatnonzero(adata.obs["cell_type"].isin(SIMILAR_TYPES))
    drawn = resample(rows, replace=False, n_samples=CHALLENGING_CELLS, stratify=types[rows], random_state=0)
    return adata[np.sort(drawn)].copy()


@dataset(markers="pbmc")
def pbmc10k() -> AnnData:
    """About 10,000 blood cells (10x Genomics, version 3 chemistry), with no labels; a download."""
    return read_source(*fetch(COUNTS_10K))
