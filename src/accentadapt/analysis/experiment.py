"""A study with its files read: what every workflow starts from."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from accentadapt.design.blocks import planned_schedule
from accentadapt.design.continuum import Continuum
from accentadapt.design.effects import Effect, chosen_effect
from accentadapt.design.own_trials import TRIAL_COLUMNS, OwnTrials
from accentadapt.design.recipes import Lender, Recipe
from accentadapt.design.schedule import Schedule
from accentadapt.design.spec import Power, ResponseSource, StudySpec, TaskName
from accentadapt.errors import InputError, listing, quoted
from accentadapt.kinds import open_kind
from accentadapt.kinds.forecast import Forecast
from accentadapt.tasks import Task
from accentadapt.tasks.outcome import Outcome
from accentadapt.tasks.typed import Marker


class Experiment:
    """The settings, the `kind` of evidence with its stimuli and listeners, and the schedule of trials."""

    def __init__(self, spec: StudySpec, folder: Path, seed: int, lenders: Sequence[Lender] = ()) -> None:
        self.spec = spec
        self.folder = folder
        self.seed = seed
        self.kind = open_kind(spec, folder, seed, lenders)
        # The files that have been read, beside the kind's own.
        self.hashes: dict[Path, str] = {}
        self._schedules: list[Schedule] = []
        self._planned = None
        if spec.has_plan:
            self._planned = self._checked(planned_schedule(spec.conditions, spec.test, self.kind))

    @property
    def recipes(self) -> list[Recipe]:
        return self.kind.recipes

    @property
    def schedule(self) -> Schedule:
        """What is to be played: the study file's conditions or, if it has none, the participants' own trials."""
        if self._planned is not None:
            return self._planned
        if not self.spec.has_own_trials:
            raise InputError("this question needs a [test] table, or responses with trial_by_trial = true. Add one.")
        return self.own_trials.schedule

    @cached_property
    def own_trials(self) -> OwnTrials:
        assert self.spec.responses is not None
        describing = self.kind.describing_columns
        own = OwnTrials.read(self.spec.responses, self.folder, self.kind, describing, self.spec.columns_named())
        self._checked(own.schedule)
        self.hashes |= own.table.hashes
        return own

    def forecast(self, schedule: Schedule) -> Forecast:
        return Forecast(self.kind, schedule, self.seed)

    def described(self, trials: pd.DataFrame) -> pd.DataFrame:
        """What the user's tables say of each of the schedule's trials: of its stimulus, and in its own row."""
        table = self.kind.described(trials["stimulus"].to_numpy()).reset_index(drop=True)
        if "row" not in trials:
            return table
        own = self.own_trials.table.frame
        others = [name for name in own if name not in (*table, *TRIAL_COLUMNS) and not name.startswith("prior_")]
        return table.join(own[others].iloc[trials["row"]].reset_index(drop=True))

    def marker(self, source: ResponseSource) -> Marker:
        """What scores typed responses."""
        marker = Marker.read(source.scoring, self.spec.dictionaries, self.folder)
        self.hashes |= marker.hashes
        return marker

    def task(self, name: TaskName) -> Task:
        if name not in self.kind.tasks:
            raise InputError(
                f"the task for this kind of study is one of {listing(self.kind.tasks)}, not {quoted(name)}."
            )
        task = self.kind.task(name)
        return task.along(self.continuum) if self.continuum else task

    @cached_property
    def continuum(self) -> Continuum | None:
        return self.kind.continuum(self.schedule)

    @property
    def planned_continuum(self) -> Continuum | None:
        """None unless the planned task makes a curve of it."""
        return self.continuum and self.planned_task.continuum

    def outcome(self, schedule: Schedule, task: Task) -> Outcome:
        return Outcome.of(schedule.answered, self.kind.categories, task.continuum)

    @property
    def plan(self) -> Power:
        return self.spec.power or Power()

    @property
    def planned_task(self) -> Task:
        """The task that participants will be given."""
        responses = self.spec.responses
        return self.task(self.plan.task or (responses.task if responses else self.kind.tasks[0]))

    def named_effect(self, schedule: Schedule) -> Effect | None:
        """The effect that [power] names, if it names one that this schedule has."""
        if self.plan.contrast is None and self.plan.phases is None:
            return None
        try:
            return chosen_effect(schedule, self.plan.contrast, self.plan.phases, "power")
        except InputError:
            # `power` says what is wrong with it. Other questions do not depend on it.
            return None

    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for schedule in self._schedules for note in self.kind.notes(schedule)))

    def cautions(self) -> list[str]:
        return list(dict.fromkeys(line for schedule in self._schedules for line in self.kind.cautions(schedule)))

    def _checked(self, schedule: Schedule) -> Schedule:
        self.kind.check(schedule)
        self._schedules.append(schedule)
        return schedule
