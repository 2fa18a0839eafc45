"""What one effect is made of: the gain on each test stimulus."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.design.effects import Effect
from accentadapt.design.schedule import Cells, Schedule
from accentadapt.design.stimuli import LABELS
from accentadapt.kinds.base import Kind


def gains_by_stimulus(kind: Kind, schedule: Schedule, effect: Effect, predicted: Mapping[str, Floats]) -> pd.DataFrame:
    """gains.csv, from each listener's (outcomes, answered trials). It has the stimuli that both tests share.

    The `effect` is one test less another: between two conditions, or between two phases.
    """
    cells = Cells.of(schedule.answered, ["condition", "phase", "stimulus"])
    places = cells.table.rename_axis("cell").reset_index()
    by_test = places.pivot(index="stimulus", columns=["condition", "phase"], values="cell")
    first, second = (
        by_test[sorted(effect.signs, key=lambda test: -effect.signs[test])].dropna().astype(int).to_numpy().T
    )
    stimuli = cells.table.iloc[first].reset_index(drop=True)
    measure, outcome = _scored_on(kind, stimuli)
    named = stimuli[LABELS].assign(words=kind.words(stimuli["stimulus"].to_numpy()), measure=measure)

    tables = []
    for listener, own in predicted.items():
        scores = cells.mean(own)
        table = named.assign(score=scores[outcome, first], versus_score=scores[outcome, second])
        table["gain"] = table["score"] - table["versus_score"]
        ranked = table.dropna(subset="gain").sort_values("gain", ascending=False, kind="stable")
        about = {"listener": listener, **effect.columns}
        tables.append(ranked.assign(**about)[[*about, *ranked]])
    return pd.concat(tables, ignore_index=True)


def _scored_on(kind: Kind, stimuli: pd.DataFrame) -> tuple[str, np.ndarray]:
    """The measure, and which of a listener's outcomes it is for each stimulus."""
    first = np.zeros(len(stimuli), dtype=int)
    if not kind.categories:
        return ("accuracy" if kind.predicts_probabilities else "log_p"), first
    intended = pd.Index(kind.categories).get_indexer(stimuli["category"])
    return ("accuracy", intended) if (intended >= 0).all() else (f"p_{kind.categories[0]}", first)
