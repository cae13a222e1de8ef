"""Readable pipeline names, such as ``log1p-vst2000-scale-pca50 correlation-knn20 leiden``.

Two pipelines have the same name only if they have the same keys.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..plugins.steps import STAGES, STEPS, Step
from .networks import Keys, presets

if TYPE_CHECKING:
    from .pipelines import Fit

RESERVED_COLUMNS = (
    *("run", "rank", "dataset", "labels", "pipeline", "method", "engine", "level", "seed", "setting", "status"),
    *("message", "n_clusters", "n_scored", "objective", "ari", "omega", "robustness", "chosen", "seconds", "tries"),
    *("restarts", "subsamples", "unassigned", "degenerate", "granularity", "fit", "partition", "scheme", "interval"),
    *("contest", "fineness", "clusters", "cells", "coclustering", "score", "place", "variance", "network"),
    *("partitions", "regret", "gap", "tied", "corrected", "plateau", "agreement"),
)
"""A method's option with one of these names, or a network key's, gets the column ``method.option``."""


def pipeline_name(fit: Fit, keys: Keys, granularity: str | None) -> str:
    method = fit.method
    usual = {name: option.default for name, option in method.options.items()} | {"restarts": method.restarts}
    own = {name: keys.get(f"{method.name}.{name}", keys.get(name)) for name in usual}
    changed = {
        name: value
        for name, value in own.items()
        if value != usual[name] and granularity not in (name, f"{method.name}.{name}")
    }
    if granularity != method.granularity and granularity != f"{method.name}.{method.granularity}":
        changed["by"] = granularity
    return f"{_network_name(keys)} {method.name}{_in_brackets(changed)}"


def _network_name(keys: Keys) -> str:
    steps = [STEPS[stage]["zscore" if keys[stage] is True else keys[stage]] for stage in STAGES if _is_on(keys, stage)]
    if "preset" in keys:
        usual = {name: option.default for step in steps for name, option in step.options.items()}
        usual |= {"weighted": True} | presets()[keys["preset"]]
        usual = {key: value for key, value in usual.items() if keys.get(key) != "given"}  # Its own option shows that.
        return keys["preset"] + _in_brackets(
            {key: keys[key] for key in usual if keys.get(key, usual[key]) != usual[key]}
        )
    features = [_step_name(step, keys) for step in steps if step.stage != "graph"]
    graph = [keys.get("metric"), *(_step_name(step, keys) for step in steps if step.stage == "graph")]
    graph.append(None if keys.get("weighted", True) else "unweighted")
    from_counts = not steps or steps[0].takes
    return " ".join(filter(None, ["-".join(features or ["counts"] * bool(from_counts)), "-".join(filter(None, graph))]))


def _is_on(keys: Keys, stage: str) -> bool:
    return keys.get(stage, False) not in (False, "none")


def _step_name(step: Step, keys: Keys) -> str:
    """The step's first option joins its name, as in ``pca50`` and ``given:X_scVI``; others show if they are changed."""
    values = {name: keys.get(name, option.default) for name, option in step.options.items()}
    first, name = next(iter(values), None), "scale" if step.name == "zscore" else step.name
    if first in keys and type(values[first]) in (int, str):
        name += f"{':' * isinstance(values[first], str)}{values.pop(first)}"
    return name + _in_brackets({key: value for key, value in values.items() if value != step.options[key].default})


def _in_brackets(values: dict[str, Any]) -> str:
    texts = [key if value is True else f"{key}={'false' if value is False else value}" for key, value in values.items()]
    return f"({','.join(texts)})" if texts else ""
