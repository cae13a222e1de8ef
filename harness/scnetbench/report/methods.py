"""A paragraph for a paper's methods section, from what the job recorded."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ..data.wording import counted
from ..pl.views import score_title
from ..plan.grid import Subsampling
from ..plugins.methods import METHODS
from ..plugins.steps import STEPS

if TYPE_CHECKING:
    from ..api.results import Results

LONG_HASH = r"([0-9a-f]{8})[0-9a-f]{24,}"


def methods_paragraph(results: Results) -> str:
    manifest, runs = results.manifest, results.runs
    fitted = runs[runs["level"].notna()].drop_duplicates(["dataset", "run"])
    versions = {name: re.sub(LONG_HASH, r"\1", version) for name, version in manifest["versions"].items() if version}
    data = _listed([f"{each['name']} ({counted(each['n_cells'], 'cell')})" for each in manifest["datasets"]])
    sentences = [
        f"We compared {counted(fitted['pipeline'].nunique(), 'clustering pipeline')}, in {counted(len(fitted), 'run')},"
        f" on {data} with scnetbench {versions.pop('scnetbench', '')}, after the design of Nasrollahi et al. (2024)."
    ]
    if len(fitted):
        engines = fitted.groupby("method")["engine"].unique()
        sentences.append(f"Clusters came from {_listed([_method(*each) for each in engines.items()])}.")
    if subsamples := sorted(fitted.loc[fitted["robustness"].notna(), "subsamples"].unique()):
        fraction = manifest["grid"].get("robustness", {}).get("fraction", Subsampling().fraction)
        rule = "chooseR's rule" if manifest["rule"] == "chooser" else f"the rule {manifest['rule']!r}"
        sentences.append(
            f"Each setting was clustered again on {_listed([f'{each:,}' for each in subsamples], 'or')} subsamples of "
            f"{fraction:.0%} of the cells, which gave each cluster a co-clustering silhouette, as in chooseR "
            f"(Patterson-Cross, Levine and Menon 2021). Each pipeline's setting was chosen by {rule}, without labels."
        )
    if labels := list(runs["labels"].dropna().unique()):
        sentences.append(
            f"Partitions were scored against {_listed(labels)} by the adjusted Rand index (Hubert and Arabie 1985)."
        )
    if runs["omega"].notna().any():
        sentences.append("Agreement with marker genes was scored by the Omega index (Collins and Dent 1988).")
    ranking = results.ranking()
    if criteria := [score_title(each) for each in ranking["ranked_by"].unique()]:
        sentences.append(f"Pipelines were ranked by {_listed(criteria, 'or')}.")
    seeds = [str(seed) for seed in sorted(runs["seed"].dropna().unique())] or [str(manifest["seed"])]
    sentences.append(f"The {'seed was' if len(seeds) == 1 else 'seeds were'} {_listed(seeds)}.")
    sentences.append(f"Libraries: {'; '.join(f'{name} {version}' for name, version in versions.items())}.")
    return " ".join(sentences)


def glossary(results: Results) -> dict[str, str]:
    """What each step and method of the job does, with its citation. Those from a grid's own files may be missing."""
    runs, entries = results.runs, {}
    for key, registry in (STEPS | {"method": METHODS}).items():
        plugins: dict[str, Any] = registry.all()
        for value in runs[key].dropna().unique() if key in runs else ():
            if (name := "zscore" if str(value) == "True" else value) in plugins:
                entries[key if name == "zscore" else f"{key} = {name}"] = plugins[name].summary.replace("``", "")
    return entries


def _method(name: Any, engines: Any) -> str:
    others = [engine for engine in engines if engine != name]
    return f"{name} ({', '.join(others)})" if others else str(name)


def _listed(names: list[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else names[0]
