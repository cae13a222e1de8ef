"""Run benchmarks and print a Markdown table for each."""

import os
from argparse import ArgumentParser
from importlib import import_module

import pandas as pd

NAMES = ["modularity", "map_equation", "neighbors", "omega", "choose", "whole_grid", "overhead", "reading", "scale"]

parser = ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", default=NAMES, metavar="NAME", help=f"any of {', '.join(NAMES)}")
parser.add_argument("--data", nargs="+", default=[], metavar="H5AD", help="real counts, beside the simulator's")
arguments = parser.parse_args()
print(f"{os.cpu_count()} cores")
for name in arguments.names:
    benchmark = import_module(f"benchmarks.{name}")
    table = pd.DataFrame(benchmark.measure(arguments.data))
    print(f"\n## {name}\n\n{benchmark.__doc__}\n\n{table.to_markdown(index=False, floatfmt='.3g')}", flush=True)
