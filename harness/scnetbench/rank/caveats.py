"""What a reader should know before trusting a ranking."""

from collections.abc import Iterator

from ..data.wording import counted
from .board import RESAMPLED, Board
from .ranking import score_of
from .settings import over_settings

FEW_SEEDS = 5
LOW_MIXING = 0.8


def caveats(boards: list[Board]) -> list[str]:
    """A sentence that holds for only some of the boards starts with their names."""
    holds_for: dict[str, list[str]] = {}
    for board in boards:
        name = board.dataset["name"] + (f" ({board.labels})" if len(board.dataset["labels"]) > 1 else "")
        for sentence in (*_of_method(board), *_of_leader(board)):
            holds_for.setdefault(sentence, []).append(name)
    return [text if len(names) == len(boards) else f"{', '.join(names)}: {text}" for text, names in holds_for.items()]


def _of_method(board: Board) -> Iterator[str]:
    order, score = board.order, score_of(board.by)
    if board.candidates.empty:
        yield "Nothing ranks these pipelines: that takes finished runs, and labels, markers or subsamples."
        return
    n_seeds = board.candidates.groupby("pipeline")["contest"].nunique()
    if score not in RESAMPLED:
        yield f"Only ARI and Omega have intervals, so small differences in {board.by} may be noise."
    elif n_seeds.max() == 1:
        yield "With one seed, intervals are conditional on the partition. A grid's seeds add the noise of clustering."
    elif n_seeds.max() < FEW_SEEDS:
        yield f"{n_seeds.max()} seeds measure the noise of clustering only roughly, which widens the intervals."
    if n_seeds.max() > 1:
        yield "Scores are means over the seeds; the run and setting shown are the first seed's."
    if short := (
        n_seeds.drop(order.loc[order["method"] == "given", "pipeline"], errors="ignore") < n_seeds.max()
    ).sum():
        yield f"Not every seed gave a score for {counted(short, 'pipeline')}; the means are over those that did."
    if board.by.endswith("_best"):
        tries = order.loc[order["tries"] > 0, "tries"]
        unequal = f" Pipelines had {tries.min():,} to {tries.max():,} tries." if tries.nunique() > 1 else ""
        yield f"{board.by} picks each setting by its score, which a user without an annotation cannot do.{unequal}"
    if missing := order[board.by].isna().sum():
        yield f"{board.by} is missing for {counted(missing, 'pipeline')}, ranked last."
    if order["method"].value_counts().nunique() > 1:
        yield "Methods have unequal numbers of pipelines: compare them by their effects, not their share of the top."
    if score == "omega" and board.labels:
        yield f"Omega has a low ceiling: the labels themselves reach {board.annotation_omega:.3f}."
    elif score == "omega":
        yield "Omega has a low ceiling: compare pipelines with each other, not with 1."
    if score == "ari":
        yield from (note for note in board.dataset["notes"] if note.startswith("Origin of the labels"))


def _of_leader(board: Board) -> Iterator[str]:
    if board.candidates.empty:
        return
    leader, run = board.order.iloc[0], board.candidates.iloc[0]
    which = "best" if board.by.endswith("_best") else "chosen"
    own = board.runs[board.runs["pipeline"] == leader["pipeline"]]
    if over_settings(own, score_of(board.by), None)[f"{which}_at_edge"].iloc[0]:
        yield f"The leader's {which} setting is at the edge of the grid; a wider range may change the ranking."
    if run["degenerate"]:
        yield "The leader's partition is degenerate: one cluster, or every cell alone."
    if run.get("batch_mixing", 1) < LOW_MIXING:
        yield f"The leader's clusters follow the batch: batch_mixing is {run['batch_mixing']:.2f}, where 1 is mixed."
