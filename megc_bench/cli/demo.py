"""A first run that needs no data and no download."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from megc_bench.cli.output import note
from megc_bench.cli.run import run_baseline
from megc_bench.files import numbered

_RUNS = {"spotting": ("mdmd", "synthetic-long"), "recognition": ("coherent-flow", "synthetic-clips")}


def _free(path: Path) -> Path:
    return next(name for name in numbered(path) if not name.exists())


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where the submissions go.")] = Path("megc-demo"),
) -> None:
    """Run and score two baselines on drawn faces."""
    from megc_bench.evaluation.selection import Selection

    paths = {task: _free(out / f"{task}.csv") for task in _RUNS}
    for task, (method, dataset) in _RUNS.items():
        print(
            f"{task.capitalize()}: {method} on {dataset}. The faces are drawn, so this "
            "says nothing of real ones.\n",
            flush=True,
        )
        run_baseline(method, Selection(datasets=[dataset]), out=paths[task])
        print()
    note(
        f"Try next: megc-bench score {shlex.quote(str(paths['spotting']))} --report report.html",
        "A stronger spotter: megc-bench run-baseline region-flow",
        "Real labels: megc-bench fetch labels, then megc-bench verify",
        "Your own video: megc-bench fetch landmarks, then megc-bench spot VIDEO",
    )
