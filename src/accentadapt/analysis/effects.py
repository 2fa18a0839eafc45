"""The mixed model that tests an effect. `compare`, `bootstrap` and `power` all use this one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from accentadapt.arrays import Floats, Integers
from accentadapt.design.continuum import MEASURES, Continuum, Measure
from accentadapt.design.effects import Effect
from accentadapt.design.schedule import Schedule
from accentadapt.errors import quoted
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.fitting import Method, is_logistic
from accentadapt.stats.mixed.model import MixedModel
from accentadapt.stats.psychometric import is_at_ceiling
from accentadapt.tasks import Task
from accentadapt.tasks.outcome import Outcome

NO_SLOPE = "the responses in one test are at ceiling, so its slope cannot be told from lapses. Use the shift."


class EffectTest(NamedTuple):
    """Half the difference that the effect names, with its test and 95% limits."""

    estimate: float = np.nan
    se: float = np.nan
    df: float = np.nan
    statistic: float = np.nan
    p: float = np.nan
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True)
class EffectModel:
    """Its predictors are coded ±1, and its last term is the effect."""

    task: Task
    outcome: Outcome
    effect: Effect
    participant_slopes: bool = True

    @property
    def measure(self) -> str:
        """What the effect is a difference in, as tables name it."""
        return self.outcome.measure

    @property
    def scale(self) -> str:
        return self.task.scale

    @property
    def in_words(self) -> str:
        return self.task.in_words(self.outcome)

    @property
    def has_items(self) -> bool:
        """Whether the items are a sample, with random effects."""
        return True

    @property
    def _factors(self) -> tuple[list[str], list[str]]:
        """The one between participants and the one within, if the effect has them."""
        between = ["condition"] if self.effect.versus is not None else []
        phase = ["phase"] if self.effect.versus_phase is not None else []
        return between, phase

    @property
    def formula(self) -> str:
        between, phase = self._factors
        category = ["category"] if self.outcome.crossed else []
        # Whatever varies within a participant, or within a unit, has a slope by them (Barr et al. 2013).
        by_participant = [*phase, *category] if self.participant_slopes else []
        by_unit = [*between, *phase, *(category if self.outcome.unit == "pair" else [])]
        # With phases there would be up to 28 correlations, which no experiment determines.
        bar = "||" if phase else "|"
        return (
            f"{self.task.response} ~ {'*'.join([*between, *phase, *category])} "
            f"+ {_random(by_participant, bar, 'participant')} + {_random(by_unit, bar, self.outcome.unit)}"
        )

    @property
    def factor(self) -> int:
        """What makes the last coefficient half the difference. For a difference of changes, it is a quarter."""
        return len(self.effect.signs) // 2

    def matrices(self, rows: pd.DataFrame) -> Matrices:
        coded = rows.assign(
            condition=np.where(rows["condition"] == self.effect.condition, 1.0, -1.0),
            phase=np.where(rows["phase"] == self.effect.phase, 1.0, -1.0),
            category=self.outcome.category_sign(rows),
        )
        return self.task.matrices(self.formula, coded, self.outcome)

    def method(self, matrices: Matrices) -> Method:
        """How these responses are fitted."""
        return self.task.method

    def contrast(self, matrices: Matrices) -> Floats:
        """The effect's weights on the coefficients, as one row."""
        return self.factor * np.eye(len(matrices.names))[-1:]

    def df(self, participants: int) -> float | None:
        return self.task.df(participants, len(self.effect.conditions))

    def can_test(self, method: Method) -> bool:
        return True

    def test(self, model: MixedModel, participants: int) -> EffectTest:
        if not self.can_test(model.method):
            return EffectTest()
        estimate, se, df, statistic, p = model.test(self.contrast(model.matrices), self.df(participants))[0]
        margin = stdtrit(df, 0.975) * se
        return EffectTest(estimate, se, df, statistic, p, estimate - margin, estimate + margin)

    def weights(self, matrices: Matrices, repeats: Floats | None = None) -> Floats:
        """The effect as a weighted sum of the rows' values, by least squares. For predictions, which have no noise."""
        root = np.ones(len(matrices.X)) if repeats is None else np.sqrt(repeats)
        return self.contrast(matrices)[0] @ np.linalg.pinv(matrices.X * root[:, None]) * root

    def codes(self, matrices: Matrices) -> Floats:
        """Values for the rows whose effect is 1, and that have no other."""
        (contrast,) = self.contrast(matrices)
        return matrices.X @ contrast / (contrast @ contrast)

    def spreads(self, fit: MixedModel) -> dict[str, float]:
        """The `Variation` in a fit. In each factor's effects, the last is the slope on what is tested."""
        by_participant = _sds(fit, "participant")
        by_unit = _sds(fit, self.outcome.unit)
        spreads = {
            "participant_sd": by_participant.iloc[0],
            "sensitivity_sd": by_participant.get("category", 0.0),
            "item_sd": by_unit.iloc[0],
            "item_category_sd": by_unit.get("category", 0.0),
            "item_condition_sd": by_unit.iloc[1] if "category" in by_unit else 0.0,
            # A slope on the product of two codes is √2 times smaller than one on either, for the same spread in a test.
            "item_effect_sd": by_unit.iloc[-1] * np.sqrt(self.factor),
        }
        if not is_logistic(fit.method):
            spreads["residual_sd"] = fit.sigma
        if "phase" in by_participant:
            spreads["change_sd"] = by_participant.iloc[-1]
        return spreads


