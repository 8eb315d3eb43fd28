"""Matching the many spellings of a video, clip or subject to the one in the labels."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from megc_bench.datasets.labels import ExpressionType
from megc_bench.tables.cells import fold, is_number, number, unguard, word

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".mts", ".flv")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp")


def stem(path: str) -> str:
    """The last part of a path from any system, without its suffix."""
    name = re.split(r"[/\\]", unguard(path).rstrip("/\\*"))[-1]
    return re.sub(r"(?<=.)\.(3gp|[a-z][a-z0-9]{1,3})$", "", name, flags=re.IGNORECASE)


@lru_cache(maxsize=1 << 16)
def loose(text: str) -> str:
    """An id without its letter case, leading zeros or a spreadsheet's number format."""
    text = fold(unguard(text))
    if re.fullmatch(r"\d+[.,]0+|\d[.,]?\d*e\+\d+", text) and is_number(text) and number(text).is_integer():
        text = str(int(number(text)))
    return re.sub(r"(?<!\d)0+(?=\d)", "", text)


@lru_cache(maxsize=1 << 16)
def loose_subject(text: str) -> str:
    """As `loose`, and `S005`, `sub05` and `5` are one."""
    return re.sub(r"^(subject|subj|sub|s)[ _-]?(?=\d+$)", "", loose(text))


def expression_type(text: str) -> ExpressionType | None:
    """`Macro`, `mae`, `micro-expression`, `Micro - 1/2` and the like. None for anything else."""
    name = word(text)
    if re.fullmatch(r"maes?|macro(expressions?)?", name):
        return "macro"
    return "micro" if re.fullmatch(r"mi?es?|micro(expressions?|12)?", name) else None


class Lookup:
    """Finds known names: by their exact spelling, or else by `key`."""

    def __init__(self, names: Iterable[str], key: Callable[[str], str] = loose) -> None:
        self.names = dict.fromkeys(names)
        self._key = key
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            self._by_key[key(name)].append(name)

    def find(self, text: str) -> list[str]:
        """No name if unknown, and several if ambiguous."""
        return [text] if text in self.names else self._by_key.get(self._key(text), [])
