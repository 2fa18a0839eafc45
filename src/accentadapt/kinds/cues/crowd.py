"""A fitted listener whose participants differ, as a group of them would respond on average."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.listener import BatchedListener
from accentadapt.trials import Trials


@dataclass(frozen=True, eq=False)
class Crowds:
    """A batch whose members are crowds. Each is the mean of a run of `size` members of `people`."""

    people: BatchedListener
    size: int

    def expose(self, exposure: pd.DataFrame) -> Self:
        return replace(self, people=self.people.expose(exposure))

    def predict(self, test: pd.DataFrame) -> pd.DataFrame:
        return self.people.predict(test)

    def predict_lists(self, trials: Trials) -> Floats:
        each = self.people.predict_lists(trials)
        # People who differ only in how they learn are a single member until they have heard something.
        return each if len(each) == 1 else each.reshape(-1, self.size, *each.shape[1:]).mean(axis=1)
