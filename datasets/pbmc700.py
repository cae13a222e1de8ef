"""The embedded data set: the 700 PBMCs of 10x Genomics (Zheng et al. 2017) that scanpy ships, as counts again."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from scnetbench import dataset

if TYPE_CHECKING:
    from anndata import AnnData


@dataset(labels="bulk_labels", markers="pbmc", origin="scanpy's, by correlation with the profiles of sorted cells")
def pbmc700() -> AnnData:
    """700 blood cells by 765 genes (Zheng et al. 2017, as reduced by scanpy); needs no download."""
    from anndata import read_h5ad

    return read_h5ad(Path(__file__).with_suffix(".h5ad"))
