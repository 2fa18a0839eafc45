"""boundaries.csv: the boundary, slope and lapse rate in each test, of a listener or of the participants."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from accentadapt.analysis.curves import PredictedCurves, with_limits
from accentadapt.analysis.effects import curve_method
from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats
from accentadapt.design.continuum import Continuum
from accentadapt.design.effects import in_phase
from accentadapt.design.schedule import Cells, Schedule, Test
from accentadapt.errors import listing, quoted
from accentadapt.phrases import percent, with_interval
from accentadapt.stats.mixed.logistic.binomial import with_lapses
from accentadapt.stats.mixed.model import MixedModel
from accentadapt.stats.psychometric import CEILING
from accentadapt.stats.ratios import ratio_limits
from accentadapt.tasks.links.curves import SHEER

PARTICIPANTS = "participants"
_VALUES = ["boundary", "slope", "lapse", "log_odds"]
_MOST_LISTED = 8


def listener_boundaries(name: str, curves: PredictedCurves, schedule: Schedule) -> pd.DataFrame:
    level = curves.lines[..., 0]
    slope = curves.lines[..., 1]
    boundary = curves.continuum.centre - level / np.where(slope == 0, np.nan, slope)
    lapse = np.broadcast_to(curves.lapse[:, None], slope.shape)
    if curves.is_sheer:
        slope = level = np.full(slope.shape, np.nan)
    values = [with_limits(own).T for own in (boundary, slope, lapse, level)]
    return _table(name, curves.tests, curves.trials, values, schedule)


@dataclass(frozen=True, eq=False)
class ObservedCurves:
    """One mixed model of all the tests. Its coefficients are each test's log odds at the mean step, then its slope."""

    responses: Responses
    continuum: Continuum
    tests: list[Test]
    fit: MixedModel

    @classmethod
    def of(cls, responses: Responses, continuum: Continuum) -> Self:
        trials = responses.trials
        cells = Cells.of(trials, ["condition", "phase"])
        tests = [Test(*names) for names in cells.table[["condition", "phase"]].to_numpy()]
        # No phase is set against another here, so a participant's curves need not be tied together.
        rows = trials.assign(
            y=trials["y"] if continuum.sign > 0 else 1 - trials["y"],
            step=continuum.centred(trials),
            test=pd.Categorical(cells.of_trials),
            curve=trials.groupby(["participant", "phase"]).ngroup(),
        )
        fixed = "0 + test + test:step" if len(tests) > 1 else "step"
        matrices = responses.task.matrices(f"y ~ {fixed} + (1 + step | curve)", rows, responses.outcome)
        return cls(
            responses,
            continuum,
            tests,
            MixedModel.fit(matrices, curve_method(matrices, rows["step"].to_numpy(), cells.of_trials)),
        )

    def boundaries(self) -> pd.DataFrame:
        count = len(self.tests)
        trials = self.responses.trials
        df = max(trials["participant"].nunique() - trials["condition"].nunique(), 1)
        lapse = [np.nan] * 3 if self.fit.method == "logistic" else [self.fit.lapse, *self.fit.lapse_interval()]
        rows = []
        for place in range(count):
            own = [place, count + place]
            estimates = self.fit.estimates[own]
            covariance = self.fit.covariance[np.ix_(own, own)]
            margins = np.outer(stdtrit(df, 0.975) * np.sqrt(covariance.diagonal()), [0, -1, 1])
            level, slope = estimates[:, None] + margins
            low, high = ratio_limits(estimates, covariance, df)
            # A curve that may be flat may cross a half anywhere.
            distance = np.array([estimates[0] / estimates[1], high, low]) if np.isfinite(low) else np.full(3, np.nan)
            rows.append([self.continuum.centre - distance, slope, lapse, level])
        values = list(np.swapaxes(rows, 0, 1))
        return _table(PARTICIPANTS, self.tests, trials, values, self.responses.schedule)

    def mean_curve(self, test: Test, steps: Floats) -> Floats:
        """Over participants. It is shallower than a typical participant's, since their boundaries differ."""
        level, slope = self.fit.estimates.reshape(2, -1)[:, self.tests.index(test)]
        x = steps - self.continuum.centre
        columns = np.column_stack([np.ones(len(x)), x])
        sd = np.sqrt(np.sum(columns @ self.fit.covariances["curve"].to_numpy() * columns, axis=1))
        nodes, weights = np.polynomial.hermite_e.hermegauss(61)
        return with_lapses((level + slope * x)[:, None] + np.outer(sd, nodes), self.fit.lapse) @ weights / weights.sum()


def _table(
    source: str, tests: list[Test], trials: pd.DataFrame, values: list[Floats], schedule: Schedule
) -> pd.DataFrame:
    """Each of the `values` is (tests, 3), with its limits. A boundary beyond the steps would be a guess."""
    table = pd.DataFrame(tests).assign(source=source)[["source", "condition", "phase"]]
    for name, own in zip(_VALUES, values):
        table[[name, f"{name}_low", f"{name}_high"]] = own
    steps = trials.groupby(["condition", "phase"])["step"].agg(["min", "max"]).loc[tests].to_numpy()
    table.loc[~table["boundary"].between(*steps.T), ["boundary", "boundary_low", "boundary_high"]] = np.nan
    return table.iloc[[tests.index(test) for test in schedule.tests if test in tests]]


def boundary_line(whose: str, table: pd.DataFrame, continuum: Continuum, schedule: Schedule) -> str:
    """For one source's rows. With several groups, it is about their last phase."""
    opening = whose[0].upper() + whose[1:]
    if len(schedule.conditions) > 1:
        last = [phase for phase in schedule.phases if phase in set(table["phase"])][-1]
        table = table[table["phase"] == last]
        opening = f"In phase {quoted(last)}, {whose}" if len(schedule.phases) > 1 else opening
        places = [f" in {quoted(condition)}" for condition in table["condition"]]
    else:
        places = [in_phase(phase, schedule) for phase in table["phase"]]
    parts = []
    for step, slope, place in zip(table["boundary"], table["slope"], places):
        boundary = f"at {continuum.with_unit(step)}" if np.isfinite(step) else "not found"
        parts.append(boundary + place + (f" (slope {with_interval(slope)})" if np.isfinite(slope) else ""))
    rate = table["lapse"].iloc[0]
    lapses = f", and the lapse rate is {percent(rate, 1)}" if np.isfinite(rate) else ""
    return (
        f"{opening} boundary along {continuum.name} is {listing(parts, _MOST_LISTED, quote=False)}. "
        f"Slopes are in {continuum.scale('slope')}{lapses}."
    )


def boundary_notes(table: pd.DataFrame, schedule: Schedule) -> list[str]:
    notes = []
    if len(missing := table[table["boundary"].isna()]):
        tests = [
            f"{quoted(row.condition)}{in_phase(row.phase, schedule)} ({row.source})" for row in missing.itertuples()
        ]
        notes.append(
            f"No boundary is given for {listing(tests, 4, quote=False)}: the curve does not cross 50% within the "
            "steps, or may be flat. A shift is measured at the mean step, so it needs no boundary."
        )
    if len(at_ceiling := table.loc[table["lapse"].isna(), "source"].unique()):
        notes.append(
            f"The curves of {listing(at_ceiling)} are fitted without lapses: in some test, over {percent(CEILING)} of "
            "the responses go one way even at its far end, so lapses cannot be told from the curve. If there are any, "
            "those slopes and shifts are too small. No slope is tested against such a curve's."
        )
    if len(sheer := table.loc[table["slope"].isna(), "source"].unique()):
        notes.append(f"For {listing(sheer)}, {SHEER}")
    return notes
