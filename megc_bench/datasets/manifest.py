"""The facts about each dataset that `datasets/<name>.toml` holds."""

import tomllib
from dataclasses import dataclass, field
from functools import cache

from megc_bench.paths import shipped
from megc_bench.tables.cells import word

NAMES = ("casme-sq", "samm-lv", "casme2", "ckplus", "megc2019", "synthetic-long", "synthetic-clips")

_SPELLINGS = {
    **{word(name): name for name in NAMES},
    **dict.fromkeys(("cas", "casmesquare", "casmesquared"), "casme-sq"),
    **dict.fromkeys(("samm", "sammlong", "sammlongvideos"), "samm-lv"),
    "casmeii": "casme2",
    "ck": "ckplus",
}


@dataclass(frozen=True)
class Manifest:
    title: str
    task: str
    citation: str
    licence: str
    how_to_get: str
    fps: float | None = None
    faults: list[str] = field(default_factory=list)
    expected: dict[str, int] = field(default_factory=dict)
    editions: dict[str, str] = field(default_factory=dict)
    classes: dict[str, dict[str, str]] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)
    folders: list[int] = field(default_factory=list)
    stimuli: dict[str, str] = field(default_factory=dict)
    without_expression: list[str] = field(default_factory=list)
    first_subject: int = 0


@cache
def manifest(name: str) -> Manifest:
    return Manifest(**tomllib.loads((shipped("datasets") / f"{name}.toml").read_text(encoding="utf-8")))


def known_name(text: str) -> str | None:
    """The built-in dataset that `text` names, in any usual spelling."""
    return "casme-sq" if text.casefold().startswith("cas(me)") else _SPELLINGS.get(word(text))


def title(name: str) -> str:
    return manifest(name).title if name in NAMES else name
