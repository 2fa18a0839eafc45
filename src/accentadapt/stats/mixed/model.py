"""`lmer` and `glmer`, and what can be asked of a fitted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from accentadapt.arrays import Floats, single_threaded
from accentadapt.errors import InputError, listing, nearest, quoted, require_choice
from accentadapt.options import known_options
from accentadapt.stats.formula.matrices import Codings, Matrices, model_matrices
from accentadapt.stats.formula.values import Level
from accentadapt.stats.mixed.fitting import Fit, Method, fit_matrices, is_logistic, profile_limits
from accentadapt.stats.mixed.grid import Combinations, grid_combinations
from accentadapt.stats.mixed.hypotheses import f_table, joint_test
from accentadapt.stats.mixed.logistic.binomial import lapse_rate, with_lapses
from accentadapt.stats.mixed.logistic.laplace import LogisticFit
from accentadapt.stats.mixed.logistic.lapses import fit_with_lapses
from accentadapt.stats.mixed.logistic.quadrature import QuadratureFit
from accentadapt.stats.mixed.prediction import linear_predictor, new_rows

TEST_COLUMNS = ["estimate", "se", "df", "statistic", "p"]
_TEST_INDEX = pd.Index(TEST_COLUMNS)


@known_options
def lmer(
    formula: str,
    data: pd.DataFrame,
    *,
    reml: bool = True,
    coding: Codings = None,
    weights: str | ArrayLike | None = None,
) -> "MixedModel":
    """A linear mixed model, with Satterthwaite's degrees of freedom as in lmerTest.

    Parameters
    ----------
    formula
        As in lme4, such as "rt ~ group * scale(trial) + (1 + scale(trial) | participant) + (1 | item)".
    data
        One row for each observation. Rows with a missing value are left out, with a warning.
    reml
        False fits by maximum likelihood.
    coding
        "treatment", "sum", "helmert" or "poly", for every factor or by name: {"group": "sum"}. By name it may also
        be your own contrasts, as a DataFrame with a row for each level. The default is R's: "poly" for an ordered
        factor, and otherwise "treatment".
    weights
        A column, or a number for each row. A row with twice the weight has half the residual variance.
    """
    matrices = model_matrices(formula, data, logistic=False, coding=coding, weights=weights)
    return MixedModel.fit(matrices, "REML" if reml else "ML")


@known_options
def glmer(
    formula: str,
    data: pd.DataFrame,
    *,
    lapse: bool = False,
    coding: Codings = None,
    weights: str | ArrayLike | None = None,
) -> "MixedModel":
    """A logistic mixed model, by Laplace's approximation.

    Parameters
    ----------
    formula
        As in lme4. The response is 0 or 1, true or false, a factor whose second level is a success, or
        `cbind(right, wrong)`.
    data, coding
        As for `lmer`.
    lapse
        True fits P = λ/2 + (1 − λ) logistic(η), where λ is the share of trials on which anyone just guesses. The
        model's `lapse` is its estimate, and the coefficients are for the other trials.
    weights
        A column, or a number for each row: how many trials the row stands for. The response is then a proportion.
    """
    if not isinstance(lapse, bool | np.bool_):
        raise InputError(f"lapse is True or False, not {quoted(lapse)}. Its rate is estimated.")
    matrices = model_matrices(formula, data, logistic=True, coding=coding, weights=weights)
    return MixedModel.fit(matrices, "logistic with lapses" if lapse else "logistic")


@dataclass(frozen=True, eq=False, repr=False)
class MixedModel:
    """A fitted model, as `lmer` and `glmer` return it. A fit that does not converge raises `ConvergenceError`."""

    matrices: Matrices
    method: Method
    _fit: Fit
    estimates: Floats
    covariance: Floats

    @classmethod
    def fit(cls, matrices: Matrices, method: Method, like: "MixedModel | None" = None) -> "MixedModel":
        """`like` is a fit to another response of the same matrices, whose work is reused."""
        with single_threaded():
            fit = fit_matrices(matrices, method, like._fit if like else None)
            return cls(matrices, method, fit, fit.estimates, fit.covariance)

    def refit(self, response: ArrayLike) -> "MixedModel":
        """The same model for a new response: one value, or number of successes, for each row that was fitted."""
        y = np.asarray(response, dtype=float)
        if y.shape != self.matrices.y.shape or not np.isfinite(y).all():
            raise InputError(f"the new response needs {self.n:,} finite numbers.")
        return self.fit(replace(self.matrices, y=y), self.method, self)

    def by_maximum_likelihood(self) -> "MixedModel":
        """The same model, refitted if it was fitted by REML."""
        return self.fit(self.matrices, "ML", self) if self.method == "REML" else self

    @property
    def by_quadrature(self) -> bool:
        """Whether the likelihood is summed over each level's effects, in place of Laplace's approximation."""
        return isinstance(self._fit, QuadratureFit)

    def by_laplace(self) -> "MixedModel":
        """The same model, refitted if it was fitted by quadrature."""
        if not self.by_quadrature:
            return self
        fit = fit_with_lapses(self.matrices, self._fit.theta, refine=False)
        return replace(self, _fit=fit, estimates=fit.estimates, covariance=fit.covariance)

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self.matrices.predictors.formula.text

    @property
    def n(self) -> int:
        """The number of rows that were fitted."""
        return len(self.matrices.y)

    @property
    def sigma(self) -> float:
        """The residual SD, of a row whose weight is 1. It is 1 for a logistic model."""
        return self._fit.sigma * self.matrices.mean_weight**0.5

    @property
    def lapse(self) -> float:
        """The share of trials that are guessed. It is 0 unless the model has lapses."""
        return self._fit.lapse if isinstance(self._fit, LogisticFit) else 0.0

    def lapse_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Wald's limits for the root of a lapse's odds, turned into rates. On that scale a rate near 0 has them too."""
        if not (isinstance(self._fit, LogisticFit) and self.method == "logistic with lapses"):
            raise InputError("this model has no lapses. Fit it with glmer and lapse=True.")
        root, se = self._fit.lapse_root
        low, high = _limits(pd.DataFrame({"estimate": [root], "se": se, "df": np.inf}), level).iloc[0]
        return lapse_rate(max(low, 0)), lapse_rate(high)

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood, as R's logLik. After a fit by REML, it is the restricted one."""
        return float(-self._fit.deviance / 2)

    @property
    def n_parameters(self) -> int:
        """How many parameters were estimated, including variances, correlations and any lapse rate."""
        # Every other method has a residual SD or a lapse rate.
        return len(self.estimates) + len(self._fit.theta) + (self.method != "logistic")

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Lower is better."""
        return -2 * self.log_likelihood + 2 * self.n_parameters

    @property
    def bic(self) -> float:
        """The Bayesian information criterion. Lower is better."""
        return float(-2 * self.log_likelihood + np.log(self.n) * self.n_parameters)

    @property
    def singular(self) -> bool:
        """Whether some variance is estimated at zero, or some correlation at ±1."""
        return self._fit.singular

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Each term's `estimate`, `se`, `df`, `statistic` and `p`. Logistic models have Wald z, with infinite df."""
        index = pd.Index(self.matrices.names, dtype=object, name="term")
        return pd.DataFrame(self.test(np.eye(len(index))), index, _TEST_INDEX.copy(), copy=False)

    @property
    def covariances(self) -> dict[str, pd.DataFrame]:
        """The covariance of each grouping factor's effects, as lme4's VarCorr."""
        roots = self._roots()
        tables = {}
        for grouping in self.matrices.groupings:
            root = roots[grouping.name]
            tables[grouping.name] = pd.DataFrame(root @ root.T, grouping.effects, grouping.effects)
        return tables

    @property
    def random_effects(self) -> dict[str, pd.DataFrame]:
        """The conditional modes by level, as lme4's ranef."""
        tables = {}
        for factor in self._fit.structure.factors:
            grouping = factor.grouping
            modes = self._fit.effects[factor.effects].reshape(-1, factor.k) @ factor.whitening.T
            tables[grouping.name] = pd.DataFrame(modes, list(grouping.levels), grouping.effects)
        return tables

    def test(self, contrasts: Floats, df: float | None = None, offset: Floats | float = 0.0) -> Floats:
        """TEST_COLUMNS for each row of `contrasts` (rows, terms). `df` replaces the model's own."""
        estimate = contrasts @ self.estimates + offset
        se = np.sqrt(np.sum(contrasts @ self.covariance * contrasts, axis=1))
        dfs = self._fit.df(contrasts) if df is None else np.full(len(se), df)
        statistic = estimate / se
        return np.column_stack([estimate, se, dfs, statistic, 2 * stdtr(dfs, -np.abs(statistic))])

    def joint_test(self, contrasts: Floats) -> tuple[float, float]:
        """The F for all the rows of `contrasts` being zero, and its denominator df."""
        return joint_test(contrasts, self._fit)

    def contrast(self, weights: Mapping[str, float] | Sequence[float], df: float | None = None) -> pd.Series:
        """The test of a weighted sum of coefficients, given by name or in order. `df` replaces the model's own."""
        names = self.matrices.names
        if isinstance(weights, Mapping):
            for name in set(weights) - set(names):
                raise InputError(
                    f"there is no term {quoted(name)}.{nearest(name, names)} The terms are {listing(names)}."
                )
            weights = [weights.get(name, 0) for name in names]
        if len(weights) != len(names) or not np.any(weights):
            raise InputError(f"a contrast needs {len(names)} weights, not all zero.")
        return pd.Series(self.test(np.array([weights], dtype=float), df)[0], TEST_COLUMNS)

    @known_options
    def confint(self, level: float = 0.95, *, method: Literal["wald", "profile"] = "wald") -> pd.DataFrame:
        """Confidence intervals for the fixed effects, as `low` and `high`.

        Parameters
        ----------
        level
            The intervals' coverage.
        method
            "wald" agrees with the tests in `coefficients`, and uses their df. "profile" agrees with
            likelihood-ratio tests, as R's confint does by default, and takes several fits for each limit.
        """
        require_choice("method", method, ["wald", "profile"])
        limits = _limits(self.coefficients, level)
        if method == "profile":
            model = self.by_maximum_likelihood()
            with single_threaded():
                limits[:] = profile_limits(model.matrices, model.method, model._fit, level)
        return limits

    def anova(self) -> pd.DataFrame:
        """Type III tests of each term, as lmerTest's anova: `num_df`, `den_df` (Satterthwaite), `F` and `p`.

        A linear model also has `sum_sq` and `mean_sq`. A logistic one has Wald's `chisq`, and an infinite `den_df`.
        To compare models, use `accentadapt.anova`.
        """
        return f_table(self.matrices, self._fit)

    @known_options
    def marginal_means(
        self,
        of: str | Sequence[str] = (),
        by: str | Sequence[str] = (),
        *,
        at: Mapping[str, Level | Sequence[Level]] | None = None,
        level: float = 0.95,
        df: float | None = None,
    ) -> pd.DataFrame:
        """Estimated means, as emmeans gives them: `estimate`, `se`, `df`, `low` and `high`.

        Other factors are averaged over with equal weights, and so are numbers with just two values. Other numbers
        are at their means. A logistic model's means are log odds, with `probability` and its limits beside them.

        Parameters
        ----------
        of, by
            The predictors whose combinations are wanted. A number is shown at each of its values or, if it has more
            than ten, at its mean and one SD to each side.
        at
            Values to use for some predictors instead, such as {"trial": [1, 50, 100]}.
        level
            The intervals' coverage.
        df
            Degrees of freedom to use in place of the model's own.
        """
        shown = [*_names(by), *_names(of)]
        wanted = grid_combinations(self.matrices.predictors, effects_of=[], shown=shown, at=at or {})
        if not wanted.weights.any(axis=1).all():
            raise InputError("the model fixes one of these means, since it has no intercept. Choose others with at.")
        tests = self._tests(wanted, df)
        table = tests[["estimate", "se", "df"]].join(_limits(tests, level))
        if is_logistic(self.method):
            log_odds = table[["estimate", "low", "high"]].to_numpy()
            table[["probability", "probability_low", "probability_high"]] = with_lapses(log_odds, self.lapse)
        return pd.concat([wanted.labels, table], axis=1)

    @known_options
    def simple_effects(
        self,
        of: str,
        by: str | Sequence[str] = (),
        df: float | None = None,
        *,
        at: Mapping[str, Level | Sequence[Level]] | None = None,
        level: float | None = None,
    ) -> pd.DataFrame:
        """The effect of a predictor at each value of others, with its test.

        A factor's effects are differences between its `marginal_means`, later level less earlier. A number's is
        its slope, through every term that uses it, at its mean or `at` the value given.

        Parameters
        ----------
        of
            A predictor, or an interaction such as "a:b".
        by, at, df
            As for `marginal_means`.
        level
            Give this to add intervals with that coverage, as `low` and `high`.
        """
        wanted = grid_combinations(self.matrices.predictors, effects_of=of.split(":"), shown=_names(by), at=at or {})
        if not wanted.weights.any(axis=1).all():
            raise InputError(f"the model has no term for {quoted(of)} here.")
        tests = self._tests(wanted, df)
        return pd.concat([wanted.labels, tests, *([] if level is None else [_limits(tests, level)])], axis=1)

    @known_options
    def predict(
        self,
        new: pd.DataFrame | None = None,
        *,
        random_effects: bool = True,
        allow_new_levels: bool = False,
        scale: Literal["link", "response"] = "link",
    ) -> Floats:
        """The model's prediction for each row, as R's predict. A row with a missing value gets NaN.

        Parameters
        ----------
        new
            Rows with the predictors' columns; by default, the rows that were fitted. scale(), poly() and mean()
            keep the values that they had in the fit.
        random_effects
            False predicts for an average participant and item, and needs no column for them.
        allow_new_levels
            True takes a participant or item that was not fitted as an average one, instead of refusing it.
        scale
            For a logistic model, "link" gives log odds and "response" gives probabilities.
        """
        require_choice("scale", scale, ["link", "response"])
        effects = self.random_effects if random_effects else {}
        if new is None:
            predicted = linear_predictor(self.matrices, self.estimates, effects, allow_new_levels)
        else:
            complete, matrices = new_rows(self.matrices, new, random_effects)
            predicted = np.full(len(new), np.nan)
            predicted[complete] = linear_predictor(matrices, self.estimates, effects, allow_new_levels)
        return with_lapses(predicted, self.lapse) if scale == "response" and is_logistic(self.method) else predicted

    def simulate(self, seed: int | np.random.Generator | None = None) -> Floats:
        """A new response for each row, with new random effects."""
        rng = np.random.default_rng(seed)
        matrices = self.matrices
        roots = self._roots()
        predicted = matrices.X @ self.estimates + matrices.offset
        for grouping in matrices.groupings:
            effects = rng.normal(size=(len(grouping.levels), len(grouping.effects))) @ roots[grouping.name].T
            predicted += np.sum(grouping.z * effects[grouping.codes], axis=1)
        if not is_logistic(self.method):
            return rng.normal(predicted, self.sigma / (1 if matrices.weights is None else np.sqrt(matrices.weights)))
        trials = 1 if matrices.trials is None else matrices.trials.astype(int)
        return rng.binomial(trials, with_lapses(predicted, self.lapse)).astype(float)

    def __repr__(self) -> str:
        lines = [
            self.formula,
            f"{self.method}, {self.n:,} rows; log-likelihood {self.log_likelihood:.2f}, BIC {self.bic:.2f}",
            self.coefficients.to_string(float_format="{:.4g}".format),
        ]
        for name, covariance in self.covariances.items():
            spreads = [f"{effect} {variance**0.5:.3g}" for effect, variance in zip(covariance, np.diag(covariance))]
            lines.append(f"SD by {name}: {', '.join(spreads)}")
        if self.method == "logistic with lapses":
            low, high = self.lapse_interval()
            lines.append(f"Lapse rate: {self.lapse:.3g} (95% interval {low:.3g} to {high:.3g})")
        if not is_logistic(self.method):
            lines.append(f"Residual SD: {self.sigma:.3g}")
        if self.singular:
            lines.append("Singular fit: a variance is at zero, or a correlation at ±1.")
        return "\n".join(lines)

    def _tests(self, wanted: Combinations, df: float | None) -> pd.DataFrame:
        return pd.DataFrame(self.test(wanted.weights, df, wanted.offset), columns=TEST_COLUMNS)

    def _roots(self) -> dict[str, Floats]:
        """For each grouping factor, a square root of its effects' covariance."""
        structure = self._fit.structure
        roots = structure.roots(self._fit.theta)
        return {f.grouping.name: self._fit.sigma * f.whitening @ root for f, root in zip(structure.factors, roots)}


def _names(predictors: str | Sequence[str]) -> list[str]:
    return predictors.split(":") if isinstance(predictors, str) else list(predictors)


def _limits(tests: pd.DataFrame, level: float) -> pd.DataFrame:
    if not 0.5 <= level < 1:
        raise InputError(f"level is a share such as 0.95, not {level}.")
    margin = stdtrit(tests["df"], (1 + level) / 2) * tests["se"]
    return pd.DataFrame({"low": tests["estimate"] - margin, "high": tests["estimate"] + margin})
