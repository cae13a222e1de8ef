"""The look that all figures share."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from textwrap import fill
from typing import IO, Any, ParamSpec
from zlib import crc32

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..errors import InputError

Arguments = ParamSpec("Arguments")

INK, GREY, FAINT = "#222222", "#8a8a8a", "#dddddd"
BLUE, RED = "#0072b2", "#d55e00"
METHOD_COLORS = {
    **{"leiden": BLUE, "louvain": "#56b4e9", "infomap": RED, "sbm": "#009e73"},
    **{"wgcna": "#cc79a7", "scgnn": "#e69f00", "kmeans": "#332288", "given": INK},
}
"""Mostly Okabe and Ito's palette."""
OTHER_COLORS = ["#882255", "#999933", "#44aa99", "#aa4499", "#117733", "#cc6677", "#ddcc77", "#663333"]
GROUP_COLORS = np.array([*METHOD_COLORS.values()][:-1] + OTHER_COLORS)[
    [0, 5, 3, 2, 1, 4, 6, 8, 7, 9, 13, 10, 11, 12, 14]
]
SILHOUETTE_COLORS: dict[str, Any] = {"cmap": "cividis_r", "vmin": 0, "vmax": 1}
WIDTH = 9.0
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A cell type called $x$ is text.
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.titlesize": 9.5,
    "figure.labelsize": 9,
    "grid.color": "#eeeeee",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "scnetbench",
}


class NothingToDraw(InputError):
    """The results lack what a figure shows, such as labels, markers or subsamples."""


class Plot(Figure):
    """A figure that pyplot does not track, and that a notebook still shows."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        save(self, buffer, "png", dpi=100)
        return buffer.getvalue()


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in the shared style, and leave the caller's own settings as they are."""

    @wraps(draw)
    def in_style(*arguments: Arguments.args, **options: Arguments.kwargs) -> Figure:
        with matplotlib.style.context(["default", STYLE]):
            return draw(*arguments, **options)

    return in_style


def save(figure: Figure, target: Path | IO[bytes], form: str, **options: Any) -> None:
    """Text stays editable in PDF and SVG."""
    with matplotlib.style.context(["default", STYLE]):
        figure.savefig(target, format=form, metadata={"Date": None} if form == "svg" else None, **options)


def panels(
    count: int = 1, columns: int = 3, *, height: float = 3.2, width: float = WIDTH, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with ``count`` axes, in rows of the given height."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Plot((width, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def method_color(method: str) -> str:
    """It depends on the name alone, so it is the same in every figure and every job."""
    return METHOD_COLORS.get(method) or OTHER_COLORS[crc32(method.encode()) % len(OTHER_COLORS)]


def group_colors(codes: Any) -> Any:
    """Colours repeat, so figures also number their groups. Cells in none are faint."""
    return np.where(codes < 0, FAINT, GROUP_COLORS[codes % len(GROUP_COLORS)])


def dot(color: str, marker: str = "o", **options: Any) -> Line2D:
    """A symbol for a legend."""
    return Line2D([], [], color=color, marker=marker, linestyle="", **options)


def legend(figure: Figure, entries: dict[str, Any], columns: int = 6) -> None:
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)


def label_rows(axes: Axes, names: Iterable[object], most: int = 42) -> None:
    """Name the rows 0, 1, ... from the top down."""
    texts = [clipped(name, most) for name in names]
    axes.set_yticks(range(len(texts)), texts)
    axes.set_ylim(len(texts) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def clipped(name: object, most: int = 42) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def wrapped(text: str, width: int) -> str:
    return fill(text, width, max_lines=3, placeholder="…")


def jitter(count: int, spread: float) -> Any:
    """Offsets that spread dots evenly, the same each time."""
    return ((np.arange(count) * 0.618034 + 0.5) % 1 - 0.5) * 2 * spread
