"""Finding plugins: built-in folders, entry points, files that a grid names, and functions defined on the spot."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Generic, TypeVar

from ..errors import InputError, known
from .options import Option, options_of

ENTRY_POINT_GROUP = "scnetbench.plugins"

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False, kw_only=True)
class Plugin:
    """A named function, and the libraries that it needs."""

    name: str
    function: Callable[..., Any]
    requires: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """The first line of the function's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @property
    def options(self) -> dict[str, Option]:
        return _options(self.function)

    @property
    def seeded(self) -> bool:
        return _takes_seed(self.function)

    @property
    def built_in(self) -> bool:
        return (self.function.__module__ or "").startswith("scnetbench.")

    def call(self, data: Any, options: dict[str, Any], seed: int) -> Any:
        """Run the function, with the seed if it takes one."""
        return self.function(data, **options, seed=seed) if self.seeded else self.function(data, **options)


Kind = TypeVar("Kind", bound=Plugin)


class Registry(Generic[Kind]):
    """The plugins of one kind, by name. The built-in ones are the public modules of one package."""

    def __init__(self, kind: str, package: str) -> None:
        self.kind = kind
        self._package = package
        self._plugins: dict[str, Kind] = {}

    def add(self, plugin: Kind) -> None:
        """Register a plugin. It may replace an earlier definition of itself, but never a built-in one."""
        if not plugin.built_in:
            _import_package(self._package)
            if plugin.name in self._plugins and self._plugins[plugin.name].built_in:
                raise InputError(f"{plugin.name!r} is a built-in {self.kind}. Give the plugin another name.")
        self._plugins[plugin.name] = plugin

    def all(self) -> dict[str, Kind]:
        _import_package(self._package)
        _import_entry_points()
        return dict(sorted(self._plugins.items()))

    def __getitem__(self, name: str) -> Kind:
        plugins = self.all()
        return plugins[known(self.kind, name, plugins)]


_options = cache(options_of)


@cache
def _takes_seed(function: Callable[..., Any]) -> bool:
    return "seed" in inspect.signature(function).parameters


@cache
def _import_package(package: str) -> None:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{package}.{module.name}")


@cache
def _import_entry_points() -> None:
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry_point.load()
        except Exception as error:
            raise InputError(f"The installed plugin {entry_point.value} failed to load: {error}") from error
