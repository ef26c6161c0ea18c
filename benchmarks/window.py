"""How the window responds. It needs a display of 2300×1250 or more, such as Xvfb's."""

import functools
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import bei_studio as bei
from bei_studio.gui import app, dialogs
from bei_studio.gui.canvas.widget import Canvas
from bei_studio.gui.window import Window
from bei_studio.priors.outside.network import Network
from benchmarks.common import Bench, show

# Runs the app as `bei-studio` does, and leaves at the first paint of the welcome page.
FIRST_PAINT = (
    "import os; from bei_studio.gui.welcome import Welcome; Welcome.paintEvent = lambda *_: os._exit(0);"
    "from bei_studio.cli import main; main([])"
)


def until(done: Callable[[], object]) -> float:
    """Run the event loop until `done`; returns the longest stall, in seconds."""
    loop = QEventLoop()
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    ticks = [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), done() and loop.quit()))
    timer.start()
    loop.exec()
    return float(np.diff(ticks).max())


def rest(seconds: float) -> None:
    end = time.perf_counter() + seconds
    until(lambda: time.perf_counter() > end)


def is_idle(window: Window) -> bool:
    canvases = [canvas for canvas in window.findChildren(Canvas) if canvas.isVisible()]
    return not any(runner.busy for runner in window.studio.runners) and all(canvas.is_settled for canvas in canvases)


