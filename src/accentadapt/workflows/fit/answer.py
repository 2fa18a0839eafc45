"""First whether the best listener describes the responses at all, then its rivals, and last its parameters."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats
from accentadapt.errors import counted, listing, quoted
from accentadapt.phrases import number, p_value, percent, proportion, significant
from accentadapt.stats.lattice import even_sample
from accentadapt.workflows.fit.fitted import Fitted
from accentadapt.workflows.fit.left_out import IN_TURN
from accentadapt.workflows.fit.unmoving import is_any_repeated

_MOST_RIVALS = 6
_MOST_PARAMETERS = 10
# Below this noise ceiling, finding no misfit says little.
_LEAST_CEILING = 0.5
# A 90% interval that holds this much of the prior is little more than the prior.
_PRIOR_SHARE = 0.75
_PRIOR_DRAWS = 4000


def fit_answer(tables: Mapping[str, pd.DataFrame], listeners: Mapping[str, Fitted], responses: Responses) -> list[str]:
    adequacy = tables["adequacy"].iloc[0]
    best = adequacy["listener"]
    misses = tables["misses"][tables["misses"]["listener"] == best]
    parameters = _parameters(best, listeners[best], responses)
    doubtful = parameters and _fails(adequacy)
    return [
        _against_noise(adequacy, len(listeners) == 1, responses),
        *_against_never_learning(adequacy, responses),
        *_where_it_misses(misses, adequacy["misfit_p"] < 0.05, responses),
        *_against_rivals(tables["comparison"]),
        *_unequal_footing(listeners),
        *(_carried(tables["left_out"]) if "left_out" in tables else []),
        *_against_their_priors(listeners),
        *([f"As {quoted(best)} misses so much, its parameters say little about people."] if doubtful else []),
        *parameters,
    ]


def _fails(row: pd.Series) -> bool:
    return bool(row["misfit_p"] < 0.05 and row["r2"] < row["ceiling"] / 2)


def _against_noise(row: pd.Series, is_alone: bool, responses: Responses) -> str:
    name = quoted(row["listener"]) if is_alone else f"The best listener, {quoted(row['listener'])},"
    if np.isnan(row["r2"]):
        return f"{name} cannot be set against the noise, which takes mean responses of several people that differ."
    if row["misfit_p"] >= 0.05 and row["ceiling"] < _LEAST_CEILING:
        verdict = "cannot be judged on responses as noisy as these"
    elif row["misfit_p"] >= 0.05:
        verdict = "describes the responses as well as their noise can show"
    elif _fails(row):
        verdict = "does not describe the responses"
    else:
        verdict = "describes the responses only in part"
    counts_items = row["misfit_p"] < 0.05 and not responses.outcome.continuum
    items = " Whatever sets an item apart, unknown to the listener, counts as a miss." if counts_items else ""
    digits = 1 if row["ceiling"] > 0.95 else 0
    explained = percent(row["r2"], digits) if row["r2"] > 0 else "none"
    return (
        f"{name} {verdict}. Over {counted(int(row['means']), 'mean response')}, its typical miss is "
        f"{proportion(row['rmse'])} (RMSE), where noise alone would give {proportion(row['noise'])} "
        f"({p_value(row['misfit_p'])}). It explains "
        f"{explained} of their variance, and the noise ceiling is {percent(row['ceiling'], digits)}.{items}"
    )


def _against_never_learning(row: pd.Series, responses: Responses) -> list[str]:
    if np.isnan(row["learning"]):
        if responses.schedule.heard.empty and len(responses.schedule.tests) == 1:
            return []
        if is_any_repeated(responses):
            return ["It is as good as a listener that never learns: it gives an item the same response in every test."]
        return ["It cannot be set against a listener that never learns, as no item was answered in two tests."]
    gap = _gap(abs(row["learning"]), row["learning_se"])
    better = f"{'better' if row['learning'] > 0 else 'worse'} than a listener that never learns"
    if row["learning_is_clear"]:
        return [f"It predicts the responses {better} (by {gap})."]
    if row["clear_on_these_items"]:
        return [f"On these items it does {better}, but so unevenly that this may not hold for others (by {gap})."]
    side = "ahead" if row["learning"] > 0 else "behind"
    return [
        f"It is not clearly better or worse than a listener that never learns ({side} by {gap}). That is a weak test "
        "of whether people learned, and compare has the direct one."
    ]


def _gap(difference: float, se: float) -> str:
    return f"{number(difference)} in log probability" + (f", SE {number(se)}" if np.isfinite(se) else "")


def _where_it_misses(misses: pd.DataFrame, is_beyond_noise: bool, responses: Responses) -> list[str]:
    if misses.empty:
        return []
    gap = misses["observed"] - misses["fitted"]
    excess = misses["responses"] * (gap**2 - misses["se"] ** 2)
    worst = misses.loc[excess.idxmax()]
    groupings = [name for name in ("condition", "phase") if misses[name].nunique() > 1]
    place = [_stimulus(worst, responses), *(f"in {name} {quoted(worst[name])}" for name in groupings)]
    _, score = responses.task.axis_titles(responses.outcome)
    score = f"share heard as {worst['about']}" if "about" in worst else score
    point = (
        f"{' '.join(place)}, where the {score} is {proportion(worst['observed'], 2)} and it expects "
        f"{proportion(worst['fitted'], 2)}"
    )
    if not is_beyond_noise:
        return [f"Its worst miss, which may be chance, is {point}."]
    parts = []
    for name in groupings:
        most = excess.groupby(misses[name]).mean().idxmax()
        own = misses[name] == most
        rmse = np.sqrt(np.average(gap[own] ** 2, weights=misses["responses"][own]))
        parts.append(f"in {name} {quoted(most)} (by {proportion(rmse)})")
    overall = f"It misses most {' and '.join(parts)}. " if parts else ""
    return [f"{overall}Its worst single miss is {point}."]


def _stimulus(row: pd.Series, responses: Responses) -> str:
    if continuum := responses.outcome.continuum:
        return f"at {continuum.name} {continuum.with_unit(row['step'])}"
    labels = [f"{name} {quoted(row[name])}" for name in ("item", "category", "talker") if row.get(name)]
    return f"on {', '.join(labels) or 'one token'}"


def _against_rivals(ranked: pd.DataFrame) -> list[str]:
    best = quoted(ranked["listener"][0])
    lines = []
    for row in ranked[1 : 1 + _MOST_RIVALS].itertuples():
        gap = _gap(-row.difference, row.difference_se)
        if row.clearly_worse:
            lines.append(f"{best} predicts held-out participants better than {quoted(row.listener)} (by {gap}).")
        else:
            lines.append(f"The data cannot tell {best} from {quoted(row.listener)}: the first is ahead by {gap}.")
    return lines


def _unequal_footing(listeners: Mapping[str, Fitted]) -> list[str]:
    varying = [name for name, own in listeners.items() if own.likelihood.free.varying]
    if len(varying) in (0, len(listeners)):
        return []
    return [
        f"People may differ only under {listing(varying)}, which alone can win a ranking. To compare accounts of "
        "learning, give every listener by_participant."
    ]


def _carried(left_out: pd.DataFrame) -> list[str]:
    """Conditions that were left out in turn are told only together."""
    by_group = dict(list(left_out.groupby("left_out", sort=False)))
    if IN_TURN in by_group:
        by_group = {name: rows for name, rows in by_group.items() if name == IN_TURN or " and " in name}
    lines = []
    for name, rows in sorted(by_group.items(), key=lambda item: item[0] != IN_TURN):
        unmoving = rows.iloc[-1]
        listeners = rows[:-1].sort_values("rmse")[: 1 + _MOST_RIVALS]
        errors = "; ".join(f"{quoted(row.listener)} {proportion(row.rmse)}" for row in listeners.itertuples())
        which = "each condition left out in turn" if name == IN_TURN else f"{quoted(name)} left out of the fit"
        if np.isnan(unmoving["rmse"]):
            lines.append(f"With {which}, no item has responses from two people there, so no miss can be measured.")
            continue
        lines.append(
            f"With {which}, the misses there (RMSE) are: {errors}. For {unmoving['listener']} it is "
            f"{proportion(unmoving['rmse'])}, and noise alone gives {proportion(rows['noise'].min())}."
        )
    return lines


def _prior_draws(fitted: Fitted) -> dict[str, Floats]:
    return fitted.likelihood.named(np.random.default_rng(0).normal(size=(_PRIOR_DRAWS, fitted.likelihood.size)))


def _against_their_priors(listeners: Mapping[str, Fitted]) -> list[str]:
    lines = []
    for name, fitted in listeners.items():
        prior = _prior_draws(fitted)
        medians = fitted.parameters.set_index("parameter")["median"]
        far = [own for own, value in medians.items() if not prior[own].min() <= value <= prior[own].max()]
        if far:
            lines.append(
                f"The responses pull {listing(far, 4, quote=False)} of {quoted(name)} over three SDs from the prior. "
                "So those estimates are a compromise, and the listener probably lacks something else."
            )
    return lines


def _parameters(name: str, fitted: Fitted, responses: Responses) -> list[str]:
    likelihood = fitted.likelihood
    free = likelihood.free
    spreads = {f"spread of {parameter}": parameter for parameter in free.varying}
    rows = fitted.parameters.set_index("parameter")
    shown = [parameter for parameter in rows.index if parameter in free.named(np.zeros(free.size))]
    if not shown:
        return []
    people = counted(responses.participants, "participant")
    whose = "for the typical one, " if spreads else ""
    lines = [f"The parameters of {quoted(name)}, fitted to {people}, {whose}with 90% intervals:"]
    prior = _prior_draws(fitted)
    # Spreads come last among the parameters, but are what was asked for.
    for parameter in [*[own for own in shown if own not in spreads][:_MOST_PARAMETERS], *spreads]:
        median, low, high = rows.loc[parameter, ["median", "low", "high"]]
        value = f"{significant(median)} ({significant(low)} to {significant(high)})"
        if parameter in spreads:
            line = _spread(spreads[parameter], value, fitted)
        else:
            line = f"{parameter}: {value.join(free.meaning(parameter))}."
        if np.mean((prior[parameter] > low) & (prior[parameter] < high)) > _PRIOR_SHARE:
            line += " The responses say little about this."
        lines.append(line)
    if (more := len(shown) - len(lines) + 1) > 0:
        lines.append(f"The table of parameters has {more} more.")
    return lines


def _spread(parameter: str, value: str, fitted: Fitted) -> str:
    free = fitted.likelihood.free
    z = np.median(fitted.draws[:, : free.size], axis=0, keepdims=True)
    low, high = np.quantile(free.named(z, even_sample(_PRIOR_DRAWS, len(free.varying)))[parameter], [0.05, 0.95])
    return (
        f"spread of {parameter}: its SD between participants is {value}, in {free.varying[parameter]}. "
        f"At those estimates, nine in ten of them lie from {significant(low)} to {significant(high)}."
    )
