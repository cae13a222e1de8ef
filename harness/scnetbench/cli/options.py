"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(metavar: str, text: str, **settings: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False, **settings)


Texts = list[str] | None

Data = Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder or a data set's name.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]
JobNumber = Annotated[int | None, option("N", "An earlier job in the folder, instead of the latest.")]

Labels = Annotated[Texts, option("COLUMN|FILE", "Labels to score against. May be repeated.")]
IgnoreLabel = Annotated[Texts, option("NAME", "Cluster the cells with this label, but do not score them.")]
Markers = Annotated[str | None, option("FILE", "Marker genes for the Omega index; or pbmc, or brain.")]
Layer = Annotated[str | None, option("NAME", "Where the raw counts are, if that is ambiguous.")]
Batch = Annotated[str | None, option("COLUMN", "Select genes, and draw subsamples, within these batches.")]
Subset = Annotated[Texts, option("COLUMN=VALUE", "Use only these cells. May be repeated.")]
Seed = Annotated[int, option("N", "The seed of everything random; 0 by default.")]
Jobs = Annotated[int | None, option("N", "Worker processes; by default one for each granted core.", min=1)]
To = Annotated[Path | None, option("FILE", "A new .csv or .h5ad file for the clusters.")]
