"""The options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from megc_bench.errors import InputError

if TYPE_CHECKING:
    from megc_bench.evaluation.selection import Selection
    from megc_bench.evaluation.spotting import Rules


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


class Kind(StrEnum):
    macro = "macro"
    micro = "micro"


FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the results.")]
SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a parameter.")]
LandmarksOption = Annotated[Path | None, Option("--landmarks", metavar="FILE", help="dlib's 68-point model.")]
DataOption = Annotated[Path | None, Option(metavar="DIR", help="A dataset's folder, or a folder of several.")]
RuleOption = Annotated[str, Option("--rule", metavar="RULE", help="megc, baseline-script or any-type.")]
ProtocolOption = Annotated[str | None, Option(metavar="NAME", help="loso, 10-fold or 10-fold-clips.")]
Submissions = Annotated[
    list[Path], Argument(metavar="SUBMISSION", help="Files, folders or zips of one entry.")
]


def _selection(
    data: DataOption = None,
    labels: Annotated[list[Path] | None, Option(metavar="FILE", help="A label file.")] = None,
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME_OR_CSV", help="A dataset's name, or your own CSV.")
    ] = None,
    subjects: Annotated[list[str] | None, Option(metavar="LIST", help="Only these, as 15,16.")] = None,
    videos: Annotated[list[str] | None, Option(metavar="LIST", help="Only these videos or clips.")] = None,
    kind: Annotated[Kind | None, Option("--type", case_sensitive=False, help="Only this type.")] = None,
    classes: Annotated[
        str | None, Option(metavar="NAME", help="CK+: 6 or 7. CASME II: 5, 4 or 4-grouped.")
    ] = None,
) -> "Selection":
    from megc_bench.evaluation.selection import Selection

    subject_list, video_list = (",".join(names) if names else None for names in (subjects, videos))
    return Selection(
        data, labels or (), dataset or (), subject_list, video_list, kind and kind.value, classes
    )


def _rules(
    rule: RuleOption = "megc",
    assume_type: Annotated[
        Kind | None,
        Option(case_sensitive=False, help="Give untyped predictions this type, and score it alone."),
    ] = None,
    type_by_length: Annotated[
        bool, Option("--type-by-length", help="Type every prediction by its length.")
    ] = False,
    first_frame: Annotated[int, Option(metavar="N", help="The submission's number for the first frame.")] = 1,
    frame_step: Annotated[int, Option(metavar="N", help="The submission counts every Nth frame.")] = 1,
    iou: Annotated[float, Option(metavar="X", help="The overlap that a hit needs.")] = 0.5,
) -> "Rules":
    from megc_bench.evaluation.spotting import Rules

    return Rules(
        rule.lower(), assume_type and assume_type.value, type_by_length, first_frame, frame_step, iou
    )


_GROUPS: dict[str, Callable[..., object]] = {"selection": _selection, "rules": _rules}


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a parameter named `selection` or `rules` as the options that make it."""
    own = signature(command).parameters
    groups = {name: signature(_GROUPS[name]).parameters for name in own if name in _GROUPS}
    spread = [each for name in own for each in groups.get(name, {name: own[name]}).values()]

    @wraps(command)
    def run(**given: object) -> None:
        made = {name: _GROUPS[name](*(given.pop(key) for key in keys)) for name, keys in groups.items()}
        command(**given, **made)

    vars(run)["__signature__"] = Signature(spread)
    run.__annotations__ = {each.name: each.annotation for each in spread}
    return run


def settings_from(pairs: list[str] | None) -> dict[str, str]:
    """The keys and values of repeated --set options."""
    settings = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set {pair}: expected KEY=VALUE.")
        settings[key.strip()] = value.strip()
    return settings
