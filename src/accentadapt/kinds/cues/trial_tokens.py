"""The tokens that a table of participants' own trials carries, or names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from accentadapt.arrays import Integers
from accentadapt.design.own_trials import TRIAL_COLUMNS
from accentadapt.design.spec import TokenSource
from accentadapt.design.stimuli import LABELS, RECORDING, find_rows
from accentadapt.errors import InputError
from accentadapt.files.numbers import read_numbers, without_zero_hertz
from accentadapt.files.tables import as_text
from accentadapt.kinds.cues.token_table import with_categories


def carried(trials: pd.DataFrame, source: TokenSource, categories: Sequence[str], decimal: str | None) -> pd.DataFrame:
    """Trials that have their cues, as tokens."""
    tokens = trials.assign(category=trials.get("category", ""))
    for cue, values in zip(source.cues, read_numbers(trials, source.cues, decimal).T):
        tokens[cue] = without_zero_hertz(values, cue, source.cue_units.get(cue))
    for name in tokens.columns.intersection(["accent", "options"]):
        tokens[name] = as_text(tokens[name])
    return with_categories(tokens, categories, decimal)


def by_item(
    trials: pd.DataFrame, stimuli: pd.DataFrame, measured: pd.DataFrame, cues: list[str], decimal: str | None
) -> Integers:
    """Each trial's row of the tokens. Rows that repeat a token are that one token."""
    if "item" not in trials:
        raise InputError(
            'each trial needs its token: an "item" that is in the tokens, or its cues if there is no correction.'
        )
    tokens = stimuli[LABELS].assign(**{cue: measured[cue].to_numpy() for cue in cues})
    # A trial's category is its label, whatever the token's own.
    telling_apart = ["talker", "item", *cues, *([] if "category" in trials else ["category"])]
    first = np.flatnonzero(~tokens.duplicated(telling_apart) & tokens["item"].isin(trials["item"]))
    if not len(first):
        first = np.arange(len(tokens))
    tokens = tokens.iloc[first]

    keys = ["item"]
    if set(cues) <= set(trials) and tokens.duplicated(["talker", "item"]).any():
        trials = trials.assign(**dict(zip(cues, read_numbers(trials, cues, decimal).T)))
        keys += cues
    return first[find_rows(trials, tokens, keys, "the tokens")]


def distinct(tokens: pd.DataFrame, cues: list[str], describing: Sequence[str]) -> tuple[pd.DataFrame, Integers]:
    """The different tokens among the trials', and which of them each trial has.

    They keep the columns that go with the token, and get an `item` that tells them apart.
    """
    identifying = [name for name in tokens if name in (*LABELS, *describing)]
    groups = tokens.groupby(identifying, sort=False, dropna=False)
    token = groups.ngroup().to_numpy()
    first = np.unique(token, return_index=True)[1]

    def goes_with_the_token(name: str) -> bool:
        codes = pd.factorize(tokens[name])[0]
        return name not in TRIAL_COLUMNS and bool((codes == codes[first][token]).all())

    table = tokens.iloc[first][[name for name in tokens if name in identifying or goes_with_the_token(name)]]
    table = table.assign(item=table.get("item", ""))
    recording = [name for name in RECORDING if name in table]
    needs_a_name = table.duplicated(recording, keep=False) | (table["item"] == "")
    values = table.loc[needs_a_name, cues].to_numpy()
    names = [
        " ".join([item, *map("{:g}".format, own)]).strip() for item, own in zip(table["item"][needs_a_name], values)
    ]
    table.loc[needs_a_name, "item"] = names
    return table, token


def appended(tokens: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    """Where only one of them has a column of labels, the other's are empty."""
    both = pd.concat([tokens, more])
    for name in both.columns.intersection([*LABELS, "accent", "options"]):
        both[name] = both[name].fillna("")
    return both


def without_empty_columns(rows: pd.DataFrame, cues: list[str]) -> pd.DataFrame:
    return rows.loc[:, rows.notna().any() | rows.columns.isin(cues)] if len(rows) else rows
