"""How a long job says how far it has come, and shares its steps between cores.

The question that a user asks sets both, with `working`. Code far below it then needs no argument for either.
"""

import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# It is called with the steps that are done, and the steps in all. A job with several stages counts each anew.
Progress = Callable[[int, int], object]
# Starting other processes takes about a second, which a shorter job would not win back.
_WORTH_PROCESSES = 2.5


@dataclass
class Job:
    progress: Progress | None
    cores: int | None
    is_counting: bool = False


_JOB: ContextVar[Job | None] = ContextVar("job", default=None)
current_job = _JOB.get


@contextmanager
def working(progress: Progress | None, cores: int | None) -> Iterator[None]:
    """Within this, `counted_off` reports to `progress`, and `in_threads` uses so many `cores`. None means all."""
    token = _JOB.set(Job(progress, cores))
    try:
        yield
    finally:
        _JOB.reset(token)


def counted_off(steps: Iterable[T], total: int, size: Callable[[T], int] = lambda _: 1) -> Iterator[T]:
    """The steps, reporting each once it has been dealt with. Steps within a step are not reported."""
    job = current_job()
    if job is None or job.progress is None or job.is_counting:
        yield from steps
        return
    job.is_counting = True
    try:
        done = 0
        for step in steps:
            yield step
            done += size(step)
            job.progress(done, total)
    finally:
        job.is_counting = False


def in_threads(task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Each item's result, in order. This helps a task that spends its time in NumPy, which lets other threads run."""
    job = current_job()
    cores = (job.cores if job else None) or _all_cores()
    if cores == 1:
        yield from map(task, items)
        return
    with ThreadPoolExecutor(cores, initializer=lambda: _JOB.set(Job(None, cores=1))) as pool:
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(pool.submit(task, item))
            # Items can be large, so only a few are made ahead of their turn.
            if len(waiting) > cores:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def in_processes(task: Callable[[T], R], items: Sequence[T], cores: int | None = None) -> Generator[R]:
    """The same for a task that spends its time in Python. It and the items are copied to the other processes."""
    from joblib import Parallel, delayed

    job = current_job()
    if cores is None and items:
        began = time.perf_counter()
        first = _alone(task, items[0])
        is_worth_it = (time.perf_counter() - began) * (len(items) - 1) > _WORTH_PROCESSES
        cores = ((job.cores if job else None) or _all_cores()) if is_worth_it else 1
        items = items[1:]
        yield first
    with warnings.catch_warnings():
        # joblib warns when the caller stops early, as it does at an error.
        warnings.filterwarnings("ignore", ".*tasks .*(cancelled|not used)")
        tasks = (delayed(_alone)(task, item) for item in items)
        yield from Parallel(n_jobs=cores, return_as="generator", max_nbytes=None)(tasks)


def _alone(task: Callable[[T], R], item: T) -> R:
    with working(None, cores=1):
        return task(item)


@cache
def _all_cores() -> int:
    """joblib knows of the limits that containers and clusters set."""
    from joblib import cpu_count

    return cpu_count()
