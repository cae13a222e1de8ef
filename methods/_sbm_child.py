"""Fits block models for ``sbm``. It runs in graph-tool's interpreter, where scnetbench may not be installed."""

import csv
import sys
import warnings
from pathlib import Path

import numpy as np


def fit(folder: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Drawing libraries are missing, and not needed.
        import graph_tool.draw  # First, or the next import is circular.
        import graph_tool.inference

    (options,) = csv.DictReader((folder / "options.csv").read_text().splitlines())
    edges = np.loadtxt(folder / "edges.csv", delimiter=",", skiprows=1, ndmin=2)
    graph_tool.openmp_set_num_threads(1)
    graph_tool.seed_rng(int(options["seed"]))
    np.random.seed(int(options["seed"]))  # noqa: NPY002 (graph-tool draws from the global state too)

    graph = graph_tool.Graph(directed=False)
    graph.add_vertex(int(options["n_cells"]))
    graph.add_edge_list(edges[:, :2].astype(np.int64))
    model: dict[str, object] = {"deg_corr": options["degree_corrected"] == "True"}
    if options["weights"] == "True":
        model.update(recs=[graph.new_edge_property("double", vals=edges[:, 2])], rec_types=["real-exponential"])

    if options["nested"] == "True":
        state = graph_tool.inference.minimize_nested_blockmodel_dl(graph, state_args=model)
        levels = [state.project_level(level) for level in range(len(state.get_levels()))]
    else:
        state = graph_tool.inference.minimize_blockmodel_dl(graph, state_args=model)
        levels = [state]
    np.savetxt(folder / "labels.txt", [level.get_blocks().a for level in levels], "%d")
    (folder / "objective.txt").write_text(repr(float(state.entropy())))


if __name__ == "__main__":
    for line in sys.stdin:
        fit(Path(line.rstrip("\n")))
        print("done", line, end="", flush=True)
