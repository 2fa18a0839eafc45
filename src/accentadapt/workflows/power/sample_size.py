"""From simulated power to the number of participants that it takes."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from accentadapt.analysis.effects import EffectModel
from accentadapt.analysis.population import Expectation
from accentadapt.arrays import Floats, group_sums
from accentadapt.design.spec import Variation
from accentadapt.workflows.power.analyses import UsualAnalysis
from accentadapt.workflows.power.template import Template

_MOST = 10_000


@dataclass(frozen=True, eq=False)
class PredictedEffect:
    """The listener's effect, on the scale of the analysis.

    Attributes
    ----------
    size, plausible
        Its own, and that of each plausible listener.
    between_units
        The variance of the units' own predicted effects, which the analysis cannot tell from random variation.
    drawn
        The variance of their effects that is drawn anew in each experiment.
    weights, codes
        An effect is the sum of `weights` times the template's rows. `codes` are rows whose effect is 1.
    """

    model: EffectModel
    size: float
    plausible: Floats
    units: int
    between_units: float
    drawn: float
    weights: Floats
    codes: Floats

    @classmethod
    def of(cls, analysis: UsualAnalysis, template: Template, variation: Variation, listeners: Expectation) -> Self:
        model = analysis.model
        weights = model.weights(analysis.matrices, template.trials["repeats"].to_numpy())
        gains = variation.slope * listeners.gain
        unit = pd.factorize(template.trials["unit"])[0]
        by_unit = template.units * group_sums(unit, (gains * weights).T, template.units)
        return cls(
            model=model,
            size=float(variation.slope * template.expected().gain @ weights),
            plausible=gains @ weights,
            units=template.units,
            between_units=float(pd.DataFrame(by_unit).var().mean()),
            drawn=model.factor * variation.item_effect_sd**2,
            weights=weights,
            codes=analysis.matrices.X[:, -1] / model.factor,
        )

    def equally_hard(self, listeners: Expectation) -> Expectation:
        """If the tests that are compared have different items, one being easier is no effect of exposure."""
        easier = listeners.unexposed @ self.weights
        return listeners._replace(unexposed=listeners.unexposed - np.outer(easier, self.codes))


class Needed(NamedTuple):
    """Participants in each condition, how that was found, and the most power that any number gives."""

    participants: float
    basis: str
    ceiling: float


def wilson(hits: Floats, n: int) -> tuple[Floats, Floats]:
    """95% limits of a Monte Carlo proportion."""
    z = ndtri(0.975)
    centre = (hits + z**2 / 2) / (n + z**2)
    margin = z * np.sqrt(hits * (n - hits) / n + z**2 / 4) / (n + z**2)
    return np.where(hits > 0, centre - margin, 0), np.where(hits < n, centre + margin, 1)


def sample_sizes(grid: pd.DataFrame, predicted: PredictedEffect | None, target: float) -> pd.DataFrame:
    """For each effect scale above 0. Without a `predicted` effect, nothing is said beyond the sizes simulated."""
    rows = [(scale, *_needed(own, predicted, target)) for scale, own in grid.groupby("effect_scale") if scale > 0]
    return pd.DataFrame(rows, columns=["effect_scale", *Needed._fields]).astype({"participants": "Int64"})


def _needed(simulated: pd.DataFrame, predicted: PredictedEffect | None, target: float) -> Needed:
    sizes = simulated["participants"].to_numpy()
    power = simulated["power"].to_numpy()
    largest = simulated.iloc[-1]
    larger = np.unique(np.ceil(np.geomspace(sizes[-1] + 1, max(_MOST, sizes[-1] + 1), 400)))
    beyond = _approximate_power(larger, largest, predicted) if predicted else np.array([np.nan])
    ceiling = np.maximum(beyond.max(), power.max())

    if power[0] >= target:
        return Needed(sizes[0], "at most", ceiling)
    if power.max() >= target:
        # In normal deviates, power is close to a line in the root of the size.
        above = np.argmax(power >= target)
        deviates = ndtri(np.clip(power[above - 1 : above + 1], 0.001, 0.999))
        root = np.interp(ndtri(min(target, 0.999)), deviates, np.sqrt(sizes[above - 1 : above + 1]))
        return Needed(np.ceil(root**2 - 1e-9), "interpolated", ceiling)
    if predicted is None:
        return Needed(np.nan, "more", np.nan)
    if not np.isfinite(ceiling) or largest["failed"] > largest["simulations"] / 10:
        return Needed(np.nan, "unknown", np.nan)
    if ceiling >= target:
        return Needed(larger[np.argmax(beyond >= target)], "extrapolated", ceiling)
    # The approximation cannot rule out what the simulations come close to.
    return Needed(np.nan, "unknown" if simulated["high"].max() >= target else "never", ceiling)


def _approximate_power(sizes: Floats, largest: pd.Series, predicted: PredictedEffect) -> Floats:
    """By a normal approximation, in which only the participants' part of the largest size's SE² shrinks."""
    scale = largest["effect_scale"]
    drawn = predicted.drawn / predicted.units
    of_items = drawn + scale**2 * predicted.between_units / predicted.units
    at_largest = np.maximum(largest["se"] ** 2 - of_items, 0.1 * largest["se"] ** 2)
    of_people = at_largest * largest["participants"] / sizes[:, None]

    people_df = len(predicted.model.effect.conditions) * (sizes[:, None] - 1)
    df = (of_items + of_people) ** 2 / (of_items**2 / max(predicted.units - 1, 1) + of_people**2 / people_df)
    threshold = stdtrit(df, 0.975) * np.sqrt(of_items + of_people)
    return ndtr((scale * predicted.plausible - threshold) / np.sqrt(drawn + of_people)).mean(axis=1)
