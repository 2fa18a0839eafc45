"""Many short calls about one large object, shared between this process and others."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeVar

from accentadapt.arrays import single_threaded

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")
# Seconds of work, after which other processes are likely to be worth starting.
_WORTH_STARTING = 0.3
# An item that takes fewer seconds than this is over before another process could answer.
_WORTH_SHARING = 0.004
_SUBJECTS_KEPT = 3


@dataclass(frozen=True, eq=False)
class _Sent:
    """An object that the other processes are `loading` from a file."""

    subject: object
    file: Path
    loading: list[Future[None]]

    @property
    def has_arrived(self) -> bool:
        """A user's own listener may not load in another process. This one then does all the work."""
        return all(own.done() and own.exception() is None for own in self.loading)


class Workers:
    """This process never waits for the others to start, so a short job loses nothing by them.

    Use it in a `with` block. `jobs` is the number of cores, and by default all.
    """

    def __init__(self, jobs: int | None = None) -> None:
        from joblib import cpu_count

        self._others = (jobs or cpu_count()) - 1
        self._pool: Executor | None = None
        self._threads = ThreadPoolExecutor(max(self._others, 1))
        self._folder = TemporaryDirectory()
        self._sent: deque[_Sent] = deque(maxlen=_SUBJECTS_KEPT)
        self._files = 0
        self._spent = 0.0
        self._latest = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]
        self._threads.shutdown()
        self._folder.cleanup()

    def map(self, method: Callable[[S, T], R], subject: S, items: Sequence[T]) -> list[R]:
        """`method(subject, item)` for each item. Each core takes the next one as soon as it is free."""
        waiting = deque(enumerate(items))
        results: dict[int, R] = {}

        def pass_on(file: Path) -> None:
            assert self._pool is not None
            while taken := _take(waiting):
                results[taken[0]] = self._pool.submit(_call, method, file, taken[1]).result()

        helpers: list[Future[None]] = []
        while taken := _take(waiting):
            sent = self._send(subject) if waiting and not helpers and self._is_worth_sharing else None
            if sent and sent.has_arrived:
                helpers = [self._threads.submit(pass_on, sent.file) for _ in range(self._others)]
            began = time.perf_counter()
            results[taken[0]] = method(subject, taken[1])
            self._latest = time.perf_counter() - began
            if len(items) > 1 and self._latest > _WORTH_SHARING:
                self._spent += self._latest
        for helper in helpers:
            helper.result()
        return [results[place] for place in range(len(items))]

    @property
    def _is_worth_sharing(self) -> bool:
        return self._others > 0 and self._spent > _WORTH_STARTING and self._latest > _WORTH_SHARING

    def _send(self, subject: object) -> _Sent | None:
        import cloudpickle
        from joblib.externals.loky import ProcessPoolExecutor

        for sent in self._sent:
            if sent.subject is subject:
                return sent
        # Nothing is queued behind a process that is still starting: loky prints a traceback if it is stopped then.
        if self._sent and not all(own.done() for own in self._sent[-1].loading):
            return None
        self._pool = pool = self._pool or ProcessPoolExecutor(self._others)
        self._files += 1
        file = Path(self._folder.name) / str(self._files)
        file.write_bytes(cloudpickle.dumps(subject))
        self._sent.append(_Sent(subject, file, [pool.submit(_load, file) for _ in range(self._others)]))
        return self._sent[-1]


def _take(waiting: deque[T]) -> T | None:
    """Another thread may take the last one between any check and this."""
    with suppress(IndexError):
        return waiting.popleft()
    return None


@lru_cache(maxsize=_SUBJECTS_KEPT)
def _subject_in(file: Path) -> object:
    return pickle.loads(file.read_bytes())


def _load(file: Path) -> None:
    _subject_in(file)


def _call(method: Callable[..., R], file: Path, item: object) -> R:
    with single_threaded():
        return method(_subject_in(file), item)
