"""Participants' responses, joined to the schedule and scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.effects import Effect
from accentadapt.design.exports import by_sound_file, trials_only
from accentadapt.design.repeats import check_repeats
from accentadapt.design.schedule import EXPOSURE, Cells, Schedule
from accentadapt.design.sources import open_source, require_known
from accentadapt.design.spec import ResponseSource
from accentadapt.design.stimuli import find_rows
from accentadapt.errors import InputError, about, counted, listing, quoted
from accentadapt.files.tables import Table, require_filled
from accentadapt.tasks import Task
from accentadapt.tasks.base import AnswerKey
from accentadapt.tasks.links.base import Expectation
from accentadapt.tasks.outcome import Outcome

_GIVEN = ["participant", "response", "rated_as", "keywords"]


@dataclass(frozen=True, eq=False)
class Responses:
    """`trials` has a row for each response: the participant, its trial's columns in the schedule, and its score.

    Its `cell` is one of the `cells`, whose trials' predictions are averaged for it. Those are a stimulus's repeats in
    one phase, or just one trial where the table says exactly what each participant heard.
    """

    source: ResponseSource
    task: Task
    outcome: Outcome
    schedule: Schedule
    cells: Cells
    trials: pd.DataFrame
    notes: list[str]
    # Before scoring, which leaves out different participants for different questions.
    given: pd.DataFrame
    # For each cell, as from `Kind.sounds`.
    sounds: Integers

    @classmethod
    def read(cls, experiment: Experiment, source: ResponseSource | None = None, within: bool = True) -> Self:
        """The study's own responses, unless another `source` is given. For `within`, see `Task.score`."""
        source = source or experiment.spec.responses
        assert source is not None
        task = experiment.task(source.task)
        schedule = experiment.own_trials.schedule if source.trial_by_trial else experiment.schedule
        table = experiment.own_trials.table if source.trial_by_trial else _planned_table(experiment, source, task)
        notes = list(table.notes)
        outcome = experiment.outcome(schedule, task)
        with about(table.name):
            if source.trial_by_trial:
                given, cells, cell = _in_own_trials(table.frame, schedule, task)
            else:
                given, cells, cell = _in_planned_trials(table.frame, schedule, bool(experiment.spec.conditions))
            require_filled(given, ["participant", *task.columns])
            trials = cells.table.iloc[cell].set_axis(given.index).assign(cell=cell)
            trials = trials.join(given[given.columns.intersection(_GIVEN)])
            key = AnswerKey(
                lambda: experiment.kind.keywords(trials["stimulus"].to_numpy()), lambda: experiment.marker(source)
            )
            trials = task.marked(trials, source, key, notes)
            if not source.trial_by_trial:
                answered = ~task.is_blank(trials, outcome)
                notes += _checked_repeats(given[answered], trials[answered], experiment, outcome, task)
            trials, left_out = task.score(trials, source, outcome, within)
        notes += left_out
        if schedule.own_trials and len(schedule.heard):
            labels = "with" if (schedule.heard["label"] != "").any() or not outcome.categories else "without"
            people = counted(len(schedule.lists), "participant")
            notes.append(f"Each of {people} learned from their own earlier trials, {labels} labels.")
        sounds = experiment.kind.sounds(cells.table["stimulus"].to_numpy())
        return cls(source, task, outcome, schedule, cells, trials, notes, given, sounds)

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same responses, in any order and under any names for their participants and conditions."""
        counts = pd.crosstab(self.given["participant"], self.given["response"]).to_numpy()
        return sha256(repr(sorted(np.sort(counts).tolist())).encode()).hexdigest()[:16]

    @cached_property
    def clusters(self) -> tuple[Integers, Integers]:
        """Each response's participant and unit: the two samples that a comparison of models is to hold beyond.

        A continuum's steps are fixed, so there the participants are the only sample.
        """
        participant = pd.factorize(self.trials["participant"])[0]
        return participant, participant if self.outcome.continuum else pd.factorize(self.trials["unit"])[0]

    @cached_property
    def participants(self) -> int:
        return int(self.clusters[0].max()) + 1

    @property
    def conditions(self) -> list[str]:
        """Those that have responses, in the study's order."""
        answered = set(self.trials["condition"].unique())
        return [condition for condition in self.schedule.conditions if condition in answered]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The `trials`, and the same again for any further thing that a response tells of. See `Task.every_score`."""
        return self.task.every_score(self.trials, self.outcome)

    def predicted(self, predictions: Floats) -> Floats:
        """Each response's p or log p (..., responses), from the schedule's (..., outcomes, answered trials)."""
        return self.outcome.predicted(self.trials, self.cells.mean(predictions))

    def expected(self, listener: Expectation) -> Expectation:
        """The same, for both parts of an expectation."""
        unexposed = self.predicted(listener.unexposed)
        return Expectation(unexposed, self.predicted(listener.at(1)) - unexposed)

    def for_effect(self, effect: Effect) -> Mask:
        """Which trials test an effect.

        A study may list a whole range of tokens, of which each group heard a part. Unless a curve is fitted, those that
        only one heard tell where its part lay, and not what it learned.
        """
        used = effect.is_in(self.trials)
        if self.outcome.labelled or self.outcome.continuum or effect.imbalance(self.schedule).in_items:
            return used.to_numpy()
        shared = used & self.trials["stimulus"].isin(self.shared_stimuli(effect))
        return (shared if shared.any() else used).to_numpy()

    def shared_stimuli(self, effect: Effect) -> pd.Index:
        """Those that have responses in each of the effect's tests."""
        heard = self.trials.loc[effect.is_in(self.trials), ["condition", "phase", "stimulus"]].drop_duplicates()
        tests = heard["stimulus"].value_counts()
        return tests.index[tests == len(effect.signs)]


