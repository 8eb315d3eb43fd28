"""Run the benchmarks: python -m benchmarks [--quick] [TOPIC]..."""

import argparse
import importlib
import sys
from pathlib import Path

from tabulate import tabulate

TOPICS = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef measure(" in path.read_text()
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of: {', '.join(TOPICS)}")
    parser.add_argument("--quick", action="store_true", help="smaller inputs and fewer repeats")
    options = parser.parse_args()
    missed = 0
    for topic in options.topics or TOPICS:
        ratios = importlib.import_module(f"benchmarks.{topic}").measure(options.quick)
        rows = [
            (
                r.what,
                r.ours,
                r.peer,
                r.unit,
                r.peer_name,
                r.peer / max(r.ours, 1e-12),
                r.target,
                "" if r.met else "MISSED",
            )
            for r in ratios
        ]
        headers = (topic, "ours", "peer", "unit", "peer is", "peer/ours", "target", "")
        print(tabulate(rows, headers, floatfmt=".4g"), end="\n\n", flush=True)
        missed += sum(not ratio.met for ratio in ratios)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
