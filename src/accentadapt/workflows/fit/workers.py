"""Many short calls about one large object, shared between this process and others."""

import pickle
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeVar

from accentadapt.arrays import single_threaded

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")
# Seconds of work on an object, after which it is likely to be worth sending to the other processes.
_WORTH_SENDING = 0.5
# A call that takes fewer seconds than this is over before another process could answer.
_WORTH_SHARING = 0.008


class Workers:
    """This process never waits for the others to start, so a short job loses nothing by them.

    Use it in a `with` block. `jobs` is the number of cores, and by default all.
    """

    def __init__(self, jobs: int | None = None) -> None:
        from joblib import cpu_count

        self._others = (jobs or cpu_count()) - 1
        self._pool: Executor | None = None
        self._folder: TemporaryDirectory[str] | None = None
        self._subject: object = None
        self._spent = 0.0
        self._sent = 0
        self._loading: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool is not None and self._folder is not None:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]
            self._folder.cleanup()

    def map(self, method: Callable[[S, T], R], subject: S, items: Sequence[T]) -> list[R]:
        """`method(subject, item)` for each item, wherever there is a core for it."""
        if subject is not self._subject:
            self._subject = subject
            self._spent = 0.0
            self._loading = []
        if self._pool and self._loading and all(own.done() for own in self._loading):
            mine = -(-len(items) // (self._others + 1))
            theirs = [self._pool.submit(_call, method, self._file, item) for item in items[mine:]]
            return [method(subject, item) for item in items[:mine]] + [own.result() for own in theirs]

        began = time.perf_counter()
        results = [method(subject, item) for item in items]
        seconds = time.perf_counter() - began
        if len(items) > 1 and seconds > _WORTH_SHARING:
            self._spent += seconds
        if self._others and self._spent > _WORTH_SENDING and not self._loading:
            self._send(subject)
        return results

    def _send(self, subject: object) -> None:
        import cloudpickle
        from joblib.externals.loky import ProcessPoolExecutor

        self._pool = pool = self._pool or ProcessPoolExecutor(self._others)
        self._folder = self._folder or TemporaryDirectory()
        self._sent += 1
        self._file.write_bytes(cloudpickle.dumps(subject))
        self._loading = [pool.submit(_load, self._file) for _ in range(self._others)]

    @property
    def _file(self) -> Path:
        assert self._folder is not None
        return Path(self._folder.name) / str(self._sent)


@lru_cache(maxsize=1)
def _subject_in(file: Path) -> object:
    return pickle.loads(file.read_bytes())


def _load(file: Path) -> None:
    _subject_in(file)


def _call(method: Callable[..., R], file: Path, item: object) -> R:
    with single_threaded():
        return method(_subject_in(file), item)
