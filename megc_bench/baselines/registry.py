"""Finding a method by name: a built-in, an installed plug-in, or `my_module:MyMethod`."""

import copy
import dataclasses
import inspect
import sys
import tomllib
import traceback
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from megc_bench.baselines.interface import Method, Recognizer, Spotter
from megc_bench.baselines.settings import parameter_names, typed_settings
from megc_bench.errors import InputError, suggest
from megc_bench.paths import shipped

ENTRY_POINTS = "megc_bench.methods"

Task = Literal["spotting", "recognition"]


class Entry(NamedTuple):
    """A method that has a name. Listing it imports nothing."""

    name: str
    target: str
    """`module:Class`."""
    summary: str
    citation: str
    by_dataset: Mapping[str, Mapping[str, object]]


def built_ins() -> dict[str, Entry]:
    paths = sorted(shipped("baselines").glob("*.toml"))
    tables = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}
    entries = {}
    for name, table in tables.items():
        parameters = tables[table.get("parameters_of", name)].get("parameters", {})
        entries[name] = Entry(name, table["method"], table["summary"], table["citation"], parameters)
    return entries


def methods() -> dict[str, Entry]:
    """The built-ins, then the installed plug-ins. A plug-in cannot take a built-in's name."""
    entries = built_ins()
    for point in sorted(entry_points(group=ENTRY_POINTS), key=attrgetter("name")):
        origin = f"A plug-in from {point.dist.name}." if point.dist else "A plug-in."
        entries.setdefault(point.name, Entry(point.name, f"{point.module}:{point.attr}", origin, "", {}))
    return entries


def _entry(name: str) -> Entry:
    if ":" in name:
        return Entry(name, name, "", "", {})
    entry = built_ins().get(name.lower()) or methods().get(name)
    if entry is None:
        raise InputError(
            f"Unknown method {name!r}. {suggest(name, methods())} Name your own as my_module:MyMethod."
        )
    return entry


def explain(error: BaseException) -> str:
    """One line for an error in someone's method, with the place where it was raised."""
    places = [place for place in traceback.extract_tb(error.__traceback__) if place.filename.endswith(".py")]
    where = f" ({places[-1].filename}, line {places[-1].lineno})" if places else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{where}"


def _load(entry: Entry) -> type[Method]:
    module, _, attribute = entry.target.rpartition(":")
    if entry.name == entry.target:
        folder = Path.cwd()
        if module.endswith(".py"):
            folder, module = Path(module).absolute().parent, Path(module).stem
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # last, so that a stray file shadows no library
    try:
        imported = import_module(module)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(
                f"There is no module {module!r}. Install it, or run from the folder that holds it."
            ) from error
        raise InputError(f"Importing {module} failed: {explain(error)}") from error
    try:
        found = attrgetter(attribute)(imported)
    except AttributeError:
        classes = [key for key, value in vars(imported).items() if _is_method(value)]
        source = getattr(imported, "__file__", None) or module
        raise InputError(f"{source} has no {attribute!r}. {suggest(attribute, classes)}".strip()) from None
    if not _is_method(found):
        raise InputError(f"{entry.target} must be a subclass of Spotter or Recognizer.")
    if inspect.isabstract(found):
        raise InputError(f"{entry.target} must define {' and '.join(sorted(found.__abstractmethods__))}.")
    return found  # type: ignore[no-any-return]


def _is_method(value: object) -> bool:
    bases = (Spotter, Recognizer)
    return isinstance(value, type) and issubclass(value, bases) and value not in bases


def task_of(method: str | Method) -> Task:
    """Whether a method spots or recognizes. Only its own module is imported."""
    kind = _load(_entry(method)) if isinstance(method, str) else type(method)
    return "spotting" if issubclass(kind, Spotter) else "recognition"


def name_of(method: str | Method) -> str:
    return method if isinstance(method, str) else type(method).__name__


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("megc_bench.")


def make(method: str | Method, dataset: str = "", settings: Mapping[str, object] | None = None) -> Method:
    """A method with its defaults, then the dataset's values, then `settings`, which may be text.

    A method object keeps its own values in place of the first two, and is never changed.
    """
    name = name_of(method)
    if isinstance(method, str):
        entry = _entry(method)
        kind = _load(entry)
        values = typed_settings(kind, {**entry.by_dataset.get(dataset, {}), **(settings or {})}, name)
    elif isinstance(method, Spotter | Recognizer):
        values = typed_settings(type(method), settings or {}, name)
    else:
        raise InputError(f"Expected a method's name, or an instance of a Spotter or Recognizer: {method!r}.")
    try:
        if isinstance(method, str):
            return kind(**values)
        return dataclasses.replace(method, **values) if values else copy.copy(method)  # type: ignore[type-var]
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot make {name}: {explain(error)}") from error


def parameters(method: str | Method, dataset: str = "") -> dict[str, Any]:
    """What `--set` can change, with the values that hold on `dataset`."""
    made = make(method, dataset)
    return {key: getattr(made, key) for key in parameter_names(type(made))}
