"""Running a job over many files, here or on a cluster. One bad file never stops the rest."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

from bei_studio.batch.jobs import Job
from bei_studio.batch.planning import Item
from bei_studio.files.atomic import remove_leftovers
from bei_studio.imaging.kernels import CORES

AT_ONCE = max(2, CORES // 4)  # files; one is read or written while another is inferred
TICK = 0.1  # seconds between reports of progress


class State(StrEnum):
    WORKING = "working"
    DONE = "done"
    KEPT = "already there"
    SKIPPED = "not a picture"
    FAILED = "failed"


@dataclass(frozen=True)
class Update:
    index: int  # of the item
    state: State
    share: float = 1.0
    messages: tuple[str, ...] = ()


class Progress:
    """Where a batch stands. Taking an update costs the same however many files there are."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.ends: Counter[State] = Counter()
        self.working: dict[int, float] = {}  # the share done, by index

    def take(self, update: Update) -> None:
        if update.state is State.WORKING:
            self.working[update.index] = update.share
        else:
            self.working.pop(update.index, None)
            self.ends[update.state] += 1

    @property
    def share(self) -> float:
        """Of the files that take work, so that resuming does not flatter the time left."""
        idle = self.ends[State.KEPT] + self.ends[State.SKIPPED]
        done = self.ends.total() - idle + sum(self.working.values())
        return done / (self.total - idle) if self.total > idle else float(bool(idle))

    def __str__(self) -> str:
        return ", ".join(f"{self.ends[state]} {state}" for state in State if self.ends[state])


def failure(index: int, message: str) -> Update:
    return Update(index, State.FAILED, messages=(message,))


class Stopped(Exception):
    pass


def attempt(job: Job, index: int, source: Path, target: Path, report: Callable[[float], object] | None) -> Update:
    try:
        return Update(index, State.DONE, messages=job.run(source, target, report))
    except Stopped:
        raise
    except (ValueError, OSError) as error:
        return failure(index, str(error))
    except MemoryError:
        return failure(index, f"{source.name}: there is not enough memory.")
    except Exception as error:  # the rest of the batch still deserves its turn
        return failure(index, f"{source.name}: unexpected {type(error).__name__}: {error}")


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def cluster_executor(address: str, stack: ExitStack) -> Executor:
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError("A scheduler needs the 'cluster' extra to be installed.") from error
    try:
        return stack.enter_context(Client(address, timeout=10, set_as_default=False)).get_executor(pure=False)
    except (OSError, ValueError) as error:
        raise OSError(f"Cannot reach a Dask scheduler at {address}.") from error


def run_batch(
    job: Job, items: Sequence[Item], *, overwrite: bool = False, scheduler: str | None = None, make_folders: bool = True
) -> Generator[Update, None, None]:
    """Yields each item's progress and, once, its end. Closing the generator stops the work and leaves no partial file.

    A result that is already there is kept unless `overwrite`, so a stopped run resumes. No input is ever replaced.
    """
    inputs = {identity(path) for path in (*(item.source for item in items), *([job.mask] if job.mask else []))} - {None}
    work: list[tuple[int, Path, Path]] = []
    for index, item in enumerate(items):
        if item.target is None:
            yield Update(index, State.SKIPPED)
        elif identity(item.target) in inputs:
            yield failure(index, f"Cannot write {item.target}: it is one of the inputs.")
        elif not overwrite and os.path.isfile(item.target) and identity(item.source):  # noqa: PTH113 (never raises)
            yield Update(index, State.KEPT)
        else:
            try:
                if make_folders:
                    item.target.parent.mkdir(parents=True, exist_ok=True)
                work.append((index, item.source, item.target))
            except OSError as error:
                yield failure(index, f"Cannot write {item.target}: {str(error.strerror).lower()}.")
    remove_leftovers(target for *_, target in work)
    yield from run_jobs(job, work, scheduler)
    if scheduler:  # a lost worker cannot clear up after itself
        remove_leftovers(target for *_, target in work)


def run_jobs(job: Job, work: list[tuple[int, Path, Path]], scheduler: str | None) -> Generator[Update, None, None]:
    shares: dict[int, float] = {}
    stopping = threading.Event()

    def reporter(index: int) -> Callable[[float], None]:
        def report(share: float) -> None:
            if stopping.is_set():
                raise Stopped
            shares[index] = share

        return report

    with ExitStack() as stack:
        if scheduler:
            executor = cluster_executor(scheduler, stack)
            ahead = 1024
            work = [(index, source.absolute(), target.absolute()) for index, source, target in work]
        else:
            executor = stack.enter_context(ThreadPoolExecutor(AT_ONCE))
            ahead = AT_ONCE
        calls = ((*call, None if scheduler else reporter(call[0])) for call in work)
        stack.callback(stopping.set)
        running: dict[Future[Update], int] = {}
        while True:
            running |= {executor.submit(attempt, job, *call): call[0] for call in islice(calls, ahead - len(running))}
            if not running:
                return
            for future in wait(running, TICK, FIRST_COMPLETED).done:
                index = running.pop(future)
                lost = future.exception()
                yield failure(index, f"A worker failed: {lost}") if lost else future.result()
            if not scheduler:
                yield from (Update(index, State.WORKING, shares.get(index, 0)) for index in running.values())
