"""Which figures a report holds, and drawing them so that one that fails costs only itself."""

from __future__ import annotations

import inspect
import io
import sys
import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from matplotlib.figure import Figure

from .. import pl
from ..pl.style import save
from ..pl.views import BoardView

if TYPE_CHECKING:
    from ..api.results import Results

N_LEADERS = 3
"""So many of the first pipelines get figures of their own, and so does each method's first."""
MOST_LEADERS = 7

Draw = Callable[..., Figure]


class Picture(NamedTuple):
    name: str
    caption: str
    source: str | None
    """An SVG image as a data URL; None if drawing failed, which the caption then explains."""


@dataclass
class Gallery:
    """Draws figures for the page, and saves each in ``folder`` in every one of ``forms``."""

    results: Results
    folder: Path
    forms: Sequence[str] = ()
    failures: list[str] = field(default_factory=list)

    def of_job(self) -> list[Picture]:
        return self._draw("", pl.datasets)

    def of_board(self, board: BoardView, prefix: str) -> list[Picture]:
        figures: list[Draw] = [pl.method_scores, pl.ingredients, pl.effects, pl.granularity, pl.time]
        figures += [pl.method_clusters, pl.type_recovery]
        where = {"dataset": board.dataset, "labels": board.labels}
        pictures = [picture for draw in figures for picture in self._draw(prefix, draw, **where)]
        for run in leading_runs(board, 1)[:1] if board.labels else ():
            pictures += self._draw(prefix, pl.markers, run=run, labels=board.labels)
        return pictures

    def of_run(self, board: BoardView, run: str, prefix: str, in_full: bool) -> list[Picture]:
        figures: list[tuple[Any, dict[str, Any]]] = [
            (pl.settings, {"labels": board.labels}),
            (pl.silhouettes, {}),
            (pl.cells, {}),
        ]
        if in_full:
            figures += [(pl.cluster_scores, {}), (pl.coclustering, {}), (pl.dice, {"other": _rival(board, run)})]
            figures += [(pl.tree, {}), (pl.markers, {})]
        return [each for draw, options in figures for each in self._draw(f"{prefix}{run}-", draw, run=run, **options)]

    def _draw(self, prefix: str, draw: Draw, **options: Any) -> list[Picture]:
        """One picture, or none if the figure does not apply."""
        name, image = draw.__name__, io.BytesIO()
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser supplies the font.
                figure = draw(self.results, **options)
                save(figure, image, "svg", dpi=130)
        except pl.NothingToDraw:
            return []
        except Exception as error:
            self.failures.append(f"The figure {name} could not be drawn: {error!r}")
            print(self.failures[-1], file=sys.stderr)
            return [Picture(name, self.failures[-1], None)]
        for form in self.forms:
            self.folder.mkdir(exist_ok=True)
            save(figure, self.folder / f"{prefix}{name}.{form}", form)
        return [Picture(name, _caption(draw), f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}")]


def leading_runs(board: BoardView, n_boards: int) -> list[str]:
    """The runs that get figures, the leader's first. Several boards share the allowance."""
    ranking = board.ranking.dropna(subset=[board.shown_run, board.by]).reset_index(drop=True)
    leading = (ranking.index < N_LEADERS) | ~ranking["method"].duplicated()
    return list(ranking.loc[leading, board.shown_run][: max(2, MOST_LEADERS // n_boards)])


def _rival(board: BoardView, run: str) -> str | None:
    """What a run is compared with: the labels, or else the first pipeline that is not its own."""
    return board.labels or next((each for each in board.ranking[board.shown_run].dropna() if each != run), None)


def _caption(draw: Draw) -> str:
    """A figure's docstring, up to any paragraph about its parameters."""
    return " ".join(part for part in (inspect.getdoc(draw) or "").split("\n\n") if "``" not in part)
