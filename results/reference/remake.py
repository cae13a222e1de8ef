"""Run the study's grids on its five data sets, and write a compact ranked table for each grid."""

from argparse import ArgumentParser
from pathlib import Path

import pandas as pd

import scnetbench as snb

HERE = Path(__file__).parent
BLOOD = ["zheng_simple_NK_B_Treg", "zheng_challenging_3T", "zheng_sorted10_pooled"]
BRAIN = ["darmanis_brain_human", "mouse_mop_brain_11k"]
COLUMNS = ["dataset", "rank", "pipeline", "ari_best", "tied", "tries", "ari_chosen", "n_clusters", "omega_best"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with labelled/NAME.h5ad, and markers/NAME.csv for the brains")
    parser.add_argument("work", type=Path, help="where the full results folders go")
    parser.add_argument("grids", nargs="*", default=sorted(file.stem for file in HERE.glob("grids/*.toml")))
    arguments = parser.parse_args()
    for grid in arguments.grids:
        rankings = [
            snb.run(
                arguments.data / "labelled" / f"{name}.h5ad",
                labels="cell_type",
                markers=arguments.data / "markers" / f"{name}.csv" if name in BRAIN else None,
                grid=HERE / "grids" / f"{grid}.toml",
                out=arguments.work / grid / name,
                report=False,
            ).ranking("ari_best")
            for name in BLOOD + BRAIN
        ]
        pd.concat(rankings).reindex(columns=COLUMNS).to_csv(HERE / f"{grid}.csv", index=False, float_format="%.4f")


if __name__ == "__main__":
    main()
