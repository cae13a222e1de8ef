"""What each choice gains, what it costs, and whether that holds on other data."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from .style import GREY, INK, NothingToDraw, clipped, dot, jitter, label_rows, legend, method_color, panels, styled
from .views import BoardView, board_views, score_title, value_text

if TYPE_CHECKING:
    from ..api.results import Results

MOST_EFFECTS = 40
MOST_BOARDS = 40


@styled
def effects(results: Results, *, dataset: str | None = None, labels: str | None = None) -> Figure:
    """The effect of each choice, with its 95% interval, from pairs of pipelines that differ in that choice alone.

    Brackets count the pairs. Grey rows show where another choice changes the effect.
    """
    board = BoardView.of(results, dataset, labels)
    table = board.effects()
    if table.empty:
        raise NothingToDraw("No two pipelines with a score differ in just one choice.")
    overall = table["given"].fillna("") == ""
    cut = f"; effects.csv has all {len(table):,} rows" if len(table) > MOST_EFFECTS else ""
    table = table[overall.rank(method="first", ascending=False) <= MOST_EFFECTS]
    figure, [axes] = panels(height=1.1 + 0.23 * len(table))
    names = []
    for place, row in enumerate(table.itertuples()):
        is_overall = overall[row.Index]
        color = GREY if not is_overall else method_color(row.value) if row.key == "method" else INK
        axes.hlines(place, row.low, row.high, color, lw=1.5)
        axes.plot(row.effect, place, "o", color=color, ms=6 if is_overall else 4)
        contrast = f"{row.key}: {value_text(row.value)} vs {value_text(row.baseline)}"
        names.append(f"{contrast if is_overall else f'… with {row.given}'} ({row.n_pairs:,})")
    label_rows(axes, names, 60)
    for text, is_overall in zip(axes.get_yticklabels(), overall[table.index], strict=True):
        text.set_color(INK if is_overall else "#707070")
    axes.axvline(0, color=INK, lw=0.8)
    if (noise := table["seed_noise"].max()) > 0:
        legend(figure, {"noise between seeds": axes.axvspan(-noise, noise, color="#e6e6e6", zorder=0)})
    axes.grid(axis="x")
    axes.set_xlabel(f"Change in {score_title(board.by)}{cut}")
    return figure


@styled
def time(results: Results, *, dataset: str | None = None, labels: str | None = None) -> Figure:
    """Score against time. The line joins the pipelines that no faster one beats."""
    board = BoardView.of(results, dataset, labels)
    timed = board.ranked[board.ranked["seconds"] > 0].sort_values("seconds")
    if len(timed) < 2:
        raise NothingToDraw("Fewer than two pipelines have a score and a time.")
    figure, [axes] = panels(height=3.6)
    many = len(timed) > 500
    entries: dict[str, Line2D] = {}
    for method, own in timed.groupby("method"):
        color = method_color(str(method))
        axes.scatter(own["seconds"], own[board.by], 6 if many else 28, color, alpha=0.8, lw=0, rasterized=many)
        entries[clipped(method, 16)] = dot(color)
    front = timed[timed[board.by] == timed[board.by].cummax()]
    axes.step(front["seconds"], front[board.by], where="post", color=GREY, lw=1, zorder=0)
    axes.set(xscale="log", xlabel="Seconds to cluster all cells at every setting", ylabel=score_title(board.by))
    is_narrow = timed["seconds"].max() < 100 * timed["seconds"].min()
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5) if is_narrow else (1,)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid()
    legend(figure, entries)
    return figure


@styled
def datasets(results: Results) -> Figure:
    """Data sets and label columns side by side. Each dot is a pipeline, and a large one leads its method."""
    boards = [board for board in board_views(results) if board.ranking[board.by].notna().any()][:MOST_BOARDS]
    if len(boards) < 2:
        raise NothingToDraw("There are scores for only one data set and label column.")
    methods = list(pd.concat(board.ranked["method"] for board in boards).unique())
    figure, [axes] = panels(height=1 + len(boards) * max(0.5, 0.13 * len(methods)))
    lane = 0.8 / len(methods)
    for place, board in enumerate(boards):
        for method, own in board.ranked.groupby("method"):
            height, color = place - 0.4 + lane * (methods.index(method) + 0.5), method_color(str(method))
            sizes = np.where(np.arange(len(own)), 8, 45)
            heights = height + jitter(len(own), lane / 3)
            axes.scatter(own[board.by], heights, sizes, color, alpha=0.8, lw=0, rasterized=len(own) > 200)
        axes.axhline(place + 0.5, color="#dddddd", lw=0.8)
    criteria = {board.by for board in boards}
    label_rows(axes, (board.title + f" ({board.by})" * (len(criteria) > 1) for board in boards), 60)
    axes.set_xlabel(score_title(boards[0].by) if len(criteria) == 1 else "Score")
    axes.grid(axis="x")
    legend(figure, {clipped(method, 16): dot(method_color(method)) for method in methods})
    return figure
