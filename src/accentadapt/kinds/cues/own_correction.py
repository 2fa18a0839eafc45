"""A listener with a `correction` of its own hears other columns of the tokens than the study's cues."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.cues.base import CueListener
from accentadapt.errors import InputError, listing
from accentadapt.trials import Trials


def own_columns(cues: list[str], listener: str) -> dict[str, str]:
    """For each cue, the column that has it as this listener's correction leaves it."""
    return {cue: f"{cue} for {listener}" for cue in cues}


def with_own_cues(rows: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    if missing := [name for name in columns.values() if name not in rows]:
        raise InputError(
            f"this listener has a correction of its own, so it needs {listing(missing)}. Use study.tokens()."
        )
    return rows.assign(**{cue: rows[name] for cue, name in columns.items()})


@dataclass(frozen=True, eq=False)
class OwnCorrection:
    """It is `listener`, but takes each cue from its own one of the `columns`."""

    listener: CueListener
    columns: dict[str, str]

    @property
    def learn_in_test(self) -> bool:
        return self.listener.learn_in_test

    def expose(self, exposure: pd.DataFrame) -> Self:
        return replace(self, listener=self.listener.expose(with_own_cues(exposure, self.columns)))

    def predict(self, test: pd.DataFrame) -> pd.DataFrame:
        predicted = self.listener.predict(with_own_cues(test, self.columns))
        return predicted.assign(**{cue: test[cue] for cue in self.columns if cue in test})

    def predict_lists(self, trials: Trials) -> Floats:
        def as_heard() -> Trials:
            rows = with_own_cues(trials.rows, self.columns)
            return Trials(rows, trials.starts, trials.answered, trials.heard, trials.lists, trials.names)

        return self.listener.predict_lists(trials.once(tuple(self.columns.values()), as_heard, for_these_lists=True))
