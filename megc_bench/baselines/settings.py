"""A method's parameters, and their values from text."""

import dataclasses
import math
import types
from collections.abc import Collection, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from megc_bench.errors import InputError, suggest

_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_NAMES = {int: "a whole number", float: "a number", bool: "true or false", type(None): "none"}


def parameter_names(method: type) -> list[str]:
    fields = dataclasses.fields(method) if dataclasses.is_dataclass(method) else ()
    return [field.name for field in fields if field.init]


def typed_settings(method: type, settings: Mapping[str, object], name: str) -> dict[str, Any]:
    """Each value as its field's type. In keys, `-` may stand for `_`."""
    known = parameter_names(method)
    typed = {}
    for written, value in settings.items():
        key = written.strip().replace("-", "_")
        if key not in known:
            hint = suggest(key, known) if known else "It has no parameters."
            raise InputError(f"{name} has no parameter {written!r}. {hint}")
        kind = _type_of(method, key)
        try:
            typed[key] = _convert(value, kind)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise InputError(f"{name}: {key} must be {_describe(kind)}, not {value!r}.") from None
    return typed


def check_ranges(method: object, **ranges: tuple[float, float]) -> None:
    """Refuse a parameter that lies outside its least and most."""
    for name, (least, most) in ranges.items():
        if not least <= (value := getattr(method, name)) <= most:
            raise InputError(f"{name} must be from {least} to {most}, not {value}.")


def check_choices(method: object, **choices: Collection[str]) -> None:
    for name, known in choices.items():
        if (value := getattr(method, name)) not in known:
            raise InputError(f"There is no {name} {value!r}. {suggest(str(value), known)}")


def _type_of(method: type, key: str) -> Any:
    try:
        return get_type_hints(method)[key]
    except NameError as error:
        raise InputError(f"Cannot read the types of {method.__name__}'s parameters: {error}.") from error


def _convert(value: Any, kind: Any) -> Any:
    origin, choices = get_origin(kind), get_args(kind)
    text = str(value).strip()
    if origin in (Union, types.UnionType):
        if type(None) in choices and text.lower() in ("none", "null", ""):
            return None
        for choice in choices:
            try:
                return _convert(value, choice)
            except (ValueError, TypeError, KeyError):
                continue
        raise ValueError(value)
    if origin is Literal:
        return {str(choice).lower(): choice for choice in choices}[text.lower()]
    if origin in (tuple, list):
        parts = value
        if isinstance(value, str):
            parts = [part.strip() for part in text.strip("()[]").split(",") if part.strip()]
        elif isinstance(value, int | float):
            parts = [value]
        kinds = [choices[0]] * len(parts) if origin is list or choices[-1] is Ellipsis else choices
        return origin(_convert(part, each) for part, each in zip(parts, kinds, strict=True))
    if kind is bool:
        return _TRUTH[text.lower()]
    if kind in (int, float):
        number = float(text)
        if math.isnan(number) or (kind is int and not number.is_integer()):
            raise ValueError(value)
        return int(Decimal(text)) if kind is int else number
    if kind is type(None):
        raise ValueError(value)
    return kind(value) if kind in (str, Path) else value


def _describe(kind: Any) -> str:
    origin, choices = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return " or ".join(map(_describe, choices))
    if origin is Literal:
        return f"one of {', '.join(map(str, choices))}"
    if origin in (tuple, list):
        count = "" if origin is list or choices[-1] is Ellipsis else f"{len(choices)} "
        return f"{count}values between commas, each {_describe(choices[0])}"
    return _NAMES.get(kind, "text")
