"""scVI's latent space as an embedding."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from scipy.sparse import csr_matrix

from scnetbench import Count, Features, step

BATCH = 128


@step("reduce", takes=["counts"], requires=["scvi"])
def scvi(features: Features, *, n_latent: Count = 10, epochs: Count = 400, seed: int) -> Features:
    """The posterior means of a variational autoencoder of the counts, given any batches (Lopez et al. 2018)."""
    with _silence():
        from anndata import AnnData
        from scvi import settings
        from scvi.model import SCVI

        adata = AnnData(csr_matrix(features.counts))
        adata.obs["batch"] = 0 if features.cells.batch is None else features.cells.batch
        settings.seed = seed
        SCVI.setup_anndata(adata, batch_key="batch")
        model = SCVI(adata, n_latent=n_latent, gene_likelihood="zinb", use_observed_lib_size=False)
        model.train(
            max_epochs=epochs,
            train_size=1.0,
            batch_size=BATCH,
            datasplitter_kwargs={"drop_last": adata.n_obs % BATCH == 1},  # Batch normalisation fails on one cell.
            devices=1,
            enable_progress_bar=False,
        )
        return features.with_values(model.get_latent_representation().astype(np.float64))


@contextmanager
def _silence() -> Iterator[None]:
    """Hold back the advice that scvi-tools and Lightning give as logs and warnings."""
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled)
