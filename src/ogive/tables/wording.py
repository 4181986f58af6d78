"""Places, counts and lists, as messages about a file give them."""

from collections.abc import Callable, Sequence
from typing import Any

from ogive.tables.values.notation import Array

_LISTED = 12  # names that a description shows before it abridges them


def span(word: str, lines: Sequence[int] | Array) -> str:
    return f"{word} {lines[0]}" if len(lines) == 1 else f"{word}s {lines[0]}-{lines[-1]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def abridged(items: Sequence[Any], show: Callable[[Any], str] = str) -> str:
    if len(items) > _LISTED:
        return ", ".join([*map(show, items[:3]), f"{len(items) - 4:,} more", show(items[-1])])
    return ", ".join(map(show, items))
