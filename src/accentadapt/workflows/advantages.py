"""Hosier & Bicknell's three advantages, on any corpus."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.arrays import Integers
from accentadapt.errors import InputError, listing, quoted
from accentadapt.kinds.segments.kind import Segments
from accentadapt.kinds.segments.pooling import Passages, pools
from accentadapt.phrases import number
from accentadapt.progress import counted_off, in_processes
from accentadapt.trials import Trials

ADVANTAGES = {
    "talker variability": ("multi-talker", "single-talker"),
    "talker specificity": ("talker-specific", "multi-talker"),
    "accent variability": ("multi-accent", "single-accent"),
}
# As in the paper, where the corpus allows.
_SHARE = 4
_TALKERS = 5
_SENTENCES = 16


@dataclass(frozen=True, eq=False)
class Advantages:
    kind: Segments
    talkers: int
    sentences: int


class Choice(NamedTuple):
    """One choice of talkers and sentences, as positions of words. A condition's score is its exposures' mean."""

    talker: str
    test: list[Integers]
    exposures: dict[str, list[Integers]]


class Sampler:
    """Chooses experiments in which every condition has equally many sentences, none of them a test sentence."""

    def __init__(self, words: pd.DataFrame) -> None:
        self.rows: dict[str, dict[str, Integers]] = {}
        for (talker, item), rows in words.groupby(["talker", "item"]).indices.items():
            self.rows.setdefault(talker, {})[item] = rows
        self.accents = {accent: sorted(names) for accent, names in words.groupby("accent")["talker"].unique().items()}
        largest = max(map(len, self.accents.values()))
        self.talkers = min(_TALKERS, largest - 1, len(self.accents) - 1 if len(self.accents) > 2 else _TALKERS)
        typical = int(np.median([len(items) for items in self.rows.values()]))
        self.sentences = min(_SENTENCES, typical // (self.talkers + 1))
        if self.talkers < 2 or self.sentences < 1:
            raise InputError(
                "the advantages need an accent with at least three talkers, and a few sentences (items) from each "
                f"talker. The largest accent here has {largest}, and a typical talker has {typical}."
            )
        enough = (self.talkers + 1) * self.sentences
        self.too_short = [talker for talker, items in self.rows.items() if len(items) < enough]
        self.accents = {
            a: kept for a, names in self.accents.items() if (kept := [t for t in names if t not in self.too_short])
        }

    def choices(self, draws: int, rng: np.random.Generator) -> Iterator[Choice]:
        talkers = [(accent, talker) for accent, names in self.accents.items() for talker in names]
        for i in np.resize(rng.permutation(len(talkers)), draws):
            yield self._choice(*talkers[i], rng)

    def _choice(self, accent: str, talker: str, rng: np.random.Generator) -> Choice:
        n = self.talkers
        size = self.sentences

        def some(options: Iterable[str], count: int) -> list[str]:
            options = list(options)
            return [options[i] for i in rng.choice(len(options), count, replace=False)]

        tested = some(self.rows[talker], size)

        def heard(talkers: list[str]) -> Integers:
            each = n * size // len(talkers)
            items = [(t, item) for t in talkers for item in some([i for i in self.rows[t] if i not in tested], each)]
            return np.concatenate([self.rows[t][item] for t, item in items])

        exposures = {}
        if len(fellows := [t for t in self.accents[accent] if t != talker]) >= n:
            fellows = some(fellows, n)
            exposures["multi-talker"] = [heard(fellows)]
            exposures["single-talker"] = [heard([t]) for t in fellows]
            exposures["talker-specific"] = [heard([talker])]
        others = [a for a in self.accents if a != accent]
        if len(others) >= n and (large := [a for a in others if len(self.accents[a]) >= n]):
            exposures["multi-accent"] = [heard([some(self.accents[a], 1)[0] for a in some(others, n)])]
            exposures["single-accent"] = [heard(some(self.accents[some(large, 1)[0]], n))]
        return Choice(talker, [self.rows[talker][item] for item in tested], exposures)


def advantages(experiment: Experiment, draws: int) -> Findings:
    kind = experiment.kind
    assert isinstance(kind, Segments)
    sampler = Sampler(kind.rows)
    listeners = {recipe.name: kind.naive_listener(recipe) for recipe in kind.recipes}
    pooling = {name: pools(listener, kind.rows[:1]) for name, listener in listeners.items()}
    choices = list(enumerate(sampler.choices(draws, np.random.default_rng(experiment.seed)), start=1))

    def differences(numbered: tuple[int, Choice]) -> list[tuple[str, str, int, str, float]]:
        draw, choice = numbered
        # Listeners who are asked alike share the lists, and so the counting.
        lists = {pooled: _lists(kind.rows, choice, pooled) for pooled in set(pooling.values())}
        rows = []
        for name, listener in listeners.items():
            trials = lists[pooling[name]]
            by_list = kind.run(listener, trials)[0, 0].reshape(len(trials.lists), -1).sum(axis=1)
            log_p = {own: by_list[np.equal(trials.names, own)].mean() for own in choice.exposures}
            for advantage, (better, worse) in ADVANTAGES.items():
                if better in log_p:
                    rows.append((name, advantage, draw, choice.talker, log_p[better] - log_p[worse]))
        return rows

    # The corpus is copied for each share, so there are few of them. A user's own listener may not bear copying.
    shares = [choices[start : start + _SHARE] for start in range(0, draws, _SHARE)]
    cores = 1 if any(recipe.own is not None for recipe in kind.recipes) else None
    found = in_processes(lambda share: list(map(differences, share)), shares, cores)
    rows = [row for share in counted_off(found, draws, len) for own in share for row in own]
    if not rows:
        raise InputError("too few talkers have enough sentences for the advantages. Even out the corpus.")
    each = pd.DataFrame(rows, columns=["listener", "advantage", "draw", "talker", "difference"])
    groups = each.groupby(["listener", "advantage"], sort=False)
    table = pd.DataFrame([{"listener": key[0], "advantage": key[1], **_summary(group)} for key, group in groups])
    notes = [f"Too few accents or talkers for {name}." for name in ADVANTAGES if name not in set(table["advantage"])]
    if sampler.too_short:
        notes.append(f"Left out for having too few sentences: {listing(sampler.too_short)}.")
    return Findings(
        command="advantages",
        title=experiment.spec.title,
        answer=_answer(table),
        tables={"advantages": table, "draws": each},
        notes=notes,
        settings={"draws": draws, "talkers": sampler.talkers, "sentences": sampler.sentences},
        evidence=Advantages(kind, sampler.talkers, sampler.sentences),
    )


def _lists(words: pd.DataFrame, choice: Choice, pooled: bool) -> Trials:
    """A list for each exposure, named for its condition. Each ends with the test, as one item if that is `pooled`."""
    passages = Passages(words, renaming=pooled)
    tested = [np.concatenate(choice.test)] if pooled else choice.test
    test = [passages.trial(sentence, is_test=True) for sentence in tested]
    exposures = [(name, own) for name, each in choice.exposures.items() for own in each]
    lists = [[passages.trial(own, is_test=False), *test] for _, own in exposures]
    return passages.trials(lists, [name for name, _ in exposures])


def _summary(draws: pd.DataFrame) -> dict[str, float | bool]:
    # More draws from the same talkers say nothing more about talkers, so the test talker is the unit.
    means = draws.groupby("talker")["difference"].mean()
    margin = stdtrit(len(means) - 1, 0.975) * means.sem()
    low = means.mean() - margin
    high = means.mean() + margin
    share = (draws["difference"] > 0).mean()
    return {"difference": means.mean(), "low": low, "high": high, "share_positive": share, "shown": bool(low > 0)}


def _answer(table: pd.DataFrame) -> list[str]:
    lines = []
    for name, rows in list(table.groupby("listener", sort=False))[:8]:
        parts = [
            f"{row.advantage} {'yes' if row.shown else 'reversed' if row.high < 0 else 'unclear'} "
            f"({number(row.difference)}; 95% interval {number(row.low)} to {number(row.high)})"
            for row in rows.itertuples()
        ]
        lines.append(f"Listener {quoted(name)}, predicted gain in log p: {', '.join(parts)}.")
    return lines + (["The advantages table has every listener."] if table["listener"].nunique() > 8 else [])
