"""How the groups of two partitions of the same cells overlap."""

import numpy as np
import pandas as pd


def shared_cells(first: pd.Series, second: pd.Series) -> pd.DataFrame:
    """The contingency table of two categorical columns. Cells that either leaves out are not in it."""
    rows, columns = first.cat.codes.to_numpy(np.int64), second.cat.codes.to_numpy(np.int64)
    shape = len(first.cat.categories), len(second.cat.categories)
    joint = (rows * shape[1] + columns)[(rows >= 0) & (columns >= 0)]
    counts = np.bincount(joint, minlength=shape[0] * shape[1]).reshape(shape)
    return pd.DataFrame(counts, first.cat.categories.rename(first.name), second.cat.categories.rename(second.name))


def dice_table(first: pd.Series, second: pd.Series) -> pd.DataFrame:
    """For each group of the first and each of the second: twice the cells they share, over the sum of their sizes."""
    sizes = np.add.outer(*(each.value_counts(sort=False).to_numpy() for each in (first, second)))
    return 2 * shared_cells(first, second) / np.maximum(sizes, 1)


def type_table(clusters: pd.Series, types: pd.Series) -> pd.DataFrame:
    """Each type's best match among the clusters. The F1 of a match is its Dice coefficient."""
    shared = shared_cells(types, clusters)
    size, cluster_size = (each.value_counts(sort=False).to_numpy() for each in (types, clusters))
    # A first, empty cluster is the match of a type whose cells are all unassigned.
    counts, cluster_size = np.pad(shared.to_numpy(), [(0, 0), (1, 0)]), np.append(0, cluster_size)
    match = (counts / np.add.outer(size, cluster_size)).argmax(axis=1)
    found, held = counts[np.arange(len(size)), match], cluster_size[match]
    table = {"size": size, "cluster": match - 1, "precision": found / np.maximum(held, 1), "recall": found / size}
    return pd.DataFrame(table | {"f1": 2 * found / (size + held)}, shared.index.rename("type"))
