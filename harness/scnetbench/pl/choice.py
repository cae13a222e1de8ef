"""One pipeline across its settings: what chooseR saw, and what it chose."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..rank.runs import score_names
from .style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    RED,
    SILHOUETTE_COLORS,
    NothingToDraw,
    jitter,
    legend,
    method_color,
    panels,
    styled,
    wrapped,
)
from .views import RunView, score_title

if TYPE_CHECKING:
    from ..api.results import Results

CHOSEN_BAND = "#fbe9d0"
MOST_TICKS = 40
MOST_DOTS = 300
MOST_TREE_ROWS = 12
MOST_TREE_CLUSTERS = 80


@styled
def settings(results: Results, run: str = "top", *, labels: str | None = None) -> Figure:
    """The pipeline's scores at each setting, from coarse to fine."""
    shown = RunView.of(results, run, labels)
    table = shown.settings
    scores = [name for name in score_names(results.manifest) if table[name].notna().any()]
    if not scores:
        raise NothingToDraw("Scores need labels or markers.")
    figure, [axes] = panels(height=3)
    entries = _settings_axis(axes, shown, table)
    for name, marker in zip(scores, "osD^v", strict=False):
        color = method_color(shown.row["method"]) if name == scores[0] else GREY
        [entries[score_title(name)]] = axes.plot(table[name].to_numpy(), marker=marker, color=color, ms=5)
    best = table[scores[0]].argmax()
    [entries["best"]] = axes.plot(best, table[scores[0]].iloc[best], "o", ms=12, mfc="none", color=INK)
    axes.margins(y=0.12)
    axes.set_ylabel("Score")
    legend(figure, entries)
    return figure


@styled
def silhouettes(results: Results, run: str = "top") -> Figure:
    """Each cluster's silhouette at each setting.

    chooseR's rule takes the setting with the most clusters among those whose median reaches the highest lower bound.
    """
    shown = RunView.of(results, run)
    table = shown.settings
    if table["robustness"].isna().all():
        raise NothingToDraw("This pipeline has no silhouettes, as it was not subsampled.")
    figure, [axes] = panels(height=3.4)
    entries = _settings_axis(axes, shown, table)
    dots = []
    for place, key in enumerate(table["clusters"]):
        if pd.notna(key):
            values = np.sort(results.store.array(key))
            values = values[:: -(-len(values) // MOST_DOTS)]
            dots.append(np.column_stack([place + jitter(len(values), 0.25), values]))
    x, y = np.concatenate(dots).T
    entries["cluster"] = axes.scatter(x, y, 12, GREY, alpha=0.6, lw=0, rasterized=len(x) > 500)
    places = np.arange(len(table))
    entries["95% interval"] = axes.vlines(places, table["robustness_low"], table["robustness_high"], INK, lw=1.5)
    [entries["median"]] = axes.plot(places, table["robustness"], "_", color=RED, ms=18, mew=2.5)
    if results.manifest["rule"] == "chooser":
        entries["threshold"] = axes.axhline(table["robustness_low"].max(), color=BLUE, ls="--", lw=1)
    axes.set_ylabel("Co-clustering silhouette")
    legend(figure, entries)
    return figure


@styled
def tree(results: Results, run: str = "top") -> Figure:
    """How clusters split from coarse to fine. Larger dots are larger clusters, and wider lines share more cells."""
    shown = RunView.of(results, run)
    table = shown.settings[shown.settings["n_clusters"].between(1, MOST_TREE_CLUSTERS)].reset_index(drop=True)
    if len(table) < 2:
        raise NothingToDraw(f"A tree needs two settings with at most {MOST_TREE_CLUSTERS} clusters.")
    spaced = np.linspace(0, len(table) - 1, MOST_TREE_ROWS).round()
    table = table[table.index.isin(spaced) | table["chosen"] | (table["run"] == shown.id)]
    partitions = [results.store.array(key).astype(int) for key in table["partition"]]
    sizes = [np.bincount(each + 1)[1:] / len(each) for each in partitions]
    places, lines, widths = [_spread(np.arange(len(sizes[0])), sizes[0])], [], []
    for depth, (above, below) in enumerate(pairwise(partitions)):
        shared = np.zeros((above.max() + 2, below.max() + 2))
        np.add.at(shared, (above + 1, below + 1), 1 / len(above))
        shared = shared[1:, 1:]
        places.append(_spread(places[-1] @ shared / np.maximum(shared.sum(axis=0), 1e-12), sizes[depth + 1]))
        for parent, child in np.argwhere(shared >= 0.1 * sizes[depth + 1]):
            lines.append([(places[-2][parent], depth), (places[-1][child], depth + 1)])
            widths.append(0.4 + 14 * shared[parent, child])

    figure, [axes] = panels(height=0.8 + 0.55 * len(table))
    axes.add_collection(LineCollection(lines, linewidths=widths, colors="#b5b5b5", zorder=1))
    for depth, row in enumerate(table.itertuples()):
        scored = pd.notna(row.clusters)
        colors = {"c": results.store.array(row.clusters), **SILHOUETTE_COLORS} if scored else {"c": FAINT}
        dots = axes.scatter(places[depth], [depth] * len(places[depth]), 12 + 800 * sizes[depth], ec="white", **colors)
        if scored and len(figure.axes) == 1:
            figure.colorbar(dots, shrink=0.7, extend="min", label="Silhouette")
        if row.chosen:
            axes.axhspan(depth - 0.35, depth + 0.35, color=CHOSEN_BAND, zorder=0)
    names = [f"{row.name} ({row.n_clusters}){', chosen' if row.chosen else ''}" for row in table.itertuples()]
    axes.set_yticks(range(len(table)), names)
    axes.set(ylim=(len(table) - 0.5, -0.6), xlim=(-0.02, 1.02), xticks=[], ylabel=_axis_name(shown, table))
    axes.set_title(wrapped(shown.row["pipeline"], 100))
    axes.spines[:].set_visible(False)
    return figure


def _spread(order: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Places between 0 and 1, in the given order, with more room for larger clusters."""
    ranks = np.argsort(order, kind="stable")
    room = np.sqrt(sizes[ranks]) / np.sqrt(sizes).sum()
    return (room.cumsum() - room / 2)[np.argsort(ranks)]


def _axis_name(shown: RunView, table: pd.DataFrame) -> str:
    parts = [shown.row["granularity"]] if table["setting"].notna().any() else []
    parts += ["level L"] if table["name"].str.contains(r"L\d+$").any() else []
    return f"{' and '.join(parts)} (clusters)"


def _settings_axis(axes: Axes, shown: RunView, table: pd.DataFrame) -> dict[str, object]:
    """Put the settings along x, mark the chosen one, and return the legend's entries so far."""
    crowded, step = len(table) > 12, -(-len(table) // MOST_TICKS)
    names = [f"{row.name}{' ' if crowded else chr(10)}({row.n_clusters:,})" for row in table.itertuples()]
    axes.set_xticks(range(0, len(table), step), names[::step], rotation=90 * crowded)
    axes.set(xlim=(-0.6, len(table) - 0.4), xlabel=_axis_name(shown, table), title=wrapped(shown.row["pipeline"], 110))
    axes.grid(axis="y")
    for place in np.flatnonzero(table["chosen"]):
        axes.axvspan(place - 0.4, place + 0.4, color=CHOSEN_BAND, zorder=0)
    return {"chosen without labels": Patch(color=CHOSEN_BAND)} if table["chosen"].any() else {}
