"""How a cue study's conditions compare, in plain words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from accentadapt.errors import listing, quoted
from accentadapt.kinds.base import Predicted
from accentadapt.phrases import proportion

RECOGNISED = 0.9
# A difference below half a percentage point is no benefit, however narrow its interval.
NEGLIGIBLE = 0.005
_MOST_LINES = 6


@dataclass(frozen=True)
class _Gain:
    """One condition's score less another's, with its 95% limits."""

    condition: str
    versus: str
    difference: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 and self.difference >= NEGLIGIBLE

    def reversed(self) -> "_Gain":
        return _Gain(self.versus, self.condition, -self.difference, -self.high, -self.low)

    def in_words(self, scores: pd.Series, subject: str = "predicted accuracy") -> str:
        is_drop = round(self.difference, 3) < 0
        size = self.reversed() if is_drop else self
        return (
            f"{subject} goes from {proportion(scores[self.versus])} in {quoted(self.versus)} to "
            f"{proportion(scores[self.condition])} in {quoted(self.condition)}, a {'drop' if is_drop else 'gain'} "
            f"of {proportion(abs(self.difference))} (95% interval {proportion(size.low)} to {proportion(size.high)})"
        )


_Gains = dict[tuple[str, str], _Gain]


def cue_verdict(
    predicted: Predicted, listeners: Sequence[str], categories: Sequence[str], unexposed: Mapping[str, float]
) -> list[str]:
    """The first listener's verdict, then a line for each other. `unexposed` is each accuracy without exposure."""
    headline, *others = listeners
    is_labelled = all(pd.notna(list(unexposed.values())))
    first = f"p_{categories[0]}"
    names = {"accuracy": "accuracy", first: f"mean probability of {quoted(categories[0])}"}

    lines = []
    accuracy = _scores(predicted, headline, "accuracy")
    if is_labelled and predicted.baselines:
        lines = _each_on_its_own_test(accuracy, _gains(predicted, headline, "accuracy"), unexposed)
    elif is_labelled:
        by_category = {category: _gains(predicted, headline, f"accuracy_{category}") for category in categories}
        lines = _on_one_test(predicted, accuracy, _gains(predicted, headline, "accuracy"), by_category, unexposed)

    probability = _scores(predicted, headline, first)
    if len(probability):
        opening = "The test tokens are unlabelled, so there is no accuracy"
        if is_labelled:
            opening = "Some test tokens are unlabelled, and accuracy leaves them out"
        lines.append(f"{opening}. Predicted {names[first]}: {_listed(probability)}.")
        if (gains := _gains(predicted, headline, first)) and not predicted.has_curves:
            largest = max(gains.values(), key=lambda gain: abs(gain.difference))
            lines.append(f"The largest effect on that: {largest.in_words(probability, 'it')}.")
    if predicted.baselines:
        lines.append(
            "The conditions have different tests, so a difference between their scores also reflects how hard those "
            "are. The effects table takes that part out."
        )

    measure = "accuracy" if is_labelled else first
    for name in others[:_MOST_LINES]:
        lines.append(
            f"Listener {quoted(name)} predicts {names[measure]}: {_listed(_scores(predicted, name, measure))}."
        )
    if others:
        first_other = len(lines) - len(others[:_MOST_LINES])
        lines[first_other] = f"That is what the listener model {quoted(listeners[0])} predicts. {lines[first_other]}"
    if len(others) > _MOST_LINES:
        lines.append(f"The summary table has all {len(listeners)} listener models.")
    return lines


def _scores(predicted: Predicted, listener: str, measure: str) -> pd.Series:
    means = predicted.means
    return means[(means["listener"] == listener) & (means["measure"] == measure)].set_index("condition")["estimate"]


def _gains(predicted: Predicted, listener: str, measure: str) -> _Gains:
    effects = predicted.effects
    rows = effects[(effects["listener"] == listener) & (effects["measure"] == measure)]
    if predicted.baselines:
        rows = rows[rows["versus"].isin(list(predicted.baselines.values()))]
    columns = rows[["condition", "versus", "difference", "low", "high"]]
    return {row[:2]: _Gain(*row) for row in columns.itertuples(index=False, name=None)}


def _between(gains: _Gains, condition: str, versus: str) -> _Gain:
    return gains[condition, versus] if (condition, versus) in gains else gains[versus, condition].reversed()


