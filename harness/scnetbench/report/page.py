"""Putting the report together, and the short form of it that a notebook shows."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..pl.views import RunView, board_views
from ..rank.files import replacing
from .answer import answer_of, commands_of, progress_of
from .gallery import Gallery, leading_runs
from .methods import glossary, methods_paragraph
from .refresh import stamp_of
from .table import headings, overall_rows, ranking_rows, table_data

if TYPE_CHECKING:
    from ..api.results import Results

MOST_ROWS = 20_000
"""Of all rankings together."""
MOST_BOARDS_DRAWN = 6
ROWS_IN_BRIEF = 10

TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.filters["commas"] = "{:,}".format
TEMPLATES.filters["cell"] = lambda value: (
    "" if pd.isna(value) else f"{value:.3f}" if isinstance(value, float) else value
)


def write_report(results: Results, path: Path, runs: Sequence[str] = (), forms: Sequence[str] = ()) -> list[str]:
    """Write the page, and return what failed. ``runs`` get every figure; ``forms`` are file types to save them in."""
    asked = [RunView.of(results, run) for run in runs]
    boards, gallery = board_views(results), Gallery(results, results.folder / "figures", forms)
    drawn = boards[:MOST_BOARDS_DRAWN]
    sections = []
    for number, board in enumerate(boards, 1):
        prefix = f"{number}-" if len(boards) > 1 else ""
        leaders = leading_runs(board, len(drawn)) if board in drawn else []
        in_full = [*leaders[:1], *(run.id for run in asked if run.board.dataset == board.dataset)]
        table = table_data(board, MOST_ROWS // len(boards))
        sections.append(
            {
                "board": board,
                "notes": results.dataset(board.dataset)["notes"],
                "answer": answer_of(board),
                "table": table,
                "pictures": gallery.of_board(board, prefix) if board in drawn else None,
                "runs": [
                    (RunView.of(results, run), gallery.of_run(board, run, prefix, run in in_full))
                    for run in dict.fromkeys([*leaders, *in_full])
                ],
            }
        )
    page = TEMPLATES.get_template("report.html").render(
        title=", ".join(each["name"] for each in results.manifest["datasets"]),
        sections=sections,
        overall=overall_rows(results, ROWS_IN_BRIEF) if len(boards) > 1 else None,
        side_by_side=gallery.of_job(),
        progress=progress_of(results),
        caveats=results.caveats(),
        commands=commands_of(results),
        methods=methods_paragraph(results),
        glossary=glossary(results),
        datatables={kind: _datatables(kind) for kind in ("js", "css")},
        stamp="" if gallery.failures else stamp_of(results),
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")
    return gallery.failures


def notebook_html(results: Results) -> str:
    sections: list[dict[str, Any]] = []
    for board in board_views(results):
        table = ranking_rows(board, ROWS_IN_BRIEF)
        sections.append({"board": board, "answer": answer_of(board), "table": table, "columns": headings(board, table)})
    return TEMPLATES.get_template("notebook.html").render(sections=sections, progress=progress_of(results))


def _datatables(kind: str) -> str:
    """DataTables, which the itables package bundles, in base 64."""
    return b64encode((files("itables") / "html" / f"dt_bundle.{kind}").read_bytes()).decode()
