"""Long work, off the window's thread. Work is a generator: each yield is progress and a point to cancel."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

Work = Callable[["Worker"], Generator[Any, None, Any]]


class Cancelled(Exception):
    pass


class Worker(QThread):
    stepped = Signal(object, object)  # this worker, and what its work yielded
    progressed = Signal(object, float)

    def __init__(self, work: Work, parent: QObject) -> None:
        super().__init__(parent)
        self.work, self.cancelled, self._report_due = work, False, 0.0
        self.result: Any = None
        self.error: BaseException | None = None

    def report(self, share: float) -> None:
        """For work that takes a callback where it might have yielded."""
        if self.cancelled:
            raise Cancelled
        if time.monotonic() > self._report_due:  # an encoder may call thousands of times a second
            self._report_due = time.monotonic() + 0.04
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


def plain(function: Callable[[Worker], Any]) -> Work:
    """Work that has nothing to show before its end."""

    def work(worker: Worker) -> Generator[None, None, Any]:
        yield from ()
        return function(worker)

    return work


def ignore(*_: object) -> None:
    pass


class Lane(QObject):
    """Runs one piece of work at a time. Starting another cancels it, and its late results are dropped."""

    changed = Signal()  # whether it is busy, or how far it is
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker: Worker | None = None
        self.title, self.share, self.began = "", 0.0, 0.0

    @property
    def busy(self) -> bool:
        return self.worker is not None

    def start(
        self,
        title: str,
        work: Work,
        on_done: Callable[[Any], object] = ignore,
        on_step: Callable[[Any], object] = ignore,
        on_stop: Callable[[], object] = ignore,
    ) -> None:
        """The callbacks run on the window's thread. `on_stop` is for work that failed or was cancelled."""
        self.cancel()
        self.title, self.share, self._on_done, self._on_step, self._on_stop = title, 0.0, on_done, on_step, on_stop
        self.began = time.monotonic()
        worker = self.worker = Worker(work, self)
        worker.stepped.connect(self._step)
        worker.progressed.connect(self._progress)
        worker.finished.connect(self._finish)
        worker.start()
        self.changed.emit()

    def cancel(self) -> None:
        if self.worker:
            self.worker.cancelled, self.worker = True, None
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
