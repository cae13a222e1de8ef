"""Tables and summaries in the terminal."""

from __future__ import annotations

import shutil
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from ..api.results import Results

MOST_PROBLEMS_SHOWN = 8
RANKED_BY = {
    "chosen": "the score of the setting that was chosen without labels",
    "best": "the best score over all settings, which takes the labels to find",
    "robustness": "how well the chosen clusters survive subsampling",
}


def as_text(value: Any) -> str:
    import pandas as pd

    return "" if pd.isna(value) else f"{value:.3f}" if isinstance(value, float) else str(value)


def print_table(table: pd.DataFrame) -> None:
    """Numbers keep their digits; long text wraps."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for name, values in table.items():
        is_prose = name in ("pipeline", "summary", "options")
        grid.add_column(
            Text(str(name)),
            justify="right" if values.dtype.kind in "fiu" else "left",
            no_wrap=not is_prose,
            overflow="fold",
        )
    for row in table.astype(object).itertuples(index=False):
        grid.add_row(*(Text(as_text(value)) for value in row))
    Console(width=max(100, shutil.get_terminal_size().columns) if sys.stdout.isatty() else 200).print(grid)


def brief(ranking: pd.DataFrame) -> pd.DataFrame:
    """The columns that fit a screen or a page."""
    wanted = [
        "rank",
        "pipeline",
        "setting",
        "n_clusters",
        "robustness",
        "ari_chosen",
        "ari_best",
        "omega_chosen",
        "tries",
    ]
    table = ranking.assign(setting=[_setting(*each) for each in zip(ranking["setting"], ranking["level"], strict=True)])
    table = table[list(dict.fromkeys([*wanted, *ranking["ranked_by"], "run"]))]
    return table.loc[:, (table.notna() & (table.astype(str) != "")).any()]


def print_ranking(ranking: pd.DataFrame, top: int) -> None:
    for (dataset, labels), board in ranking.groupby(["dataset", "labels"], sort=False, dropna=False):
        by = board["ranked_by"].iloc[0]
        against = f", against {labels}" if isinstance(labels, str) else ""
        print(f"\n{dataset}{against}: the first {min(top, len(board))} of {len(board):,} pipelines")
        print(f"Ranked by {by}: {RANKED_BY[by.rpartition('_')[2]]}.\n")
        print_table(brief(board.head(top)))


def print_problems(results: Results) -> bool:
    """Say what was skipped, failed or is still to do, and return whether anything failed."""
    runs = results.runs.drop_duplicates(["dataset", "run"])
    problems = runs[runs["status"] != "ok"].value_counts(["status", "method", "message"])
    for (status, method, message), count in problems.head(MOST_PROBLEMS_SHOWN).items():
        print(f"{status}: {count:,} of {method}'s runs. {message}".strip(), file=sys.stderr)
    if len(problems) > MOST_PROBLEMS_SHOWN:
        print("runs.csv has the other messages.", file=sys.stderr)
    return bool(runs["status"].isin(["error", "timeout"]).any())


def _setting(value: Any, level: Any) -> str:
    import pandas as pd

    parts = [] if pd.isna(value) else [f"{value:g}" if isinstance(value, float) else str(value)]
    return " ".join(parts + ([f"level {level}"] if pd.notna(level) and level > 1 else []))
