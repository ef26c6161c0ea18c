"""Starting the application."""

import gc
import signal
import sys
import traceback
from collections.abc import Generator, Sequence
from pathlib import Path
from types import TracebackType

import numpy as np
from PySide6.QtCore import QEvent, QRectF, QTimer
from PySide6.QtGui import QColorSpace, QFileOpenEvent, QIcon, QSurfaceFormat
from PySide6.QtWidgets import QApplication

from bei_studio import __version__, api
from bei_studio.assets import RESOURCES
from bei_studio.gui.canvas.images import blank
from bei_studio.gui.canvas.stretching import stretch
from bei_studio.gui.model.worker import Activity, Runner
from bei_studio.gui.theme import apply_theme, choose_theme, chosen_theme
from bei_studio.gui.window import Window
from bei_studio.pipeline.recipe import Recipe


class Application(QApplication):
    window: Window | None = None

    def __init__(self) -> None:
        surface = QSurfaceFormat()
        surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))  # or macOS takes it for the screen's own
        QSurfaceFormat.setDefaultFormat(surface)
        super().__init__(sys.argv[:1])
        self.handed: list[Path] = []
        self._handing = QTimer(self, singleShot=True, interval=100)
        self._handing.timeout.connect(self.open_handed)
        self.setOrganizationName("BEI Studio")
        self.setApplicationName("BEI Studio")
        self.setApplicationVersion(__version__)
        self.setDesktopFileName("bei-studio")
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.setStyle("Fusion")  # the one that every system has, and that takes a palette
        choose_theme(chosen_theme())
        self.styleHints().colorSchemeChanged.connect(apply_theme)
        sys.setswitchinterval(0.001)  # so that busy workers hand the interpreter back to the window quickly

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):  # how macOS hands over files, one after the other
            self.handed.append(Path(event.file()))
            self._handing.start()
        return super().event(event)

    def open_handed(self) -> None:
        if self.window:
            paths, self.handed = self.handed, []
            self.window.opening.open_paths(paths)


def warm_up() -> Generator[object]:
    """Compile or load the kernels and networks, most wanted first, while the user is still choosing a picture."""
    picture = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    small = picture[:16, :16]
    yield api.upscale(
        np.tile(picture, (2, 4, 1)), 1.25, noise=0.01, clean=1
    )  # as large as two tiles, to reserve their memory
    yield api.upscale(picture, 1.25, clean=0)
    stretch(blank((9, 9)), blank((4, 4)), QRectF(0, 0, 9, 9), QRectF(0, 0, 9, 9))
    yield api.inpaint(small, np.eye(16))
    yield api.render(small, Recipe(scale=1.25, rotate=3, exposure=1))
    yield api.infer(small, "bei").sigma
    yield api.inpaint(picture, np.pad(np.ones((40, 40)), 28))
    yield api.demosaic(small[..., 0])
    yield from (api.upscale(small, 2, prior=prior) for prior in ("pearson", "tv"))
    gc.freeze()  # a full collection of all that was loaded would stall the window


def run(paths: Sequence[Path]) -> int:
    app = Application()
    window = app.window = Window()

    def show_exception(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(error)
        window.studio.failed.emit(error)

    sys.excepthook = show_exception
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.show()
    QTimer.singleShot(0, lambda: window.opening.start(paths))
    background = Runner(app)
    QTimer.singleShot(100, lambda: background.start(Activity.WARMING_UP, lambda _: warm_up()))
    app.aboutToQuit.connect(background.shut_down)
    return app.exec()
