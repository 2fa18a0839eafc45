"""Showing a user how far a long job has come."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from accentadapt.progress import Progress, current_job, working

# In seconds: a job is long after the first, and a log gets a line after each of the second.
_LONG = 2
_BETWEEN_LINES = 10


@contextmanager
def watched(progress: Progress | None, jobs: int | None = None) -> Iterator[Progress | None]:
    """Run a job on so many cores. With no `progress` of the caller's, it is shown to a person who is waiting."""
    if outer := current_job():
        # A question that is asked in the course of another is part of it.
        progress = progress or outer.progress or _ignored
        jobs = jobs or outer.cores
    is_in_notebook = "ipykernel" in sys.modules
    if progress is None and (is_in_notebook or (sys.stderr and sys.stderr.isatty())):
        with shown_progress() as shown, working(shown, jobs):
            yield shown
    else:
        with working(progress, jobs):
            yield progress


def _ignored(done: int, total: int) -> None:
    pass


@contextmanager
def shown_progress(at_once: bool = False) -> Iterator[Progress]:
    """How much is done and the time left: as a bar on a terminal, and elsewhere as a line now and then."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, force_jupyter=False)
    is_terminal = console.is_terminal and "ipykernel" not in sys.modules
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    bar = progress.Progress(*columns, console=console, transient=True, disable=not is_terminal)
    task = bar.add_task("Working", total=None)
    due = time.monotonic() + _LONG

    def update(done: int, total: int) -> None:
        nonlocal due
        if bar.tasks[0].finished or done < bar.tasks[0].completed:
            bar.reset(task)
        bar.update(task, completed=done, total=total)
        if time.monotonic() < due:
            return
        due = time.monotonic() + _BETWEEN_LINES
        if is_terminal:
            bar.start()
        else:
            left = bar.tasks[0].time_remaining
            console.out(f"{done:,} of {total:,} done" + (f", about {left:.0f} s left" if left else ""), highlight=False)

    try:
        if at_once:
            bar.start()
        yield update
    finally:
        if is_terminal:
            bar.stop()
