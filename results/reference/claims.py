"""Print the tables behind docs/study.md, from the tables and results folders that remake.py leaves."""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from remake import BLOOD, BRAIN, HERE

import scnetbench as snb

SETS = dict(zip(BLOOD + BRAIN, ["simple", "challenging", "pooled", "human brain", "mouse brain"], strict=True))
SWITCHES = {"normalize": "total", "transform": "log1p", "select": "vst", "reduce": "pca", "weighted": True}


@cache
def results(grid, name):
    return snb.load(Path(sys.argv[1], grid, name))


def ranking(grid, name):
    return results(grid, name).ranking("ari_best")


def methods_on_seurats_network(name, score="ari_best"):
    table = pd.concat(pd.read_csv(HERE / f"{grid}.csv") for grid in ("networks", "blocks", "scgnn"))
    table = table[table["dataset"].eq(name) & ~table["pipeline"].str.contains("knn")]
    return table.groupby(table["pipeline"].str.split().str[-1])[score].max().dropna()


def methods_by_omega(name):
    return methods_on_seurats_network(name, "omega_best")


def methods_on_plain_networks(name):
    """The median and highest ari_best over the 128 networks."""
    table = ranking("networks", name).query("graph == 'knn'")
    return table.groupby("method")["ari_best"].agg(["median", "max"]).stack()


def ari_by_setting_on_seurats_network(name):
    runs = results("networks", name).runs.query("preset == 'seurat' and weighted and method != 'louvain'")
    return runs.groupby(["method", "setting"])["ari"].max()


def effects_of_switches(name, score="ari_best"):
    """With * where the interval excludes 0."""
    effects = results("networks", name).effects(score).query("given == '' and key in @SWITCHES").set_index("key")
    sign = np.where([str(row.value) == str(SWITCHES[row.Index]) for row in effects.itertuples()], 1, -1)
    return (sign * effects["effect"]).map("{:+.3f}".format) + np.where(effects["low"] * effects["high"] > 0, "*", "")


def effects_on_omega(name):
    return effects_of_switches(name, "omega_best") if name in BRAIN else pd.Series()


def omega_of_the_labels(name):
    return results("networks", name).annotation_omega()["omega"]


def effect_of_log_by_pca(name):
    table = ranking("networks", name).query("graph == 'knn'")
    means = table.groupby(["reduce", "transform"])["ari_best"].mean().unstack()
    return means["log1p"] - means["none"]


def chosen_against_best(name):
    """Means over the pipelines that chooseR ran on."""
    return ranking("networks", name).dropna(subset="ari_chosen")[["ari_chosen", "ari_best"]].mean()


def mean_ari_by_neighbors(name):
    return ranking("networks", name).query("graph == 'knn'").groupby("n_neighbors")["ari_best"].mean()


def knn_against_snn(name):
    """The highest ari_best of Leiden and Infomap."""
    table = ranking("networks", name).query("method != 'louvain'")
    alike = (
        "normalize == 'total' and transform == 'log1p' and select == 'vst' and reduce == 'pca' and n_neighbors == 20"
    )
    parts = {"snn": "graph == 'snn'", "knn, same steps": f"graph == 'knn' and {alike}", "any knn": "graph == 'knn'"}
    return pd.Series({part: table.query(rows)["ari_best"].max() for part, rows in parts.items()})


def chosen_by_subsampling(name):
    rows = {grid: ranking(grid, name).iloc[0] for grid in ("subsamples-100", "subsamples-50")}
    return pd.Series({grid: f"{row['setting']:g} ({row['n_clusters']})" for grid, row in rows.items()})


def seurat_against_scvi(name):
    """The mean, over both partitions' clusters, of the highest Dice coefficient with a cluster of the other."""
    first, second = (results(grid, name) for grid in ("seurat", "scvi"))
    found = {}
    for a in first.runs.query("not degenerate").itertuples():
        for b in second.runs.query("not degenerate").itertuples():
            shared = pd.crosstab(first.labels(a.run), second.labels(b.run)).to_numpy()
            dice = 2 * shared / (shared.sum(axis=0) + shared.sum(axis=1, keepdims=True))
            found[a.run, b.run, a.chosen and b.chosen] = np.append(dice.max(axis=0), dice.max(axis=1)).mean()
    found = pd.Series(found)
    chosen, others = found[:, :, True].item(), found[:, :, False]
    return pd.Series({"chosen pair": chosen, "other pairs": others.mean(), "share above": (others > chosen).mean()})


for claim in (
    methods_on_seurats_network,
    methods_by_omega,
    methods_on_plain_networks,
    ari_by_setting_on_seurats_network,
    effects_of_switches,
    effect_of_log_by_pca,
    effects_on_omega,
    omega_of_the_labels,
    mean_ari_by_neighbors,
    knn_against_snn,
    chosen_against_best,
    chosen_by_subsampling,
    seurat_against_scvi,
):
    columns = pd.DataFrame({short: found for name, short in SETS.items() if len(found := claim(name))})
    print(f"## {claim.__name__}\n\n{claim.__doc__ or ''}\n\n{columns.to_markdown(floatfmt='.3f')}\n")
