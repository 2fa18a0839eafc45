"""A paper's claims beside our results."""

from typing import NamedTuple

import pandas as pd

from accentadapt.errors import listing
from accentadapt.phrases import significant
from accentadapt.report import Table, words


class Claim(NamedTuple):
    """`published` is quoted from the paper and `ours` computed. `holds` is None where the paper claims nothing."""

    claim: str
    published: str
    ours: float
    holds: bool | None


def near(claim: str, published: float, ours: float, within: float) -> Claim:
    return Claim(claim, f"{published:g}", ours, bool(abs(ours - published) <= within))


def below(claim: str, limit: float, ours: float) -> Claim:
    return Claim(claim, f"< {limit:g}", ours, bool(ours < limit))


def above(claim: str, limit: float, ours: float) -> Claim:
    return Claim(claim, f"> {limit:g}", ours, bool(ours > limit))


def tally(claims: pd.DataFrame, where: str) -> str:
    judged = claims.dropna(subset="holds")
    failed = judged.loc[~judged["holds"].astype(bool), "claim"]
    line = f"{len(judged) - len(failed)} of the {len(judged)} claims checked hold {where}."
    return line + (f" These do not: {listing(failed, 20, quote=False)}." if len(failed) else "")


def claims_table(claims: pd.DataFrame, caption: str) -> Table:
    """The figures are of different things, so each has its own digits."""
    ours = ["" if pd.isna(value) else significant(value) for value in claims["ours"]]
    columns = [
        words("claim", claims["claim"]),
        words("published", claims["published"].str.replace("-", "−")),
        words("ours", ours),
        words("does it hold?", claims["holds"]),
    ]
    return Table(caption, columns, "claims")
