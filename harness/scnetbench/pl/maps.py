"""Cells in two dimensions. Every pipeline is drawn on the same layout, so that they can be compared."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .layout import Layout, layout_of
from .style import FAINT, GREY, SILHOUETTE_COLORS, clipped, dot, group_colors, legend, panels, styled, wrapped
from .views import BoardView, RunView, score_title

if TYPE_CHECKING:
    from ..api.results import Results

MOST_NUMBERED = 60
MOST_METHODS = 8


@styled
def method_clusters(results: Results, *, dataset: str | None = None, labels: str | None = None) -> Figure:
    """The cells, coloured by any labels and by each method's leading pipeline. Grey cells are in no group."""
    board = BoardView.of(results, dataset, labels)
    leaders = board.ranked.drop_duplicates("method").head(MOST_METHODS)
    layout, count = layout_of(results, board.dataset), len(leaders) + bool(board.labels)
    figure, axes = panels(count, 2 if count == 4 else 3, height=3.1 if count in (3, 5) or count > 5 else 4)
    if board.labels:
        types = results.annotation(board.labels, board.dataset).cat
        _groups(axes[0], layout, types.codes.to_numpy(), f"Labels: {clipped(board.labels, 30)}")
        _name_types(figure, list(types.categories), unlabelled=(types.codes < 0).any())
    for panel, (_, leader) in zip(axes[-len(leaders) :], leaders.iterrows(), strict=True):
        codes = results.labels(leader[board.shown_run]).to_numpy()
        score = f"{score_title(board.score)} {leader[board.by]:.2f}"
        _groups(panel, layout, codes, f"{clipped(leader['method'], 14)}: {codes.max() + 1:,} clusters, {score}")
    figure.suptitle(layout.note, color=GREY, x=0.005, ha="left")
    return figure


@styled
def cells(results: Results, run: str = "top") -> Figure:
    """The cells, coloured by cluster and by silhouette. Cells with a low silhouette change clusters in subsamples."""
    shown = RunView.of(results, run)
    layout, subsampled = layout_of(results, shown.board.dataset), shown.row.notna()["robustness"]
    figure, axes = panels(1 + subsampled, height=4.2, width=9 if subsampled else 5.5)
    _groups(axes[0], layout, results.labels(shown.id).to_numpy(), f"{shown.row['n_clusters']:,} clusters")
    if subsampled:
        values = results.silhouettes(shown.id).to_numpy()[layout.rows]
        dots = _scatter(axes[1], layout, values, "Silhouette", **SILHOUETTE_COLORS)
        figure.colorbar(dots, shrink=0.6, extend="min")
    figure.suptitle(wrapped(shown.title, 120 if subsampled else 70), x=0.005, ha="left")
    figure.supxlabel(layout.note, color=GREY, x=0.005, ha="left", fontsize=7.5)
    return figure


def _scatter(axes: Axes, layout: Layout, colors: Any, title: str, **options: Any) -> Any:
    axes.set(title=title, xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=FAINT)
    size = np.clip(6000 / len(colors), 4, 24)
    return axes.scatter(
        layout.points[:, 0], layout.points[:, 1], s=size, c=colors, linewidths=0, rasterized=True, **options
    )


def _groups(axes: Axes, layout: Layout, codes: Any, title: str) -> None:
    """A group's number stands beside the cell nearest to its median, so that it hides no small group."""
    codes = codes[layout.rows].astype(int)
    _scatter(axes, layout, group_colors(codes), title)
    present, sizes = np.unique(codes[codes >= 0], return_counts=True)
    box = {"boxstyle": "round,pad=0.12", "facecolor": "white", "alpha": 0.85, "linewidth": 0}
    for code in present[np.argsort(-sizes, kind="stable")[:MOST_NUMBERED]]:
        points = layout.points[codes == code]
        x, y = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
        size = 8 if len(present) <= 20 else 6
        axes.annotate(
            str(code), (x, y), (3, 4), textcoords="offset points", size=size, weight="bold", bbox=box, in_layout=False
        )


def _name_types(figure: Figure, names: list[str], unlabelled: bool) -> None:
    colors = group_colors(np.arange(len(names)))
    entries = {f"{code}  {clipped(name, 30)}": dot(colors[code]) for code, name in enumerate(names[:MOST_NUMBERED])}
    if len(names) > MOST_NUMBERED:
        entries[f"and {len(names) - MOST_NUMBERED:,} more"] = dot("white")
    if unlabelled:
        entries["not labelled"] = dot(FAINT)
    columns = min(6, 130 // (max(map(len, entries)) + 8))
    legend(figure, entries, columns)
    figure.set_figheight(figure.get_figheight() + 0.17 * -(-len(entries) // columns))
