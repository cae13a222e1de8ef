"""Nuclei of the adult mouse spinal cord (Sathyamurthy et al. 2018, GEO GSE103892), downloaded on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scnetbench import InputError, dataset, read_source

from ._download import Download, fetch

if TYPE_CHECKING:
    from anndata import AnnData

SERIES = "https://ftp.ncbi.nlm.nih.gov/geo/series/GSE103nnn/GSE103892/suppl"
COUNTS = Download(f"{SERIES}/GSE103892_Expression_Count_Matrix.txt.gz")
LABELS = Download(f"{SERIES}/GSE103892_Sample_Cell_Cluster_Information.txt.gz")
NEURON = r"(DE|DI|ME|MI|VE|VI|VC|VM)-"


@dataset(name="spinal-cord", labels="cell_type", origin="Sathyamurthy et al. 2018, by clustering and markers")
def spinal_cord() -> AnnData:
    """Mouse spinal cord (Sathyamurthy et al. 2018); --subset class=neuron keeps the 43 neuron types; a download."""
    import pandas as pd

    counts, labels = fetch(COUNTS, LABELS)
    adata = read_source(f"{counts}:genes")
    types = pd.read_csv(labels, sep="\t", index_col="sample_cellbarcode", dtype=str)["cell.type"].dropna()
    types = types[types.str.lower() != "discarded"]
    adata = adata[adata.obs_names.isin(types.index)].copy()
    if not adata.n_obs:
        raise InputError(f"No cell of {counts} is named in {labels}. Give the two files as the data and --labels.")
    adata.obs["cell_type"] = types
    adata.obs["class"] = adata.obs["cell_type"].str.match(NEURON).map({True: "neuron", False: "other"})
    return adata
