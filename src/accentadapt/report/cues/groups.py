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
            tested = tested.drop_duplicates("stimulus")
            test = kind.as_heard(tested["stimulus"].to_numpy()).assign(category=tested["category"].to_numpy(object))
            groups.append(Group(condition, kind.presented(heard)[0], test))
    return groups
