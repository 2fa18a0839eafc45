"""The mixed model that tests an effect. `compare`, `bootstrap` and `power` all use this one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from accentadapt.arrays import Floats
from accentadapt.design.effects import Effect
from accentadapt.design.schedule import Schedule
from accentadapt.errors import quoted
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.model import MixedModel
from accentadapt.tasks import Task
from accentadapt.tasks.outcome import Outcome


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
    def formula(self) -> str:
        between = ["condition"] if self.effect.versus is not None else []
        phase = ["phase"] if self.effect.versus_phase is not None else []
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

    def contrast(self, matrices: Matrices) -> Floats:
        """The effect's weights on the coefficients, as one row."""
        return self.factor * np.eye(len(matrices.names))[-1:]

    def df(self, participants: int) -> float | None:
        return self.task.df(participants, len(self.effect.conditions))

    def test(self, model: MixedModel, participants: int) -> EffectTest:
        estimate, se, df, statistic, p = model.test(self.contrast(model.matrices), self.df(participants))[0]
        margin = stdtrit(df, 0.975) * se
        return EffectTest(estimate, se, df, statistic, p, estimate - margin, estimate + margin)

    def weights(self, matrices: Matrices, repeats: Floats | None = None) -> Floats:
        """The effect as a weighted sum of the rows' values, by least squares. For predictions, which have no noise."""
        root = np.ones(len(matrices.X)) if repeats is None else np.sqrt(repeats)
        return self.factor * np.linalg.pinv(matrices.X * root[:, None])[-1] * root


def different_items(effect: Effect, schedule: Schedule) -> str | None:
    """A caution, if the effect sets different test items against each other."""
    if not effect.imbalance(schedule).in_items:
        return None
    if effect.versus_phase is None:
        compared = f"{quoted(effect.condition)} and {quoted(effect.versus)}"
    else:
        compared = f"the phases {quoted(effect.phase)} and {quoted(effect.versus_phase)}"
    return (
        f"The tests differ: {compared} have different items. A difference in their difficulty is part of an observed "
        "effect, though it is no effect of exposure. Predicted effects leave it out."
    )


def _random(factors: list[str], bar: str, group: str) -> str:
    return f"(1 + {'*'.join(factors)} {bar} {group})" if factors else f"(1 | {group})"
