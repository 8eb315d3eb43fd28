"""Signatures. Two scores are comparable when theirs are equal."""

from collections.abc import Iterable, Mapping, Set

from megc_bench.datasets.digest import digest, label_digest
from megc_bench.datasets.ids import loose
from megc_bench.datasets.labels import Labels
from megc_bench.datasets.manifest import NAMES

REVISION = 1
"""Of the scoring rules. It rises whenever the same inputs would give other counts."""


def label_terms(labels: Labels) -> dict[str, str]:
    """The fields that name the labels. A user's own dataset is known by its contents alone."""
    terms = {"scorer": str(REVISION), "dataset": labels.dataset if labels.dataset in NAMES else "own"}
    return terms | ({"edition": labels.edition} if labels.edition else {}) | {"labels": label_digest(labels)}


def subset_term(chosen: Set[str], everything: Set[str]) -> str:
    return (
        "all"
        if chosen >= everything
        else f"{len(chosen & everything)}-{digest(map(loose, chosen & everything))[:6]}"
    )


def join(terms: Mapping[str, str]) -> str:
    return "|".join(f"{name}:{value}" for name, value in terms.items())


def split(signature: str) -> dict[str, str]:
    return {name: value for name, _, value in (term.partition(":") for term in signature.split("|"))}


def pooled(signatures: Iterable[str]) -> str:
    """The signature of several datasets' summed counts."""
    parts = [split(signature) for signature in sorted(signatures)]
    values = {name: [part.get(name, "") for part in parts] for part in parts for name in part}
    return join({name: each[0] if len(set(each)) == 1 else "+".join(each) for name, each in values.items()})


def differences(one: str, other: str) -> list[str]:
    a, b = split(one), split(other)
    return [
        f"{name} ({a.get(name, 'none')} against {b.get(name, 'none')})"
        for name in a | b
        if a.get(name) != b.get(name)
    ]
