"""Runs every task through the command given, and opens the window. It fails if any of that does."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import bei_studio as bei
import bei_studio.gui  # it sets Qt's options, so it comes before Qt
from bei_studio.assets import SAMPLE

IDENTITY_MODEL = bytes.fromhex(  # an ONNX file whose one operator is Identity
    "08083a3f0a100a017812017922084964656e746974791201675a1d0a017812180a16080112120a0208010a0208"
    "030a031201480a0312015762090a017912040a02080142040a001011"
)


def try_tasks(command: list[str], folder: Path) -> None:
    truth = bei.read(SAMPLE).pixels
    bei.write(folder / "mask.png", 255 * np.eye(*truth.shape[:2], dtype=np.uint8))
    (folder / "model.onnx").write_bytes(IDENTITY_MODEL)
    bei.write(folder / "moved.png", np.roll(truth, 3, 1))
    for number, (task, options, suffix) in enumerate(
        [
            ("upscale", ["--scale", "2", "--maps", folder / "maps.tif"], "tif"),
            ("clean", ["--capture-noise", "0.01", "--save-project", folder / "work.bei"], "png"),
            ("inpaint", ["--mask", folder / "mask.png"], "webp"),
            ("inpaint", ["--find-damage"], "avif"),
            ("demosaic", ["--simulate"], "jpg"),
            ("merge", [folder / "moved.png"], "png"),
            ("clean", ["--prior", folder / "model.onnx"], "png"),
        ]
    ):
        subprocess.run([*command, task, SAMPLE, *options, "-o", folder / f"{number}.{suffix}"], check=True)
        result = bei.read(folder / f"{number}.{suffix}").pixels
        result = result[::2, ::2] if task == "upscale" else result
        assert abs(result.astype(int) - truth).mean() < 5, task
    subprocess.run([*command, "render", folder / "work.bei", "-o", folder / "again.png"], check=True)
    assert (bei.read(folder / "again.png").pixels == bei.read(folder / "1.png").pixels).all()


def try_window() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QDeadlineTimer

    from bei_studio.gui.app import Application
    from bei_studio.gui.window import Window

    application = Application()
    window = Window()
    deadline = QDeadlineTimer(120_000)
    window.show()
    for button in (window.welcome.sample, window.sidebar.upscale.go):
        button.click()
        while any(runner.busy for runner in window.studio.runners) or not window.canvas.is_settled:
            assert not deadline.hasExpired()
            application.processEvents()
            time.sleep(0.02)  # QTest.qWait would keep the interpreter from the workers
    assert window.studio.scene and window.document.camera.size == (1280, 880)
    window.shut_down()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try_tasks(sys.argv[1:], Path(scratch))
    try_window()
    print("Every task and the window work.")
