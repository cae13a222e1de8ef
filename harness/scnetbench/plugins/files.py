"""Plugin files. Workers get their code itself, so they need not see the files."""

import importlib.util
import sys
from pathlib import Path
from typing import Any

import cloudpickle

from ..errors import InputError

PLUGIN_PREFIX = "scnetbench_plugin_"

_helpers: set[str] = set()
"""The modules that plugin files have imported from their own folders."""


def load_plugin_file(path: Path) -> str:
    """Run a Python file, which registers its plugins, and return the name of its module."""
    spec = importlib.util.spec_from_file_location(PLUGIN_PREFIX + path.stem, path.absolute())
    if spec is None or not path.is_file():
        raise InputError(f"The plugin {path} is not a Python file that exists.")
    while _helpers:  # They may have been edited.
        sys.modules.pop(_helpers.pop(), None)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    folder, earlier, skips_bytecode = path.absolute().parent, set(sys.modules), sys.dont_write_bytecode
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True  # Cached bytecode can miss an edit made within the same second.
    importlib.invalidate_caches()
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        raise InputError(f"The plugin {path} failed to load: {type(error).__name__}: {error}") from error
    finally:
        sys.path.pop(len(sys.path) - 1 - sys.path[::-1].index(str(folder)))
        sys.dont_write_bytecode = skips_bytecode
        beside = {file.stem: str(file) for file in folder.glob("*.py") if file.stem not in earlier}
        _helpers.update(name for name, file in beside.items() if getattr(sys.modules.get(name), "__file__", "") == file)
    for name in (spec.name, *_helpers):
        cloudpickle.register_pickle_by_value(sys.modules[name])
    return spec.name


def is_sent_whole(value: Any) -> bool:
    """Whether workers get the code of a function, class or module, rather than importing it."""
    module = getattr(value, "__module__", None) or value.__name__
    is_local = module == "__main__" or module not in sys.modules or "<" in getattr(value, "__qualname__", "")
    return is_local or module in cloudpickle.list_registry_pickle_by_value()
