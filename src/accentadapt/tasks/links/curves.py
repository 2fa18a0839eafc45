"""On a continuum, a listener is known by its psychometric curve in each test."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, batch_mean
from accentadapt.design.continuum import Continuum
from accentadapt.design.schedule import Cells, Test
from accentadapt.design.spec import Variation
from accentadapt.errors import InputError
from accentadapt.stats.psychometric import Curves, fit_curves, is_at_ceiling
from accentadapt.tasks.links.base import Expectation, Link, Slope
from accentadapt.tasks.links.choices import Choices

# SDs of participants' slopes, and of half their change between phases, as shares of the mean slope.
# docs/planning.md says how they were measured.
SLOPE_SD = 0.52
SLOPE_CHANGE_SD = 0.12
# Beyond these log odds a probability is as good as 0 or 1.
_SHEER = 13
SHEER = (
    "the listener’s curve jumps from one response to the other between two steps, so it has no finite shift or slope. "
    'Give it decision = "matching", or noise with percepts.'
)


class CurveFitter:
    """Fits a curve for each of the `tests` among some trials, to any probabilities for those trials."""

    def __init__(self, trials: pd.DataFrame, continuum: Continuum) -> None:
        self._points = Cells.of(trials, ["condition", "phase", "step"])
        in_test = Cells.of(self._points.table, ["condition", "phase"])
        self.tests = [Test(*names) for names in in_test.table[["condition", "phase"]].to_numpy()]
        self._test = in_test.of_trials
        self._x = continuum.centred(self._points.table)
        self._repeats = trials["repeats"].to_numpy(float) if "repeats" in trials else np.ones(len(trials))

    def __call__(self, p: Floats) -> Curves:
        weights, means = self._by_point(p)
        return fit_curves(means, self._x, self._test, weights, has_lapses=not self.is_at_ceiling(p))

    def is_at_ceiling(self, p: Floats) -> bool:
        """For several listeners, on average."""
        weights, means = self._by_point(batch_mean(p, 1))
        return is_at_ceiling(weights * means, weights, self._x, self._test)

    def _by_point(self, p: Floats) -> tuple[Floats, Floats]:
        repeats = self._points.mean(self._repeats)
        return repeats * self._points.sizes, self._points.mean(p * self._repeats) / repeats

    def of_exposure(self, listener: Expectation) -> Curves:
        """Tests with different steps would get different curves even without exposure. That part is taken out."""
        exposed = self(listener.at(1))
        unexposed = self(listener.unexposed).lines
        return exposed._replace(lines=exposed.lines - unexposed + unexposed.mean(axis=-2, keepdims=True))

    def is_sheer(self, lines: Floats) -> bool:
        """Whether some curve jumps from one response to the other, for every listener. Its slope is then arbitrary."""
        is_between = np.abs(self._at_points(lines)) < _SHEER
        steps_between = is_between @ np.eye(len(self.tests))[self._test]
        return bool((steps_between < 2).any(axis=-1).all())

    def require_slopes(self, lines: Floats) -> None:
        if self.is_sheer(lines):
            raise InputError(f"{SHEER} Or set continuum = false in [tokens].")

    def _at_points(self, lines: Floats) -> Floats:
        return lines[..., self._test, 0] + lines[..., self._test, 1] * self._x

    def log_odds(self, lines: Floats) -> Floats:
        """(..., trials), from `lines` (..., tests, 2)."""
        return self._at_points(lines)[..., self._points.of_trials]


@dataclass(frozen=True)
class AlongContinuum(Link):
    """An effect scale multiplies each test's departure from the mean curve. Bias and sharpness move that mean."""

    continuum: Continuum

    def gains(self, listener: Expectation, trials: pd.DataFrame) -> Floats:
        fitter = CurveFitter(trials, self.continuum)
        lines = fitter.of_exposure(listener).lines
        return fitter.log_odds(lines) + (np.nan if fitter.is_sheer(lines) else 0)

    def levels(
        self, listener: Expectation, trials: pd.DataFrame, scale: float, variation: Variation, variance: float
    ) -> Floats:
        fitter = CurveFitter(trials, self.continuum)
        lines = fitter.of_exposure(listener).lines
        fitter.require_slopes(lines)
        mean = lines.mean(axis=-2, keepdims=True)
        return variation.bias + fitter.log_odds(variation.sharpness * mean + scale * (lines - mean))

    def lapses(self, listener: Expectation, trials: pd.DataFrame) -> Floats:
        return CurveFitter(trials, self.continuum)(listener.at(1)).lapse

    def ease(self, listener: Expectation, trials: pd.DataFrame) -> Floats:
        return self.continuum.centred(trials) / self.continuum.spread

    def at_its_word(self, listener: Expectation, trials: pd.DataFrame) -> dict[str, float]:
        curves = CurveFitter(trials, self.continuum).of_exposure(listener)
        slope = abs(curves.lines[:, 1].mean()) * self.continuum.spread
        spreads = {"sensitivity_sd": SLOPE_SD * slope, "sensitivity_change_sd": SLOPE_CHANGE_SD * slope}
        return {"lapse": float(curves.lapse), **spreads}

    def measured(
        self, listener: Expectation, trials: pd.DataFrame, share: float, slope: Slope, fitted: Mapping[str, float]
    ) -> dict[str, float]:
        level, steepness = CurveFitter(trials, self.continuum).of_exposure(listener).lines.mean(axis=0)
        is_flat = abs(steepness) * self.continuum.spread < 1e-6
        sharpness = 1.0 if is_flat else fitted["step"] / steepness
        return {"bias": fitted["(Intercept)"] - sharpness * level, "sharpness": sharpness, "lapse": fitted["lapse"]}

    def migrated(self, given: Mapping[str, float]) -> dict[str, float]:
        return Choices().migrated(given)
