"""`compare`: do the predictions match the responses?"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from accentadapt.arrays import Array
from accentadapt.errors import AccentAdaptError, InputError, quoted
from accentadapt.stats.evidence import bayes_factor, correlation, noise_ceiling
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.model import TEST_COLUMNS, Method, MixedModel
from accentadapt.stats.smoothing import Smooth, linearity
from accentadapt.study import folds
from accentadapt.study.analysis import Analysis, Design, Predictions
from accentadapt.study.compare_answer import compare_answer
from accentadapt.study.cue_design import CueDesign
from accentadapt.study.design import FINAL, contrasts, same_test
from accentadapt.study.responses import Responses
from accentadapt.study.result import Result

LABELS, MISMATCHING = "condition labels", "mismatching exposure"
_MOST_CONTRASTS = 45
_CELL = ["condition", "phase", "talker", "item", "category"]
_EFFECTS = [
    "listener",
    "condition",
    "versus",
    "observed",
    "se",
    "df",
    "statistic",
    "p",
    "low",
    "high",
    "singular",
    "predicted",
]


@dataclass(frozen=True, eq=False)
class Comparison:
    design: Design
    analysis: Analysis
    rating_by_rate: tuple[pd.DataFrame, Smooth] | None


@dataclass(frozen=True, eq=False)
class _Fitter:
    """Fits what can be fitted. A model that cannot leaves its cells empty and says why in a note."""

    analysis: Analysis
    notes: list[str] = field(default_factory=list)

    def fit(
        self, what: str, model: Matrices | tuple[str, pd.DataFrame], method: Method | None = None
    ) -> MixedModel | None:
        try:
            matrices = model if isinstance(model, Matrices) else self.analysis.matrices(*model)
            return MixedModel.fit(matrices, method or self.analysis.method)
        except AccentAdaptError as error:
            self.notes.append(f"No result for {what}: {error}")
            return None

    def bic(self, what: str, fixed: str, trials: pd.DataFrame) -> float:
        method: Method = "ML" if self.analysis.method == "REML" else "logistic"
        model = self.fit(what, (self.analysis.intercepts_formula(fixed), trials), method)
        return model.bic if model else np.nan

    def slope(self, what: str, control: str, trials: pd.DataFrame) -> Array:
        model = self.fit(what, (self.analysis.link_formula(control), trials))
        return model.coefficients.loc[self.analysis.predictor].to_numpy() if model else np.full(5, np.nan)


def compare(design: Design, seed: int, folder: Path) -> Result:
    responses = Responses.read(design, folder)
    analysis, trials, fitter = responses.analysis, responses.trials, _Fitter(responses.analysis)
    pairs = observed_contrasts(design, trials)
    if len(pairs) > 1:
        fitter.notes.append(f"The p-values of the {len(pairs)} contrasts are not corrected for their number.")
    observed = {pair: _observed(fitter, trials, pair) for pair in pairs[:_MOST_CONTRASTS]}
    cell, share = trials.groupby(_CELL, sort=False).ngroup().to_numpy(), (trials["y"] / trials["trials"]).to_numpy()
    who, group = (pd.factorize(trials[name])[0] for name in ("participant", "condition"))
    ceiling = noise_ceiling(cell, who, group, share, np.random.default_rng(seed))

    rows, effects, items, mismatching = [], [], [], {}
    for recipe in design.recipes:
        name, predictions = recipe.name, design.predictions(design.listener(recipe))
        own = trials.assign(**{analysis.predictor: analysis.predicted(trials, predictions)})
        cells = own.assign(observed=share, predicted=own[analysis.predictor]).groupby(_CELL, sort=False)
        items.append(cells[["observed", "predicted"]].mean().reset_index().assign(listener=name))
        # A listener that was fitted to these responses pays for its parameters too.
        fitted = isinstance(design, CueDesign) and recipe.is_fitted and design.listeners.free(recipe).size
        penalty = fitted * np.log(len(trials))
        link = fitter.slope(f"the link for {quoted(name)}", "", own)
        controlled = (
            fitter.slope(f"{quoted(name)} with condition as a control", " + condition", own) if pairs else link * np.nan
        )
        rows.append(
            {"listener": name, **dict(zip(["slope", "se", "df", "statistic", "p"], link))}
            | {"controlled_slope": controlled[0], "controlled_p": controlled[4]}
            | {
                "r_squared": correlation(*items[-1][["observed", "predicted"]].to_numpy().T) ** 2,
                "noise_ceiling": ceiling,
            }
            | {"bic": fitter.bic(f"the Bayes factors of {quoted(name)}", analysis.predictor, own) + penalty}
        )
        if (swapped := _mismatched(design, analysis, trials, predictions)) is not None:
            mismatching[name] = penalty + fitter.bic(
                f"mismatching {quoted(name)}", analysis.predictor, trials.assign(**{analysis.predictor: swapped})
            )
        for pair, (used, matrices, test) in observed.items():
            # Through the link, a difference in predictions becomes one on the responses' scale.
            difference = np.linalg.lstsq(matrices.X, own.loc[used.index, analysis.predictor])[0][-1]
            effects.append((name, *pair, *test, link[0] * difference))

    comparison = pd.DataFrame(rows)
    factors = _bayes_factors(design, comparison, _labels_bic(fitter, trials), mismatching)
    comparison = comparison.merge(factors.loc[factors["against"] == LABELS, ["listener", "bayes_factor", "evidence"]])
    tables = {
        "comparison": comparison,
        "observed_effects": pd.DataFrame(effects, columns=_EFFECTS),
        "bayes_factors": factors,
        "item_means": pd.concat(items, ignore_index=True)[["listener", *_CELL, "observed", "predicted"]],
        "folds": _folds(design, analysis, pairs, seed, fitter.notes),
    }
    rates, hashes = rating_by_rate(design, responses, folder)
    return Result(
        command="compare",
        title=design.spec.title,
        answer=compare_answer(analysis, trials, tables, rates),
        tables=tables,
        notes=[*responses.notes, *fitter.notes],
        settings={"effect_formula": analysis.effect_formula, "link_formula": analysis.link_formula()},
        inputs=responses.hashes | hashes,
        evidence=Comparison(design, analysis, rates),
    )


def observed_contrasts(design: Design, trials: pd.DataFrame) -> list[tuple[str, str]]:
    """Every pair of conditions that has responses, with that of `[power]` first."""
    pairs = contrasts(design.conditions)
    if design.spec.power and (first := design.spec.power.contrast):
        pairs = [first, *(pair for pair in pairs if set(pair) != set(first))] if first[0] != first[1] else pairs
    answered = set(trials.loc[trials["phase"] == FINAL, "condition"])
    return [pair for pair in pairs if set(pair) <= answered]


def _observed(fitter: _Fitter, trials: pd.DataFrame, pair: tuple[str, str]) -> tuple[pd.DataFrame, Matrices, list[Any]]:
    rows, matrices = fitter.analysis.effect_matrices(trials, pair)
    model = fitter.fit(f"{quoted(pair[0])} against {quoted(pair[1])}", matrices)
    if model is None:
        return rows, matrices, [np.nan] * (len(TEST_COLUMNS) + 3)
    test, limits = fitter.analysis.effect_test(model, rows)
    return rows, matrices, [*test, *limits, model.singular]


def _mismatched(design: Design, analysis: Analysis, trials: pd.DataFrame, predictions: Predictions) -> Array | None:
    """What listeners with the other conditions' exposure would predict, on average, if all share one test."""
    first, *others = design.conditions
    if not others or not same_test(design.conditions) or any(list(c.phases) != list(first.phases) for c in others):
        return None
    swapped = {
        (name, phase): np.mean([p for key, p in predictions.items() if key[0] != name and key[1] == phase], axis=0)
        for name, phase in predictions
    }
    return analysis.predicted(trials, swapped)


