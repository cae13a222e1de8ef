"""One run's clusters: how robust each is, and what it holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .style import GREY, INK, NothingToDraw, clipped, dot, label_rows, legend, method_color, panels, styled, wrapped
from .views import BoardView, RunView

if TYPE_CHECKING:
    from ..api.results import Results

MOST_GROUPS = 60
"""Figures show the largest clusters and types, up to this many."""
MOST_CLUSTERS_TABULATED = 3000
MOST_GENES = 60


@styled
def coclustering(results: Results, run: str = "top") -> Figure:
    """How often the cells of two clusters share a cluster in the subsamples. Off the diagonal, dark means confused."""
    shown = RunView.of(results, run)
    shown.need_subsamples()
    _need_few_clusters(shown)
    table = results.coclustering(shown.id).iloc[:MOST_GROUPS, :MOST_GROUPS]
    return _heatmap(table, shown.title, "Co-clustering frequency", _cluster_axis(shown), "Cluster")


@styled
def cluster_scores(results: Results, run: str = "top") -> Figure:
    """The silhouettes of each cluster's cells, most robust cluster first. Boxes hold the middle half of the cells."""
    shown = RunView.of(results, run)
    shown.need_subsamples()
    clusters = results.clusters(shown.id).head(MOST_GROUPS).sort_values("silhouette", ascending=False)
    by_cluster = results.silhouettes(shown.id).groupby(results.labels(shown.id).to_numpy())
    spread = by_cluster.quantile(np.array([0.05, 0.25, 0.75, 0.95])).unstack().loc[clusters.index]
    figure, [axes] = panels(height=3)
    places, color, crowded = np.arange(len(clusters)), method_color(shown.row["method"]), len(clusters) > 14
    whiskers = axes.vlines(places, spread[0.05], spread[0.95], GREY, lw=1)
    axes.vlines(places, spread[0.25], spread[0.75], color, lw=min(16, 300 / len(clusters)))
    [means] = axes.plot(places, clusters["silhouette"], "o", color=INK, mfc="white", ms=5)
    median = axes.axhline(shown.row["robustness"], color=INK, ls="--", lw=1)
    names = [f"{number}{' ' if crowded else chr(10)}({size:,})" for number, size in clusters["size"].items()]
    axes.set_xticks(places, names, rotation=90 * crowded, size=8)
    axes.set(xlim=(-0.7, len(places) - 0.3), xlabel=f"{_cluster_axis(shown)} (cells)", ylabel="Silhouette")
    axes.set_title(wrapped(shown.title, 110))
    axes.grid(axis="y")
    entries = {"mean": means, "middle half": dot(color, "s"), "5% to 95%": whiskers, "median of the means": median}
    legend(figure, entries)
    return figure


@styled
def dice(results: Results, run: str = "top", other: str | None = None) -> Figure:
    """The overlap of each cluster with each cell type, or with another run's clusters. 1 means the same cells."""
    shown = RunView.of(results, run)
    other = other or shown.board.labels
    if other is None:
        raise NothingToDraw("With no labels, name another run to compare with.")
    _need_few_clusters(shown)
    table = results.dice(shown.id, other).T.iloc[:, :MOST_GROUPS]
    name, title = other, shown.title
    if other not in results.dataset(shown.board.dataset)["labels"]:
        name, title = "Cluster of the other run", f"{title}, against {RunView.of(results, other).title}"
    if len(table) > MOST_GROUPS:
        table, name = (
            table.loc[table.max(axis=1).nlargest(MOST_GROUPS).index],
            f"{name}: the {MOST_GROUPS} best matched",
        )
    table = table.iloc[np.argsort(table.to_numpy().argmax(axis=1), kind="stable")]
    return _heatmap(table, title, "Dice coefficient", _cluster_axis(shown), name)


@styled
def type_recovery(results: Results, *, dataset: str | None = None, labels: str | None = None) -> Figure:
    """Each cell type's F1 with its best cluster, for each method's leading pipeline. ARI hides the rare types."""
    board = BoardView.of(results, dataset, labels)
    if board.labels is None:
        raise NothingToDraw("Recovery of cell types needs labels.")
    sizes = results.annotation(board.labels, board.dataset).value_counts()
    leaders = board.ranked.drop_duplicates("method").set_index("method")[board.shown_run]
    scores = {method: results.type_scores(run, board.labels)["f1"] for method, run in leaders.items()}
    shown = sizes[sizes > 0].head(MOST_GROUPS)
    table = pd.DataFrame(scores).loc[shown.index]
    table.index = pd.Index([f"{clipped(name, 32)} ({size:,})" for name, size in shown.items()])
    which = f", the {MOST_GROUPS} largest" if len(sizes) > MOST_GROUPS else ""
    return _heatmap(table, "", "F1", "Each method's leading pipeline", f"{board.labels} (cells){which}", cell=0.75)


