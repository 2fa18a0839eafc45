"""Whether a study's exposure is like any that a listener was fitted on."""

from collections.abc import Mapping

import pandas as pd

from accentadapt.errors import listing, quoted
from accentadapt.phrases import significant

Ranges = Mapping[str, tuple[float, float]]

_LENGTH = "the number of trials"
# A list may go this far beyond a range without remark: in SDs within the categories, or as a share of its length.
_SLACK = 0.25
_FEWEST_FOR_SD = 10
_NAMED = 3


def described(heard: pd.DataFrame, cues: pd.DataFrame) -> pd.DataFrame:
    """A row for each list, and columns (statistic, cue), for a schedule's `heard` trials and their cues.

    All the tokens together are described too, since their SD tells how far apart the categories lie.
    """
    cues = cues.set_axis(heard.index)
    category = heard["label"].where(heard["label"] != "", heard["category"])
    parts = {"all tokens": cues} | {quoted(name): own for name, own in cues.groupby(category) if name}
    columns = {(_LENGTH, ""): heard.groupby("list").size()}
    for name, own in parts.items():
        by_list = own.groupby(heard["list"])
        means = by_list.mean()
        sds = by_list.std().where(by_list.count() >= _FEWEST_FOR_SD)
        for cue in cues:
            columns[f"the mean {cue} of {name}", cue] = means[cue]
            columns[f"the SD in {cue} of {name}", cue] = sds[cue]
    return pd.DataFrame(columns).dropna(axis=1, how="all")


def ranges(lists: pd.DataFrame) -> dict[str, tuple[float, float]]:
    found = {name: (float(f"{own.min():.6g}"), float(f"{own.max():.6g}")) for (name, _), own in lists.items()}
    return {_LENGTH: (0.0, 0.0)} | found


def outside(fitted_on: Ranges, lists: pd.DataFrame, within: Mapping[str, float]) -> str:
    """In words, or "". `lists` is as from `described`, and `within` has each cue's SD within the categories."""
    beyond = {}
    for (name, cue), own in lists.items():
        if name not in fitted_on:
            continue
        low, high = fitted_on[name]
        unit = within[cue] if cue else max(high, 1)
        extremes = [(own.max() - high, own.max())]
        # A shorter exposure is no stranger, as it is the beginning of one that was fitted.
        if name != _LENGTH:
            extremes.append((low - own.min(), own.min()))
        excess, value = max(extremes)
        if excess > _SLACK * unit:
            span = " to ".join(dict.fromkeys(map(significant, (low, high))))
            beyond[f"{name} reaches {significant(value)} (fitted on {span})"] = excess / unit
    return listing(sorted(beyond, key=lambda words: -beyond[words]), _NAMED, quote=False) if beyond else ""


def cautions(by_listener: Mapping[str, str | None]) -> list[str]:
    """From what lies `outside` each listener's range. That is None where the range is not known."""
    lines = []
    for words in dict.fromkeys(by_listener.values()):
        names = listing(name for name, own in by_listener.items() if own == words)
        if words is None:
            lines.append(f"There is no record of the exposure that {names} was fitted on. Fit again to check this one.")
        elif words:
            lines.append(
                f"This exposure lies outside the range of the fit of {names}: {words}. Listeners that fit equally "
                "well can differ widely out there, and the intervals do not allow for that."
            )
    return lines
