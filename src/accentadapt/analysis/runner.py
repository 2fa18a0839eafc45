"""Running many seeded replicates: on this machine's cores or on a cluster, and across interruptions."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np

from accentadapt.arrays import Floats, single_threaded
from accentadapt.errors import AccentAdaptError, InputError, optional
from accentadapt.files.results.checkpoint import Checkpoints
from accentadapt.progress import Progress, in_processes, working
from accentadapt.version import __version__

T = TypeVar("T")
R = TypeVar("R")
Replicate = Callable[[np.random.Generator], Floats]
_ROWS_IN_A_BATCH = 120_000


@dataclass(frozen=True)
class Runner:
    """How a long run is run. None of it changes a number, since each replicate has a generator of its own.

    Parameters
    ----------
    jobs
        The number of cores. By default, all.
    scheduler
        The address of a Dask cluster to use instead.
    checkpoints
        A folder to keep progress in, so that the same run goes on from where it was interrupted.
    progress
        Called with the steps that are done, and the steps in all. A run with several stages counts each anew. By
        default, a run of over two seconds shows its progress in a terminal or a notebook.
    """

    jobs: int | None = None
    scheduler: str | None = None
    checkpoints: str | PathLike[str] | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not (isinstance(self.jobs, Integral) and self.jobs >= 1):
            raise InputError(f"jobs must be 1 or more, not {self.jobs}.")
        if self.scheduler:
            optional("distributed", "cluster")

    def checkpoints_of(self, command: str) -> Checkpoints | None:
        """Where a run of this command keeps its batches. Its result clears them, once it has been saved."""
        return None if self.checkpoints is None else Checkpoints(Path(self.checkpoints), command)

    def batches(
        self, replicate: Replicate, count: int, seed: int, checkpoints: Checkpoints | None, size: int = 20
    ) -> Iterator[Floats]:
        """The replicates' results, in order, `size` at a time."""
        done = 0
        for batch in self._resumed(_Task(replicate, seed, size, count), checkpoints):
            done += len(batch)
            if self.progress:
                self.progress(done, count)
            yield batch

    def _resumed(self, task: "_Task", checkpoints: Checkpoints | None) -> Iterator[Floats]:
        import joblib

        run = self._on_cluster if self.scheduler else self._here
        starts = range(0, task.count, task.size)
        if checkpoints is None:
            yield from run(task, starts)
            return
        # The name holds everything that the results depend on, so a changed study starts afresh.
        checkpoint = checkpoints.open(joblib.hash((__version__, task)))
        saved = {start: batch for start in checkpoint.starts() if (batch := checkpoint.get(start)) is not None}
        missing = [start for start in starts if start not in saved]
        with closing(run(task, missing)) as computed:
            for start in starts:
                if start in saved:
                    yield saved.pop(start)
                else:
                    batch = next(computed)
                    checkpoint.add(start, batch)
                    yield batch

    def each(self, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """A task's result for each item, in order, on this machine."""
        for done, result in enumerate(self._here(task, items), start=1):
            if self.progress:
                self.progress(done, len(items))
            yield result

    def _here(self, task: Callable[[T], R], items: Sequence[T]) -> Generator[R]:
        return in_processes(task, items, self.jobs)

    def _on_cluster(self, task: "_Task", starts: Sequence[int]) -> Generator[Floats]:
        distributed = optional("distributed", "cluster")
        try:
            with distributed.Client(self.scheduler, timeout=15, set_as_default=False) as client:
                # Each task carries all that it needs, so the scheduler can give a lost worker's share to another.
                waiting: deque[Future[Floats]] = deque()
                for start in starts:
                    waiting.append(client.submit(task, start, pure=False))
                    while len(waiting) > 4 * sum(client.nthreads().values()) + 4:
                        yield waiting.popleft().result()
                while waiting:
                    yield waiting.popleft().result()
        except (OSError, ValueError, ImportError, distributed.CancelledError, distributed.KilledWorker) as error:
            raise AccentAdaptError(
                f"the cluster at {self.scheduler} failed ({error}). Check the address, and that its workers have "
                f"accentadapt {__version__}. The same command will go on from where this stopped."
            ) from None


def batch_size(rows: int, most: int) -> int:
    """For replicates that each analyse so many rows. Large ones go singly, so that all cores and the progress move."""
    return int(np.clip(_ROWS_IN_A_BATCH // max(rows, 1), 1, most))


@dataclass(frozen=True, eq=False)
class _Task:
    replicate: Replicate
    seed: int
    size: int
    count: int

    def __call__(self, start: int) -> Floats:
        with single_threaded(), working(None, cores=1):
            numbers = range(start, min(start + self.size, self.count))
            return np.array([self.replicate(np.random.default_rng([self.seed, number])) for number in numbers])
