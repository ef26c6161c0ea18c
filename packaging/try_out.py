"""Runs every task through the command given, and opens the window. It fails if any of that does."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import bei_studio as bei
import bei_studio.gui  # it sets Qt's options, so it comes before Qt
from bei_studio.assets import SAMPLE


def try_tasks(command: list[str], folder: Path) -> None:
    truth = bei.read(SAMPLE).pixels
    bei.write(folder / "mask.png", 255 * np.eye(*truth.shape[:2], dtype=np.uint8))
    for task, options, suffix in (
        ("upscale", ["--scale", "2"], "tif"),
        ("clean", ["--capture-noise", "0.01", "--save-project", str(folder / "work.bei")], "png"),
        ("inpaint", ["--mask", str(folder / "mask.png")], "webp"),
        ("demosaic", ["--simulate"], "jpg"),
    ):
        subprocess.run([*command, task, SAMPLE, "-o", folder / f"out.{suffix}", *options], check=True)
        result = bei.read(folder / f"out.{suffix}").pixels
        result = result[::2, ::2] if task == "upscale" else result
        assert abs(result.astype(int) - truth).mean() < 5, task
    subprocess.run([*command, "render", folder / "work.bei", "-o", folder / "again.png"], check=True)
    assert (bei.read(folder / "again.png").pixels == bei.read(folder / "out.png").pixels).all()


def try_window() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QDeadlineTimer
    from PySide6.QtTest import QTest

    from bei_studio.gui.app import Application
    from bei_studio.gui.window import Window

    _application = Application()
    window = Window()
    deadline = QDeadlineTimer(120_000)
    window.show()
    for button in (window.welcome.sample, window.sidebar.upscale.go):
        button.click()
        while any(runner.busy for runner in window.studio.runners) or not window.canvas.is_settled:
            assert not deadline.hasExpired()
            QTest.qWait(20)
    assert window.studio.scene and window.document.camera.size == (1280, 880)
    window.shut_down()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try_tasks(sys.argv[1:], Path(scratch))
    try_window()
    print("Every task and the window work.")
