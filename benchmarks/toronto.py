"""Table 1 and Figure 7 of Toronto et al., as Markdown."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import bei_studio as bei
from bei_studio.assets import RESOURCES
from bei_studio.compare.scores import score
from bei_studio.compare.trials import reduced
from benchmarks.common import Bench, table

# PSNR, MSSIM and corrected ESMSE, each for bilinear and then BEI.
PUBLISHED = {
    "lena": (27.86, 29.60, 0.778, 0.820, 5.212, 4.556),
    "mandrill": (20.40, 20.67, 0.459, 0.519, 6.333, 6.213),
    "monarch": (23.91, 26.65, 0.848, 0.902, 5.260, 4.214),
    "peppers": (25.31, 26.27, 0.838, 0.876, 5.448, 5.043),
    "tulips": (25.43, 28.44, 0.779, 0.847, 5.679, 4.549),
}
SOLVERS = {"bilinear": {"prior": "bilinear"}, "Gibbs": {"prior": "bei", "gibbs": 100}, "fast": {"prior": "bei"}}


def table_one(bench: Bench) -> str:
    scores = {}
    for name, truth in bench.pictures("paper").items():
        trial = reduced(truth / np.float32(255), 4, bei.Recipe())
        scores[name] = np.array(
            [score(bei.upscale(trial.picture.pixels, 4, clean=0, **how), trial.truth) for how in SOLVERS.values()]
        )
    heads, parts = ["paper: bilinear", "paper: BEI", *(f"ours: {solver}" for solver in SOLVERS)], []
    gains = {
        name: [PUBLISHED[name][1] - PUBLISHED[name][0], *(ours[1:, 0] - ours[0, 0])] for name, ours in scores.items()
    }
    gains["mean"] = list(np.mean(list(gains.values()), 0))
    parts.append(
        table(
            ["PSNR gain over bilinear, dB", "paper", *heads[3:]],
            [[name, *(f"{gain:+.2f}" for gain in row)] for name, row in gains.items()],
        )
    )
    for index, (measure, digits) in enumerate((("PSNR", 2), ("MSSIM", 3), ("ESMSE, 20%", 3))):
        rows = [
            [name, *(f"{value:.{digits}f}" for value in (*PUBLISHED[name][2 * index :][:2], *ours[:, index]))]
            for name, ours in scores.items()
        ]
        parts.append(table([measure, *heads], rows))
    return "\n\n".join(parts)


def figure_seven(target: Path) -> None:
    detail = bei.read(RESOURCES / "sample.png").pixels[86:118, 156:188]
    figure, axes = plt.subplots(1, 4, figsize=(10, 2.9), layout="constrained")
    for axis, (data, compatibility) in zip(axes, np.ndindex(2, 2), strict=True):
        (drawn,) = bei.sample(detail, 8, count=1, sweeps=300, data=bool(data), compatibility=bool(compatibility))
        axis.imshow(drawn.clip(0, 1))
        axis.set_title(
            f"{'posterior' if data else 'prior'}, {'with' if compatibility else 'no'} compatibility", size=10
        )
        axis.set_axis_off()
    figure.savefig(target, dpi=100)
