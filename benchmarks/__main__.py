"""Print the figures of docs/performance.md, or remake docs/papers.md."""

import argparse
import importlib
import sys
from pathlib import Path

from benchmarks.common import Bench

USUAL = ("quality", "speed", "bursts", "window", "files")
OTHERS = ("models", "matrix", "papers", "contact_sheets", "manual_pictures")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("material", type=Path, help="the folder with yardstick.py, peers.py and data/")
    parser.add_argument(
        "parts", nargs="*", default=USUAL, help=f"of {', '.join(USUAL + OTHERS)}; or one figure, as files.batch"
    )
    args = parser.parse_args()
    sys.path.append(str(args.material))
    with Bench(args.material / "data") as bench:
        for part in args.parts:
            name, _, figure = part.partition(".")
            module = importlib.import_module(f"benchmarks.{name}")
            for measure in [getattr(module, figure)] if figure else module.FIGURES:
                print(f"\n## {(measure.__doc__ or '').splitlines()[0]}", flush=True)
                measure(bench)


main()
