"""The two papers, as recipes over the public API."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

import accentadapt as aa
from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.options import known_options
from accentadapt.papers.hosier_bicknell import hosier_bicknell
from accentadapt.papers.hosier_bicknell_listeners import is_an_experiment, on_real_listeners
from accentadapt.papers.tan2021 import tan2021
from accentadapt.waiting import watched

_PAPERS = {"tan2021": tan2021, "hosier-bicknell": hosier_bicknell}


@known_options
def reproduce(
    name: str,
    data: str | PathLike[str] | None = None,
    *,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoints: str | PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> aa.Result:
    """Run a paper's analyses. `result.claims` has each published figure beside ours.

    Parameters
    ----------
    name
        "tan2021" or "hosier-bicknell".
    data
        For "tan2021", the authors' data folder, which is downloaded if not given. For "hosier-bicknell", a table of
        transcriptions, by default the simulated example; or a study file with recordings and responses, for its
        sentence-level test on those listeners.
    seed
        The same seed gives the same numbers.
    jobs, scheduler, checkpoints, progress
        How to run it: see `Runner`.
    """
    if name not in _PAPERS:
        raise InputError(
            f"there is no paper {quoted(name)}.{nearest(name, _PAPERS)} The papers are {listing(_PAPERS)}."
        )
    with watched(progress, jobs) as shown:
        runner = aa.Runner(jobs, scheduler, checkpoints, shown)
        if name == "hosier-bicknell" and data is not None and is_an_experiment(Path(data)):
            return on_real_listeners(Path(data), seed, runner)
        return _PAPERS[name](None if data is None else Path(data), seed, runner)
