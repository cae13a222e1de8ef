"""R's own files, which are refused with a recipe: Seurat's classes change between versions, and only R knows them."""

import json
from pathlib import Path
from typing import NoReturn

from scnetbench import InputError, reader

RECIPE = """\
  library(Seurat); x <- readRDS({file}); a <- x[["RNA"]]; if (is(a, "Assay5")) a <- JoinLayers(a, layers = "counts")
  m <- if (is(a, "Assay5")) LayerData(a, "counts") else a@counts; dir.create("export"); Matrix::writeMM(m, "export/matrix.mtx")
  write(rownames(m), "export/genes.tsv"); write(colnames(m), "export/barcodes.tsv"); write.csv(x[[]], "export/cells.csv", na = "")
"""  # noqa: E501


@reader(".rds", ".rds.gz")
def seurat(path: Path) -> NoReturn:
    """Not read: the message gives three lines of R that export a Seurat object."""
    recipe = RECIPE.format(file=json.dumps(str(path), ensure_ascii=False))
    raise InputError(
        f"{path} is an R file, which only R reads reliably. To export a Seurat object, run in R:\n{recipe}"
        "Then give the folder 'export' as the data, with --labels export/cells.csv:COLUMN."
    )
