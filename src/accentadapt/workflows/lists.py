"""`lists`: each participant's trials, ready to run, and with simulated responses to rehearse the analysis on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from accentadapt.analysis.effects import EffectModel, effect_models
from accentadapt.analysis.expectations import Expectations
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.pilot import Pilot, planned_variation
from accentadapt.analysis.population import Population
from accentadapt.design.effects import Effect, every_effect
from accentadapt.design.own_trials import HEARD_AS, TRIAL_COLUMNS
from accentadapt.design.schedule import EXPOSURE, Schedule
from accentadapt.design.stimuli import beside_ours
from accentadapt.errors import InputError, counted, quoted
from accentadapt.files.limits import MAX_ROWS
from accentadapt.phrases import percent, with_interval
from accentadapt.tasks.base import Simulated
from accentadapt.tasks.links.base import Expectation
from accentadapt.tasks.outcome import Outcome

_MOST_EFFECTS = 50


@dataclass(frozen=True, eq=False)
class Dealt:
    """The `words` of each row of the lists, and the `scale` of any simulated effects."""

    planned: Schedule
    words: list[str]
    scale: str


def lists(experiment: Experiment, participants: int, simulate: bool, effect_scale: float) -> Findings:
    planned = experiment.schedule
    planned.require_one_group_each()
    schedule = _dealt(planned, participants, experiment.seed)
    outcome = experiment.outcome(schedule, experiment.planned_task)
    lengths = [len(rows) for rows in schedule.lists]
    length = f"{min(lengths):,}" + (f" to {max(lengths):,}" if np.ptp(lengths) else "")
    groups = f", {participants:,} in each condition" if len(planned.conditions) > 1 else ""
    answer = [f"Lists for {counted(len(lengths), 'participant')}{groups}, with {length} trials each."]
    if planned.is_shuffled:
        answer.append("Each participant has an order of their own. The same seed gives the same lists again.")

    given = experiment.planned_task.asked(schedule.answered, outcome)
    tables = {}
    settings: dict[str, object] = {"participants": participants, "simulate": simulate}
    if simulate:
        rehearsal = _Rehearsal(experiment, schedule, outcome, effect_scale)
        given = given.join(rehearsal.responses())
        tables["simulated_effects"] = rehearsal.effects()
        answer += rehearsal.answer(tables["simulated_effects"])
        settings |= {"effect_scale": effect_scale, "variation": experiment.planned_task.in_use(rehearsal.variation)}
    return Findings(
        command="lists",
        title=experiment.spec.title,
        answer=answer,
        tables={"lists": _table(experiment, schedule, given, planned.is_counterbalanced), **tables},
        notes=_uneven(planned, participants),
        settings=settings,
        evidence=Dealt(
            planned, experiment.kind.words(schedule.trials["stimulus"].to_numpy()), experiment.planned_task.scale
        ),
    )


def _lists_by_condition(schedule: Schedule) -> dict[str, list[int]]:
    firsts = schedule.trials["condition"].iloc[[rows[0] for rows in schedule.lists]].to_numpy()
    return {condition: np.flatnonzero(firsts == condition).tolist() for condition in schedule.conditions}


def _dealt(planned: Schedule, participants: int, seed: int) -> Schedule:
    """A list for each participant. They take the conditions in turn, and within those the lists.

    So an experiment that stops early is still as balanced as it can be.
    """
    choices = _lists_by_condition(planned)
    dealt = [own[turn % len(own)] for turn in range(participants) for own in choices.values()]
    sizes = [len(planned.lists[number]) for number in dealt]
    if sum(sizes) > MAX_ROWS:
        raise InputError(f"the lists have {sum(sizes):,} trials, over the limit of {MAX_ROWS:,}. Ask for fewer.")
    played = [planned.shuffle(planned.lists[number], [seed, 4, person]) for person, number in enumerate(dealt)]
    trials = planned.trials.iloc[np.concatenate(played)].reset_index(drop=True)
    person = np.repeat(np.arange(len(dealt)), sizes)
    trials = trials.assign(version=trials["list_name"], list=person, list_name=(person + 1).astype(str), shuffled=-1)
    return Schedule(trials.assign(trial=trials.groupby("list").cumcount() + 1), own_trials=True)


def _uneven(planned: Schedule, participants: int) -> list[str]:
    if not planned.is_counterbalanced:
        return []
    return [
        f"The {len(own)} lists of {quoted(condition)} are not used equally often. Ask for a multiple of {len(own)}."
        for condition, own in _lists_by_condition(planned).items()
        if participants % len(own)
    ]


def _table(experiment: Experiment, schedule: Schedule, given: pd.DataFrame, is_counterbalanced: bool) -> pd.DataFrame:
    """`given` has the columns that only answered trials have."""
    trials = schedule.trials
    ours = trials[["condition", "trial", "phase", "role", "item"]].copy()
    ours.insert(0, "participant", trials["list"] + 1)
    if is_counterbalanced:
        ours["list"] = trials["version"]

    theirs = experiment.described(trials)
    theirs = theirs.drop(columns="item", errors="ignore")
    # Read back, a column of the user's with one of these names would be taken for ours.
    theirs = theirs.rename(columns={name: f"{name}_original" for name in TRIAL_COLUMNS})
    if "category" in theirs:
        theirs["category"] = trials["category"]
    if (trials["label"] != trials["category"]).any():
        theirs[HEARD_AS] = trials["label"].where(trials["role"] != "test", "")
    for name in trials.filter(regex="^prior_"):
        theirs[name] = trials[name].fillna(theirs.get(name, np.nan))

    answered = trials.index[trials["role"] != EXPOSURE]
    return beside_ours(ours, theirs, given.astype(str).set_axis(answered).reindex(trials.index, fill_value=""))


class _Rehearsal:
    """One simulated experiment, with the participants and items that `power` would draw."""

    def __init__(self, experiment: Experiment, schedule: Schedule, outcome: Outcome, effect_scale: float) -> None:
        self._experiment = experiment
        self._schedule = schedule
        self._outcome = outcome
        self._scale = effect_scale
        self._task = experiment.planned_task
        self._effects: list[Effect] = every_effect(schedule, experiment.named_effect(schedule))[:_MOST_EFFECTS]
        self._pilot = Pilot.of(experiment, self._effects[0] if self._effects else None)

        answered = schedule.answered.assign(cell=np.arange(len(schedule.answered)))
        self._trials = trials = outcome.oriented(answered[answered["scored"]])
        expectations = Expectations(experiment, schedule)
        whole = expectations.expected()
        self._p = whole.at(1)[:, trials["cell"]]
        listener = Expectation(*(outcome.predicted(trials, part) for part in whole))
        self.variation = planned_variation(experiment, self._pilot.variation if self._pilot else None, listener, trials)
        people = expectations.of_participants()
        people = people and Expectation(*(outcome.predicted(trials, part) for part in people))
        self._population = Population.of(self._task, self.variation, outcome, trials, listener, people)
        self._levels = self._population.levels(listener, trials, effect_scale)
        self._gain = self._levels - self._population.levels(listener, trials, 0)

    def responses(self) -> pd.DataFrame:
        """For the answered trials. One whose token has a missing cue gets no response."""
        rng = np.random.default_rng([self._experiment.seed, 5])
        trials = self._trials
        out_of = self._task.out_of(self.variation)
        rows = np.arange(len(trials))
        y = self._population.scores(self._levels, rows, trials["list"].to_numpy(), np.full(len(rows), out_of), rng)
        simulated = Simulated(trials, y, out_of, self._p)
        written = self._task.written(simulated, self._outcome, self._experiment.spec.responses, rng)
        return written.astype(str).reindex(self._schedule.answered.index, fill_value="")

    def effects(self) -> pd.DataFrame:
        """What was put in, as `compare` measures it."""
        trials = self._trials.assign(participant=self._trials["list"], y=0.0, trials=1)
        rows = []
        for model in self._models():
            used = model.effect.is_in(trials)
            size = model.weights(model.matrices(trials[used])) @ self._gain[used]
            rows.append({**model.effect.columns, "effect": size, "difference": 2 * size, "measure": model.measure})
        columns = ["condition", "versus", "phase", "versus_phase", "effect", "difference", "measure"]
        return pd.DataFrame(rows, columns=columns)

    def _models(self) -> list[EffectModel]:
        first = self._experiment.plan.measure
        return [model for effect in self._effects for model in effect_models(self._task, self._outcome, effect, first)]

    def answer(self, effects: pd.DataFrame) -> list[str]:
        source = "the pilot" if self._pilot else self._task.published
        lines = [
            f"The responses are simulated, from {quoted(self._experiment.recipes[0].name)} at {percent(self._scale)} "
            f"of its effect. Participants and items vary as in {source}, unless the study says otherwise."
        ]
        for model in self._models()[:1]:
            lines.append(
                f"For {model.effect.described(self._schedule)}, the difference in {model.in_words} that was put in is "
                f"{with_interval(effects['difference'].iloc[0], unit=model.scale)}. If the study is given lists.csv as "
                "its responses, compare should find about that."
            )
        lines.append(
            "Simulated people depart from the listener as real ones do, and may be far less accurate. So these "
            "responses rehearse the test of an effect, but fit may not recover the listener’s parameters from them."
        )
        return lines
