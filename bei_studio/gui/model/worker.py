"""Long work, off the window's thread. Work is a generator: each yield is progress and a point to cancel."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from enum import StrEnum
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from bei_studio.imaging.progress import Pace, Report, ignore

STACK_BYTES = 16 << 20  # macOS gives a thread half a megabyte, too little to compile a kernel in
Work = Callable[["Worker"], Generator[Any, None, Any]]


class Activity(StrEnum):
    """What a runner is doing, in the status bar's words."""

    WARMING_UP = "Warming up"
    OPENING = "Opening"
    SAVING = "Saving"
    COPYING = "Copying"
    EXPORTING = "Exporting"
    INFERRING = "Finding edges"
    LOADING = "Loading the model"
    MODELLING = "Running the model"
    MERGING = "Merging"
    MAPPING = "Making the overlay"
    PROBING = "Probing"
    WATCHING = "Solving"
    PREPARING = "Working on the picture"
    FINDING = "Finding damage"
    GAUGING = "Looking at the picture"
    COMPARING = "Comparing"
    SCORING = "Scoring"
    PLANNING = "Looking"
    BATCHING = "Working"


class Cancelled(Exception):
    pass


class Worker(QThread):
    stepped = Signal(object, object)  # this worker, and what its work yielded
    progressed = Signal(object, float)

    def __init__(self, activity: Activity, work: Work, parent: QObject) -> None:
        super().__init__(parent)
        self.setStackSize(STACK_BYTES)
        self.activity, self.work, self.cancelled = activity, work, False
        self._reports = Pace(0.04)  # an encoder may call thousands of times a second
        self.result: Any = None
        self.error: BaseException | None = None

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, share: float) -> None:
        """For work that takes a callback where it might have yielded."""
        self.check()
        if self._reports.is_due():
            self.progressed.emit(self, share)

    def run(self) -> None:
        try:
            with closing(self.work(self)) as steps:
                while not self.cancelled:
                    self.stepped.emit(self, next(steps))
        except StopIteration as end:
            self.result = end.value
        except Exception as error:
            self.error = error


def plain(function: Callable[..., Any], *arguments: object) -> Work:
    """Work that is one call."""
    return reporting(lambda _: function(*arguments))


def reporting(function: Callable[[Report], Any]) -> Work:
    """Work that has nothing to show before its end, but says how far it is."""

    def work(worker: Worker) -> Generator[None, None, Any]:
        yield from ()
        return function(worker.report)

    return work


class Runner(QObject):
    """Runs one piece of work at a time. Starting another cancels it, and its late results are dropped."""

    changed = Signal()  # whether it is busy, or how far it is
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker: Worker | None = None
        self.share = self.began = 0.0

    @property
    def busy(self) -> bool:
        return self.worker is not None

    @property
    def activity(self) -> Activity | None:
        return self.worker.activity if self.worker else None

    def start(
        self,
        activity: Activity,
        work: Work,
        on_done: Callable[[Any], object] = ignore,
        on_step: Callable[[Any], object] = ignore,
        on_stop: Callable[[], object] = ignore,
    ) -> None:
        """The callbacks run on the window's thread. `on_stop` is for work that failed or was cancelled."""
        self.cancel()
        self.share = 0.0
        self.began = time.monotonic()
        self._on_done, self._on_step, self._on_stop = on_done, on_step, on_stop
        worker = self.worker = Worker(activity, work, self)
        worker.stepped.connect(self._step)
        worker.progressed.connect(self._progress)
        worker.finished.connect(self._finish)
        worker.start()
        self.changed.emit()

    def cancel(self) -> None:
        if self.worker:
            self.worker.cancelled = True
            self.worker = None
            self._on_stop()
            self.changed.emit()

    def shut_down(self) -> None:
        self.cancel()
        for worker in self.findChildren(Worker):
            worker.wait()

    def _step(self, worker: Worker, value: object) -> None:
        if worker is self.worker:
            self._on_step(value)

    def _progress(self, worker: Worker, share: float) -> None:
        if worker is self.worker:
            self.share = share
            self.changed.emit()

    def _finish(self) -> None:
        worker = self.sender()
        if not isinstance(worker, Worker):
            return
        worker.deleteLater()
        if worker is not self.worker:
            return
        self.worker = None
        if worker.error:
            self._on_stop()
            self.failed.emit(worker.error)
        else:
            self._on_done(worker.result)
        self.changed.emit()
