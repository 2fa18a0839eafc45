"""How a segment study's conditions compare, in plain words."""

import numpy as np
import pandas as pd

from accentadapt.errors import quoted
from accentadapt.kinds.base import Predicted
from accentadapt.phrases import number

_MOST_LINES = 8


def segment_verdict(predicted: Predicted, listener: str) -> list[str]:
    """A line for each test talker."""
    schedule = predicted.schedule
    means = predicted.means
    means = means[(means["listener"] == listener) & means["condition"].isin(schedule.conditions)]
    effects = predicted.effects[predicted.effects["listener"] == listener]
    unexposed = next((name for name in schedule.conditions if name not in schedule.exposed), None)
    lines = []
    for talker, rows in means.groupby("talker", sort=False):
        log_p = rows.set_index("condition")["estimate"].sort_values(ascending=False, kind="stable")
        lines.append(f"For talker {quoted(talker)}, {_best(log_p, effects[effects['talker'] == talker], unexposed)}")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"The summary table has all {len(lines)} test talkers."]
    return [*lines, f"A higher log p means that the listener {quoted(listener)} better expects the talker’s errors."]


def _best(log_p: pd.Series, effects: pd.DataFrame, unexposed: str | None) -> str:
    top_two = list(log_p.index[:2])
    between = effects[effects["condition"].isin(top_two) & effects["versus"].isin(top_two)]
    if between.empty:
        scores = ", ".join(f"{number(value)} in {quoted(name)}" for name, value in log_p.items())
        caution = " Only conditions with the same test can be compared." if len(log_p) > 1 else ""
        return f"predicted log p is {scores}.{caution}"

    best, second = top_two
    effect = between.iloc[0]
    low, high = (effect["low"], effect["high"]) if effect["condition"] == best else (-effect["high"], -effect["low"])
    interval = f"95% interval {number(low)} to {number(high)}" if np.isfinite(low) else "one sentence gives no interval"
    lead = f"predicted log p {number(log_p[best])}, {number(abs(effect['difference']))} above {quoted(second)}"
    if low > 1e-6:
        line = f"{quoted(best)} does best: {lead} ({interval})."
    else:
        line = f"no condition is clearly best: {quoted(best)} has {lead} ({interval})."

    if unexposed not in log_p:
        return line
    if unexposed not in top_two:
        line += f" That is {number(log_p[best] - log_p[unexposed])} above no exposure."
    drops = log_p[unexposed] - log_p
    worse = [f"{quoted(name)} by {number(drop)}" for name, drop in drops[drops > 0.05].items()]
    return f"{line} Worse than no exposure: {', '.join(worse)}." if worse else line
