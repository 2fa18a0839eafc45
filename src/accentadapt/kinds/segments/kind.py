"""A study's transcribed sentences as stimuli, and its listeners over their errors."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.recipes import Lender, Recipe, recipes_of
from accentadapt.design.schedule import Schedule
from accentadapt.design.spec import StudySpec
from accentadapt.design.stimuli import find_rows, stimulus_table
from accentadapt.design.where import Clauses, matching
from accentadapt.errors import InputError, about, counted, quoted
from accentadapt.files.tables import Table
from accentadapt.kinds.base import Free, Kind, Predicted, Scores
from accentadapt.kinds.draws import with_fitted_medians
from accentadapt.kinds.forecast import Forecast
from accentadapt.kinds.segments.details import segment_details
from accentadapt.kinds.segments.free import FreeSegments
from accentadapt.kinds.segments.models import SEGMENT_MODELS
from accentadapt.kinds.segments.scoring import segment_scores
from accentadapt.kinds.segments.transcriptions import Corpus
from accentadapt.kinds.segments.verdict import segment_verdict
from accentadapt.listener import Listener
from accentadapt.segments.listeners import HierarchicalListener
from accentadapt.trials import Trials

_SENTENCE = ["talker", "item"]
_OF_WORDS = ["word", "position", "row", "intended", "produced", "alignment", "errors"]


class Segments(Kind):
    """`rows` has one row for each aligned word. A stimulus is a talker's sentence, or what a `where` picks of it."""

    tasks = ("transcription",)
    # Inference is exact, and hundreds of error types leave learned parameters little doubt.
    uncertain_in = "exposure"
    noun = "sentence"
    digits = 1
    predicts_probabilities = False

    def __init__(self, spec: StudySpec, folder: Path, lenders: Sequence[Lender] = ()) -> None:
        assert spec.transcriptions is not None
        self.recipes = recipes_of(spec, lenders, SEGMENT_MODELS)
        self._folder = folder
        self._draws_read: dict[Path, str] = {}
        self.corpus = Corpus.read(spec.transcriptions, folder, spec.selecting_columns(), spec.columns_named())
        self.rows = self.corpus.words
        with about("prior"):
            self.prior_rows = matching(self.rows, (spec.prior and spec.prior.where) or [])
        self._sentence = self.rows.groupby(_SENTENCE, sort=False).ngroup().to_numpy()
        self._errors = self.rows["errors"].str.count("→").to_numpy()
        # Each stimulus's words. Whole sentences come first.
        self._words = self._by_sentence(np.arange(len(self.rows)))
        self._sentences = len(self._words)
        self._known = {words.tobytes(): stimulus for stimulus, words in enumerate(self._words)}
        self.stimuli = self._labels(self._words)
        self._tested: Integers | None = None
        self._naive: dict[str, Listener] = {}

    @property
    def hashes(self) -> dict[Path, str]:
        return self.corpus.hashes | self._draws_read

    def select(self, where: Clauses) -> Integers:
        picked = self._by_sentence(np.flatnonzero(matching(self.rows, where)))
        new = [words for words in picked if words.tobytes() not in self._known]
        if new:
            self._known |= {words.tobytes(): number for number, words in enumerate(new, start=len(self._words))}
            self._words += new
            self.stimuli = pd.concat([self.stimuli, self._labels(new)], ignore_index=True)
        return np.array([self._known[words.tobytes()] for words in picked])

    def locate(self, trials: Table) -> Integers:
        if "item" not in trials.frame:
            raise InputError(
                'each trial needs its sentence: an "item" that is in the transcriptions, and its "talker".'
            )
        return find_rows(trials.frame, self.stimuli[: self._sentences], ["item"], "the transcriptions")

    def rows_of(self, stimuli: Integers) -> Integers:
        return np.concatenate([np.empty(0, dtype=np.intp), *(self._words[stimulus] for stimulus in stimuli)])

    def described(self, stimuli: Integers) -> pd.DataFrame:
        distinct, place = np.unique(stimuli, return_inverse=True)
        words = self.rows.iloc[self.rows_of(distinct)]
        sentences = words.groupby(np.repeat(distinct, [len(self._words[stimulus]) for stimulus in distinct]))
        is_constant = (sentences.nunique(dropna=False) == 1).all()
        table = sentences.first()[[name for name in words if is_constant[name] and name not in _OF_WORDS]]
        if "text" not in table:
            table["text"] = sentences["word"].agg(" ".join).str.strip()
        return table.iloc[place]

    def keywords(self, stimuli: Integers) -> pd.Series:
        described = self.described(stimuli)
        return described.get("keywords", described["text"])

    def _by_sentence(self, words: Integers) -> list[Integers]:
        sentence = pd.factorize(self._sentence[words])[0]
        return np.split(words[np.argsort(sentence, kind="stable")], np.cumsum(np.bincount(sentence))[:-1])

    def _labels(self, sentences: Sequence[Integers]) -> pd.DataFrame:
        table = self.rows[_SENTENCE].iloc[[words[0] for words in sentences]]
        table = table.assign(errors=[self._errors[words].sum() for words in sentences])
        return stimulus_table(table, scored=True, stratum=table["talker"])

    def check(self, schedule: Schedule) -> None:
        if self._tested is None:
            self._tested = self.rows_of(schedule.answered["stimulus"].unique())

    def notes(self, schedule: Schedule) -> list[str]:
        repeats = {f"the exposure of {quoted(name)}": own for name, own in schedule.tested_and_heard().items()}
        counts = {place: len(self.rows_of(stimuli)) for place, stimuli in repeats.items()}
        counts["the prior"] = int(self.prior_rows[self.rows_of(schedule.answered["stimulus"].unique())].sum())
        notes = list(self.corpus.notes)
        for place, count in counts.items():
            if count:
                notes.append(f"Also heard in {place}, which flatters its log p: {counted(count, 'test row')}.")
        return notes

    def naive_listener(self, recipe: Recipe) -> Listener:
        """The listener before even the prior's rows. Parameters that are left out are learned outside the test."""
        if recipe.name not in self._naive:
            with about(f"listeners.{recipe.name}"):
                self._naive[recipe.name] = self._made(recipe)
        return self._naive[recipe.name]

    def _made(self, recipe: Recipe) -> Listener:
        if recipe.own is not None:
            return recipe.make_own(self.rows[:0])
        untested = self.rows if self._tested is None else self.rows.drop(index=self.rows.index[self._tested])
        given, read = with_fitted_medians(recipe, self._folder)
        self._draws_read |= read
        return SEGMENT_MODELS[recipe.model].listener.from_words(self.rows, learn_from=untested, **given)

    def free(self, recipe: Recipe) -> Free:
        if "free" not in recipe.parameters:
            return super().free(recipe)
        return FreeSegments(cast(HierarchicalListener, self.listener(recipe)), recipe.parameters["free"])

    def listener(self, recipe: Recipe) -> Listener:
        prior = self.rows[self.prior_rows]
        if prior.empty:
            return self.naive_listener(recipe)
        if recipe.own is not None and not recipe.is_instance:
            with about(f"listeners.{recipe.name}"):
                return recipe.make_own(prior)
        return self.naive_listener(recipe).expose(prior)

    def settings(self, recipe: Recipe) -> dict[str, object]:
        made = self._naive.get(recipe.name)
        return recipe.describe() | (asdict(made.parameters) if isinstance(made, HierarchicalListener) else {})

    def presented(self, trials: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
        stimuli = trials["stimulus"].to_numpy()
        return self.rows.iloc[self.rows_of(stimuli)], np.cumsum([0, *(len(self._words[own]) for own in stimuli)])

    def answer(self, listener: Listener, trials: Trials, which: Integers) -> Floats:
        # `predict` tells sentences apart by name, so one that is played twice is asked about once.
        names = pd.MultiIndex.from_frame(trials.rows[_SENTENCE].iloc[trials.starts[which]])
        contents = [trials.key_of(which[place : place + 1]) for place in range(len(which))]
        content, _ = pd.factorize(pd.Series(contents, dtype=object))
        first = np.unique(content, return_index=True)[1]
        # Different parts of one sentence share its name, and so are asked about in turn.
        turn = pd.Series(0, names[first]).groupby(level=[0, 1]).cumcount().to_numpy()
        log_p = np.empty(len(first))
        for now in (turn == number for number in range(turn.max() + 1)):
            log_p[now] = _log_p(listener.predict(trials.rows_of(which[first[now]])), names[first[now]])
        return log_p[None, content]

    def scores(self, recipe: Recipe, forecast: Forecast, resamples: int) -> Scores:
        return segment_scores(recipe, forecast)

    def prediction_table(self, stimuli: Integers, predicted: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.stimuli[[*_SENTENCE, "errors"]].iloc[stimuli], pd.DataFrame({"log_p": predicted[0]})

    def comparable(self, measures: pd.DataFrame, tests: Sequence[pd.DataFrame]) -> Mask:
        """Log probabilities of different sentences cannot be compared."""
        sentences = pd.concat([test.groupby("talker")["stimulus"].agg(frozenset) for test in tests], axis=1)
        return measures["talker"].isin(sentences.index[sentences.nunique(axis=1, dropna=False) == 1]).to_numpy()

    def details(self, schedule: Schedule) -> tuple[dict[str, pd.DataFrame], list[str]]:
        return segment_details(self, schedule)

    def verdict(self, predicted: Predicted) -> list[str]:
        return segment_verdict(predicted, self.recipes[0].name)

    def disagreement(self, first: Floats, second: Floats, signs: Floats) -> Floats:
        """Listeners' log probabilities differ by offsets that responses cannot reveal, so effects are compared."""
        return np.abs(signs @ (first - second)[:, 0])


def _log_p(predicted: pd.DataFrame, sentences: pd.MultiIndex) -> Floats:
    if {*_SENTENCE, "log_p"} <= set(predicted) and not predicted.duplicated(_SENTENCE).any():
        log_p = predicted.set_index(_SENTENCE)["log_p"].reindex(sentences).to_numpy(float)
        if np.isfinite(log_p).all():
            return log_p
    raise InputError("predict must return one row for each test sentence, with talker, item and a finite log_p.")