def _labels_bic(fitter: _Fitter, trials: pd.DataFrame) -> float:
    """A model that knows only which cell of the design a trial is in: training by test condition."""
    cells = trials.groupby(["condition", "phase", "talker" if fitter.analysis.task == "transcription" else "category"])
    return fitter.bic(f"the {LABELS}", "factor(cell)" if cells.ngroups > 1 else "1", trials.assign(cell=cells.ngroup()))


def _bayes_factors(
    design: Design, comparison: pd.DataFrame, labels: float, mismatching: dict[str, float]
) -> pd.DataFrame:
    """Each listener against the labels, against itself with the wrong exposure, and against the best of each grid."""
    bic, family = comparison.set_index("listener")["bic"], {recipe.name: recipe.family for recipe in design.recipes}
    best, rows = bic.dropna().groupby(family).idxmin(), []
    for name, own in bic.items():
        rivals = {LABELS: labels} | ({MISMATCHING: mismatching[name]} if mismatching else {})
        rivals |= {rival: bic[rival] for rival in best if family[rival] != family[name]}
        rows += [(name, rival, *bayes_factor(own, theirs)) for rival, theirs in rivals.items()]
    return pd.DataFrame(rows, columns=["listener", "against", "bayes_factor", "two_log_b", "evidence"])


def _folds(
    design: Design, analysis: Analysis, pairs: list[tuple[str, str]], seed: int, notes: list[str]
) -> pd.DataFrame:
    if isinstance(design, CueDesign) and design.prior is not None and analysis.labelled and pairs:
        if design.recipes[0].is_instance or design.recipes[0].is_fitted:
            return pd.DataFrame(columns=folds.COLUMNS)
        try:
            return folds.fold_effects(design, pairs[0], seed)
        except InputError as error:
            notes.append(f"No result for the folds: {error}")
    return pd.DataFrame(columns=folds.COLUMNS)


def rating_by_rate(
    design: Design, ratings: Responses, folder: Path
) -> tuple[tuple[pd.DataFrame, Smooth] | None, dict[Path, str]]:
    """Mean ratings against categorization rates, by item and condition, where the study has both."""
    if ratings.source.categorization is None:
        return None, {}
    if ratings.source.task != "rating":
        raise InputError('responses.categorization goes with task = "rating". Remove it.')
    source = ratings.source.model_copy(update={**dict(ratings.source.categorization), "task": "categorization"})
    choices = Responses.read(design, folder, source)
    means = {name: r.trials.groupby(_CELL)["y"].mean() for name, r in (("rate", choices), ("rating", ratings))}
    both = pd.DataFrame(means).dropna().reset_index()
    return (both, linearity(both["rate"], both["rating"])), choices.hashes
