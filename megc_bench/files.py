"""Writing files so that a failure leaves the old contents, or nothing."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path


@contextmanager
def atomic(path: Path, *, replace: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` when the block ends without an error.

    With `replace=False` an existing file raises FileExistsError, even one that appeared meanwhile.
    """
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}.part{target.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if not replace:
            target.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def numbered(path: Path) -> Iterator[Path]:
    """The names to try in turn for a new file: `a.csv`, `a-2.csv` and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def write_text(path: Path, text: str, *, replace: bool = True) -> None:
    """Write UTF-8 text atomically, with the same line ends on every platform."""
    if path.is_char_device() or path.is_fifo():
        path.write_text(text, encoding="utf-8")
        return
    with atomic(path, replace=replace) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
