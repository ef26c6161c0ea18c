"""Running a job over many files, here or on a cluster. One bad file never stops the rest."""

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from bei_studio.batch.jobs import Job
from bei_studio.batch.planning import Item
from bei_studio.files import ledger
from bei_studio.files.atomic import MayReplace, always, identity, never, real, remove_leftovers
from bei_studio.imaging.kernels import CORES

AT_ONCE = max(2, CORES // 4)  # files; one is read or written while another is inferred
TICK = 0.1  # seconds between reports of progress
PATIENCE = 30  # seconds for which a cluster may have no worker
ANSWER_TIME = 10  # seconds within which a scheduler has to answer
AHEAD = 1024  # files that a cluster is given at a time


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


@dataclass(frozen=True)
class Order:
    """One file's work."""

    index: int
    source: Path
    target: Path
    may_replace: MayReplace
    job_identity: str | None  # to enter in the ledger, if the result belongs there


Outcome = tuple[Update, ledger.Record | None]


def attempt(job: Job, order: Order, report: Callable[[float], object] | None = None) -> Outcome:
    index, source = order.index, order.source
    try:
        made_from = order.job_identity and ledger.digest(source)  # first, so that a change during the work shows
        done = Update(index, State.DONE, messages=job.run(source, order.target, report, order.may_replace))
        if not (made_from and order.job_identity):
            return done, None
        return done, ledger.Record(ledger.key(source), made_from, order.job_identity, ledger.digest(order.target))
    except Stopped:
        raise
    except (ValueError, OSError) as error:
        return failure(index, str(error)), None
    except MemoryError:
        return failure(index, f"{source.name}: there is not enough memory."), None
    except Exception as error:  # the rest of the batch still deserves its turn
        return failure(index, f"{source.name}: unexpected {type(error).__name__}: {error}"), None


def entered(order: Order, outcome: Outcome) -> Update:
    update, record = outcome
    if record:
        ledger.enter(order.target, record)
    return update


def run_batch(
    job: Job, items: Sequence[Item], *, overwrite: bool = False, scheduler: str | None = None, make_folders: bool = True
) -> Generator[Update]:
    """Yields each item's progress and, once, its end. Closing the generator stops the work and leaves no partial file.

    Unless `overwrite`, the only files replaced are our own stale results, so a stopped run resumes. No input is ever
    replaced.
    """
    inputs = {identity(path) for path in (*(item.source for item in items), *job.other_inputs)} - {None}
    job_identity, orders = job.identity(), []
    for index, item in enumerate(items):
        target = item.target
        may_replace: MayReplace = always if overwrite else never
        if target is None:
            yield Update(index, State.SKIPPED, messages=("Skipped, since it is not a picture.",))
            continue
        if identity(target) in inputs:
            yield failure(index, f"Cannot write {target}: it is one of the inputs.")
            continue
        if not overwrite and os.path.isfile(real(target)) and identity(item.source):  # noqa: PTH113 (never raises)
            judged = judge(index, item.source, target, job_identity, inputs) if item.is_planned else None
            if not callable(judged):
                yield judged or Update(index, State.KEPT)
                continue
            may_replace = judged
        try:
            if make_folders:
                target.parent.mkdir(parents=True, exist_ok=True)
            orders.append(Order(index, item.source, target, may_replace, job_identity if item.is_planned else None))
        except OSError as error:
            yield failure(index, f"Cannot write {target}: {str(error.strerror).lower()}.")
    remove_leftovers(order.target for order in orders)
    if not scheduler:
        yield from run_here(job, orders)
        return
    try:
        yield from run_on_cluster(job, orders, scheduler)
    finally:  # a lost worker cannot clear up after itself
        remove_leftovers(order.target for order in orders)


def judge(index: int, source: Path, target: Path, job_identity: str, inputs: set) -> Update | MayReplace:
    """For a target that exists: the item's end, or on what terms the target is made again."""
    record = ledger.look_up(target)
    if record is None or not ledger.has_digest(record.result_digest, target):
        why = "was changed after it was made" if record else "is not known as a result of ours"
        return Update(index, State.KEPT, messages=(f"{target} {why}, and is kept.",))
    is_same_content = ledger.has_digest(record.source_digest, source)
    if is_same_content and record.job == job_identity:
        return Update(index, State.KEPT)
    earlier = Path(os.fsdecode(record.source))
    if not is_same_content and identity(earlier) not in inputs:  # nothing in this run would make it again
        return failure(index, f"Cannot write {target} for {source.name}: it is the result of {earlier}, and is kept.")
    return partial(ledger.has_digest, record.result_digest)


def run_here(job: Job, orders: list[Order]) -> Generator[Update]:
    shares: dict[int, float] = {}
    stopping = threading.Event()

    def carry_out(order: Order) -> Update:
        def report(share: float) -> None:
            if stopping.is_set():
                raise Stopped
            shares[order.index] = share

        return entered(order, attempt(job, order, report))

    waiting = iter(orders)
    running: dict[Future[Update], int] = {}
    with ThreadPoolExecutor(AT_ONCE) as pool:
        try:
            while True:
                running |= {
                    pool.submit(carry_out, order): order.index for order in islice(waiting, AT_ONCE - len(running))
                }
                if not running:
                    return
                for future in wait(running, TICK, FIRST_COMPLETED).done:
                    del running[future]
                    yield future.result()
                yield from (Update(index, State.WORKING, shares.get(index, 0)) for index in running.values())
        finally:
            stopping.set()


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError("A scheduler needs the 'cluster' extra to be installed.") from error
    logs = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado", "asyncio")]
    levels = [log.level for log in logs]
    for log in logs:  # they would print a traceback for what one sentence says
        log.setLevel(logging.CRITICAL + 1)
    try:
        try:
            client = Client(address, timeout=ANSWER_TIME, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OSError(f"Cannot reach a Dask scheduler at {address}.") from error
        try:
            yield client
        finally:
            with suppress(OSError, CancelledError):
                client.close()
    finally:
        for log, level in zip(logs, levels, strict=True):
            log.setLevel(level)


def run_on_cluster(job: Job, orders: list[Order], address: str) -> Generator[Update]:
    waiting = (replace(order, source=order.source.absolute(), target=order.target.absolute()) for order in orders)
    running: dict[Any, Order] = {}
    with connected(address) as client:
        staffed = time.monotonic()
        while time.monotonic() - staffed < PATIENCE:
            try:
                for order in islice(waiting, AHEAD - len(running)):
                    running[client.submit(attempt, job, order, pure=False)] = order
                if not running:
                    return
                time.sleep(TICK)
                if client.sync(client.scheduler.ncores, callback_timeout=ANSWER_TIME):
                    staffed = time.monotonic()
                ends = [(future, collected(future, running[future])) for future in running if future.done()]
            except Exception as error:  # Dask has many kinds for a connection that is gone
                raise OSError(f"The Dask scheduler at {address} was lost; run the same command to go on.") from error
            for future, update in ends:
                if update:
                    del running[future]
                    yield update
    raise OSError(f"The Dask cluster at {address} has no workers; start some, and run the same command to go on.")


def collected(future: Any, order: Order) -> Update | None:
    """None if the outcome went with its worker, so that the work is done again."""
    if future.status == "error":
        return failure(order.index, f"{order.source.name}: a worker failed ({type(future.exception()).__name__}).")
    try:
        return entered(order, future.result(timeout=ANSWER_TIME))
    except TimeoutError:
        return None
