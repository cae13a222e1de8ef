"""How well clusters can be picked without labels: python benchmarks/selection.py DATA.h5ad ... [--out DIR]

Each file holds raw counts, with labels in obs["cell_type"]. Partitions are kept in the folder, so a second run only
repeats the selection. The last two columns hold out each data set: the fixed resolution, or the variant of recommend's
rule, that does best on the others is scored on it.
"""

import argparse
from itertools import product
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import scnetbench as snb
from scnetbench.selection import pick
from scnetbench.selection.agreement import agreement

SEURAT = {
    "networks": {"preset": "seurat", "n_pcs": 30},
    "methods": {"leiden": {"resolution": [0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1.2, 2, 4]}},
    "robustness": {"subsamples": 20},
}
CANDIDATES = {
    "all": "n_pcs > 0",
    **{f"{n_pcs} components": f"n_pcs == {n_pcs}" for n_pcs in (15, 30, 50)},
    **{f"{n_neighbors} neighbours": f"n_neighbors == {n_neighbors}" for n_neighbors in (10, 30)},
    **{method: f"method == '{method}'" for method in ("leiden", "infomap")},
}
TOLERANCES = [0, pick.TIED]


def variants(results: snb.Results) -> dict[tuple[str, float], float]:
    """The ARI of the recommendation from each share of the candidates, at each tolerance."""
    scores, stored = {}, {key: results.store.array(key) for key in set(results.linked_runs["partition"])}.__getitem__
    for (name, condition), tolerance in product(CANDIDATES.items(), TOLERANCES):
        runs = results.linked_runs.query(condition, engine="python")
        with patch.object(pick, "TIED", tolerance):
            picks = pick.pick(runs.assign(agreement=agreement(runs, runs, stored)), stored)
        scores[name, tolerance] = picks["recommended"]["ari"] if picks else 0.0
    return scores


def held_out(scores: pd.DataFrame) -> pd.Series:
    """For each row, its score in the column that has the highest mean over the other rows."""
    return pd.Series({name: row[scores.drop(name).mean().idxmax()] for name, row in scores.iterrows()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/selection"))
    arguments = parser.parse_args()
    if len(arguments.files) < 2:
        parser.error("holding one data set out takes at least two")

    rows, fixed, rules = {}, {}, {}
    for path in arguments.files:
        name, folder = path.stem, arguments.out / path.stem
        seurat = snb.run(path, labels="cell_type", grid=SEURAT, out=folder / "seurat", report=False).runs
        candidates = snb.run(path, labels="cell_type", grid="recommend", out=folder / "recommend", report=False)
        fixed[name], rules[name] = seurat.set_index("resolution")["ari"], pd.Series(variants(candidates))
        rows[name] = {
            "resolution 0.8": fixed[name][0.8],
            "chooseR": seurat.loc[seurat["chosen"], "ari"].max(),
            "labels' resolution": seurat["ari"].max(),
            "recommend": rules[name]["all", pick.TIED],
            "labels' candidate": candidates.runs["ari"].max(),
        }
    table, by_rule = pd.DataFrame(rows).T, pd.DataFrame(rules).T
    table["held out: resolution"], table["held out: rule"] = held_out(pd.DataFrame(fixed).T), held_out(by_rule)
    table.loc["mean"] = table.mean()
    print(table.to_markdown(floatfmt=".3f"))
    print(f"\nMean ARI of each variant, by tolerance:\n\n{by_rule.mean().unstack().to_markdown(floatfmt='.3f')}")


if __name__ == "__main__":
    main()
