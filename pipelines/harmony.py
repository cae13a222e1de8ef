"""Batch correction of principal components."""

import numpy as np

from scnetbench import Count, Features, Positive, step

from .pca import pca


@step("reduce", needs_batch=True, requires=["harmonypy"])
def harmony(
    features: Features, *, n_pcs: Count = 50, harmony_theta: Positive = 2, harmony_sigma: Positive = 0.1, seed: int
) -> Features:
    """Principal components with the batches' offsets removed by Harmony (Korsunsky et al. 2019)."""
    from harmonypy import run_harmony

    components = pca(features, n_pcs=n_pcs).values
    corrected = run_harmony(
        components.T,
        {"batch": features.cells.batch},
        "batch",
        theta=harmony_theta,
        sigma=harmony_sigma,
        nclust=int(np.clip(round(len(components) / 30), 2, 100)),  # Harmony's own rule, which gives 0 on tiny data.
        random_state=seed,
        ncores=1,
        verbose=False,
    )
    return features.with_values(np.array(corrected.Z_corr, np.float64, order="C"))
