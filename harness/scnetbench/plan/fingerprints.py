"""What a result depends on besides its data and parameters: the plugins' code and the libraries' versions."""

import inspect
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

import cloudpickle
import xxhash

from ..digests import digest
from ..plugins.registry import Plugin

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


def library_version(module: str) -> str | None:
    module = module.partition(".")[0]
    with suppress(PackageNotFoundError):
        return version({"sklearn": "scikit-learn", "skmisc": "scikit-misc", "scvi": "scvi-tools"}.get(module, module))
    if (spec := find_spec(module)) is None:
        return None
    if distributions := packages_distributions().get(module):  # Slow, so it comes second.
        return version(distributions[0])
    return _hash_files([Path(spec.origin)]) if spec.origin and spec.has_location else None


@cache
def _engine_code(patterns: tuple[str, ...]) -> str:
    files = sorted(file for pattern in patterns for file in ENGINE.glob(pattern))
    return digest(_hash_files(files), [library_version(name) for name in NUMERIC_LIBRARIES])


def _plugin_code(plugin: Plugin) -> str:
    """The plugin's file and the files beside it that it names; or, with no such file, the function itself."""
    function = inspect.unwrap(plugin.function)
    file = Path(function.__globals__.get("__file__", ""))
    if function.__module__ == "__main__" or function.__closure__ or not file.is_file():
        return xxhash.xxh3_128_hexdigest(cloudpickle.dumps(function))
    return _hash_files(sorted(_files_named(file, set())))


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


def _hash_files(files: list[Path]) -> str:
    return digest([xxhash.xxh3_128_hexdigest(file.read_bytes()) for file in files])
