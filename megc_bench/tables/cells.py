"""What one cell means."""

import math
import re
import unicodedata

_BLANK = re.compile(r"[-_–—−/]*|nan|<na>|n/?a|none|null", re.IGNORECASE)
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([ ,.'’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")

MAX_FRAME = 10**9


def fold(text: str) -> str:
    """Text without its differences of letter case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def word(text: str) -> str:
    """A name or keyword without its punctuation or bracketed unit: `Onset (frame)` is `onset`."""
    return re.sub(r"(?<=.)[(\[].*|[\W_]", "", fold(text))


def is_blank(text: str) -> bool:
    """Empty, or one of the marks that people and programs leave for no value."""
    return _BLANK.fullmatch(text) is not None


def number(text: str, decimal_point: bool = True) -> float:
    """A finite number. `decimal_point` says that the file's kind rules out decimal commas."""
    digits = fold(text).replace("−", "-")
    if _EITHER.fullmatch(digits):
        if not decimal_point:
            raise ValueError(
                f"{text!r} could hold a decimal mark or a thousands separator. Save it without separators"
            )
        digits = digits.replace(",", "")
    elif grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
    digits = digits.replace(",", ".")
    if not _PLAIN.fullmatch(digits) or not math.isfinite(value := float(digits)):
        raise ValueError(f"{text[:60]!r} is not a number" if text else "is empty")
    return value


def is_number(text: str) -> bool:
    try:
        number(text)
    except ValueError:
        return False
    return True


def frame(text: str, decimal_point: bool = True, *, rounding: bool = False) -> int:
    """A frame number. With `rounding`, a fraction goes to the nearest frame and a half goes up."""
    if len(text) < 10 and text.isdecimal():
        return int(text)
    value = number(text, decimal_point)
    if abs(value) > MAX_FRAME:
        raise ValueError(f"{text!r} is past the limit of {MAX_FRAME:,} frames")
    whole = math.floor(value + 0.5)
    if not rounding and abs(value - whole) > 1e-6:
        raise ValueError(f"{text!r} is not a whole frame number. Give frames, not seconds, and round them")
    return whole


def as_text(value: object) -> str:
    """A workbook's or a program's value as the text that these functions read back to it."""
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        text = str(int(value)) if value.is_integer() else str(value)
        return text + "0" if _EITHER.fullmatch(text) else text
    return "" if value is None else str(value).strip()


def guard(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
