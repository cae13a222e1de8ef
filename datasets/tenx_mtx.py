"""Matrix Market files beside lists of barcodes and features, as Cell Ranger and GEO lay them out."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from scnetbench import InputError, reader

from ._choice import pick

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData

MATRIX = re.compile(r"(?!\.)(.*?)(matrix)?\.mtx(\.gz)?")  # Not the ._ twins that macOS adds.


@reader(".mtx", ".mtx.gz", name="10x folder", folders=True)
def tenx_folder(path: Path, *, matrix: str | None = None) -> AnnData:
    """A folder with matrix.mtx, barcodes.tsv and features.tsv or genes.tsv at any depth, or that matrix.mtx."""
    return _read(_find_matrix(path, matrix, path) if path.is_dir() else path, path)


@reader(".tar", ".tar.gz", ".tgz", ".zip", name="10x archive")
def tenx_archive(path: Path, *, matrix: str | None = None) -> AnnData:
    """A tar or zip archive of a 10x folder."""
    with TemporaryDirectory() as folder:
        if path.suffix.lower() == ".zip":
            shutil.unpack_archive(path, folder, "zip")
        else:
            shutil.unpack_archive(path, folder, "tar", filter="data")
        return _read(_find_matrix(Path(folder), matrix, path), path)


def _find_matrix(folder: Path, choice: str | None, source: Path) -> Path:
    files = sorted(folder.rglob("*.mtx*"), reverse=True)  # A matrix kept both ways is read unzipped.
    found = {
        file.relative_to(folder).as_posix().removesuffix(".gz"): file for file in files if MATRIX.fullmatch(file.name)
    }
    if not found:
        raise InputError(f"{source} holds no matrix.mtx. Give a 10x folder or archive, or the data file itself.")
    return found[pick(found, choice, "matrices", source)]


def _read(file: Path, source: Path) -> AnnData:
    import numpy as np
    import pandas as pd
    from anndata import AnnData
    from scipy import io, sparse

    barcodes = _list_beside(file, ("barcodes",), source)
    features = _list_beside(file, ("features", "genes"), source)
    matrix = io.mmread(file, spmatrix=False)
    if matrix.shape == (len(features), len(barcodes)):
        matrix = matrix.T
    elif matrix.shape != (len(barcodes), len(features)):
        raise InputError(
            f"The matrix of {source} is {matrix.shape[0]:,} x {matrix.shape[1]:,}, but {len(features):,} features and "
            f"{len(barcodes):,} barcodes are listed. The lists must belong to this matrix and have no header."
        )
    var = features.rename(columns={0: "gene_ids", 2: "feature_types"}).filter(["gene_ids", "feature_types"])
    var.index = pd.Index(features.get(1, features[0]).to_numpy())
    obs = pd.DataFrame(index=barcodes[0].to_numpy())
    return AnnData(sparse.csr_array(matrix, dtype=np.float32), obs, var)


def _list_beside(matrix: Path, kinds: tuple[str, ...], source: Path) -> pd.DataFrame:
    import pandas as pd

    prefix = MATRIX.sub(r"\1", matrix.name)
    names = [f"{start}{kind}.tsv" for start in (prefix, f"{prefix}_", f"{prefix}.", "") for kind in kinds]
    for file in (matrix.with_name(name + ending) for name in names for ending in ("", ".gz")):
        if file.is_file():
            return pd.read_csv(file, sep="\t", header=None, dtype=str, na_filter=False)
    raise InputError(f"{source} has no {' or '.join(names[: len(kinds)])} beside {matrix.name}. Add it.")
