"""Which features are genes, and the names by which each is known."""

import re
from collections import defaultdict
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .wording import counted, some

GENE_TYPES = ("Gene Expression", "GEX")
OTHER_TYPES = ("Antibody Capture", "Peaks", "CRISPR Guide Capture", "Multiplexing Capture", "ADT", "ATAC")
NOT_A_GENE = r"chr\w+[:-]\d+-\d+|__[a-z_A-Z]+"  # Peaks, and HTSeq's tallies such as __no_feature.
ENSEMBL_ID = r"ENS[A-Z]*G\d+"
SYMBOL_COLUMN = re.compile(r"(gene|feature|hgnc|mgi)?[ _.]?(symbol|name)s?|genes?", re.IGNORECASE)
ID_COLUMN = re.compile(r"(gene|feature|ensembl)[ _.]?(gene_)?ids?|ensembl|accession|id", re.IGNORECASE)


def gene_columns(var: pd.DataFrame, notes: list[str]) -> NDArray[np.bool_]:
    """False for antibodies, peaks, guides and the like."""
    is_gene = ~np.asarray(var.index.astype(str).str.fullmatch(NOT_A_GENE), bool)
    for column in var.columns.intersection(["feature_types", "feature_type"]):
        genes = var[column].isin(GENE_TYPES)  # CELLxGENE keeps biotypes under the same name: all of those stay.
        is_gene &= (genes if genes.any() else ~var[column].isin(OTHER_TYPES)).to_numpy()
    if not is_gene.any():
        raise InputError(f"No feature is a gene ({some(var.index)}). Supply gene expression counts.")
    if not is_gene.all():
        notes.append(f"Left out {counted((~is_gene).sum(), 'feature')} other than genes: {some(var.index[~is_gene])}.")
    return is_gene


class Genes:
    """The genes of a count matrix."""

    def __init__(self, var: pd.DataFrame, notes: list[str]) -> None:
        from anndata.utils import make_index_unique

        self._var = var
        names = var.index.astype(str).to_series()
        symbols = [column for column in var if SYMBOL_COLUMN.fullmatch(str(column))]
        if symbols and names.str.match(ENSEMBL_ID).mean() > 0.5:
            given = var[symbols[0]].astype("string").fillna("")
            names = names.where((given == "").to_numpy(), given.to_numpy())
        self._symbols = pd.Index(names.str.strip(), dtype=object)
        if len(repeats := self._symbols[self._symbols.duplicated()].unique()):
            notes.append(f"Kept apart the genes that share {counted(len(repeats), 'symbol')}: {some(repeats)}.")
        self.names: NDArray[np.str_] = np.array(make_index_unique(self._symbols), dtype=str)

    def find(self, name: str) -> list[int]:
        """The columns that a symbol or id stands for, in any letter case unless the case tells genes apart."""
        return self._columns.get(name) or self._columns.get(_loose(name), [])

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        columns = [name for name in self._var if SYMBOL_COLUMN.fullmatch(str(name)) or ID_COLUMN.fullmatch(str(name))]
        found = defaultdict(set)
        for aliases in [self.names, self._symbols, self._var.index, *(self._var[name] for name in columns)]:
            for column, alias in enumerate(map(str, aliases)):
                found[alias].add(column)
                found[_loose(alias)].add(column)
        return {alias: sorted(each) for alias, each in found.items()}


def _loose(name: str) -> str:
    """A key that ignores case and an Ensembl id's version. Its leading space keeps it apart from exact names."""
    return " " + re.sub(rf"^({ENSEMBL_ID})\.\d+$", r"\1", name.strip().upper())
