"""From what the user typed, a path or a data set's name, to an AnnData."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os.path import exists
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, unknown
from ..plugins.datasets import DATASETS, READERS, NamedDataset, Reader

if TYPE_CHECKING:
    from anndata import AnnData


@dataclass(frozen=True)
class Source:
    """An opened source."""

    adata: AnnData
    name: str
    address: str | None = None
    """What opens it again, from any folder."""
    named: NamedDataset | None = None
    notes: list[str] = field(default_factory=list)


def read_source(source: str | Path) -> AnnData:
    """A file, folder or named data set, with all its cells, features and annotations."""
    return open_source(source).adata


def open_source(source: str | Path) -> Source:
    """Read a source. An existing path wins over a name."""
    if located := locate(source):
        return _read(*located)
    named = DATASETS.all().get(str(source))
    if named is None:
        raise InputError(f"No file or folder {source} exists. {unknown('data set', str(source), DATASETS.all())}")
    with reading(named.name, "a data set"):
        adata = named.function()
    return Source(adata, named.name, named.name, named, list(adata.uns.pop("reader_notes", [])))


def locate(text: str | Path) -> tuple[Path, str | None] | None:
    """Split ``PATH`` or ``PATH:CHOICE``, either part of which may hold colons. None if the path does not exist."""
    text = str(text)
    for end in [len(text), *(at for at in reversed(range(len(text))) if text[at] == ":")]:
        path = Path(text[:end]).expanduser()
        if end and exists(path):  # noqa: PTH110 - Path.exists raises on an overlong name.
            return path, text[end + 1 :] or None
    return None


@contextmanager
def reading(path: Path | str, form: str) -> Iterator[None]:
    """Report whatever a library raises on a damaged file as one message."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(
            f"Cannot read {path} as {form}: {cause}. Check that it is complete and in that format, or save it again."
        ) from error


def _read(path: Path, choice: str | None) -> Source:
    reader, suffix = _reader_of(path)
    if choice and not reader.options:
        raise InputError(f"{path} is read whole. Leave out ':{choice}'.")
    with reading(path, reader.name):
        adata = reader.function(path, **({next(iter(reader.options)): choice} if choice else {}))
    absolute = path.resolve()
    stem = path.name[: -len(suffix)] if suffix else absolute.name
    address = f"{absolute}:{choice}" if choice else str(absolute)
    return Source(adata, stem, address, notes=list(adata.uns.pop("reader_notes", [])))


def _reader_of(path: Path) -> tuple[Reader, str]:
    readers = READERS.all().values()
    by_suffix = {suffix: reader for reader in readers for suffix in reader.suffixes}
    if suffix := max(filter(path.name.lower().endswith, by_suffix), key=len, default=""):
        return by_suffix[suffix], suffix
    if path.is_dir():
        return next(reader for reader in readers if reader.folders), ""
    raise InputError(f"The name of {path} does not tell its format. Known endings: {', '.join(sorted(by_suffix))}.")
