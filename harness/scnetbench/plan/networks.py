"""Expanding a grid's ``[[networks]]`` blocks."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import product
from math import prod
from typing import Any

from ..errors import InputError, known
from ..plugins.methods import Input
from ..plugins.options import METRIC, REQUIRED, Option
from ..plugins.steps import STAGES, STEPS, Step
from .grid import as_list
from .recipes import Call, Recipe, steps_with_effect

MOST_RUNS = 1_000_000

DEFAULT_STEPS = {"normalize": "total", "transform": "log1p", "select": "vst", "reduce": "pca", "graph": "knn"}
SCALED_BY_DEFAULT = ("pca", "harmony")
WEIGHTED = Option("weighted", bool, True)

Block = dict[str, list[Any]]
Keys = dict[str, Any]
"""A value for each grid key that has an effect: the columns of a table row."""


@dataclass(frozen=True, eq=False)
class Variant:
    """One combination of a block's values."""

    preset: str | None
    steps: list[Step]
    values: Keys
    """Of the steps' options, ``metric`` and ``weighted``."""

    def resolve(self, gives: Input, seed: int) -> tuple[Keys, Recipe, str | None]:
        """For a backend that takes ``gives``: the keys with an effect, the recipe, and why it cannot run, if so."""
        applied, form = steps_with_effect(self.steps, gives)
        calls = {step.stage: Call.of(step, self._options_of(step), seed) for step in applied}
        # A stage that is switched off says so, if a step there could have had an effect.
        fresh = [STAGES.index(step.stage) for step in applied if set(step.takes) <= {"counts"}]
        residuals = any(step.gives == "residuals" for step in applied)
        open_stages = STAGES[max(fresh, default=0) : -1] if not residuals else ("reduce",)
        keys: Keys = {"preset": self.preset} if self.preset else {}
        for stage in STAGES:
            if stage == "graph" and stage in calls and calls[stage].step.takes:
                keys["metric"] = self.values["metric"]
            if stage in calls:
                name = calls[stage].step.name
                keys[stage] = True if name == "zscore" else name
                keys |= {key: value for key, value in calls[stage].options.items() if value is not None}
            elif stage in (("select",) if gives == "counts" else open_stages):
                keys[stage] = False if stage == "scale" else "none"
        builder = calls.pop("graph", None)
        problem = None
        if gives == "network" and builder is None:
            problem = f"Its graph step cannot be built from {form}."
        if gives == "embedding" and form != "embedding":
            problem = "It clusters an embedding, and this network has no reduce step."
        return keys, Recipe(gives, tuple(calls.values()), keys.get("metric"), builder).simplified(), problem

    def _options_of(self, step: Step) -> Keys:
        return {name: self.values.get(name, option.default) for name, option in step.options.items()}


def network_keys() -> list[str]:
    """Every key that a block may hold."""
    options = [name for stage in STAGES for step in STEPS[stage].all().values() for name in step.options]
    return list(dict.fromkeys(["preset", *STAGES, "metric", "weighted", *options]))


@cache
def presets() -> dict[str, Keys]:
    return tomllib.loads(files("scnetbench.pipelines").joinpath("presets.toml").read_text("utf-8"))


def variants_of(blocks: list[dict[str, Any]]) -> list[Variant]:
    """Lists multiply and blocks add up."""
    variants: list[Variant] = []
    for table in blocks:
        block = listed(table, "network key", network_keys())
        for name in block.pop("preset", [None]):
            preset = None if name is None else known("preset", name, presets())
            inherited = {key: [value] for key, value in presets()[preset].items()} if preset else {}
            for steps in _step_choices(inherited | _implied_steps(block) | block):
                options = [
                    option for step in steps_with_effect(steps, "network")[0] for option in step.options.values()
                ]
                options += [option for step in steps if step.stage == "select" for option in step.options.values()]
                lists = checked_lists([*options, METRIC, WEIGHTED], inherited | block)
                refuse_if_too_many(len(variants) + prod(map(len, lists.values())))
                variants += [Variant(preset, steps, values) for values in combinations(lists)]
    return variants


def listed(table: Mapping[str, Any], what: str, valid: list[str]) -> Block:
    """A table with its keys checked, and a list for each value."""
    block = {known(what, key, valid): as_list(value) for key, value in table.items()}
    for key in (key for key, values in block.items() if not values):
        raise InputError(f"The grid's {key} is an empty list. Give it a value, or leave it out.")
    return block


def checked_lists(options: list[Option], block: Mapping[str, Any]) -> Block:
    """The distinct values to try of each option."""
    lists = {}
    for option in options:
        if option.name not in block and option.default is REQUIRED:
            raise InputError(f"The grid needs a value for {option.name}.")
        values = [option.check(value) for value in block[option.name]] if option.name in block else [option.default]
        lists[option.name] = list({repr(value): value for value in values}.values())
    return lists


def combinations(lists: Block) -> Iterator[Keys]:
    return (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))


def refuse_if_too_many(n_runs: int) -> None:
    if n_runs > MOST_RUNS:
        raise InputError(f"The grid has {n_runs:,} runs or more, and the limit is {MOST_RUNS:,}. Shorten its lists.")


def _implied_steps(block: Block) -> Block:
    return {stage: ["given"] for stage, key in (("reduce", "use_rep"), ("graph", "use_graph")) if key in block}


def _step_choices(block: Block) -> Iterator[list[Step]]:
    choices = {
        stage: [_step(stage, name) for name in block.get(stage, [default])] for stage, default in DEFAULT_STEPS.items()
    }
    for chosen in combinations({stage: list(dict.fromkeys(steps)) for stage, steps in choices.items()}):
        by_default = chosen["reduce"] is not None and chosen["reduce"].name in SCALED_BY_DEFAULT
        for scale in block.get("scale", [by_default]):
            chosen["scale"] = _step("scale", "zscore" if scale is True else scale)
            yield [chosen[stage] for stage in STAGES if chosen[stage]]


def _step(stage: str, name: Any) -> Step | None:
    valid = [*STEPS[stage].all(), *([] if stage == "graph" else ["none"])]
    name = known(f"{stage} step", "none" if name is False or name is None else name, valid)
    return None if name == "none" else STEPS[stage][name]
