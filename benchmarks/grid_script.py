"""The rival of ``whole_grid``: what a careful user would write without scnetbench. It builds each graph once."""

import random
import sys
import tomllib
from pathlib import Path
from typing import Any

import igraph
import infomap
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse


def embed(path: str) -> tuple[Any, Any]:
    import scanpy as sc

    adata = sc.read_h5ad(path)
    sc.pp.highly_variable_genes(adata, flavor="seurat_v3", n_top_genes=2000)
    sc.pp.normalize_total(adata, target_sum=1e4)
    sc.pp.log1p(adata)
    adata = adata[:, adata.var["highly_variable"]].copy()
    sc.pp.scale(adata, max_value=10)
    sc.pp.pca(adata, 50)
    return adata.obsm["X_pca"], adata.obs["cell_type"]


def edges_of(embedding: Any, k: int) -> Any:
    from sklearn.neighbors import kneighbors_graph

    directed = kneighbors_graph(embedding - embedding.mean(1, keepdims=True), k - 1, mode="distance", metric="cosine")
    directed.data = np.maximum(1 - directed.data, 0)
    return sparse.triu(directed + directed.T, format="coo")


def cluster(edges: Any, method: str, setting: float, restarts: int) -> list[Any]:
    """The labels of each level, coarsest first."""
    if method == "leiden":
        graph = igraph.Graph(edges.shape[0], np.column_stack(edges.coords), edge_attrs={"weight": edges.data})
        igraph.set_random_number_generator(random.Random(1))
        tries = [graph.community_leiden("modularity", "weight", setting) for _ in range(restarts)]
        return [np.array(max(tries, key=lambda each: each.quality).membership)]
    links = infomap.Network()
    links.add_links(np.column_stack([*edges.coords, edges.data]))
    result = infomap.run(links, markov_time=setting, num_trials=restarts)
    levels = [result.modules(level=depth) for depth in range(1, result.num_levels)]
    return [np.array([modules.get(cell, 0) for cell in range(edges.shape[0])]) for modules in levels]


def robustness(labels: Any, draws: list[Any], hierarchies: list[list[Any]]) -> float:
    from sklearn.metrics import silhouette_samples

    n_clusters = len(set(labels))
    if not 1 < n_clusters < len(labels):
        return np.nan
    together, drawn = np.zeros((len(labels), len(labels)), np.float32), np.zeros((len(labels), len(draws)), np.float32)
    for number, (cells, levels) in enumerate(zip(draws, hierarchies, strict=True)):
        found = np.full(len(labels), np.nan, np.float32)
        found[cells], drawn[cells, number] = min(levels, key=lambda each: abs(each.max() - n_clusters)), 1
        together += found[:, None] == found
    distances = 1 - together / np.maximum(drawn @ drawn.T, 1)
    np.fill_diagonal(distances, 0)
    return pd.Series(silhouette_samples(distances, labels, metric="precomputed")).groupby(labels).mean().median()


def main(data: str, grid_file: str, out: str) -> None:
    from sklearn.metrics import adjusted_rand_score

    grid, (embedding, truth), rows = tomllib.loads(Path(grid_file).read_text()), embed(data), []
    n_cells, generator = len(truth), np.random.default_rng(0)
    draws = [generator.permutation(n_cells)[: int(0.8 * n_cells)] for _ in range(grid["robustness"]["subsamples"])]
    settings = [
        (method, value, grid["methods"][method]["restarts"])
        for method, key in [("infomap", "markov_time"), ("leiden", "resolution")]
        for value in grid["methods"][method][key]
    ]
    with Parallel(n_jobs=-1) as parallel:
        for k in grid["networks"][0]["n_neighbors"]:
            graphs = [edges_of(embedding[cells], k) for cells in [slice(None), *draws]]
            fits = iter(parallel(delayed(cluster)(edges, *setting) for setting in settings for edges in graphs))
            for method, value, _ in settings:
                levels, *subsampled = (next(fits) for _ in graphs)
                for labels in levels:
                    stable = robustness(labels, draws, subsampled) if draws else None
                    rows.append((k, method, value, adjusted_rand_score(truth, labels), stable))
    pd.DataFrame(rows, columns=["n_neighbors", "method", "setting", "ari", "robustness"]).to_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
