"""What the built-in listeners believe: their parameters, the error rates, and each new talker's accent."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from accentadapt.design.schedule import Schedule
from accentadapt.errors import quoted
from accentadapt.kinds.base import Kind
from accentadapt.segments.listeners import HierarchicalListener

_PARAMETERS = ["listener", "parameter", "value", "learned"]
_RATES = ["condition", "level", "accent", "talker", "error", "median", "low", "high"]
_ACCENTS = ["listener", "condition", "talker", "accent", "probability"]
_MOST_RATES = 100_000


def segment_details(kind: Kind, schedule: Schedule) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Rates and accents are for the end of each condition's first list."""
    heard = {}
    tested = {}
    for condition in schedule.conditions:
        exposure, test = schedule.example_of(condition)
        heard[condition] = kind.presented(exposure)[0]
        tested[condition] = kind.presented(test.drop_duplicates("stimulus"))[0]

    parameters = []
    accents = []
    rates = pd.DataFrame(columns=_RATES)
    notes: list[str] = []
    for recipe in kind.recipes:
        start = kind.listener(recipe)
        if not isinstance(start, HierarchicalListener):
            continue
        given = {*recipe.parameters, *start.fixed()}
        parameters += [
            (recipe.name, name, value, name not in given) for name, value in asdict(start.parameters).items()
        ]
        if recipe is kind.recipes[0]:
            rates, notes = _rates(start, heard)
        if start.infer_accent:
            for condition in schedule.conditions:
                inferred = _after(start, heard[condition]).accents(tested[condition])
                accents += [(recipe.name, condition, *row) for row in inferred.to_numpy()]
    tables = {
        "listener_parameters": pd.DataFrame(parameters, columns=_PARAMETERS),
        "rates": rates,
        "accents": pd.DataFrame(accents, columns=_ACCENTS),
    }
    return tables, notes


def _after(start: HierarchicalListener, words: pd.DataFrame) -> HierarchicalListener:
    return start.expose(words) if len(words) else start


def _rates(start: HierarchicalListener, heard: dict[str, pd.DataFrame]) -> tuple[pd.DataFrame, list[str]]:
    tables = []
    notes = []
    types = np.array(start.inventory.types)
    for condition, words in heard.items():
        listener = _after(start, words)
        talkers = words["talker"].unique()
        most = max(_MOST_RATES // len(heard) // (2 * len(talkers) + 1), 1)
        frequent = np.sort(np.argsort(-listener.heard.counts.sum(axis=0), kind="stable")[:most])
        if len(frequent) < len(types):
            notes.append(f"For {quoted(condition)}, the rates table has only the {most} most frequent errors.")
        tables.append(listener.rates(types[frequent], talkers).assign(condition=condition)[_RATES])
    return pd.concat(tables, ignore_index=True), notes
