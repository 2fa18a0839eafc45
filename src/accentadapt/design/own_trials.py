"""From a table with a row for each trial of each participant to a schedule."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.design.exports import by_sound_file, trials_only
from accentadapt.design.repeats import cause_of_repeats
from accentadapt.design.schedule import BOTH, EXPOSURE, LAST_PHASE, ONLY_CONDITION, TEST, Schedule
from accentadapt.design.sources import open_source, require_known
from accentadapt.design.spec import ResponseSource
from accentadapt.design.stimuli import LABELS, Stimuli
from accentadapt.errors import InputError, about
from accentadapt.files.numbers import read_numbers
from accentadapt.files.tables import Table, require_filled

# What a listener was led to hear, where that is not the trial's category.
HEARD_AS = "heard_as"
_OPTIONAL = ["condition", "phase", "role", HEARD_AS, "response", "rated_as", "keywords"]
# The columns that are about a trial, and not about its stimulus.
TRIAL_COLUMNS = ["participant", "trial", *_OPTIONAL]


@dataclass(frozen=True, eq=False)
class OwnTrials:
    """`table` has the user's rows, in the order of the schedule's."""

    schedule: Schedule
    table: Table

    @classmethod
    def read(
        cls,
        source: ResponseSource,
        folder: Path,
        stimuli: Stimuli,
        describing: Collection[str],
        kept: Collection[str] = (),
    ) -> Self:
        """`describing` names the columns with which a trial may carry its own stimulus, and `kept` any others."""
        weights = [f"prior_{category}" for category in stimuli.categories]
        others = [*describing, *weights]
        table = open_source(
            source, folder, ["participant"], [*_OPTIONAL, *LABELS], ["trial"], others, kept, of_people=True
        )
        with about(table.name):
            notes = list(table.notes)
            frame = trials_only(table.frame, stimuli.stimuli["item"], list(describing), notes)
            frame = _in_order(by_sound_file(frame, stimuli.stimuli["item"], stimuli.every_stimulus))
            table = Table(frame, table.name, table.hashes, notes)
            trials = pd.DataFrame(
                {
                    "list": pd.factorize(frame["participant"])[0],
                    "list_name": frame["participant"],
                    "condition": frame.get("condition", ONLY_CONDITION),
                    "trial": pd.to_numeric(frame["trial"], downcast="integer"),
                    "role": _roles(frame),
                    "stimulus": stimuli.locate(table),
                    "row": np.arange(len(frame)),
                    "block": 0,
                    "shuffled": -1,
                }
            )
            answered = trials["role"] != EXPOSURE
            if not answered.any():
                raise InputError(f'every trial is exposure. Give those that are answered the role "{TEST}".')
            require_filled(frame[answered], [name for name in ["phase"] if name in frame])
            for name in frame.columns.intersection(weights):
                trials[name] = read_numbers(frame, [name], source.decimal)[:, 0]
        trials["phase"] = frame.get("phase", LAST_PHASE)
        trials = trials.join(_labels(frame, trials["role"], source, stimuli.categories))
        return cls(Schedule.of(trials, stimuli.stimuli, own_trials=True), table)


def _in_order(frame: pd.DataFrame) -> pd.DataFrame:
    require_filled(frame, [name for name in ("participant", "condition") if name in frame])
    unnumbered = frame.duplicated(["participant", "trial"]) | frame["trial"].isna()
    if unnumbered.any():
        trial = frame.groupby(["participant", "trial"], dropna=False).ngroup()
        is_repeated = trial.duplicated(keep=False)
        cause = cause_of_repeats(frame[is_repeated], trial[is_repeated])
        raise InputError(
            f"row {unnumbered.idxmax()} has no trial number, or repeats one of its participant's. "
            + (cause or 'Name a column that counts through all the phases, as in columns = { trial = "trial_index" }.')
        )
    # Participants stay in the file's order, and so the conditions do.
    places = pd.DataFrame({"participant": pd.factorize(frame["participant"])[0], "trial": frame["trial"].to_numpy()})
    return frame.iloc[places.sort_values(["participant", "trial"]).index]


def _roles(frame: pd.DataFrame) -> pd.Series | str:
    if "role" not in frame:
        return BOTH
    require_known(frame, "role", [EXPOSURE, TEST, BOTH], "the roles")
    return frame["role"]


def _labels(frame: pd.DataFrame, role: pd.Series, source: ResponseSource, categories: Collection[str]) -> pd.DataFrame:
    """Each trial's intended `category` and its `label`, missing where they are the stimulus's own."""
    labels = frame.reindex(columns=["category"]).astype(object)
    if not categories:
        return pd.DataFrame(index=frame.index)
    labels["label"] = labels["category"]
    if HEARD_AS in frame:
        labels["label"] = frame[HEARD_AS].where(role != TEST, labels["category"])
    if "NA" not in categories:
        labels = labels.mask(labels == "NA", "")  # how R writes that there is no label
    if not source.labelled:
        labels["label"] = ""
        # A trial that is learned from without a label has no right answer either.
        labels["category"] = labels["category"].where(role != BOTH, "")
    return labels
