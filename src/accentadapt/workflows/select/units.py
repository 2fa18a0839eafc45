"""The things that `select` chooses among, and the `where` that picks them out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers
from accentadapt.design.where import Clauses, matching
from accentadapt.errors import InputError, counted
from accentadapt.kinds.base import Kind


@dataclass(frozen=True, eq=False)
class Units:
    """Talkers, or the study's sampling units. `of_trials` gives each trial's position in `table`, which names them.

    Units are chosen evenly from each `stratum`. Unless they are talkers, `stimuli` has each trial's.
    """

    table: pd.DataFrame
    of_trials: Integers
    stratum: Integers
    noun: str
    stimuli: Integers | None = None

    @classmethod
    def of(cls, trials: pd.DataFrame, noun: str, balanced_in: list[str]) -> Self:
        """Units are in one stratum if their trials have the same values in the columns `balanced_in`."""
        of_trials = pd.factorize(trials["unit"])[0]
        first = trials.iloc[np.unique(of_trials, return_index=True)[1]].reset_index(drop=True)
        table = first[["pair"]].join(first.loc[first["pair"] == "", ["talker", "item", "category"]]).fillna("")
        # A name has only the parts that it takes to tell units apart.
        if not table.duplicated(["pair", "talker", "item"]).any():
            table["category"] = ""
        if first["talker"].nunique() == 1 and noun == "item":
            table["talker"] = ""
        cells = trials.groupby(balanced_in).ngroup()
        stratum = pd.factorize(cells.groupby(of_trials).agg(frozenset))[0]
        noun = "pair" if (first["pair"] != "").all() else noun
        return cls(table.loc[:, (table != "").any()], of_trials, stratum, noun, trials["stimulus"].to_numpy())

    @classmethod
    def of_talkers(cls, trials: pd.DataFrame) -> Self:
        if (trials["talker"] == "").any():
            raise InputError("every row to choose from needs its talker. Add that column, or fill it in.")
        of_trials, talkers = pd.factorize(trials["talker"])
        return cls(pd.DataFrame({"talker": talkers}), of_trials, np.zeros(len(talkers), dtype=int), "talker")

    def __len__(self) -> int:
        return len(self.table)

    def described(self, chosen: Integers, kind: Kind) -> pd.DataFrame:
        """The names of these units, and the words in each."""
        table = self.table.iloc[chosen]
        if self.stimuli is None:
            return table
        is_chosen = np.isin(self.of_trials, chosen)
        words = pd.Series(kind.words(self.stimuli[is_chosen])).groupby(self.of_trials[is_chosen]).unique()
        return table.assign(words=words.map(" / ".join))

    def quotas(self, k: int) -> Integers:
        """How many to take from each stratum: as evenly as their sizes allow."""
        if not 1 <= k < len(self):
            raise InputError(
                f"select.k: there are {counted(len(self), 'candidate')}, so choose from 1 to {len(self) - 1}, not {k}."
            )
        sizes = np.bincount(self.stratum)
        # Deal one to each stratum in turn, skipping any that has run out.
        turn = np.concatenate([np.arange(size) for size in sizes])
        dealt_to = np.repeat(np.arange(len(sizes)), sizes)[np.argsort(turn, kind="stable")]
        return np.bincount(dealt_to[:k], minlength=len(sizes))

    def best(self, scores: Floats, k: int) -> Integers:
        """The k with the highest scores, within the quotas."""
        order = np.argsort(-scores, kind="stable")
        quotas = enumerate(self.quotas(k))
        return np.concatenate([order[self.stratum[order] == stratum][:quota] for stratum, quota in quotas])

    def random(self, k: int, rng: np.random.Generator) -> Integers:
        return self.best(rng.random(len(self)), k)

    def require_names_in(self, rows: pd.DataFrame) -> None:
        """A `where` can pick a unit only by what the user's table calls it."""
        items = self.table.get("item", pd.Series())
        if not items[items != ""].isin(rows.get("item", [])).all():
            raise InputError("every row to choose from needs its item. Add that column, or fill it in.")

    def narrowed(self, where: Clauses, rows: pd.DataFrame, chosen: Integers) -> list[dict[str, object]]:
        """A `where` for the `rows` that satisfy this one and belong to a chosen unit."""
        clauses = []
        parts = self._as_clauses(chosen)
        for clause in where:
            allowed = rows[matching(rows, [clause])]
            for part in parts:
                found = allowed[np.all([allowed[name].isin(values) for name, values in part.items()], axis=0)]
                if len(found):
                    narrow = {**clause, **{name: list(found[name].unique()) for name in part}}
                    clauses.append({name: values[0] if len(values) == 1 else values for name, values in narrow.items()})
        return clauses

    def _as_clauses(self, chosen: Integers) -> list[dict[str, list[str]]]:
        picked = self.table.iloc[np.sort(chosen)]
        if "item" not in picked:
            return [{name: list(picked[name]) for name in picked}]
        is_item = picked["item"] != ""
        clauses = [] if is_item.all() else [{"pair": list(picked.loc[~is_item, "pair"])}]
        # One clause lists all the items that agree in the rest of their names.
        rest = [name for name in picked if name != "item"]
        items = picked[is_item]
        for _, own in items.groupby(rest) if rest else [((), items)]:
            clauses.append({name: [own[name].iloc[0]] for name in rest} | {"item": list(own["item"])})
        return clauses
