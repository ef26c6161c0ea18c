"""Remakes the tables and plots of docs/papers.md."""

import re
from pathlib import Path

from benchmarks import pitchay, toronto
from benchmarks.common import Bench

DOCS = Path(__file__).parents[1] / "docs"


def put(name: str, text: str) -> None:
    page = DOCS / "papers.md"
    page.write_text(
        re.sub(
            rf"(<!-- {name} -->).*?(<!-- end -->)",
            lambda m: f"{m[1]}\n{text}\n{m[2]}",
            page.read_text(),
            flags=re.DOTALL,
        )
    )
    print(text)


def bayesian_edges(bench: Bench) -> None:
    """Toronto et al."""
    put("table 1", toronto.table_one(bench))
    toronto.figure_seven(DOCS / "images/predictive-samples.png")


def pearson_mrf(bench: Bench) -> None:
    """Pitchay"""
    put("pitchay", pitchay.experiments(bench, DOCS / "images/pearson-sweep.png"))


FIGURES = bayesian_edges, pearson_mrf
