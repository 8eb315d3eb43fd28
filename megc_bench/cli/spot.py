"""`megc-bench spot`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from megc_bench.cli.options import Format, FormatOption, LandmarksOption, SetOption, settings_from


def spot(
    video: Annotated[Path, Argument(metavar="VIDEO", help="A video file, or a folder of numbered images.")],
    baseline: Annotated[
        str, Option(metavar="NAME", help="A spotter that needs no training.")
    ] = "region-flow",
    fps: Annotated[
        float | None, Option(metavar="N", help="A folder's frame rate, or a slow-motion file's true one.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the intervals as a submission.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Draw the signals and apex frames.")] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Worker processes. Every core for a long video.")
    ] = None,
    settings: SetOption = None,
    landmarks: LandmarksOption = None,
    style: FormatOption = Format.table,
) -> None:
    """Find the macro- and micro-expressions in your own video."""
    from megc_bench import spotting_video
    from megc_bench.cli.output import check_outputs, note, progress_bar, show
    from megc_bench.reports.tables import Table
    from megc_bench.submissions.writing import write_submission

    check_outputs([out, plot], [video, landmarks])
    if plot:
        from megc_bench.reports import signals

        signals.check_name(plot)
    changes = settings_from(settings)
    with progress_bar(baseline) as progress:
        found = spotting_video.spot(
            video,
            baseline=baseline,
            fps=fps,
            settings=changes,
            landmarks=landmarks,
            jobs=jobs,
            progress=progress,
        )
    frames = found.frames
    title = f"{found.video}: {len(found)} spotted in {len(frames)} frames at {frames.fps:.4g} fps"
    document = {
        "video": found.video,
        "baseline": baseline,
        "frames": len(frames),
        "fps": frames.fps,
        "intervals": [expression._asdict() for expression in found],
        "no_face": [{"onset": first, "offset": last} for first, last in found.no_face],
        "notes": found.notes,
    }
    note(*found.notes)
    show(style, [Table(spotting_video.Expression._fields, found.intervals, title)], document)
    if out:
        note(f"Wrote {write_submission(out, found.rows())}.")
    if plot:
        signals.plot_signals(found, plot)
        note(f"Wrote {plot}.")
