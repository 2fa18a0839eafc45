"""What is predicted of a study's recordings, and how much of that has been checked against people."""

import pandas as pd

from accentadapt.errors import counted, quoted
from accentadapt.kinds.base import Predicted
from accentadapt.kinds.recordings.collection import Recorded
from accentadapt.kinds.recordings.listener import WordListener
from accentadapt.listener import Listener
from accentadapt.phrases import proportion, with_interval

# For the default model on the test words of Alexander & Nygaard (2019), with and without native recordings.
# docs/recordings.md has the method.
_EXPLAINED = {True: "46% (32% where the natives said other words)", False: "42%"}
UNCHECKED_EFFECT = (
    "The size of a predicted effect of exposure has not been borne out. In the one experiment where it was checked, "
    "people gained a hundred times as much."
)


def recording_verdict(
    predicted: Predicted, listener: str, recordings: pd.DataFrame, talkers: pd.DataFrame
) -> list[str]:
    """`recordings` and `talkers` are those of the last phase's test."""
    lines = [
        f"Before any exposure, people are predicted to get {proportion(recordings['p_correct'].mean(), 2)} of the "
        f"keywords right, over {counted(len(recordings), 'test recording')}."
    ]
    if len(talkers) > 1:
        best, worst = (
            f"{quoted(row.talker)} ({proportion(row.p_correct, 2)})" for row in talkers.iloc[[0, -1]].itertuples()
        )
        lines[0] += f" Talkers range from {best} to {worst}."
    floor, ceiling = (int((recordings["at"] == level).sum()) for level in ("floor", "ceiling"))
    if floor or ceiling:
        lines.append(
            f"Exposure has little room to show on {floor + ceiling:,} of the recordings: {floor:,} at floor (too hard) "
            f"and {ceiling:,} at ceiling (too easy)."
        )
    return [*lines, *_conditions(predicted, listener)]


def _conditions(predicted: Predicted, listener: str) -> list[str]:
    schedule = predicted.schedule
    means = predicted.means[predicted.means["listener"] == listener]
    accuracy = means[means["condition"].isin(schedule.conditions)].set_index("condition")["estimate"]
    accuracy = accuracy.sort_values(ascending=False, kind="stable")
    if not schedule.exposed:
        return []
    lines = [
        f"Predicted accuracy is {', '.join(f'{proportion(p)} in {quoted(name)}' for name, p in accuracy.items())}."
    ]
    pair = predicted.planned or tuple(accuracy.index[:2])
    effects = predicted.effects[predicted.effects["listener"] == listener]
    for row in effects[effects["condition"].isin(pair) & effects["versus"].isin(pair)].itertuples():
        sign = 1 if row.condition == pair[0] else -1
        low, high = sorted([sign * row.low, sign * row.high])
        is_clear = low > 0 or high < 0
        verdict = "so it is no accident of the choice of words" if is_clear else "so neither is clearly better"
        difficulty = ", apart from how hard their different tests are" if predicted.baselines else ""
        lines[0] += (
            f" {quoted(pair[0])} less {quoted(pair[1])} is {with_interval(sign * row.difference, low, high)}"
            f"{difficulty}, {verdict}."
        )
    return lines


def what_was_checked(recorded: Recorded, listener: Listener, has_exposure: bool) -> list[str]:
    if not (isinstance(listener, WordListener) and listener.weights == listener.usual):
        line = "The first listener is not the built-in one with its usual weights, so our checks do not speak for it."
    elif not recorded.is_as_checked:
        line = (
            "Predictions with this model, layer or language have not been checked against people, so p_correct is not "
            "calibrated. Read it as a ranking, or run compare on a pilot."
        )
    else:
        has_natives = bool(recorded.is_native.any())
        line = (
            "Predicted difficulty has been checked against people on 96 Korean-accented words of one syllable. "
            f"{'With' if has_natives else 'Without'} native recordings, the share of their variation that it "
            f"explained was {_EXPLAINED[has_natives]}."
        )
        if any(len(words) > 1 for words in recorded.words):
            line += " It has not been checked on sentences, and takes no account of what their other words give away."
    return [line, *([UNCHECKED_EFFECT] if has_exposure else [])]
