"""Every simulation in the suite, and the rates that come of one."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibration import fitting, recordings, responses
from calibration.gallery import DESIGNS


class Row(NamedTuple):
    """`run` takes a random generator. Its claims are `true` or false. A slow one has a smaller `share` of the runs."""

    design: str
    true: bool
    run: Callable
    share: float = 1.0

    @property
    def name(self):
        return f"{self.run.func.__name__}, {self.design}, {'true' if self.true else 'false'}"


def _both(design, function, argument):
    return [Row(design, true, partial(function, argument, true=true), 0.3 if true else 1) for true in (False, True)]


# These two cover least often, so they need more runs to tell.
_WITH_EFFECT = {"30 pairs, two lists": 1.5, "a grid of 25 vowels": 1.5}
_FOR_LEARNING = ["30 pairs, rated", "20 pairs, one group twice", "7 steps, two groups twice", "24 sentences"]
ROWS = [
    *(Row(name, False, partial(responses.without_effect, design)) for name, design in DESIGNS.items()),
    *(
        Row(name, True, partial(responses.with_effect, design), _WITH_EFFECT.get(name, 0.4))
        for name, design in DESIGNS.items()
    ),
    *(Row(name, True, partial(responses.pilot_share, design), 0.5) for name, design in DESIGNS.items()),
    *(Row(name, True, partial(responses.bootstrap, DESIGNS[name]), 0.2) for name in ("30 pairs, rated", "9 steps")),
    Row("30 pairs, rated", True, partial(responses.planned_experiment, DESIGNS["30 pairs, rated"]), 0.3),
    Row("9 steps, near ceiling", False, partial(responses.near_ceiling, DESIGNS["9 steps"])),
    *_both("9 steps, at ceiling", responses.at_ceiling, DESIGNS["9 steps"]),
    *_both("30 pairs, rated", responses.selection, DESIGNS["30 pairs, rated"]),
    *(Row(f"{talkers} prior talkers", True, partial(recordings.predicted_gain, talkers)) for talkers in (4, 12)),
    *_both("16 sentences", recordings.best_condition, 16),
    *_both("12 talkers", recordings.advantage, 12),
    *(Row(f"36 items, {world}", True, partial(fitting.parameters, world, 36)) for world in fitting.WORLDS),
    *(
        Row(f"9 steps, {world}", True, partial(fitting.parameters, world, fitting.STEPS), 0.7)
        for world in ("people alike", "people who differ")
    ),
    Row("9 steps, by participant", True, partial(fitting.spread), 0.5),
    *_both("9 steps", fitting.misfit, fitting.STEPS),
    *_both("36 items", fitting.misfit, 36),
    Row("9 steps", False, partial(fitting.misplaced_prior, fitting.STEPS), 0.5),
    Row("36 items", False, partial(fitting.misplaced_prior, 36), 0.5),
    *(row for name in _FOR_LEARNING for row in _both(name, responses.learning, DESIGNS[name])),
    Row("no ceiling", True, partial(recordings.number_needed, 0)),
    Row("a ceiling of 96%", True, partial(recordings.number_needed, 0.2)),
]
NEGATIVE_CONTROL = Row("30 pairs, rated", False, partial(responses.papers_methods, DESIGNS["30 pairs, rated"]))


def outcomes(row, seeds):
    """A column for each claim that applies to the row."""
    return (
        pd.DataFrame([row.run(np.random.default_rng(seed)) for seed in seeds]).astype(float).dropna(axis=1, how="all")
    )


def limits(claim, true):
    """The rates that a claim must lie between."""
    if claim.startswith("interval"):
        return 0.92, 1
    if claim.startswith("90% interval"):
        return 0.85, 0.95
    if claim == "power as planned":
        return 0.7, 0.9
    if claim == "share over its truth":
        return 0.85, 1.15
    return (0.8, 1) if true else (0, 0.07)
