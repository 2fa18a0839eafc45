"""The number of participants that it takes: read from a curve, and simulated until that number is settled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from accentadapt.stats.power_curve import PowerCurve
from accentadapt.workflows.power.simulation import Plan, Simulator, Supposed

Basis: TypeAlias = Literal["at most", "interpolated", "confirmed", "extrapolated", "more", "never", "unknown"]

# A number is settled when its Monte Carlo interval lies within this share of it.
_PRECISION = 0.1
# A size is confirmed by simulations at no less than this share of it.
_NEAR = 0.9
_CEILING_MARGIN = 0.05
_FEWEST_SIMULATIONS = 50


@dataclass(frozen=True, eq=False)
class SampleSize:
    """For one effect, from the `counts` of its simulations.

    Attributes
    ----------
    asked
        The sizes that the study gives.
    most
        The largest that may be simulated.
    """

    effect: Supposed
    counts: pd.DataFrame
    target: float
    asked: list[int]
    most: int

    @cached_property
    def curve(self) -> PowerCurve:
        return PowerCurve.through(*self.counts[["participants", "right", "simulations"]].to_numpy(float).T)

    @cached_property
    def _needed(self) -> tuple[float, float, float]:
        size, low, high = np.ceil(self.curve.needed(self.target))
        # The ceiling is approximate, so it cannot rule out what the simulations reach.
        if self.effect.ceiling == 0 or (self._is_capped and size > max(self.asked)):
            return np.inf, np.inf, np.inf
        return size, low, high

    @property
    def basis(self) -> Basis:
        size = self._needed[0]
        if size <= min(self.asked):
            return "at most"
        if size <= max(self.asked):
            return "interpolated"
        if size <= self.most:
            return "confirmed" if self.counts["participants"].max() >= _NEAR * size else "extrapolated"
        if self.counts["failed"].sum() > self.counts["simulations"].sum() / 10:
            return "unknown"
        return "never" if self._is_capped else "more"

    @property
    def _is_capped(self) -> bool:
        """The ceiling is itself an estimate, so one that is just under the target settles nothing."""
        return self.effect.ceiling < self.target - _CEILING_MARGIN

    @property
    def participants(self) -> float:
        """NaN if no size that may be simulated reaches the target."""
        size = self._needed[0]
        return max(size, min(self.asked)) if size <= self.most else np.nan

    @property
    def limits(self) -> tuple[float, float]:
        """The Monte Carlo interval of a number that was read from the curve. Its upper limit may be NaN."""
        _, low, high = self._needed
        if self.basis == "at most" or np.isnan(self.participants):
            return np.nan, np.nan
        return low, high if high <= 10 * self.most else np.nan

    def power_with(self, participants: float) -> float:
        return float(self.curve.at(np.array([participants]))[0, 0])

    def next_size(self, is_precise: bool) -> int | None:
        """Where more simulations would help, if anywhere. Unless it `is_precise`, it need only be confirmed."""
        size, low, high = self._needed
        if size > self.most:
            is_open = self.counts["participants"].max() < self.most and not self._is_capped
            return self.most if is_open else None
        is_settled = max(high - size, size - low) <= max(_PRECISION * size, 1) or high <= min(self.asked)
        if self.basis == "extrapolated" or (is_precise and not is_settled):
            return int(max(size, min(self.asked)))
        return None


def settled(found: SampleSize, simulator: Simulator, units: int, count: int, rounds: int) -> SampleSize:
    """After up to that many more `rounds` of `count` simulations for precision, and any that confirm the size."""
    for done in range(rounds + 3):
        size = found.next_size(is_precise=done < rounds)
        if size is None:
            break
        # A larger experiment takes longer, so it is simulated less often.
        fewer = max(round(count * max(found.asked) / size), _FEWEST_SIMULATIONS)
        more = simulator.run([Plan(size, units, [found.effect])], min(count, fewer))
        found = replace(found, counts=pd.concat([found.counts, more]))
    return found


def size_table(sizes: list[SampleSize]) -> pd.DataFrame:
    rows = [
        (
            own.effect.source,
            own.effect.difference,
            own.effect.scale,
            own.participants,
            own.basis,
            own.effect.ceiling,
            *own.limits,
        )
        for own in sizes
    ]
    columns = ["source", "difference", "effect_scale", "participants", "basis", "ceiling", "low", "high"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(["participants", "low", "high"], "Int64"))
