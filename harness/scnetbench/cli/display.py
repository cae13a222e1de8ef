"""Tables and summaries in the terminal."""

from __future__ import annotations

import re
import shutil
import sys
import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from ..api.results import Results

MOST_PROBLEMS_SHOWN = 8
WIDTH_OF_A_FILE = 200
GAP = 2
PROSE = ("pipeline", "summary", "options", "missed", "choice", "type")
"""The columns that may wrap."""
RANKED_BY = {
    "chosen": "the score of the setting that was chosen without labels",
    "best": "the best score over all settings",
    "agreement": "the mean ARI of the chosen clusters with all runs, which needs no labels",
    "robustness": "how well the chosen clusters survive subsampling",
}


def screen_width() -> int:
    return shutil.get_terminal_size((WIDTH_OF_A_FILE, 0)).columns


def printable(text: str) -> str:
    """One line, with no control character for a terminal to obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def as_text(value: Any) -> str:
    import pandas as pd

    return "" if pd.isna(value) else f"{value:z.3f}" if isinstance(value, float) else printable(str(value))


def print_text(text: str, indent: str = "") -> None:
    print(textwrap.fill(printable(text), screen_width(), subsequent_indent=indent, break_on_hyphens=False))


def print_table(table: pd.DataFrame) -> None:
    """Long text wraps. Nothing is cut off, even if that takes more than the screen's width."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    gap = GAP if _width(table, lines=2) <= screen_width() else 1
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, gap - 1, 0, 0))
    for name, values in table.items():
        justify: Any = "right" if values.dtype.kind in "fiu" else "left"
        grid.add_column(Text(as_text(name)), justify=justify, no_wrap=name not in PROSE, overflow="fold")
    for row in table.astype(object).itertuples(index=False):
        grid.add_row(*(Text(as_text(value)) for value in row))
    Console(width=max(screen_width(), _width(table, lines=sys.maxsize, gap=gap))).print(grid)


def print_ranking(results: Results, top: int, by: str | None = None) -> None:
    """The top of each board, with as many columns as fit; then the overall ranking and the caveats."""
    from .tables import leaders, marked, optional_columns, overall

    for board in results.boards(by):
        ranking, name = board.described, board.dataset["name"]
        against = f", against {board.labels}" if board.labels else ""
        meaning = RANKED_BY.get(board.by.rpartition("_")[2], "a measure that needs no labels")
        print()
        print_text(f"{name}{against}: the first {min(top, len(ranking))} of {len(ranking):,} pipelines")
        print_text(f"Ranked by {board.by}: {meaning}.")
        print()
        table = _fitted(marked(leaders(ranking.head(top), results.runs)), optional_columns(board.by))
        print_table(table)
        print()
        for line in _legend(ranking, table):
            print_text(line, "  ")
        if "omega_chosen" in table and board.by != "omega_chosen" and board.labels:
            print_text(f"The labels' own Omega is {board.annotation_omega:z.3f}.")
    if len(results.manifest["datasets"]) > 1:
        print("\nOver all data sets\n")
        print_table(overall(results.overall(by).head(top)))
        print()
    for sentence in results.caveats(by):
        print_text(f"Note: {sentence}", "  ")


def print_problems(results: Results) -> bool:
    """Say what was skipped, failed or is still to do, and return whether anything failed."""
    runs = results.runs.drop_duplicates(["dataset", "run"])
    problems = runs[runs["status"] != "ok"].value_counts(["status", "method", "message"])
    for (status, method, message), count in problems.head(MOST_PROBLEMS_SHOWN).items():
        print(f"{status}: {count:,} of {method}'s runs. {message}".strip(), file=sys.stderr)
    if len(problems) > MOST_PROBLEMS_SHOWN:
        print("runs.csv has the other messages.", file=sys.stderr)
    return bool(runs["status"].isin(["error", "timeout"]).any())


def _legend(ranking: pd.DataFrame, shown: pd.DataFrame) -> list[str]:
    first, lines = ranking.iloc[0], []
    if ranking["tied"].sum() > 1:
        lines.append(f"* Tied with the leader: {ranking['tied'].sum():,} pipelines in all.")
    elif ranking["tied"].count() > 1:
        lines.append("* No other pipeline is tied with the leader.")
    if "setting" in shown and shown["setting"].str.endswith("!").any():
        lines.append("! At the edge of the grid.")
    if ranking["corrected"].notna().any():
        scores = f"{first[first['ranked_by']]:z.3f} is {first['corrected']:z.3f}"
        lines.append(f"Corrected for having been picked as the highest, the leader's {scores}.")
    return lines


def _fitted(table: pd.DataFrame, optional: list[str]) -> pd.DataFrame:
    """Drop optional columns, the last first, until a row fits on one line; or if it never would, on two."""
    optional = [column for column in optional if column in table]
    lines = 1 if _width(table.drop(columns=optional), lines=1) <= screen_width() else 2
    while optional and _width(table, lines) > screen_width():
        table = table.drop(columns=optional.pop())
    return table


def _width(table: pd.DataFrame, lines: int, gap: int = GAP) -> int:
    """About how wide a table is if its prose may take so many lines."""
    from rich.cells import cell_len

    widths = []
    for name, values in table.astype(object).items():
        texts = [as_text(value) for value in (name, *values)]
        whole, word = (max(map(cell_len, each)) for each in (texts, " ".join(texts).split()))
        widths.append(min(whole, max(word, round(1.3 * whole / lines))) if name in PROSE else whole)
    return sum(widths) + gap * (len(widths) - 1)
