"""Which listener carries to a new design? Each is fitted without some conditions, and then predicts those."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from accentadapt.analysis.responses import Responses
from accentadapt.errors import InputError, about, listing, quoted, require_choice
from accentadapt.workflows.fit import unmoving
from accentadapt.workflows.fit.likelihood import Likelihood
from accentadapt.workflows.fit.means import Means
from accentadapt.workflows.fit.sampling import Sampler

EACH = "each"
IN_TURN = "each in turn"
ESS = 200
_COLUMNS = ["left_out", "listener", "rmse", "noise", "responses"]


def groups_of(asked: Sequence[str | Sequence[str]], responses: Responses) -> list[tuple[str, ...]]:
    """The conditions that are left out together, each time."""
    conditions = responses.conditions
    groups: list[tuple[str, ...]] = []
    if asked and len(conditions) < 2:
        raise InputError("no condition can be left out, as only one has responses.")
    for own in asked:
        if own in conditions:
            groups.append((str(own),))
        elif own == EACH:
            groups += [(condition,) for condition in conditions]
        else:
            groups.append(tuple(name.strip() for name in (own.split(",") if isinstance(own, str) else own)))
    for group in groups:
        for name in group:
            require_choice("a condition that is left out", name, conditions)
        if not group or set(group) == set(conditions):
            raise InputError(f"leave out some of the conditions {listing(conditions)}, and keep some to fit to.")
    return list(dict.fromkeys(groups))


def left_out_table(
    likelihoods: Mapping[str, Likelihood], responses: Responses, groups: list[tuple[str, ...]], sampler: Sampler
) -> pd.DataFrame:
    """If every condition is left out alone, those errors are also pooled."""
    rows = []
    for group in groups:
        is_out = responses.scores["condition"].isin(group).to_numpy()
        predictions = {}
        for name, likelihood in likelihoods.items():
            sampler.evaluator.begin_fit()
            z = np.zeros((1, 0))
            with about(f"fitting {quoted(name)} without {listing(group)}"):
                if likelihood.size:
                    rest = likelihood.without(responses.trials["condition"].isin(group).to_numpy())
                    z = sampler.bulk(rest, ESS)
            predictions[name] = sampler.evaluator.rows(Likelihood.expected, likelihood, z).mean(axis=0)
        predictions[unmoving.name_of(responses)] = unmoving.expected(responses, ~is_out)
        means = Means.of(responses, is_out)
        for name, expected in predictions.items():
            misfit = means.misfit(expected)
            rows.append((" and ".join(group), name, misfit.rmse, misfit.noise, int(means.trials.sum())))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    conditions = responses.conditions
    if not all((condition,) in groups for condition in conditions):
        return table
    return pd.concat([table, _pooled(table[table["left_out"].isin(conditions)])], ignore_index=True)


def _pooled(rows: pd.DataFrame) -> pd.DataFrame:
    squares = rows[["rmse", "noise"]].pow(2).mul(rows["responses"], axis=0).groupby(rows["listener"], sort=False).sum()
    totals = rows.groupby("listener", sort=False)["responses"].sum()
    pooled = squares.div(totals, axis=0).pow(0.5).assign(responses=totals, left_out=IN_TURN)
    return pooled.reset_index()[_COLUMNS]
