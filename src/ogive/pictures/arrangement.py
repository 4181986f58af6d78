"""Where the panels of many fits go, and what each is called."""

import math
import os
import re
from typing import Any, NamedTuple

import numpy as np

Labels = list[tuple[str, ...]]


class Arrangement(NamedTuple):
    cells: Any  # The column and the row of each panel.
    across: list[str]  # The headings of a table by two labels. Its panels need no titles.
    down: list[str]


def arrange(labels: Labels) -> Arrangement:
    """By well, by two labels, or else in reading order."""
    wells = [re.fullmatch(r"([A-Pa-p])(\d\d?)", " ".join(each)) for each in labels]
    if all(wells):
        places = np.array([(int(well[2]), ord(well[1].upper())) for well in wells if well])
        cells = np.column_stack([np.unique(each, return_inverse=True)[1] for each in places.T])
        if _fills_a_page(cells):
            return Arrangement(cells, [], [])
    elif len(labels[0]) == 2:
        headings = [list(dict.fromkeys(each[i] for each in labels)) for i in (0, 1)]
        ways = sorted((1, 0), key=lambda way: len(headings[way]))  # A page is tall.
        cells = np.array([[headings[way].index(each[way]) for way in ways] for each in labels])
        if _fills_a_page(cells):
            return Arrangement(cells, *(headings[way] for way in ways))
    columns = min(math.ceil(math.sqrt(1.5 * len(labels))), len(labels))
    return Arrangement(np.column_stack(np.divmod(np.arange(len(labels)), columns)[::-1]), [], [])


def titles(texts: list[str], length: int) -> list[str]:
    """Texts of at most this length that still differ. What they all share is dropped first."""
    texts = ["".join(filter(str.isprintable, text)) for text in texts]
    if len(texts) > 1 and max(map(len, texts)) > length:
        head, tail = _common_words(texts), _common_words([text[::-1] for text in texts])[::-1]
        texts = [text.removeprefix(head).removesuffix(tail) for text in texts]
    short = [_shortened(text, length) for text in texts]
    if len(set(short)) < len(set(texts)):  # The number is that of the row in the table of results.
        short = [
            _shortened(f"{row}: {text}", length, len(str(row)) + 2)
            for row, text in enumerate(texts, 1)
        ]
    return short


def _common_words(texts: list[str]) -> str:
    """At their start. Only whole words count, so "sample_11" and "sample_12" keep their numbers."""
    return re.sub(r"[^\W_]*$", "", os.path.commonprefix(texts))  # noqa: RUF071


def _shortened(text: str, length: int, least_head: int = 0) -> str:
    head = max(length // 2, least_head)
    return text if len(text) <= length else f"{text[:head]}…{text[len(text) - length + head + 1 :]}"


def _fills_a_page(cells: Any) -> bool:
    columns, rows = cells.max(axis=0) + 1
    is_dense = len(np.unique(cells, axis=0)) == len(cells) and columns * rows <= 2 * len(cells)
    return bool(is_dense and columns <= 12 * rows and rows <= 6 * columns)
