"""The options that several commands share."""

from enum import StrEnum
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

DataOption = Annotated[
    Path | None, Option("--data", metavar="DIR", help="A dataset's folder, or a folder of several.")
]
LabelsOption = Annotated[list[Path] | None, Option("--labels", metavar="FILE", help="A label file.")]
DatasetOption = Annotated[
    list[str] | None,
    Option("--dataset", metavar="NAME_OR_CSV", help="A dataset's name, or your own as a CSV."),
]
SubjectsOption = Annotated[
    list[str] | None, Option("--subjects", metavar="LIST", help="Only these, as 15,16.")
]
VideosOption = Annotated[
    list[str] | None, Option("--videos", metavar="LIST", help="Only these videos or clips.")
]
TypeOption = Annotated[Kind | None, Option("--type", case_sensitive=False, help="Only this type.")]
ClassesOption = Annotated[
    str | None, Option("--classes", metavar="NAME", help="CK+: 6 or 7. CASME II: 5, 4 or 4-grouped.")
]

RuleOption = Annotated[str, Option("--rule", metavar="RULE", help="megc, baseline-script or any-type.")]
AssumeOption = Annotated[
    Kind | None,
    Option(
        "--assume-type", case_sensitive=False, help="Give untyped predictions this type, and score it alone."
    ),
]
ByLengthOption = Annotated[
    bool, Option("--type-by-length", help="Type every prediction by its length, as an untyped log is.")
]
FirstFrameOption = Annotated[
    int, Option("--first-frame", metavar="N", help="The number that the submission gives to the first frame.")
]
FrameStepOption = Annotated[
    int, Option("--frame-step", metavar="N", help="The submission counts every Nth frame.")
]
IouOption = Annotated[float, Option("--iou", metavar="X", help="The overlap that a hit needs.")]
ProtocolOption = Annotated[
    str | None, Option("--protocol", metavar="NAME", help="loso, 10-fold or 10-fold-clips.")
]
Submissions = Annotated[
    list[Path], Argument(metavar="SUBMISSION...", help="Files, folders or zips of one entry.")
]


def selection_from(
    data: Path | None,
    labels: list[Path] | None,
    dataset: list[str] | None,
    subjects: list[str] | None,
    videos: list[str] | None,
    kind: Kind | None,
    classes: str | None,
) -> "Selection":
    from megc_bench.evaluation.selection import Selection

    subject_list, video_list = (",".join(names) if names else None for names in (subjects, videos))
    return Selection(
        data, labels or (), dataset or (), subject_list, video_list, kind and kind.value, classes
    )


def rules_from(
    rule: str, assume: Kind | None, by_length: bool, first_frame: int, frame_step: int, iou: float
) -> "Rules":
    from megc_bench.evaluation.spotting import Rules

    return Rules(rule.lower(), assume and assume.value, by_length, first_frame, frame_step, iou)


def settings_from(pairs: list[str] | None) -> dict[str, str]:
    """The keys and values of repeated --set options."""
    settings = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set {pair}: expected KEY=VALUE.")
        settings[key.strip()] = value.strip()
    return settings
