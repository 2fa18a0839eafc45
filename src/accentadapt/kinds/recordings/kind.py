"""A study's recordings as stimuli, and its listeners over their words."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers
from accentadapt.design.recipes import Lender, Recipe, recipes_of
from accentadapt.design.schedule import Schedule
from accentadapt.design.spec import StudySpec, TaskName
from accentadapt.design.stimuli import find_rows, stimulus_table
from accentadapt.design.where import Clauses, matching
from accentadapt.errors import InputError, about, counted, listing, quoted
from accentadapt.files.tables import Table
from accentadapt.kinds.base import Free, Kind, Predicted, Scores
from accentadapt.kinds.draws import with_fitted_medians
from accentadapt.kinds.forecast import Forecast
from accentadapt.kinds.recordings.collection import Recorded
from accentadapt.kinds.recordings.details import confusion_table, recording_table, talker_table
from accentadapt.kinds.recordings.listener import WordListener
from accentadapt.kinds.recordings.models import WORD_MODELS, FreeWords
from accentadapt.kinds.recordings.verdict import UNCHECKED_EFFECT, recording_verdict, what_was_checked
from accentadapt.listener import Listener
from accentadapt.stats.resampling import jackknife_limits
from accentadapt.tasks import Task
from accentadapt.tasks.recognition import Recognition
from accentadapt.trials import Trials

_RECORDING = ["talker", "item"]


class Recordings(Kind):
    """`rows` has one row for each recording, which is one stimulus."""

    tasks = ("transcription",)
    uncertain_in = "exposure"
    noun = "recording"
    digits = 3
    unchecked_effect = UNCHECKED_EFFECT

    def __init__(self, spec: StudySpec, folder: Path, lenders: Sequence[Lender] = ()) -> None:
        assert spec.recordings is not None
        self.source = spec.recordings
        self.recipes = recipes_of(spec, lenders, WORD_MODELS)
        self._folder = folder
        self._draws_read: dict[Path, str] = {}
        native = spec.prior.where if spec.prior else None
        self.recorded = Recorded(self.source, folder, native, spec.selecting_columns(), spec.columns_named())
        self.rows = self.recorded.rows
        self.prior_rows = self.recorded.is_native
        if len(twice := self.rows[self.rows.duplicated(_RECORDING)]):
            raise InputError(
                f"{self.recorded.table.name}: two recordings have one talker and item: "
                f"{listing(map(' '.join, twice[_RECORDING].to_numpy()))}. Give each an item of its own."
            )
        labels = self.rows[self.rows.columns.intersection([*_RECORDING, "pair"])]
        self.stimuli = stimulus_table(labels, scored=True, stratum=labels["talker"])

    @property
    def hashes(self) -> dict[Path, str]:
        return self.recorded.hashes | self._draws_read

    def task(self, name: TaskName) -> Task:
        return Recognition()

    def select(self, where: Clauses) -> Integers:
        return np.flatnonzero(matching(self.rows, where))

    def locate(self, trials: Table) -> Integers:
        if "item" not in trials.frame:
            raise InputError('each trial needs its recording: an "item" and its "talker", or its sound file as "item".')
        return find_rows(trials.frame, self.stimuli, ["item"], "the recordings")

    def rows_of(self, stimuli: Integers) -> Integers:
        return np.asarray(stimuli, dtype=np.intp)

    def described(self, stimuli: Integers) -> pd.DataFrame:
        return self.rows.iloc[stimuli]

    def keywords(self, stimuli: Integers) -> pd.Series:
        words = self.recorded.words
        return pd.Series([" ".join(word.spelling for word in words[own] if word.is_keyword) for own in stimuli])

    def check(self, schedule: Schedule) -> None:
        """Any recording can follow any other."""

    def notes(self, schedule: Schedule) -> list[str]:
        notes = list(self.recorded.table.notes)
        for name, own in schedule.tested_and_heard().items():
            notes.append(f"Also heard in the exposure of {quoted(name)}: {counted(len(own), 'test recording')}.")
        if native := int(self.prior_rows[schedule.answered["stimulus"].unique()].sum()):
            notes.append(f"Also in the prior, which flatters their accuracy: {counted(native, 'test recording')}.")
        return notes

    def cautions(self, schedule: Schedule) -> list[str]:
        return what_was_checked(self.recorded, self.listener(self.recipes[0]), has_exposure=bool(schedule.exposed))

    def listener(self, recipe: Recipe) -> Listener:
        if recipe.own is not None:
            with about(f"listeners.{recipe.name}"):
                return recipe.make_own(self._with_paths(np.flatnonzero(self.prior_rows)))
        given, read = with_fitted_medians(recipe, self._folder)
        self._draws_read |= read
        kappa = given.pop("kappa", WORD_MODELS[recipe.model].own_kappa)
        return WordListener(self.recorded, kappa, self.recorded.usual_weights._replace(**given))

    def free(self, recipe: Recipe) -> Free:
        if "free" not in recipe.parameters:
            return super().free(recipe)
        return FreeWords(cast(WordListener, self.listener(recipe)), recipe.parameters["free"])

    def settings(self, recipe: Recipe) -> dict[str, object]:
        listener = None if recipe.own else self.listener(recipe)
        return recipe.describe() | (listener.weights._asdict() if isinstance(listener, WordListener) else {})

    def provenance(self) -> dict[str, object]:
        return self.recorded.provenance()

    def presented(self, trials: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
        return self._with_paths(trials["stimulus"].to_numpy()), np.arange(len(trials) + 1)

    def _with_paths(self, positions: Integers) -> pd.DataFrame:
        """A user's own listener may want to open the files."""
        paths = np.array([str(sound.audio.path) for sound in self.recorded.sounds], dtype=object)
        return self.rows.iloc[positions].assign(path=paths[positions])

    def answer(self, listener: Listener, trials: Trials, which: Integers) -> Floats:
        return _p_correct(listener, trials.rows_of(which))[None]

    def scores(self, recipe: Recipe, forecast: Forecast, resamples: int) -> Scores:
        """Mean accuracy. Each word is left out of all tests in turn, whoever says it, so differences are paired."""
        schedule = forecast.schedule
        predicted = forecast.expected(recipe)
        trials = schedule.answered.assign(accuracy=predicted[0])
        word, words = pd.factorize(self.rows["text"].to_numpy()[trials["stimulus"]])
        sums = np.array([np.bincount(word[rows], predicted[0, rows], len(words)) for rows in schedule.tests.values()])
        sizes = np.array([np.bincount(word[rows], minlength=len(words)) for rows in schedule.tests.values()])
        others = sizes.sum(axis=1) - sizes.T
        without_each = (sums.sum(axis=1) - sums.T) / np.where(others > 0, others, np.nan)
        in_order = trials.iloc[np.concatenate(list(schedule.tests.values()))]
        return Scores(
            predicted=predicted,
            summary=in_order.groupby(["condition", "phase", "talker"], sort=False)["accuracy"].mean().reset_index(),
            measures=pd.DataFrame({"measure": ["accuracy"]}),
            headline={0: "accuracy"},
            estimates=(sums.sum(axis=1) / sizes.sum(axis=1))[:, None],
            replicates=without_each[..., None],
            limits=_limits,
        )

    def prediction_table(self, stimuli: Integers, predicted: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.rows[[*_RECORDING, "text"]].iloc[stimuli], pd.DataFrame({"p_correct": predicted[0]})

    def details(self, schedule: Schedule) -> tuple[dict[str, pd.DataFrame], list[str]]:
        return self._before_exposure(schedule.answered), []

    def _before_exposure(self, answered: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """For the first listener. One of the user's own has no mishearings to tell of."""
        positions = answered["stimulus"].unique()
        listener = self.listener(self.recipes[0])
        rows = self._with_paths(positions)
        confusions = confusion_table(listener, positions)
        recordings = recording_table(rows, _p_correct(listener, rows), confusions)
        return {"recordings": recordings, "talkers": talker_table(recordings), "confusions": confusions}

    def verdict(self, predicted: Predicted) -> list[str]:
        answered = predicted.schedule.answered
        tables = self._before_exposure(answered[answered["phase"] == predicted.schedule.phases[-1]])
        return recording_verdict(predicted, self.recipes[0].name, tables["recordings"], tables["talkers"])

    def disagreement(self, first: Floats, second: Floats, signs: Floats) -> Floats:
        """How far their accuracies differ, on average over the tests."""
        return np.abs(first - second)[:, 0].mean(axis=1)


def _p_correct(listener: Listener, rows: pd.DataFrame) -> Floats:
    predicted = listener.predict(rows)
    if "p_correct" in predicted and len(predicted) == len(rows):
        p = predicted["p_correct"].to_numpy(float)
        if ((p >= 0) & (p <= 1)).all():
            return p
    raise InputError("predict must return one row for each test recording, in order, with a p_correct from 0 to 1.")


def _limits(estimates: Floats, without_each_word: Floats) -> Floats:
    """The words of other tests change nothing, and must add no degrees of freedom."""
    is_idle = np.abs(without_each_word - estimates) < 1e-12
    is_idle &= (~is_idle).sum(axis=0) > 1
    return jackknife_limits(estimates, np.where(is_idle, np.nan, without_each_word))
