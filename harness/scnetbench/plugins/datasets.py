"""File formats and named data sets as plugins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .registry import Function, Plugin, Registry


@dataclass(frozen=True, eq=False, kw_only=True)
class Reader(Plugin):
    """A file format. ``reader`` describes the fields."""

    suffixes: tuple[str, ...]
    folders: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class NamedDataset(Plugin):
    """A data set that is asked for by name. ``dataset`` describes the fields."""

    labels: tuple[str, ...]
    markers: str | Mapping[str, Sequence[str]] | Sequence[str] | None
    origin: str


READERS: Registry[Reader] = Registry("file format", "scnetbench.datasets")
DATASETS: Registry[NamedDataset] = Registry("data set", "scnetbench.datasets")


def reader(*suffixes: str, name: str | None = None, folders: bool = False) -> Callable[[Function], Function]:
    """Register a function as the reader of a file format.

    The function takes a ``Path`` and returns an ``AnnData`` with cells in rows. If it has a keyword option, that
    gets the text after the colon of ``PATH:CHOICE``. Lines in ``uns["reader_notes"]`` join the summary.

    Parameters
    ----------
    suffixes
        The lower-case endings of its file names, such as ``".csv.gz"``. The longest match wins.
    name
        The format's name; the function's own by default.
    folders
        Whether it reads folders whose name ends in no known suffix.
    """

    def register(function: Function) -> Function:
        READERS.add(Reader(name=name or function.__name__, function=function, suffixes=suffixes, folders=folders))
        return function

    return register


def dataset(
    *,
    name: str | None = None,
    labels: str | Sequence[str] = (),
    markers: str | Mapping[str, Sequence[str]] | Sequence[str] | None = None,
    origin: str = "",
) -> Callable[[Function], Function]:
    """Register a function that needs no arguments and returns an ``AnnData`` as a named data set.

    Parameters
    ----------
    name
        What users type in place of a path; the function's own name by default.
    labels
        The column or columns of ``obs`` to score against when the user names none.
    markers
        The markers to use when the user gives none: genes by cell type, a list of genes, or a built-in set's name.
    origin
        Where the labels came from. Labels made by one clustering tool favour that tool.
    """

    def register(function: Function) -> Function:
        columns = (labels,) if isinstance(labels, str) else tuple(labels)
        DATASETS.add(
            NamedDataset(
                name=name or function.__name__, function=function, labels=columns, markers=markers, origin=origin
            )
        )
        return function

    return register
