"""The bootstrap of Tan, Xie & Jaeger (2021): both languages at the Swedish size, with ids given out as they did."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

import accentadapt as aa
from accentadapt.arrays import Floats, Integers

PARTICIPANTS = 11
PAIRS = 30


@dataclass(frozen=True, eq=False)
class PaperBootstrap:
    """`groups` has the participants of each language and group, and `languages` each language's pairs, as numbers."""

    formula: str
    contrasts: Floats
    ratings: pd.DataFrame
    groups: list[Integers]
    languages: list[Integers]

    @classmethod
    def of(cls, formula: str, contrasts: Floats, ratings: pd.DataFrame) -> Self:
        numbered = ratings[["rating", "language", "group", "sound"]].assign(
            participant=pd.factorize(ratings["participant"], sort=True)[0],
            pair=pd.factorize(ratings["pair"], sort=True)[0],
        )
        groups = [np.unique(own) for _, own in numbered.groupby(["language", "group"])["participant"]]
        languages = [np.unique(own) for _, own in numbered.groupby("language")["pair"]]
        return cls(formula, contrasts, numbered, groups, languages)

    def __call__(self, rng: np.random.Generator) -> Floats:
        """The contrasts' tests in one replicate; NaN if its model cannot be fitted."""
        try:
            return aa.lmer(self.formula, self.draw(rng)).test(self.contrasts)
        except aa.AccentAdaptError:
            return np.full((len(self.contrasts), 5), np.nan)

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """A participant drawn twice keeps one id. Each pair drawn gets a new one, which the languages share."""
        participants = np.concatenate([rng.choice(own, PARTICIPANTS) for own in self.groups])
        pairs = np.concatenate([rng.choice(own, PAIRS) for own in self.languages])
        participant = self.ratings["participant"].to_numpy()
        times_drawn = np.bincount(participants, minlength=participant.max() + 1)
        theirs = np.repeat(np.arange(len(participant)), times_drawn[participant])
        draw, place = np.nonzero(pairs[:, None] == self.ratings["pair"].to_numpy()[theirs])
        return self.ratings.iloc[theirs[place]].assign(pair=draw % PAIRS)
