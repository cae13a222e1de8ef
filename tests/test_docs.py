"""The manual's examples run, and its links lead somewhere.

``python`` and ``bash`` blocks run in order, page by page; ``py`` and ``sh`` blocks do not. A block whose first line is
``# name.ext`` is saved as that file.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import kneighbors_graph

import scnetbench as snb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "MPLBACKEND": "agg",
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def project(tmp_path_factory, new_blobs):
    folder, adata = tmp_path_factory.mktemp("project"), new_blobs()
    adata.obs = adata.obs.rename(columns={"type": "cell_type"}).assign(donor=np.tile(["a", "b"], 75))
    adata.obsm["X_harmony"], adata.obsm["X_scVI"] = adata.obsm["X_pca"][:, :4], adata.obsm["X_pca"][:, :3]
    adata.obsp["connectivities"] = kneighbors_graph(adata.obsm["X_pca"], 10)
    adata.write_h5ad(folder / "data.h5ad")
    markers = pd.DataFrame({"cell_type": ["B", "T", "NK"], "gene": ["gene0", "gene1", "gene2"]})
    markers.to_csv(folder / "markers.csv", index=False)
    grid = {
        "networks": [{"n_pcs": 5, "transform": ["log1p", "none"], "n_neighbors": [10, 20]}],
        "methods": {"leiden": {"resolution": [0.1, 1, 3]}, "infomap": {"markov_time": [1, 3]}},
        "robustness": {"subsamples": 5},
    }
    options = {"labels": ["cell_type", "lineage"], "markers": folder / "markers.csv", "report": False}
    snb.run(folder / "data.h5ad", grid=grid, out=folder / "results", verbose=False, **options)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if {"python", "bash"} & dict(blocks(page)).keys()], ids=lambda page: page.name
)
def test_examples_run(page, project, tmp_path):
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    scripts = {"bash": "", "python": ""}
    for language, code in blocks(page):
        if named := re.match(r"# (\w+\.\w+)\n", code):
            (tmp_path / named[1]).write_text(code, "utf-8")
        elif language in scripts:
            scripts[language] += code
    for command in (["bash", "-ec", scripts["bash"]], [sys.executable, "-c", scripts["python"]]):
        done = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
