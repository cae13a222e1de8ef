"""What a report opens on: which pipeline to use, how sure that is, and what is missing."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..data.wording import counted
from ..pl.views import BoardView, score_title, setting_phrase

if TYPE_CHECKING:
    from ..api.results import Results

MOST_PROBLEMS = 20
LABEL_FREE_MEANINGS = {
    "agreement": "Its mean ARI with all runs. Consensus, not accuracy: no labels were given",
    "robustness": "Stable clusters, which need not be cell types",
}
STATUS_WORDS = {"error": "failed", "timeout": "timed out", "skipped": "skipped", "pending": "not finished"}


def answer_of(board: BoardView) -> dict[str, Any] | None:
    """The leader, if anything is ranked yet."""
    leader = board.ranking.iloc[0]
    if pd.isna(leader[board.by]):
        return None
    run = board.results.row(leader[board.shown_run])
    how = "picked with the labels" if board.by == "ari_best" else "picked with the markers"
    return {
        "pipeline": leader["pipeline"],
        "run": run["run"],
        "setting": setting_phrase(run),
        "how": how if board.by.endswith("_best") else "chosen without labels",
        "clusters": counted(run["n_clusters"], "cluster"),
        "facts": _facts(board, leader),
    }


def _facts(board: BoardView, leader: pd.Series) -> list[tuple[str, str, str]]:
    """Each is a number, its name, and what to make of it."""
    has = leader.notna()
    interval = f"95% interval {leader['score_low']:.3f} to {leader['score_high']:.3f}" if has["score_low"] else ""
    facts = [(f"{leader[board.by]:.3f}", score_title(board.by), interval or LABEL_FREE_MEANINGS.get(board.by, ""))]
    n_ranked = len(board.ranked)
    if has["corrected"] and n_ranked > 1:
        why = f"Allows for having picked the highest of {n_ranked:,} pipelines"
        facts.append((f"{leader['corrected']:.3f}", "Corrected for luck", why))
    if has["tied"] and n_ranked > 1:
        n_tied = int(board.ranked["tied"].iloc[1:].sum())
        why = "The data cannot tell them from it" if n_tied else "It is clearly ahead on these cells"
        facts.append((f"{n_tied:,} of {n_ranked - 1:,}", "Others tied with it", why))
    if board.by == "ari_chosen":
        facts.append((f"{leader['ari_best']:.3f}", score_title("ari_best"), "It takes the labels to find that one"))
    if has["robustness"] and board.by != "robustness":
        facts.append((f"{leader['robustness']:.3f}", "Robustness", "1 means that subsamples give the same clusters"))
    return facts


def progress_of(results: Results) -> dict[str, Any]:
    """How many runs have each status, and why those that are not done are not."""
    runs = results.runs.drop_duplicates(["dataset", "run"]).replace({"status": STATUS_WORDS})
    undone = runs[runs["status"] != "ok"]
    problems = undone[undone["message"] != ""].value_counts(["status", "dataset", "method", "message"])
    problems = problems.reset_index().sort_values("status", kind="stable")
    return {
        "n_runs": len(runs),
        "n_done": len(runs) - len(undone),
        "statuses": undone.groupby("status").size().to_dict(),
        "problems": problems.head(MOST_PROBLEMS).to_dict("records"),
        "n_more": max(0, len(problems) - MOST_PROBLEMS),
    }


def commands_of(results: Results) -> dict[str, list[str]]:
    """The text before and after a run's id in each command that takes one."""
    folder = shlex.quote(str(results.folder.resolve()))
    *earlier, _ = results.store.jobs()
    is_latest = not earlier or results.store.manifest() == results.manifest
    job = "" if is_latest else next(f" --job {n}" for n in earlier if results.store.manifest(n) == results.manifest)
    return {
        "export": [f"scnetbench export {folder} ", f" --to clusters.csv{job}"],
        "report": [f"scnetbench report {folder} --run ", job],
    }