@dataclass(frozen=True, kw_only=True)
class CurveModel(EffectModel):
    """Each test and each participant has a psychometric curve. `step` is centred, so a shift is at the mean step."""

    continuum: Continuum
    of: Measure

    @property
    def measure(self) -> str:
        return self.of

    @property
    def scale(self) -> str:
        return self.continuum.scale(self.of)

    @property
    def in_words(self) -> str:
        return self.continuum.in_words(self.of)

    @property
    def has_items(self) -> bool:
        return False

    @property
    def formula(self) -> str:
        between, phase = self._factors
        random = "(1 + step | participant)" if self.participant_slopes else "(1 | participant)"
        if phase and self.participant_slopes:
            random += " + (0 + phase + phase:step || participant)"
        return f"y ~ {'*'.join([*between, *phase, 'step'])} + {random}"

    def matrices(self, rows: pd.DataFrame) -> Matrices:
        return super().matrices(rows.assign(step=self.continuum.centred(rows)))

    def method(self, matrices: Matrices) -> Method:
        between, phase = self._factors
        codes = matrices.X[:, [matrices.names.index(name) for name in (*between, *phase)]]
        return curve_method(
            matrices, matrices.X[:, matrices.names.index("step")], (codes > 0) @ 2 ** np.arange(codes.shape[1])
        )

    def can_test(self, method: Method) -> bool:
        """A curve at ceiling is flat if people lapse, whatever its slope."""
        return self.of == "shift" or method == "logistic with lapses"

    def contrast(self, matrices: Matrices) -> Floats:
        between, phase = self._factors
        term = ":".join([*between, *phase, *(["step"] if self.of == "slope" else [])])
        return self.factor * self.continuum.sign * np.eye(len(matrices.names))[[matrices.names.index(term)]]

    def spreads(self, fit: MixedModel) -> dict[str, float]:
        sds = _sds(fit, "participant")
        spreads = {"participant_sd": sds.iloc[0], "sensitivity_sd": sds["step"] * self.continuum.spread}
        if "phase" in sds:
            spreads |= {"change_sd": sds["phase"], "sensitivity_change_sd": sds.iloc[-1] * self.continuum.spread}
        return spreads | {"lapse": fit.lapse}


def curve_method(matrices: Matrices, step: Floats, test: Integers) -> Method:
    trials = np.ones(len(test)) if matrices.trials is None else matrices.trials
    return "logistic" if is_at_ceiling(matrices.y, trials, step, test) else "logistic with lapses"


def effect_model(
    task: Task, outcome: Outcome, effect: Effect, measure: Measure | None = None, participant_slopes: bool = True
) -> EffectModel:
    """`measure` is for a continuum, where it is by default the shift."""
    if outcome.continuum is None:
        return EffectModel(task, outcome, effect, participant_slopes)
    return CurveModel(task, outcome, effect, participant_slopes, continuum=outcome.continuum, of=measure or "shift")


def effect_models(
    task: Task, outcome: Outcome, effect: Effect, first: Measure | None, participant_slopes: bool = True
) -> list[EffectModel]:
    """One for each measure of the effect. On a continuum there are two, with the same formula, and `first` leads."""
    measures = sorted(MEASURES, key=lambda measure: measure != first) if outcome.continuum else [None]
    return [effect_model(task, outcome, effect, measure, participant_slopes) for measure in measures]


def _sds(model: MixedModel, group: str) -> pd.Series:
    covariance = model.covariances[group]
    return pd.Series(np.sqrt(np.diag(covariance)), covariance.index)


def different_items(effect: Effect, schedule: Schedule) -> str | None:
    """A caution, if the effect sets different test items against each other."""
    if not effect.imbalance(schedule).in_items:
        return None
    if effect.versus_phase is None:
        compared = f"{quoted(effect.condition)} and {quoted(effect.versus)}"
        if len(schedule.phases) > 1:
            compared = f"in phase {quoted(effect.phase)}, {compared}"
    else:
        compared = f"the phases {quoted(effect.phase)} and {quoted(effect.versus_phase)}"
    return (
        f"The tests differ: {compared} have different items. A difference in their difficulty is part of an observed "
        "effect, though it is no effect of exposure. Predicted effects leave it out."
    )


def _random(factors: list[str], bar: str, group: str) -> str:
    return f"(1 + {'*'.join(factors)} {bar} {group})" if factors else f"(1 | {group})"
