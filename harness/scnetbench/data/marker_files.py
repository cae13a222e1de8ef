"""Marker lists in their many layouts, as pairs of cell type and gene."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ..errors import InputError
from .dataset import MarkerSource
from .genes import Genes
from .marker_sets import MARKER_SETS
from .source import reading
from .tables import read_rows, read_text

Pairs: TypeAlias = list[tuple[str, str]]
"""A cell type, blank if there is none, and a gene."""

GENE_HEADER = r"(official|marker|hgnc|ensembl)?(gene|marker|symbol|feature|ensembl)s?(symbol|name|id)?s?|names"
TYPE_HEADERS = (r"cell(type|name|class|ontology)s?(name)?", r"(type|cluster|group|label|class|population)s?")


def marker_pairs(source: MarkerSource, genes: Genes, notes: list[str]) -> Pairs:
    """The markers of a file, a built-in set, a mapping or a list."""
    if not isinstance(source, str | Path):
        return _from_object(source)
    path = Path(source).expanduser()
    if not path.is_file():
        if source in MARKER_SETS:
            return _from_object(MARKER_SETS[str(source)])
        raise InputError(f"No marker file {source} exists. Give a file or a built-in set: {', '.join(MARKER_SETS)}.")
    name = path.name.lower().removesuffix(".gz")
    if name.endswith(".json"):
        with reading(path, "JSON"):
            return _from_object(json.loads(read_text(path)))
    if name.endswith(".gmt"):
        with reading(path, "GMT"):
            sets = [line.split("\t") for line in read_text(path).splitlines()]
        return _pairs((fields[0], gene) for fields in sets for gene in fields[2:])
    return _from_table(pd.DataFrame(read_rows(path, notes)).fillna(""), genes)


def _from_object(markers: object) -> Pairs:
    pairs = []
    for cell_type, listed in markers.items() if isinstance(markers, Mapping) else [("", markers)]:
        names = list(listed) if isinstance(listed, Iterable) and not isinstance(listed, str | Mapping) else [listed]
        if not all(isinstance(name, str) for name in names):
            raise InputError('Markers must be a list of genes, or lists by cell type: {"B": ["CD79A", "MS4A1"]}.')
        pairs += [(str(cell_type), str(name)) for name in names]
    return _pairs(pairs)


def _from_table(table: pd.DataFrame, genes: Genes) -> Pairs:
    table = table.loc[:, (table != "").any()]
    is_gene = table.map(lambda field: any(genes.find(name) for name in _split(field)))
    words = table.head(20).map(lambda field: re.sub(r"[^a-z0-9]", "", field.lower()))
    headed = words.map(lambda word: bool(re.fullmatch(GENE_HEADER, word))) & ~is_gene.head(20)
    above_genes = headed[headed.any(axis=1) & ~is_gene.any(axis=1).cummax().head(20)]
    if len(above_genes):
        at = above_genes.index[-1]
        return _by_header(words.loc[at], table.loc[at + 1 :], is_gene.loc[at + 1 :])
    return _by_content(table, is_gene)


def _by_header(header: pd.Series, body: pd.DataFrame, is_gene: pd.DataFrame) -> Pairs:
    """One gene, or one list of genes, per row, under a header such as 'gene'."""
    if header.iloc[-1] == "" and (body.iloc[:, -1] != "").all():  # R leaves out the field above the row names.
        header = header.shift(1, fill_value="")
    gene = is_gene.loc[:, header.str.fullmatch(GENE_HEADER)].sum().idxmax()
    others = header.drop(gene)
    named = [column for pattern in TYPE_HEADERS for column in others.index[others.str.fullmatch(pattern)]]
    texts = [column for column in others.index if pd.to_numeric(body[column], errors="coerce").isna().all()]
    texts = [column for column in texts if not re.fullmatch(GENE_HEADER, header[column])]
    types = named[:1] or texts
    if len(types) != 1:
        return _pairs(("", field) for field in body[gene])
    beyond_header = body.loc[:, gene:] if gene == header[header != ""].index[-1] else body[[gene]]
    return _by_row(body[types[0]], beyond_header.drop(columns=types, errors="ignore"))


def _by_content(table: pd.DataFrame, is_gene: pd.DataFrame) -> Pairs:
    """No telling header: a plain list, a row per cell type, or a column per cell type."""
    share = is_gene.sum() / (table != "").sum()
    of_genes = share > share.max() / 3
    if not of_genes.all() and of_genes.any():
        return _by_row(table.loc[:, ~of_genes].iloc[:, 0], table.loc[:, of_genes])
    start = (table != "").all(axis=1).idxmax()
    if table.shape[1] > 1 and len(table) > start + 1 and not is_gene.loc[start].all():
        return _pairs((table.at[start, column], field) for column in table for field in table.loc[start + 1 :, column])
    return _pairs(("", field) for field in table.to_numpy().ravel())


def _by_row(types: pd.Series, fields: pd.DataFrame) -> Pairs:
    types = types.astype("string").where(types != "").ffill().fillna("")  # Merged cells name a type once.
    return _pairs((cell_type, field) for cell_type, row in zip(types, fields.to_numpy(), strict=True) for field in row)


def _pairs(fields: Iterable[tuple[str, str]]) -> Pairs:
    return [(cell_type.strip(), gene) for cell_type, field in fields for gene in _split(field)]


def _split(field: str) -> list[str]:
    return re.findall(r"[^,;|\s]+", field)
