"""A plugin's options are its function's keyword parameters, checked against their annotations."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeAlias, get_args, get_origin

from annotated_types import Ge, Gt

from ..errors import InputError, known

Positive: TypeAlias = Annotated[float, Gt(0)]
Count: TypeAlias = Annotated[int, Ge(1)]

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Option:
    """One key that a grid may set."""

    name: str
    annotation: Any
    default: Any = REQUIRED

    def check(self, value: Any) -> Any:
        """The value in the option's own type, so that 1 and 1.0 are the same resolution."""
        from pydantic import ValidationError

        choices = get_args(self.annotation) if get_origin(self.annotation) is Literal else ()
        if choices and all(isinstance(choice, str) for choice in choices):
            return known(self.name, value, choices)
        value = value.item() if hasattr(value, "item") else value  # NumPy's scalars
        try:
            checked = self._adapter.validate_python(value)
        except ValidationError as error:
            raise InputError(f"{self.name} = {value!r}: {error.errors()[0]['msg']}.") from None
        if isinstance(value, bool) and not isinstance(checked, bool):
            raise InputError(f"{self.name} = {value!r}: Input should be a number.")
        return checked

    @cached_property
    def _adapter(self) -> Any:
        from pydantic import ConfigDict, TypeAdapter

        return TypeAdapter(self.annotation, config=ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True))


RESTARTS = Option("restarts", Count)
METRIC = Option("metric", Literal["correlation", "cosine", "euclidean"], "correlation")


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """Every named parameter after the first, except ``seed``, which the engine supplies."""
    options = {}
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        if parameter.name == "seed" or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        if isinstance(annotation, str):  # Only the options' annotations need to resolve, not the input's.
            annotation = eval(annotation, inspect.unwrap(function).__globals__)
        options[parameter.name] = Option(parameter.name, annotation, parameter.default)
    return options
