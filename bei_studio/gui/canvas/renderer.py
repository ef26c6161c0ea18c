"""A thread that draws, so that the window's thread only ever copies finished drawings."""

import math
import threading
import time

from PySide6.QtCore import QObject, QThread, Signal

from bei_studio.gui.canvas.layers import QUICK_PIXELS
from bei_studio.gui.canvas.rendering import draw
from bei_studio.gui.canvas.stills import Stills
from bei_studio.gui.model.shot import Shot
from bei_studio.gui.model.viewport import View
from bei_studio.gui.model.worker import STACK_BYTES

QUICK_SECONDS = 0.008  # a full drawing that takes less needs no quick one before it
REST_SECONDS = 0.02  # of stillness before the full drawing


class Renderer(QThread):
    """The newest request wins. While requests keep coming it draws quickly, and in full when they rest."""

    drawn = Signal(object)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setStackSize(STACK_BYTES)
        self._wanted: tuple[Shot, View, bool] | None = None
        self._woken = threading.Event()
        self._stopping = False

    def request(self, shot: Shot, view: View, moving: bool) -> None:
        if self._wanted and self._wanted[:2] == (shot, view):
            return
        self._wanted = shot, view, moving
        self._woken.set()
        if not self._stopping:
            self.start()

    def shut_down(self) -> None:
        self._stopping = True
        self._woken.set()
        self.wait()

    def run(self) -> None:
        seconds, stills = math.inf, Stills()
        while self._woken.wait() and not self._stopping:
            self._woken.clear()
            assert self._wanted
            shot, view, moving = self._wanted
            try:
                if shot.is_draft:
                    self.drawn.emit(draw(shot, view, True, stills))
                    continue
                if moving and (seconds > QUICK_SECONDS or view.size[0] * view.size[1] > 2 * QUICK_PIXELS):
                    self.drawn.emit(draw(shot, view, True, stills))
                    stills.advance()
                    if self._woken.wait(REST_SECONDS):
                        continue
                began = time.perf_counter()
                self.drawn.emit(draw(shot, view, False, stills))
                seconds = time.perf_counter() - began
            except Exception as error:
                self.failed.emit(error)
        stills.close()
