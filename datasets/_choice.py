"""Picking one of the several matrices that a file or folder may hold."""

from collections.abc import Collection
from pathlib import Path

from scnetbench import InputError


def pick(names: Collection[str], choice: str | None, what: str, path: Path, otherwise: str = "") -> str:
    """The only name, or the one that the user's choice is all or part of."""
    fitting = [name for name in names if name == choice] or [name for name in names if (choice or "") in name]
    if len(fitting) == 1:
        return fitting[0]
    listed = sorted(fitting or names)
    problem = f"holds several {what}" if fitting else f"has no {choice!r} among its {what}"
    advice = f"Name one, as {path}:{listed[0]}" + (f", or give {path}:{otherwise}" if otherwise else "")
    raise InputError(f"{path} {problem}: {', '.join(listed)}. {advice}")
