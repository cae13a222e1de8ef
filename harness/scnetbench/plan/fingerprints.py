"""What a result depends on besides its data and parameters: the plugins' code and the libraries' versions."""

import inspect
import platform
import re
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ..digests import digest
from ..errors import InputError
from ..execute.spool import dumps
from ..plugins.registry import Plugin
from .code import described, hash_files, library_version

ENGINE = Path(__file__).parents[1]
FITTING_CODE = ("graph/*.py", "native/*.py", "data/cells.py", "fitting.py", "partition.py", "digests.py")
SUBSAMPLING_CODE = (
    "robustness/subsamples.py",
    "robustness/silhouette.py",
    "robustness/interval.py",
    "robustness/reduce.py",
)
NUMERIC_LIBRARIES = ("numpy", "scipy", "numba")
EXTRAS = {"torch": "deep", "scvi": "deep"}


class Fingerprints:
    """Each plugin's fingerprint as it is now. Make a new one for each job, since files change between jobs."""

    def __init__(self) -> None:
        self._known: dict[Plugin, str] = {}
        self.versions = {name: library_version(name) for name in ("scnetbench", *NUMERIC_LIBRARIES)}

    @property
    def modules(self) -> tuple[str, ...]:
        """The installed libraries that the plugins require."""
        return tuple(sorted({name for plugin in self._known for name in plugin.requires if self.versions[name]}))

    def __getitem__(self, plugin: Plugin) -> str:
        if plugin not in self._known:
            versions = {name: library_version(name) for name in plugin.requires}
            if outside_version := getattr(plugin, "version", None):
                versions[f"{plugin.name} program"] = outside_version()
            self.versions |= versions
            self._known[plugin] = digest(_engine_code(FITTING_CODE), _plugin_code(plugin), versions)
        return self._known[plugin]


def subsampling_fingerprint() -> str:
    return _engine_code(SUBSAMPLING_CODE)


@cache
def missing_library(plugin: Plugin) -> str | None:
    """How to install what a plugin needs, if something is missing."""
    for module in plugin.requires:
        if find_spec(module.partition(".")[0]) is None:
            package = f'"scnetbench[{EXTRAS[module]}]"' if module in EXTRAS else module
            return f"{plugin.name} needs {module}: pip install {package}"
    return None


def environment(modules: tuple[str, ...]) -> dict[str, str | None]:
    """What another machine must have in common with this one for its results to belong under the same keys."""
    built_in = [Path(find_spec(f"scnetbench.{name}").origin).parent for name in ("methods", "pipelines", "scoring")]  # type: ignore[union-attr, arg-type]
    code = hash_files(file for folder in built_in for file in sorted(folder.glob("*.py")))
    return {name: library_version(name) for name in (*modules, *NUMERIC_LIBRARIES) if name != "Python"} | {
        "Python": ".".join(platform.python_version_tuple()[:2]),
        "scnetbench": digest(code, _engine_code(FITTING_CODE + SUBSAMPLING_CODE))[:12],
    }


@cache
def _engine_code(patterns: tuple[str, ...]) -> str:
    files = sorted(file for pattern in patterns for file in ENGINE.glob(pattern))
    return digest(hash_files(files), [library_version(name) for name in NUMERIC_LIBRARIES])


def _plugin_code(plugin: Plugin) -> str:
    """The plugin's files; and unless it is built in, what its function refers to, libraries included."""
    module = sys.modules.get(getattr(inspect.unwrap(plugin.function), "__module__", ""))
    file, files = Path(getattr(module, "__file__", None) or ""), set[Path]()
    if module and module.__name__ != "__main__" and file.is_file():  # The rest of a script is no part of its plugins.
        _files_named(file, files)
    if plugin.built_in:
        return hash_files(sorted(files))
    if module and module.__package__:
        folders = sys.modules[module.__package__.partition(".")[0]].__path__
        files.update(each for folder in folders for each in Path(folder).rglob("*.py"))
    try:
        dumps(plugin)
    except Exception as error:
        cure = "Create that object inside the function"
        raise InputError(f"The plugin {plugin.name} cannot be sent to workers: {error}. {cure}.") from error
    return digest(hash_files(sorted(files)), described(plugin.function, getattr(plugin, "setup", None)))


def _files_named(file: Path, found: set[Path]) -> set[Path]:
    """A file, and those in its folder that it imports or names in a string, such as an outside program's script."""
    found.add(file)
    if file.suffix == ".py":
        text = file.read_text("utf-8", errors="replace")
        imported = [f"{name}.py" for name in re.findall(r"(?:from|import) +\.?(\w+)", text)]
        for name in {*imported, *re.findall(r"""["']([\w.-]{1,80}\.\w+)["']""", text)}:
            if file.with_name(name) not in found and file.with_name(name).is_file():
                _files_named(file.with_name(name), found)
    return found
