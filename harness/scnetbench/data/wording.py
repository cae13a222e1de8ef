"""Phrases that notes and messages share."""

from collections.abc import Iterable


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: int, noun: str) -> str:
    """'1 cell' or '2,000 cells'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