def _each_on_its_own_test(accuracy: pd.Series, gains: _Gains, unexposed: Mapping[str, float]) -> list[str]:
    lines = []
    for gain in sorted(gains.values(), key=lambda gain: -gain.difference):
        if gain.is_clear:
            lines.append(f"Exposure helps: {gain.in_words(accuracy)}.")
        else:
            reason = _reason(gain, accuracy[gain.condition], unexposed[gain.condition])
            lines.append(f"Exposure is not predicted to help: {gain.in_words(accuracy)}. {reason}")
    return lines


def _on_one_test(
    predicted: Predicted,
    accuracy: pd.Series,
    gains: _Gains,
    by_category: Mapping[str, _Gains],
    unexposed: Mapping[str, float],
) -> list[str]:
    conditions = list(unexposed)
    exposed = [name for name in conditions if name in predicted.schedule.exposed]
    if not gains or not exposed:
        lines = [f"Predicted accuracy: {_listed(accuracy[conditions])}."]
        if len(predicted.schedule.phases) == 1:
            for name in exposed:
                lines.append(f"Without its exposure, {quoted(name)} would have {proportion(unexposed[name])}.")
            lines.append("To predict an effect, add a condition with different exposure, or a pretest.")
        return lines

    ranked = list(accuracy[exposed].sort_values(ascending=False, kind="stable").index)
    control = next((name for name in conditions if name not in exposed), ranked[-1])
    over_control = [_between(gains, name, control) for name in ranked if name != control]
    first = next((gain for gain in over_control if gain.is_clear), over_control[0])
    lines = [f"{_opening(first, control in exposed)}: {first.in_words(accuracy)}."]
    if not first.is_clear:
        lines.append(_reason(first, accuracy[first.condition], unexposed[first.condition]))

    rest = [gain for gain in over_control if gain is not first]
    # Every drop is reported, however many conditions there are.
    shown = [gain for place, gain in enumerate(rest) if place < _MOST_LINES or gain.difference < 0]
    planned = predicted.planned
    if planned and control not in planned and len(set(planned) & set(exposed)) == 2:
        shown.insert(0, _between(gains, *planned))
    for gain in shown:
        verdict = "does better" if gain.is_clear else "does worse" if gain.high < 0 else "shows no clear benefit"
        lines.append(f"{quoted(gain.condition)} {verdict}: {gain.in_words(accuracy)}.")

    if first.difference > 0:
        lines += _harmed(by_category, first)
    if control in exposed:
        for name in exposed:
            if accuracy[name] < unexposed[name] - NEGLIGIBLE / 10:
                lines.append(
                    f"{quoted(name)} does worse than no exposure at all: a drop from {proportion(unexposed[name])} "
                    f"to {proportion(accuracy[name])}."
                )
    return lines


def _opening(gain: _Gain, all_are_exposed: bool) -> str:
    if gain.is_clear:
        return f"The exposure of {quoted(gain.condition)} does better" if all_are_exposed else "Exposure helps"
    if gain.difference >= NEGLIGIBLE:
        return "No condition is clearly better"
    if all_are_exposed:
        return "No exposure is predicted to do better than another"
    return "Exposure is not predicted to help"


def _harmed(by_category: Mapping[str, _Gains], overall: _Gain) -> list[str]:
    """An overall gain can hide a category that gets worse."""
    drops = []
    for category, gains in by_category.items():
        if gains:
            gain = _between(gains, overall.condition, overall.versus)
            if gain.high < 0 and gain.difference <= -NEGLIGIBLE:
                drops.append(f"{quoted(category)} by {proportion(-gain.difference)}")
    return [f"In {quoted(overall.condition)}, accuracy drops for {listing(drops, quote=False)}."] if drops else []


def _reason(gain: _Gain, accuracy: float, unexposed: float) -> str:
    if unexposed >= RECOGNISED:
        return (
            f"The test tokens are already recognised without exposure (accuracy {proportion(unexposed)}), "
            "so there is little to gain."
        )
    opening = f"The test tokens are hard without exposure (accuracy {proportion(unexposed)}), but"
    if accuracy - unexposed > gain.difference + NEGLIGIBLE:
        return f"{opening} the exposures are about equally informative about them."
    if gain.difference >= NEGLIGIBLE:
        return (
            "The gain is uncertain, because it depends on which test items, and which talkers and tokens of the prior, "
            "happen to be used. More of those would narrow the interval."
        )
    return f"{opening} the exposure is uninformative or misleading about them."


def _listed(scores: pd.Series) -> str:
    return ", ".join(f"{proportion(score)} in {quoted(name)}" for name, score in scores.items())
