"""How a simulated experiment is analysed: as `compare` would, or with the user's own formula."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from accentadapt.analysis.effects import EffectModel
from accentadapt.arrays import Floats, Integers
from accentadapt.design.own_trials import TRIAL_COLUMNS
from accentadapt.errors import AccentAdaptError, InputError, about, listing, nearest, quoted
from accentadapt.files.frames import typed
from accentadapt.stats.formula.evaluation import names_in
from accentadapt.stats.formula.matrices import Matrices, model_matrices
from accentadapt.stats.formula.terms import read_formula
from accentadapt.stats.mixed.fitting import Method, is_logistic
from accentadapt.stats.mixed.hypotheses import term_hypotheses
from accentadapt.stats.mixed.model import MixedModel
from accentadapt.tasks.base import Simulated, Task
from accentadapt.tasks.outcome import Outcome
from accentadapt.workflows.power.template import Template


class Sample(NamedTuple):
    """One experiment: its `rows` of the template, each with a `person` and `repeats`, and `scores` (scales, rows)."""

    rows: Integers
    person: Integers
    repeats: Integers
    scores: Floats


class Tested(NamedTuple):
    """All NaN for a fit that failed."""

    estimate: float = np.nan
    se: float = np.nan
    p: float = np.nan


class Analysis(Protocol):
    @property
    def formula(self) -> str: ...

    def tests(self, sample: Sample, rng: np.random.Generator) -> Iterator[Tested]:
        """One for each scale. A positive estimate is in the direction that is expected."""
        ...


@dataclass(frozen=True, eq=False)
class UsualAnalysis:
    """`matrices` are the template's. An experiment's are some of their rows, which is quicker than coding anew."""

    model: EffectModel
    matrices: Matrices

    @property
    def formula(self) -> str:
        return self.model.formula

    def tests(self, sample: Sample, rng: np.random.Generator) -> Iterator[Tested]:
        task = self.model.task
        matrices = task.repeated(self.matrices.take(sample.rows, {"participant": sample.person}), sample.repeats)
        for fit in _fits((replace(matrices, y=y) for y in sample.scores), self.model.method):
            if fit is None:
                yield Tested()
            else:
                test = self.model.test(fit, sample.person.max() + 1)
                yield Tested(test.estimate, test.se, test.p)


@dataclass(frozen=True, eq=False)
class OwnAnalysis:
    """`trials` has the template's rows with every column that a formula may use.

    `hypothesis` has the tested term's rows of weights on the coefficients. `p` is the listener's (outcomes, rows).
    """

    formula: str
    task: Task
    outcome: Outcome
    trials: pd.DataFrame
    p: Floats
    hypothesis: Floats

    @classmethod
    def of(cls, formula: str, term: str, task: Task, template: Template, example: Sample) -> Self:
        """`example` is a large experiment with the whole effect, which shows the way in which the term goes."""
        rng = np.random.default_rng(0)
        with about("power.formula"):
            analysis = cls(formula, task, template.outcome, _columns(template, formula), template.p(), np.empty(0))
            (matrices,) = analysis._matrices(example, rng)
        with about("power.term"):
            hypothesis = _hypothesis(term, matrices)
        share = matrices.y if matrices.trials is None else matrices.y / matrices.trials
        goes_down = (hypothesis @ np.linalg.lstsq(matrices.X, share)[0])[0] < 0
        return replace(analysis, hypothesis=-hypothesis if goes_down else hypothesis)

    def tests(self, sample: Sample, rng: np.random.Generator) -> Iterator[Tested]:
        df = self.task.df(sample.person.max() + 1, self.trials["condition"].nunique())
        for fit in _fits(self._matrices(sample, rng), lambda _: self.task.method):
            if fit is None or len(fit.estimates) != self.hypothesis.shape[1]:
                yield Tested()
            elif len(self.hypothesis) == 1:
                estimate, se, _, _, p = fit.test(self.hypothesis, df)[0]
                yield Tested(estimate, se, p)
            else:
                # A term with several coefficients has no direction.
                statistic, own_df = fit.joint_test(self.hypothesis)
                yield Tested(statistic, np.nan, fdtrc(len(self.hypothesis), df or own_df, statistic))

    def _matrices(self, sample: Sample, rng: np.random.Generator) -> Iterator[Matrices]:
        rows = self.trials.iloc[sample.rows].assign(participant=sample.person).reset_index(drop=True)
        sign = self.outcome.category_sign(rows)
        used = {name.name for name in names_in([read_formula(self.formula).response])}
        for y in sample.scores:
            scores = {"y": y, "rating": y, "wrong": 1 - y, "correct": np.where(sign > 0, y, 1 - y)}
            table = rows.assign(**scores)
            if "response" in used:
                written = self.task.written(Simulated(rows, y, 1, self.p[:, sample.rows]), self.outcome, None, rng)
                table["response"] = written["response"] if is_logistic(self.task.method) else y
            yield model_matrices(self.formula, table, logistic=is_logistic(self.task.method))


def _fits(each: Iterator[Matrices], method: Callable[[Matrices], Method]) -> Iterator[MixedModel | None]:
    """The scales differ only in their responses, so each fit starts from the last."""
    last = None
    for matrices in each:
        try:
            last = MixedModel.fit(matrices, method(matrices), last)
            yield last
        except AccentAdaptError:
            yield None


def _columns(template: Template, formula: str) -> pd.DataFrame:
    """The columns of lists.csv that the formula uses. The first condition and the first phase are the references."""
    trials = template.trials
    schedule = template.schedule
    used = [name.name for name in names_in(read_formula(formula).variables)]
    if "trial" in used and schedule.is_shuffled:
        raise InputError(
            "trial is not simulated where the order is random. Divide the test into phases, and use phase."
        )
    theirs = template.experiment.described(trials)
    theirs = typed(theirs[[name for name in theirs if name in used and name not in TRIAL_COLUMNS]])
    ours = trials[["trial", "item", "talker", "category", "target"]].assign(
        condition=pd.Categorical(trials["condition"], schedule.conditions),
        phase=pd.Categorical(trials["phase"], schedule.phases),
        # An item with no pair is a pair of its own, as in the usual analysis.
        pair=trials["unit"],
    )
    if (continuum := template.outcome.continuum) and "step" not in theirs:
        ours["step"] = continuum.centred(trials)
    if schedule.is_counterbalanced:
        ours["list"] = trials["list_name"]
    return ours.join(theirs[theirs.columns.difference(ours.columns)])


def _hypothesis(term: str, matrices: Matrices) -> Floats:
    """A term of the formula gets its Type III test, and a coefficient its own."""
    tests = {name: row[None] for name, row in zip(matrices.names, np.eye(len(matrices.names)))}
    tests |= term_hypotheses(matrices)
    # a:b is b:a.
    by_parts = {frozenset(name.replace(" ", "").split(":")): name for name in tests}
    name = by_parts.get(frozenset(term.replace(" ", "").split(":")))
    if name is None:
        raise InputError(f"the formula has no term {quoted(term)}.{nearest(term, tests)} It has {listing(tests, 30)}.")
    return tests[name]