@styled
def markers(results: Results, run: str = "top", *, labels: str | None = None) -> Figure:
    """Marker genes in each group: the share of cells that express one, and its mean level in those that do.

    The groups are the run's clusters, or with ``labels``, the cell types.
    """
    shown = RunView.of(results, run)
    stored = results.dataset(shown.board.dataset)["markers"]
    if not stored:
        raise NothingToDraw("The dot plot needs markers.")
    groups = results.annotation(labels, shown.board.dataset) if labels else results.labels(shown.id)
    groups = groups.where(groups.isin((groups if labels else groups[groups >= 0]).value_counts().index[:MOST_GROUPS]))
    of_type = {gene: name for name, genes in reversed(stored["types"].items()) for gene in genes}
    genes = list(dict.fromkeys([*(gene for own in stored["types"].values() for gene in own), *stored["genes"]]))
    genes = genes[:MOST_GENES]
    expression = pd.DataFrame(results.store.array(stored["expression"]), columns=stored["genes"])[genes]
    by_group = expression.where(expression > 0).groupby(groups.reset_index(drop=True), observed=True)
    level, share = by_group.mean(), by_group.count().div(by_group.size(), axis=0)

    figure, [axes] = panels(height=max(3, 2.4 + 0.22 * len(level)))
    y, x = np.indices(level.shape).reshape(2, -1)
    area = min(150, (400 / len(genes)) ** 2)
    colors = level.fillna(0).to_numpy().ravel()
    dots = axes.scatter(x, y, area * share.to_numpy().ravel(), colors, cmap="Blues", vmin=0, ec=GREY, lw=0.3)
    axes.set_xticks(range(len(genes)), [clipped(gene, 20) for gene in genes], rotation=90, size=8)
    label_rows(axes, level.index if labels else level.index.astype(int))
    spans = pd.Series(range(len(genes))).groupby(np.array([of_type.get(gene, "") for gene in genes]), sort=False)
    if len(spans) > 1:
        axes.vlines(spans.min().iloc[1:] - 0.5, -0.5, len(level) - 0.5, "#e0e0e0", lw=0.8)
        above = axes.secondary_xaxis("top")
        above.set_xticks(
            spans.mean(), [clipped(name, 20) for name in spans.mean().index], rotation=40, ha="left", size=8
        )
    which = f": the first {MOST_GENES} of {len(stored['genes']):,}" if len(stored["genes"]) > MOST_GENES else ""
    axes.set(xlim=(-0.7, len(genes) - 0.3), xlabel=f"Marker{which}", ylabel=labels or _cluster_axis(shown))
    figure.suptitle("" if labels else wrapped(shown.title, 120), x=0.005, ha="left")
    figure.colorbar(dots, shrink=min(1, 10 / len(level)), label="ln(1 + counts per 10,000)")
    legend(figure, {f"{part:.0%} of cells": dot(GREY, ms=np.sqrt(area * part)) for part in (0.1, 0.5, 1)})
    return figure


def _need_few_clusters(shown: RunView) -> None:
    if shown.row["n_clusters"] > MOST_CLUSTERS_TABULATED:
        raise NothingToDraw(f"Run {shown.id} has {shown.row['n_clusters']:,} clusters, too many for a heatmap.")


def _cluster_axis(shown: RunView) -> str:
    count = shown.row["n_clusters"]
    return "Cluster" if count <= MOST_GROUPS else f"Cluster: the {MOST_GROUPS} largest of {count:,}"


def _heatmap(table: pd.DataFrame, title: str, unit: str, across: str, down: str, cell: float = 0.42) -> Figure:
    """Values from 0 to 1, written out where they fit. ``cell`` is a column's width in inches, if there is room."""
    n_rows, n_columns = table.shape
    margin = 1.7 + 0.07 * max(len(clipped(name)) for name in table.index)
    width = float(np.clip(margin + cell * n_columns, 5.5, 9))
    figure, [axes] = panels(height=max(2.2, 1.1 + n_rows * np.clip(5.5 / n_rows, 0.15, 0.3)), width=width)
    image = axes.imshow(table, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    if (width - margin) / n_columns > 0.3:
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            if value >= 0.005 or unit == "F1":
                color = "white" if value > 0.6 else INK
                axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=7, color=color, in_layout=False)
    step = -(-n_columns // 30)
    axes.set_xticks(range(0, n_columns, step), [clipped(name, 10) for name in table.columns[::step]])
    label_rows(axes, table.index)
    axes.tick_params(labelsize=8, length=0)
    axes.spines[:].set_visible(False)
    axes.set(xlabel=across, ylabel=clipped(down, 60))
    figure.suptitle(wrapped(title, int(13 * width)), x=0.005, ha="left")
    figure.colorbar(image, shrink=min(0.9, 14 / n_rows), label=unit)
    return figure
