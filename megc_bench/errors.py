"""The errors that a user can cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the row or frame, and the cure."""


class FootageError(InputError):
    """One video or clip cannot be processed. A run lists it and goes on."""


def suggest(word: str, choices: Iterable[str], *, always: bool = False) -> str:
    """A sentence that lists the choices if they are few, and names the nearest if it is near, or `always`."""
    known = list(choices)
    nearest = get_close_matches(word[:100], known, n=1, cutoff=0 if always or len(known) > 20 else 0.6)
    hint = [f"Did you mean {nearest[0]!r}?"] if nearest else []
    listing = [f"Choose from: {', '.join(known)}."] if 0 < len(known) <= 20 else []
    return " ".join(hint + listing)
