"""Each condition's exposure and last test as tables of tokens, which is how the figures show them."""

from dataclasses import dataclass

import pandas as pd

from accentadapt.design.schedule import Schedule
from accentadapt.kinds.cues.kind import Cues


@dataclass(frozen=True, eq=False)
class Group:
    """Where a condition has several lists, this is its first. `test` has each token once."""

    name: str
    exposure: pd.DataFrame
    test: pd.DataFrame


def groups_of(kind: Cues, schedule: Schedule) -> list[Group]:
    groups = []
    for condition in schedule.conditions:
        if condition in {test.condition for test in schedule.tests}:
            heard, tested = schedule.example_of(condition)
            groups.append(Group(condition, kind.presented(heard)[0], tested_tokens(kind, tested)))
    return groups


def tested_tokens(kind: Cues, trials: pd.DataFrame) -> pd.DataFrame:
    once = trials.drop_duplicates("stimulus")
    return kind.as_heard(once["stimulus"].to_numpy()).assign(category=once["category"].to_numpy(object))
