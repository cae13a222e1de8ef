"""Pipelines side by side, after the figures of the comparison paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from .style import GREY, INK, NothingToDraw, Plot, dot, jitter, label_rows, legend, method_color, panels, styled
from .views import BoardView, score_title, value_text

if TYPE_CHECKING:
    from ..api.results import Results

MOST_CURVES = 150
MOST_PANELS = 9
MOST_TICKS = 7
MOST_INGREDIENTS = 60


@styled
def method_scores(results: Results, *, dataset: str | None = None, labels: str | None = None) -> Figure:
    """Scores by method, weighted beside unweighted. Each dot is a pipeline, and brackets count them.

    A method that was tried on more networks has more chances of a high score.
    """
    board = BoardView.of(results, dataset, labels)
    ranked = board.ranked
    columns = [name for name in (f"{board.score}_chosen", f"{board.score}_best") if name in ranked] or [board.by]
    columns = [name for name in columns if ranked[name].notna().any()]
    weighted = ranked.get("weighted", pd.Series(index=ranked.index)).map({True: "weighted", False: "unweighted"})
    kinds = weighted.fillna("") if weighted.nunique() > 1 else pd.Series("", ranked.index)
    order = list(ranked["method"].unique())
    groups = dict(list(ranked.groupby(["method", kinds])))
    rows = sorted(groups, key=lambda row: (order.index(row[0]), row[1] == "unweighted"))
    figure, axes = panels(len(columns), height=0.95 + 0.34 * len(rows), sharex=True, sharey=True)
    for panel, column in zip(axes, columns, strict=True):
        for place, (method, kind) in enumerate(rows):
            values, color = groups[method, kind][column].dropna(), method_color(method)
            face = "none" if kind == "unweighted" else color
            heights = place + jitter(len(values), 0.28)
            size = 22 if len(ranked) < 500 else 5
            panel.scatter(values, heights, size, fc=face, ec=color, lw=0.7, alpha=0.8, rasterized=len(values) > 200)
            panel.vlines(values.median(), place - 0.38, place + 0.38, INK, lw=1.2)
        panel.set_xlabel(score_title(column))
        panel.grid(axis="x")
    label_rows(axes[0], (f"{' '.join(row).strip()} ({len(groups[row]):,})" for row in rows))
    axes[-1].tick_params(axis="y", length=0)
    legend(figure, {"pipeline": dot(GREY), "median": dot(INK, "|", markersize=10)})
    return figure


@styled
def granularity(results: Results, *, dataset: str | None = None, labels: str | None = None) -> Figure:
    """Score against resolution, Markov time and the like. Where a fit has several levels, its best counts."""
    board = BoardView.of(results, dataset, labels)
    runs = board.runs.assign(value=pd.to_numeric(board.runs["setting"], errors="coerce"))
    score = board.score if runs.loc[~runs["chosen"], board.score].notna().any() else "robustness"
    runs = runs.dropna(subset=["value", score])
    groups = [each for each in runs.groupby(["method", "granularity"]) if each[1]["value"].nunique() > 1]
    if not groups:
        raise NothingToDraw("No method has scores at more than one setting.")
    groups = groups[:MOST_PANELS]
    figure, axes = panels(len(groups), 2 if len(groups) == 4 else 3, height=2.9, sharey=True)
    for panel, ((method, key), own) in zip(axes, groups, strict=True):
        curves = own.pivot_table(score, "pipeline", "value", "max")
        curves = curves.loc[board.ranking["pipeline"][board.ranking["pipeline"].isin(curves.index)]]
        color, values = method_color(str(method)), curves.columns.to_numpy(float)
        shown = curves.iloc[:: -(-len(curves) // MOST_CURVES)]
        lines = [curve.dropna().reset_index().to_numpy(float) for _, curve in shown.iterrows()]
        panel.add_collection(
            LineCollection(lines, colors=color, alpha=0.25 if len(lines) < 40 else 0.1, linewidths=0.8)
        )
        panel.plot(curves.iloc[0].dropna(), "o-", color=color, lw=2, ms=4)
        if len(curves) > 2:
            panel.plot(curves.median(), "--", color=INK, lw=1)
        panel.set(title=method, xlabel=key, xscale="log" if values.min() > 0 else "linear")
        ticks = values[:: -(-len(values) // MOST_TICKS)]
        panel.set_xticks(ticks, map(value_text, ticks))
        panel.minorticks_off()
        panel.grid(axis="y")
    figure.supylabel(score_title(score))
    lines_shown = {
        "the method's leading pipeline": Line2D([], [], color=GREY, lw=2, marker="o", ms=4),
        "other pipelines": Line2D([], [], color=GREY, lw=0.8, alpha=0.5),
        "median": Line2D([], [], color=INK, lw=1, ls="--"),
    }
    legend(figure, lines_shown)
    return figure


@styled
def ingredients(results: Results, *, dataset: str | None = None, labels: str | None = None, top: int = 1000) -> Figure:
    """The top pipelines' scores, above what they are made of. A column is a pipeline, filled where it uses a choice."""
    board = BoardView.of(results, dataset, labels)
    ranked = board.ranked.head(top)
    if len(ranked) < 2:
        raise NothingToDraw("There is only one pipeline.")
    names: list[str] = []
    used, colors, starts = [], [], []
    for key in board.varied_keys:
        values = ranked[key].dropna().sort_values().unique()
        starts.append(len(names))
        for value in values[: MOST_INGREDIENTS - len(names)]:
            if len(values) != 2 or value_text(value) not in ("none", "false"):  # The other row says it all.
                names.append(value if key == "method" else f"{key} = {value_text(value)}")
                used.append((ranked[key] == value).fillna(False).to_numpy(bool))
                colors.append(to_rgb(method_color(value) if key == "method" else "#444444"))
    heights = [1.9, 0.2 * len(names)]
    figure = Plot((9, sum(heights) + 0.7), layout="constrained")
    curve, matrix = figure.subplots(2, sharex=True, height_ratios=heights)
    places, edges = np.arange(1, len(ranked) + 1), np.arange(len(ranked) + 1) + 0.5
    if ranked["score_low"].notna().any():
        low, high = (ranked[end].fillna(ranked[board.by]) for end in ("score_low", "score_high"))
        curve.stairs(high, edges, baseline=low, fill=True, color="#e6e6e6", label="95% interval")
    curve.stairs(ranked[board.by], edges, baseline=None, color=INK, lw=1.5, label=score_title(board.by))
    curve.use_sticky_edges = False
    if board.by.endswith("_chosen"):
        best = f"{board.score}_best"
        curve.plot(places, ranked[best], ".", color=GREY, ms=4 if len(ranked) < 200 else 1.5, label=score_title(best))
    curve.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)
    curve.set_ylabel(score_title(board.score))
    image = np.where(np.array(used)[:, :, None], np.array(colors)[:, None], 0.96)
    extent = (0.5, len(ranked) + 0.5, len(names) - 0.5, -0.5)
    matrix.imshow(image, aspect="auto", extent=extent, interpolation="nearest")
    rows = np.arange(len(names))
    matrix.hlines(rows - 0.5, *extent[:2], "white", lw=np.where(np.isin(rows, starts), 3, 0.6))
    if len(ranked) <= 100:
        matrix.vlines(edges, *extent[2:], "white", lw=0.6)
    label_rows(matrix, names)
    matrix.spines[:].set_visible(False)
    matrix.xaxis.set_major_locator(MaxNLocator(integer=True))
    matrix.set_xlabel(f"Place among {len(board.ranked):,} pipelines")
    return figure
