"""Agreement between a partition and one label per cell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..plugins.scores import score

Codes = NDArray[np.signedinteger]


@score("labels")
def ari(clusters: Codes, labels: Codes) -> float:
    """The adjusted Rand index (Hubert and Arabie 1985), in exact integer arithmetic."""
    joint = clusters.astype(np.int64) * (int(labels.max()) + 1) + labels
    shared = np.bincount(joint) if joint.max() < 8 * len(joint) else np.unique(joint, return_counts=True)[1]
    both, first, second = pairs(shared), pairs(np.bincount(clusters)), pairs(np.bincount(labels))
    total = pairs([len(labels)])
    spread = total * (first + second) - 2 * first * second
    return 2 * (total * both - first * second) / spread if spread else 1.0


@score("labels", default=False, requires=["sklearn"])
def ami(clusters: Codes, labels: Codes) -> float:
    """The adjusted mutual information (Vinh, Epps and Bailey 2010)."""
    from sklearn.metrics import adjusted_mutual_info_score

    return float(adjusted_mutual_info_score(labels, clusters))


@score("batch")
def batch_mixing(clusters: Codes, batch: Codes) -> float:
    """How little clusters follow the batch: 1 if they say nothing of a cell's batch, 0 if they give it away."""
    joint = np.unique(clusters.astype(np.int64) * (int(batch.max()) + 1) + batch, return_counts=True)[1]
    uncertainty = _entropy(np.bincount(batch))
    return (_entropy(joint) - _entropy(np.bincount(clusters))) / uncertainty if uncertainty else 1.0


def pairs(sizes: Any) -> int:
    """The number of pairs inside groups of these sizes, as a Python integer, whose products cannot overflow."""
    sizes = np.asarray(sizes, np.int64)
    return int(sizes @ (sizes - 1)) // 2


def _entropy(sizes: Codes) -> float:
    shares = sizes[sizes > 0] / sizes.sum()
    return -float(shares @ np.log(shares))
