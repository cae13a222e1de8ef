"""The errors that reach users as a message rather than a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_NAMES_SHOWN = 40


class InputError(ValueError):
    """Something the user gave cannot be used. The command line prints it and exits with status 2."""


class Unavailable(RuntimeError):
    """Raised by a plugin that cannot run here. Its runs get the status ``skipped``, with this message."""


class Failure(Exception):
    """Why a result is missing: the ``status`` and ``message`` of its rows."""

    def __init__(self, status: str, message: str, item: int = 0) -> None:
        super().__init__(status, message, item)
        self.status, self.message = status, message
        self.item = item
        """Which item of its task was in hand."""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, Unavailable):
            return cls("skipped", str(error))
        return cls("error", f"{type(error).__name__}: {error}".removesuffix(": ")[:2000])


class Crash(Failure):
    """The worker died, perhaps through no fault of its task."""


def unknown(what: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a mistyped name: it suggests the closest valid one and lists them all."""
    names = [str(each) for each in valid]
    by_lower_case = {each.lower(): each for each in names}
    close = get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""
    listed = ", ".join(names[:MOST_NAMES_SHOWN]) + (", ..." if len(names) > MOST_NAMES_SHOWN else "")
    return InputError(f"Unknown {what} {name!r}.{hint} " + (f"Valid: {listed}." if names else "There are none."))


def known(what: str, name: object, valid: Iterable[str]) -> str:
    """The valid name that ``name`` spells, in any letter case."""
    names = list(valid)
    matches = [name] if name in names else [each for each in names if each.lower() == str(name).strip().lower()]
    if len(matches) != 1:
        raise unknown(what, name, names)
    return str(matches[0])
