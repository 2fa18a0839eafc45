"""A study's tokens as stimuli, and its listeners over their cues."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers
from accentadapt.cues.tokens import BLOCK
from accentadapt.design.continuum import Continuum
from accentadapt.design.recipes import Lender, Recipe, recipes_of
from accentadapt.design.schedule import BOTH, EXPOSURE, TEST, Schedule
from accentadapt.design.spec import StudySpec
from accentadapt.design.stimuli import LABELS, stimulus_table
from accentadapt.design.where import Clauses, matching
from accentadapt.errors import InputError, about, counted, listing, quoted
from accentadapt.files.numbers import MISSING
from accentadapt.files.speakers import model_labelled_note
from accentadapt.files.tables import Table
from accentadapt.kinds.base import Free, Kind, Plausible, Predicted, Scores
from accentadapt.kinds.cues import extrapolation, scoring, trial_tokens
from accentadapt.kinds.cues.borrowing import correction_for, require_same_cues
from accentadapt.kinds.cues.continuum import continuum_of, is_continuum, step_column, steps_in
from accentadapt.kinds.cues.correct import correct, corrected_units
from accentadapt.kinds.cues.listeners import CueListeners
from accentadapt.kinds.cues.models import CUE_MODELS
from accentadapt.kinds.cues.own_correction import own_columns, with_own_cues
from accentadapt.kinds.cues.token_table import read_tokens, with_categories
from accentadapt.kinds.cues.verdict import cue_verdict
from accentadapt.kinds.forecast import Forecast
from accentadapt.listener import Listener
from accentadapt.trials import Trials

MAX_CATEGORIES = 500


class Cues(Kind):
    """`rows` has the cues as measured, which is what a `where` means by them. `tokens` has them corrected."""

    tasks = ("categorization", "rating")
    uncertain_in = "listener"
    noun = "item"
    digits = 3

    def __init__(self, spec: StudySpec, folder: Path, seed: int, lenders: Sequence[Lender] = ()) -> None:
        assert spec.prior is not None and spec.tokens is not None
        self.spec = spec
        self.source = source = spec.tokens
        self.seed = seed
        self.cues = source.cues
        self.recipes = recipes_of(spec, lenders, CUE_MODELS)
        families = {recipe.family: recipe for recipe in self.recipes}
        wanted = {name: correction_for(recipe, spec) for name, recipe in families.items()}
        corrections = {name: own for name, own in wanted.items() if own is not None}
        self._is_corrected = bool(spec.correction or corrections)
        self.table = read_tokens(spec, source, folder, [spec.correction, *corrections.values()])
        corrected, self.context_effects, centre = correct(self.table.frame, self.cues, spec.correction, seed)

        complete = ~np.isnan(corrected).any(axis=1)
        stated = spec.prior.model_dump()["categories"]
        with about("prior"):
            self.prior_rows = matching(self.table.frame, spec.prior.where or []) & complete
            familiar_rows = matching(self.table.frame, spec.prior.familiar or []) & complete
        self.categories = tuple(sorted(stated or set(self.table.frame["category"][self.prior_rows]) - {""}))
        if len(self.categories) > MAX_CATEGORIES:
            raise InputError(
                f"the prior has {len(self.categories):,} categories, over the limit of {MAX_CATEGORIES}. "
                'Check that "category" is the right column.'
            )
        with about(self.table.name):
            self.rows = with_categories(self.table.frame, self.categories, source.decimal)
        self.tokens = self.rows.copy()
        self.tokens[self.cues] = corrected

        # The columns with cues as some listener hears them.
        self._heard_columns = list(self.cues)

        def listeners(tokens: pd.DataFrame, centre: pd.Series | None) -> CueListeners:
            familiar = tokens[familiar_rows] if spec.prior and spec.prior.familiar else None
            prior = None if stated else tokens[self.prior_rows]
            return CueListeners(self.cues, prior, stated, familiar, folder, seed, centre)

        self.listeners = listeners(self.tokens, centre)
        self.prior = self.listeners.rows
        # For those with a correction of their own, or from another study.
        self._special = {name: self._borrowed(own, own.lender) for name, own in families.items() if own.lender}
        for name, correction in corrections.items():
            columns = own_columns(self.cues, name)
            lent = self._special.get(name)
            with about(f"listeners.{name}"):
                own = correct(self.table.frame, self.cues, correction, seed, lent.centre if lent else None)
            self.tokens[list(columns.values())] = own.values
            self._heard_columns += columns.values()
            maker = lent or listeners(with_own_cues(self.tokens, columns), own.centre)
            self._special[name] = replace(maker, own_columns=columns)
        # A row for each stimulus. They start as the tokens, and trials that carry their own cues add to them.
        self._measured = self.rows
        self._corrected = self.tokens
        self.stimuli = self._labels(self.rows, self.tokens)

    def _borrowed(self, recipe: Recipe, lender: Lender) -> CueListeners:
        """A listener brings its own earlier experience."""
        theirs = lender.spec
        assert theirs.prior is not None and theirs.tokens is not None
        with about(lender.name):
            require_same_cues(theirs, self.spec)
            correction = recipe.parameters.get("correction", theirs.correction)
            if theirs.prior.where or theirs.prior.familiar or correction.center_talkers:
                origin = Cues(theirs, lender.folder, self.seed)
                maker = replace(origin._listeners_like(recipe), own_columns=None, hashes=origin.hashes)
            else:
                stated = theirs.prior.model_dump()["categories"]
                maker = CueListeners(theirs.tokens.cues, None, stated, None, lender.folder, self.seed)
            if (known := maker.prior.gaussians.categories) != self.categories:
                raise InputError(
                    f"its listeners know the categories {listing(known)}, but this study has "
                    f"{listing(self.categories)}. Give it the same; values can rename them."
                )
        return maker

    @property
    def units(self) -> dict[str, str]:
        return corrected_units(self.source.cue_units, self.cues, self.spec.correction)

    @property
    def hashes(self) -> dict[Path, str]:
        every = [self.listeners, *self._special.values()]
        return self.table.hashes | {path: digest for own in every for path, digest in own.hashes.items()}

    @property
    def describing_columns(self) -> list[str]:
        steps = [self.source.continuum] if self.source.continuum else []
        return [*self.cues, "accent", "options", *steps]

    def select(self, where: Clauses) -> Integers:
        return np.flatnonzero(matching(self.rows, where))

    def locate(self, trials: Table) -> Integers:
        """A trial's token is the same row of the tokens, or has its own cues, or is the token with its item."""
        frame = trials.frame
        responses = self.spec.responses
        assert responses is not None
        same_bytes = bool(trials.hashes) and set(trials.hashes.values()) == set(self.table.hashes.values())
        if (same_bytes or not self.source.has_file) and frame.index.isin(self.rows.index).all():
            measured = self.rows.loc[frame.index]
            corrected = self.tokens.loc[frame.index]
        elif set(self.cues) <= set(frame) and not self._is_corrected:
            measured = corrected = trial_tokens.carried(frame, self.source, self.categories, responses.decimal)
        else:
            return trial_tokens.by_item(frame, self.stimuli[: len(self.rows)], self.rows, self.cues, responses.decimal)

        distinct, token = trial_tokens.distinct(measured, self.cues, self.describing_columns)
        first = np.unique(token, return_index=True)[1]
        as_heard = distinct.assign(**{cue: corrected[cue].to_numpy()[first] for cue in self._heard_columns})
        before = len(self.stimuli)
        self._measured = trial_tokens.appended(self._measured, distinct)
        self._corrected = trial_tokens.appended(self._corrected, as_heard)
        self.stimuli = pd.concat([self.stimuli, self._labels(distinct, as_heard)], ignore_index=True)
        return before + token

    def rows_of(self, stimuli: Integers) -> Integers:
        return stimuli[stimuli < len(self.rows)]

    def described(self, stimuli: Integers) -> pd.DataFrame:
        return self._of(self._measured, stimuli)

    def as_heard(self, stimuli: Integers) -> pd.DataFrame:
        """These stimuli, with their cues corrected."""
        return self._of(self._corrected, stimuli)

    def sounds(self, stimuli: Integers) -> Integers:
        tokens = self.as_heard(stimuli)
        audible = [*self._heard_columns, *tokens.columns.intersection(["talker", "options"])]
        return tokens.groupby(audible, sort=False, dropna=False).ngroup().to_numpy()

    def _of(self, table: pd.DataFrame, stimuli: Integers) -> pd.DataFrame:
        rows = table.iloc[stimuli]
        # Tokens from a file and from trials have different columns.
        return (
            rows if table is self.rows or table is self.tokens else trial_tokens.without_empty_columns(rows, self.cues)
        )

    def _labels(self, measured: pd.DataFrame, corrected: pd.DataFrame) -> pd.DataFrame:
        scored = corrected[self.cues].notna().all(axis=1)
        labels = corrected[corrected.columns.intersection(LABELS)]
        if column := step_column(self.source):
            labels = labels.assign(step=steps_in(measured, column, self.source.decimal))
        return stimulus_table(labels, scored, stratum=corrected["category"])

    def continuum(self, schedule: Schedule) -> Continuum | None:
        tested = schedule.answered[schedule.answered["scored"]]
        if not is_continuum(self.source, tested, self.categories):
            return None
        heard = self.as_heard(tested["stimulus"].to_numpy())[self.cues].to_numpy()
        return continuum_of(self.source, tested["step"].to_numpy(), heard, self.listeners.prior.gaussians)

    def check(self, schedule: Schedule) -> None:
        trials = schedule.trials
        weighted = {name.removeprefix("prior_") for name in trials if name.startswith("prior_")}
        if unknown := weighted - set(self.categories):
            raise InputError(f"a block's label names {listing(unknown)}, but the prior has {listing(self.categories)}.")
        for test, rows in schedule.tests.items():
            if not schedule.answered["scored"].iloc[rows].any():
                raise InputError(f"every test row of {quoted(test.condition)} has a missing cue.")
        labels = trials["label"].where(trials["role"] != TEST, trials["category"])
        is_stray = ~labels.isin(["", *self.categories])
        if is_stray.any():
            stray = trials[is_stray].iloc[0]
            label = labels[is_stray].iloc[0]
            hint = " An unlabelled token has an empty cell." if label in MISSING else ""
            place = f"row {self._measured.index[stray['stimulus']]} of {self.table.name}"
            if schedule.own_trials:
                place = f"trial {stray['trial']} of participant {quoted(stray['list_name'])}"
            raise InputError(
                f"the {EXPOSURE if stray['role'] == EXPOSURE else TEST} of {quoted(stray['condition'])} has the "
                f"category {quoted(label)} ({place}), which the prior lacks: it has {listing(self.categories)}. "
                f"Correct the label, narrow the where, or widen the prior.{hint}"
            )
        if (trials["role"] == BOTH).any() and any(recipe.model == "observer" for recipe in self.recipes):
            raise InputError("the observer learns all at once, so it cannot learn trial by trial. Use an adaptor.")

    def notes(self, schedule: Schedule) -> list[str]:
        notes = [*self.table.notes, *model_labelled_note(self.rows, "token")]
        incomplete = self.tokens.index[self.tokens[self.cues].isna().any(axis=1)]
        if len(incomplete):
            notes.append(
                f"Left out for a missing cue: {counted(len(incomplete), 'row')} of the tokens "
                f"({listing((f'row {row}' for row in incomplete), quote=False)})."
            )
        if self.prior is not None and (unlabelled := int((self.prior["category"] == "").sum())):
            notes.append(f"Left out of the prior for having no category: {counted(unlabelled, 'row')}.")
        for condition, repeats in schedule.tested_and_heard().items():
            notes.append(f"Also heard in the exposure of {quoted(condition)}: {counted(len(repeats), 'test row')}.")
        fewest = schedule.heard.groupby(["list", "label"]).size().min()
        if self.recipes[0].model == "observer" and fewest < 4 * len(self.cues):
            notes.append(
                f"The observer rebuilds a category from only {fewest} exposure tokens, which is erratic over "
                f"{counted(len(self.cues), 'cue')}. An adaptor, which keeps some of the prior, is steadier."
            )
        return notes

    def _listeners_like(self, recipe: Recipe) -> CueListeners:
        return self._special.get(recipe.family, self.listeners)

    def listener(self, recipe: Recipe) -> Listener:
        return self._listeners_like(recipe).make(recipe)

    def varies(self, recipe: Recipe) -> bool:
        return self._listeners_like(recipe).varies(recipe)

    def plausible(self, recipe: Recipe, count: int, seed: int, trials: int) -> Iterator[Plausible]:
        batch = np.clip(4_000_000 // (trials * len(self.categories)), 1, 100)
        return self._listeners_like(recipe).plausible(recipe, count, int(batch), seed)

    def halved(self, recipe: Recipe, rng: np.random.Generator) -> list[Listener]:
        return self._listeners_like(recipe).halved(recipe, rng)

    def free(self, recipe: Recipe) -> Free:
        return self._listeners_like(recipe).free(recipe) if "free" in recipe.parameters else super().free(recipe)

    def exposure_range(self, recipe: Recipe, schedule: Schedule) -> dict[str, tuple[float, float]]:
        return extrapolation.ranges(self._exposures(recipe, schedule))

    def cautions(self, schedule: Schedule) -> list[str]:
        outside: dict[str, str | None] = {}
        for recipe in {recipe.family: recipe for recipe in self.recipes if recipe.is_fitted}.values():
            if "fitted_on" in recipe.parameters:
                prior = self._listeners_like(recipe).prior.gaussians
                within = dict(zip(prior.cues, np.sqrt(np.diag(prior.within))))
                lists = self._exposures(recipe, schedule)
                outside[recipe.family] = extrapolation.outside(recipe.parameters["fitted_on"], lists, within)
            elif recipe.lender:
                outside[recipe.family] = None
        return extrapolation.cautions(outside)

    def _exposures(self, recipe: Recipe, schedule: Schedule) -> pd.DataFrame:
        tokens = self.as_heard(schedule.heard["stimulus"].to_numpy())
        columns = self._listeners_like(recipe).own_columns or {}
        return extrapolation.described(schedule.heard, with_own_cues(tokens, columns)[self.cues])

    def presented(self, trials: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
        rows = self.as_heard(trials["stimulus"].to_numpy())
        told = {"category": trials["label"].to_numpy(object), BLOCK: trials["block"].to_numpy()}
        for name in trials.filter(regex="^prior_"):
            weights = trials[name].to_numpy()
            told[name] = np.where(np.isnan(weights), rows.get(name, np.nan), weights)
        return rows.assign(**told), np.arange(len(rows) + 1)

    def answer(self, listener: Listener, trials: Trials, which: Integers) -> Floats:
        names = [f"p_{category}" for category in self.categories]
        rows = trials.rows_of(which)
        rows = rows if rows.index.is_unique else rows.reset_index(drop=True)
        predicted = listener.predict(rows)
        if len(predicted) != len(which) or not set(names) <= set(predicted):
            raise InputError(f"predict must return one row for each test row, with the columns {listing(names)}.")
        p = _in_order_of(rows, predicted, self.cues[0])[names].to_numpy(dtype=float).T
        if not np.allclose(p.sum(axis=0), 1) or (p < 0).any():
            raise InputError(f"predict must return probabilities in {listing(names)} that sum to 1 in each row.")
        return p

    def scores(self, recipe: Recipe, forecast: Forecast, resamples: int) -> Scores:
        return scoring.cue_scores(recipe, forecast, resamples)

    def prediction_table(self, stimuli: Integers, predicted: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
        names = [f"p_{category}" for category in self.categories]
        return self.as_heard(stimuli), pd.DataFrame(predicted.T, columns=names)

    def details(self, schedule: Schedule) -> tuple[dict[str, pd.DataFrame], list[str]]:
        return {"context_effects": self.context_effects}, []

    def verdict(self, predicted: Predicted) -> list[str]:
        schedule = predicted.schedule.without_exposure()
        unexposed = Forecast(self, schedule, self.seed).expected(self.recipes[0])
        accuracies = scoring.Scorer(schedule, self.categories).score(unexposed[None])[0, :, 0]
        last = schedule.phases[-1]
        without = {test.condition: value for test, value in zip(schedule.tests, accuracies) if test.phase == last}
        return cue_verdict(predicted, [recipe.name for recipe in self.recipes], self.categories, without)

    def disagreement(self, first: Floats, second: Floats, signs: Floats) -> Floats:
        """The share of responses that would differ, on average over the tests."""
        return np.abs(first - second).sum(axis=1).mean(axis=1) / 2


def _in_order_of(rows: pd.DataFrame, predicted: pd.DataFrame, cue: str) -> pd.DataFrame:
    """A listener may have sorted or grouped the rows. That is undone if their index is kept, and else refused."""
    if predicted.index.is_unique and predicted.index.isin(rows.index).all():
        predicted = predicted.loc[rows.index]
    if cue in predicted:
        given = rows[cue].to_numpy()
        returned = predicted[cue].to_numpy()
        if not np.array_equal(given, returned) and np.array_equal(np.sort(given), np.sort(returned)):
            raise InputError("predict returned the test rows in another order. Keep their order, or their index.")
    return predicted