def _planned_table(experiment: Experiment, source: ResponseSource, task: Task) -> Table:
    """A row for each trial, with the item that the study calls it by."""
    required = ["participant", "item", "response", *task.columns]
    optional = ["condition", "phase", "role", "list", "talker", "category", "pair", "keywords"]
    items = experiment.schedule.trials["item"].unique().tolist()
    table = open_source(source, experiment.folder, required, optional, items=items, of_people=True)
    experiment.hashes |= table.hashes
    notes = list(table.notes)
    with about(table.name):
        frame = by_sound_file(trials_only(table.frame, items, [], notes), items, experiment.kind.every_stimulus)
    # A table with a column for each item has one for the items of other lists too.
    is_blank = frame["response"] == ""
    if is_blank.any() and frame.index.astype(str).str.contains(", column ").all():
        shown_together = [frame[name] for name in ("item", "condition", "list", "phase") if name in frame]
        frame = frame[~is_blank.groupby(shown_together).transform("all")]
    return replace(table, frame=frame, notes=notes)


def _checked_repeats(
    given: pd.DataFrame, trials: pd.DataFrame, experiment: Experiment, outcome: Outcome, task: Task
) -> list[str]:
    """The steps of a continuum or a grid are played again and again, and a study need not say how often."""
    is_stated = experiment.spec.states_repeats
    if trials.empty or not (outcome.labelled or is_stated):
        return []
    played = experiment.schedule.answered.groupby(["list", "condition", "phase", "stimulus"]).size()
    most = played.groupby(["condition", "phase", "stimulus"]).max()
    planned = most.reindex(pd.MultiIndex.from_frame(trials[["condition", "phase", "stimulus"]]))
    # An item may be rated once as each category.
    stimulus = trials.groupby(["cell", *task.columns]).ngroup()
    return check_repeats(given, stimulus, planned.set_axis(trials.index), task.may_repeat and not is_stated)


def _in_own_trials(frame: pd.DataFrame, schedule: Schedule, task: Task) -> tuple[pd.DataFrame, Cells, np.ndarray]:
    for name in ("response", *task.columns):
        if name not in frame:
            raise InputError(f"there is no column {quoted(name)}, which this question needs. Add it.")
    each = np.arange(len(schedule.answered))
    return frame[(schedule.trials["role"] != EXPOSURE).to_numpy()], Cells(schedule.answered, each), each


def _in_planned_trials(
    frame: pd.DataFrame, schedule: Schedule, names_conditions: bool
) -> tuple[pd.DataFrame, Cells, np.ndarray]:
    if "role" in frame:
        frame = frame[frame["role"] != EXPOSURE]
    require_filled(frame, ["participant"])
    frame = _with_phase(_with_condition(frame, schedule, names_conditions), schedule)
    keys = ["condition", "phase"]
    # Without this column, a response is set against every list that has its stimulus in that phase.
    if schedule.is_counterbalanced and "list" in frame:
        frame = frame.assign(list_name=frame["list"])
        keys.append("list_name")
    cells = Cells.of(schedule.answered, [*keys, "stimulus"])
    return frame, cells, find_rows(frame, cells.table, [*keys, "item"], "the study's test")


def _with_condition(frame: pd.DataFrame, schedule: Schedule, names_conditions: bool) -> pd.DataFrame:
    if "condition" not in frame and len(schedule.conditions) > 1:
        raise InputError(
            'there is no column "condition", to say which group each participant is in. Name it with columns, or '
            "give it with pattern or constants."
        )
    if "condition" not in frame or (not names_conditions and frame["condition"].nunique() == 1):
        return frame.assign(condition=schedule.conditions[0])
    require_filled(frame, ["condition"])
    require_known(frame, "condition", schedule.conditions, "the study's conditions")
    groups = frame.drop_duplicates(["participant", "condition"])
    twice = groups["participant"][groups["participant"].duplicated()].unique()
    if len(twice):
        raise InputError(f"participant {listing(twice)} is in two conditions. Give different people different names.")
    return frame


def _with_phase(frame: pd.DataFrame, schedule: Schedule) -> pd.DataFrame:
    if len(schedule.phases) == 1:
        if "phase" in frame and frame["phase"].nunique() > 1:
            raise InputError(
                f"the responses have the phases {listing(frame['phase'].unique())}, but the study has one test. "
                "Add blocks with test = true, or leave the other phases out with exclude."
            )
        return frame.assign(phase=schedule.phases[0])
    if "phase" not in frame:
        _require_last_phase_alone(frame, schedule)
        return frame.assign(phase=schedule.phases[-1])
    for condition in schedule.conditions:
        phases = [test.phase for test in schedule.tests if test.condition == condition]
        require_known(frame[frame["condition"] == condition], "phase", phases, f"the tests of {quoted(condition)}")
    return frame


def _require_last_phase_alone(frame: pd.DataFrame, schedule: Schedule) -> None:
    """Responses that do not say their phase are taken as the last one's, unless there are too many for that."""
    last = schedule.answered[schedule.answered["phase"] == schedule.phases[-1]]
    most_played = last.groupby(["list", "item"]).size().max()
    if frame.groupby(["participant", "item"]).size().max() > most_played or not frame["item"].isin(last["item"]).all():
        raise InputError(
            f'the study has the phases {listing(schedule.phases)}, and the responses have no column "phase" to say '
            "which each is from. Add it."
        )
