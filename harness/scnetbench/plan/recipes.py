"""Recipes: the steps that make a backend's input, with nothing in them that has no effect."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..digests import derived_seed, digest
from ..graph.space import Metric
from ..plugins.methods import Input
from ..plugins.steps import Form, Step


@dataclass(frozen=True)
class Call:
    """A step with its options. Equal calls are computed once."""

    step: Step = field(compare=False)
    options: dict[str, Any] = field(compare=False)
    seed: int
    identity: str

    @classmethod
    def of(cls, step: Step, options: dict[str, Any], seed: int) -> Call:
        seed = derived_seed(step.stage, seed) if step.seeded else 0
        return cls(step, options, seed, digest(step.stage, step.name, options, seed))

    def __call__(self, data: Any) -> Any:
        return self.step.call(data, self.options, self.seed)


@dataclass(frozen=True)
class Recipe:
    """From counts to a network, an embedding, or the counts of selected genes."""

    gives: Input
    steps: tuple[Call, ...]
    metric: Metric | None = None
    builder: Call | None = None

    @property
    def calls(self) -> tuple[Call, ...]:
        return (*self.steps, self.builder) if self.builder else self.steps

    @cached_property
    def identity(self) -> str:
        return digest(self.gives, self.metric, [call.identity for call in self.calls])

    @property
    def needs_counts(self) -> bool:
        return not self.calls or bool(self.calls[0].step.takes)

    @property
    def n_neighbors(self) -> int:
        """How many neighbours its network is built from, if it is built from any."""
        return self.builder.options.get("n_neighbors", 0) if self.builder else 0

    def values_of(self, option: str) -> list[Any]:
        return [call.options[option] for call in self.calls if call.options.get(option) is not None]

    def simplified(self) -> Recipe:
        """The shortest recipe for the same network: rescaling a cell changes none of its cosines or correlations."""
        by_direction = self.builder and self.builder.step.built_in and self.metric in ("correlation", "cosine")
        if by_direction and all(call.step.rescales_cells or call.step.stage == "select" for call in self.steps):
            return replace(self, steps=tuple(call for call in self.steps if not call.step.rescales_cells))
        return self


def steps_with_effect(steps: list[Step], gives: Input) -> tuple[list[Step], Form]:
    """The steps that apply to the form of data they would get, and whose result is used; and the form they leave."""
    if gives != "network":
        steps = [step for step in steps if step.stage != "graph"]
    if gives == "counts":
        steps = [step for step in steps if step.stage == "select"]
    for place, step in reversed(list(enumerate(steps))):
        if set(step.takes) <= {"counts"}:  # It starts afresh: from the counts of the selected genes, or from nothing.
            steps = [each for each in steps[:place] if step.takes and each.stage == "select"] + steps[place:]
            break
    form: Form = "counts"
    applied = []
    for step in steps:
        if not step.takes or form in step.takes:
            applied.append(step)
            form = step.gives or form
    return applied, form
