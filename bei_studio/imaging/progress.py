"""Long work is a generator: each yield says how far it is, and is a point to cancel."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple

from numpy import ndarray

Report = Callable[[float], object]  # called with the share done; it may raise to cancel


class Step(NamedTuple):
    share: float
    draft: ndarray | None = None  # the picture so far; the work goes on writing to it


type Steps[Result] = Generator[Step, None, Result]


def ignore(*_: object) -> None:
    pass


def spanning[Result](steps: Steps[Result], start: float, end: float) -> Steps[Result]:
    """`steps` as the part of a longer work from the share `start` to `end`."""
    with closing(steps):
        while True:
            try:
                share, draft = next(steps)
            except StopIteration as last:
                return last.value
            yield Step(start + share * (end - start), draft)


def outcome[Result](steps: Steps[Result], report: Report | None = None) -> Result:
    """Run `steps` to their end."""
    with closing(steps):
        while True:
            try:
                step = next(steps)
            except StopIteration as last:
                return last.value
            (report or ignore)(step.share)


class Pace:
    """Lets something happen once in `seconds` at most, and not before `patience` has passed."""

    def __init__(self, seconds: float, patience: float = 0) -> None:
        self.seconds = seconds
        self._due = time.monotonic() + patience

    def is_due(self) -> bool:
        if time.monotonic() < self._due:
            return False
        self._due = time.monotonic() + self.seconds
        return True