def timed(action: Callable[[], object], done: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds until `done`, and of the longest stall on the way."""
    began = time.perf_counter()
    action()
    acted = time.perf_counter() - began
    stall = until(done)
    return 1e3 * (time.perf_counter() - began), 1e3 * max(stall, acted)


@functools.cache
def application(settings: Path) -> QApplication:
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(settings))
    started = app.Application()
    list(app.warm_up())
    dialogs.ask = lambda *_: "Discard"
    return started


@contextmanager
def opened(settings: Path, path: Path | None) -> Iterator[Window]:
    """A window whose picture area is 1920×1080."""
    application(settings)
    window = Window()
    window.pages.setFixedSize(1920, 1080)
    window.show()
    rest(0.3)
    if path:
        window.opening.open_paths([path])
        until(lambda: is_idle(window))
        rest(0.3)
    yield window
    window.close()
    window.deleteLater()


def save(window: Window, target: Path) -> tuple[float, float]:
    dialogs.choose_target = lambda *_: target
    return timed(window.saving.export, lambda: not window.studio.file_work.busy)


def start(bench: Bench) -> None:
    """From the command to the window on screen"""
    times = []
    for _ in range(6):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", FIRST_PAINT], check=True)
        times.append(time.perf_counter() - began)
    show("median of five", f"{np.median(times[1:]):.2f} s")


def drag(window: Window, slider: object, values: range) -> str:
    """Moves the slider a step whenever the last step has been painted."""
    canvas, times = window.canvas, []
    for value in values:
        times.append(timed(functools.partial(slider.setValue, value), lambda: canvas.is_current)[0])
    return rate(window, times)


def rate(window: Window, times: list[float]) -> str:
    resting = times[-1] + timed(lambda: None, lambda: window.canvas.is_settled)[0]
    return (
        f"{1e3 / np.mean(times):.0f} frames a second, slowest {max(times):.0f} ms; full quality {resting:.0f} ms after"
    )


def enlarging(bench: Bench) -> None:
    """Enlarging a 24-megapixel photograph in a 1920×1080 view"""
    for prior in ("learned", "bei"):
        with opened(bench.folder, None) as window:
            enlarge(bench, window, prior)


def enlarge(bench: Bench, window: Window, prior: str) -> None:
    canvas = window.canvas
    sizes = window.sidebar.upscale
    path = bench.file(6000, 4000)
    window.document.prefer(prior=prior)
    window.sidebar.unfold(window.sidebar.look)
    opening, open_stall = timed(lambda: window.opening.open_paths([path]), lambda: is_idle(window))
    rest(0.3)
    first, stall = timed(
        window.sidebar.upscale.go.click, lambda: canvas.drawing.shot.progress and canvas.drawing.shot.scene
    )
    show(f"{prior}: open; first preview after the click", f"{opening:.0f} ms; {first:.0f} ms")
    stall = max(stall, until(lambda: is_idle(window)) * 1e3)
    for title, scale, dial, values in (
        ("scale from 1.5×", 1.5, sizes.scale, range(300, 420, 2)),
        ("scale down from 2.5×", 2.5, sizes.scale, range(464, 344, -2)),
        ("scale from 4×", 4, sizes.scale, range(530, 650, 2)),
        ("sharpness at 4×", 4, window.sidebar.look.sharpness, range(300, 900, 10)),
        ("sharpness at 3.5×", 3.5, window.sidebar.look.sharpness, range(300, 900, 10)),
        ("sharpness at 1.3×", 1.3, window.sidebar.look.sharpness, range(300, 900, 10)),
    ):
        window.document.change(scale=scale, blur=None)
        rest(0.2)
        until(lambda: is_idle(window))
        show(f"{prior}: drag {title}", drag(window, dial.slider, values))
    window.document.change(scale=2, blur=None)
    saving, save_stall = save(window, bench.folder / "saved.jpg")
    show(
        f"{prior}: longest stall in open, inference, save",
        f"{open_stall:.0f}, {stall:.0f}, {save_stall:.0f} ms (saved at 2× in {saving / 1e3:.1f} s)",
    )


def pan(window: Window) -> str:
    shift, canvas = functools.partial(window.viewport.pan, QPointF(3, 2)), window.canvas
    return rate(window, [timed(shift, lambda: canvas.is_current)[0] for _ in range(60)])


def editing(bench: Bench) -> None:
    """Cleaning, straightening and tone on a noisy 24-megapixel photograph"""
    bei.write(path := bench.folder / "noisy.jpg", bench.noisy(6000, 4000))
    with opened(bench.folder, None) as window:
        canvas, studio, sidebar = window.canvas, window.studio, window.sidebar

        def previewed(action: Callable[[], object]) -> str:
            seen = canvas.shot.progress
            return f"{timed(action, lambda: canvas.drawing and canvas.drawing.shot.progress > seen)[0]:.0f} ms"

        def settle() -> None:
            rest(0.2)
            until(lambda: not studio.scene.sides(studio.camera)[0].pending(studio.visible))
            rest(0.3)

        window.document.prefer(prior="learned")
        timed(lambda: window.opening.open_paths([path]), lambda: window.document.is_open)
        show("first preview, clicked before it is gauged", previewed(sidebar.upscale.go.click))
        for scale in (2, 4):
            studio.change(scale=scale)
            settle()
            show(f"{scale}×: preview after a moved level", previewed(lambda at=scale: studio.change(softness=at / 5)))
            settle()
            show(f"{scale}×: drag Amount", drag(window, sidebar.clean.amount.slider, range(1000, 100, -15)))
            studio.change(clean=None, rotate=3)
            settle()
            show(f"{scale}×: pan, straightened by 3°", pan(window))
            studio.change(rotate=0)
        sidebar.unfold(sidebar.tone)
        settle()
        show("4×: drag Exposure", drag(window, sidebar.tone.exposure.slider, range(400, 640, 4)))
        studio.choose(task="crop")
        rest(0.5)
        show("fitted: drag Straighten", drag(window, sidebar.crop.tilt.slider, range(520, 760, 4)))


def removing(bench: Bench) -> None:
    """Removing a thing of one megapixel from 24; and finding damage there"""
    y, x = np.ogrid[:4000, :6000]
    with opened(bench.folder, bench.file(6000, 4000)) as window:
        canvas, studio, page = window.canvas, window.studio, window.sidebar.repair
        studio.choose(task="inpaint")
        window.document.paint(window.document.box, np.hypot((x - 3000) / 400, (y - 2000) / 800) < 1)
        rest(0.5)
        first = timed(page.go.click, lambda: canvas.drawing.shot.is_draft)[0]
        done = first + timed(lambda: None, lambda: not studio.preparing.busy and canvas.is_current)[0]
        show("first look; done", f"{first:.0f} ms; {done:.0f} ms")
        until(lambda: is_idle(window))
        show("Find Damage", f"{timed(page.find_damage.click, lambda: is_idle(window))[0]:.0f} ms")
        show("drag Sensitivity", drag(window, page.sensitivity.slider, range(300, 900, 10)))


def repairing(bench: Bench) -> None:
    """One brush stroke on a 24-megapixel photograph, from release to the result on screen"""
    with opened(bench.folder, bench.file(6000, 4000)) as window:
        window.studio.choose(task="inpaint")
        window.sidebar.repair.each_stroke.setChecked(True)
        canvas, left = window.canvas, Qt.MouseButton.LeftButton
        for zoom, width, length in ((1, 12, 400), (1, 48, 400), (0, 24, 120)):
            window.viewport.zoom_to(1) if zoom else window.viewport.fit()
            window.sidebar.repair.brush.box.setValue(width)
            times, moves = [], []
            for y in range(200, 700, 100):
                rest(0.3)
                QTest.mousePress(canvas, left, pos=QPoint(700, y))
                for x in range(0, length + 1, 20):
                    moves.append(
                        timed(functools.partial(QTest.mouseMove, canvas, QPoint(700 + x, y + x // 3)), lambda: True)[0]
                    )
                release = functools.partial(QTest.mouseRelease, canvas, left, pos=QPoint(700 + length, y + length // 3))
                times.append(timed(release, lambda: not window.studio.preparing.busy and canvas.is_current)[0])
            title = (
                f"{width} px wide, {length / window.viewport.zoom * 1.05:.0f} px long, at {window.viewport.zoom:.0%}"
            )
            show(title, f"median {np.median(times):.0f} ms; a move of the brush {np.median(moves):.0f} ms")


def comparing(bench: Bench) -> None:
    """Four panes filled, at 4× on a 24-megapixel photograph"""
    with opened(bench.folder, bench.file(6000, 4000)) as window:
        window.document.change(scale=4)
        panes = window.comparison.panes
        filled = timed(window.menus.compare.toggle, lambda: all(pane.scene for pane in panes) and is_idle(window))[0]
        show(", ".join(pane.prior for pane in panes), f"{filled:.0f} ms")


def models(bench: Bench) -> None:
    """Real-ESRGAN's general model on a 1-megapixel photograph, in a 1920×1080 view"""
    from benchmarks.models import written  # it needs the peers' weights

    with (
        mock.patch("bei_studio.pipeline.added.state_folder", lambda: bench.folder),
        mock.patch.object(Network, "raw", autospec=True, side_effect=Network.raw) as runs,
        opened(bench.folder, bench.file(1224, 816)) as window,
    ):
        canvas, studio, sizes = window.canvas, window.studio, window.sidebar.upscale
        drop = functools.partial(window.opening.open_paths, written(bench.folder)[:1])
        first, stall = timed(drop, lambda: canvas.drawing.shot.progress and studio.scene.outside)
        stall = max(stall, 1e3 * until(lambda: is_idle(window)))
        show("first preview after the drop; longest stall", f"{first:.0f} ms; {stall:.0f} ms")
        for title, scale, detail, dial, values in (
            ("Detail at 4×", 4, 1, sizes.detail, range(990, 90, -15)),
            ("Detail at 2×", 2, 1, sizes.detail, range(990, 90, -15)),
            ("scale from 4×", 4, 1, sizes.scale, range(530, 650, 2)),
            ("scale from 4×, at half Detail", 4, 0.5, sizes.scale, range(530, 650, 2)),
            ("scale down from 4×, at half Detail", 4, 0.5, sizes.scale, range(518, 398, -2)),
        ):
            window.document.change(scale=scale, detail=detail)
            for _ in range(2):
                rest(0.2)
                until(lambda: is_idle(window))
            runs.reset_mock()
            show(f"drag {title}", f"{drag(window, dial.slider, values)}; {runs.call_count} runs of the model")
        window.document.change(prior="learned")  # or the next window would remember the model


FIGURES = start, enlarging, editing, repairing, removing, comparing, models
