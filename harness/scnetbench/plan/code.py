"""Telling whether code has changed: versions of libraries, hashes of files, and what a function is made of."""

import copyreg
import dis
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import xxhash

from ..digests import digest
from ..plugins.files import is_sent_whole

DISTRIBUTIONS = {"sklearn": "scikit-learn", "skmisc": "scikit-misc", "scvi": "scvi-tools"}
BOOKKEEPING = {"__dict__", "__doc__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def library_version(module: str) -> str | None:
    """Of a module that no package installed, the hash of its files."""
    module = module.partition(".")[0]
    if not module or module in sys.stdlib_module_names:
        return None
    with suppress(PackageNotFoundError):
        return version(DISTRIBUTIONS.get(module, module))
    if (spec := find_spec(module)) is None:
        return None
    if distributions := packages_distributions().get(module):  # Slow, so it comes second.
        return version(distributions[0])
    files = [file for folder in spec.submodule_search_locations or () for file in sorted(Path(folder).rglob("*.py"))]
    return hash_files(files or ([Path(spec.origin)] if spec.origin and spec.has_location else []))


def hash_files(files: Iterable[Path]) -> str:
    return digest([xxhash.xxh3_128_hexdigest(file.read_bytes()) for file in files])


def described(*functions: Any) -> str:
    """A hash of functions and all they refer to. Unlike a pickle, it does not depend on where they were typed."""
    seen: dict[int, tuple[int, Any]] = {}
    versions: dict[str, str | None] = {}

    def library(module: str) -> str | None:
        name = module.partition(".")[0]
        return versions[name] if name in versions else versions.setdefault(name, library_version(name))

    def describe(value: Any) -> Any:
        match value:
            case None | int() | float() | complex() | str() | PurePath():
                return repr(value)
            case bytes() | bytearray():
                return xxhash.xxh3_128_hexdigest(value)
            case tuple():
                return [describe(each) for each in value]
            case set() | frozenset():
                return sorted(digest(describe(each)) for each in value)
            case CodeType():
                imported = [
                    library(each.argval) for each in dis.get_instructions(value) if each.opname == "IMPORT_NAME"
                ]
                return describe((value.co_code, value.co_consts, value.co_names, value.co_varnames, *imported))
            case FunctionType() | type() | ModuleType() if not is_sent_whole(value):
                return [value.__name__, library(getattr(value, "__module__", None) or value.__name__)]
        if id(value) in seen:
            return seen[id(value)][0]
        seen[id(value)] = len(seen), value
        return describe(_parts(value))

    return digest([describe(_parts(each) if isinstance(each, FunctionType) else each) for each in functions])


def _parts(value: Any) -> tuple[Any, ...]:
    match value:
        case FunctionType():
            used = [value.__globals__[name] for name in _global_names(value.__code__) if name in value.__globals__]
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__code__, value.__defaults__, value.__kwdefaults__, *used, *enclosed
        case type():
            return *value.__bases__, *(item for item in vars(value).items() if item[0] not in BOOKKEEPING)
        case ModuleType():
            return tuple(item for item in vars(value).items() if not item[0].startswith("__"))
        case dict():
            return tuple(value.items())
        case list():
            return tuple(value)
        case property():
            return value.fget, value.fset
    if callable(value) and hasattr(value, "__wrapped__"):  # Cached or compiled.
        return (value.__wrapped__,)
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        parts = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # It cannot reach a worker, so it holds nothing that a result depends on.
        return (type(value),)
    return tuple(tuple(part) if isinstance(part, Iterator) else part for part in parts)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)
