"""Listeners who learn how often talkers make each segmental error."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from accentadapt.arrays import Array, Floats, Integers
from accentadapt.errors import InputError
from accentadapt.options import checked_options
from accentadapt.segments.counts import Amount, Counts, Inventory, check_accents
from accentadapt.segments.hierarchy import log_predictive, rate_quantiles
from accentadapt.segments.learning import learn_parameters
from accentadapt.segments.tree import Parameters, Tree
from accentadapt.trials import Trials

NEW_ACCENT = "a new accent"
# Set in the `attrs` of a prediction by a listener for whom sentences together are not the sum of each alone.
POOLS = "pools"


@dataclass(frozen=True, kw_only=True, eq=False)
class HierarchicalListener:
    """Learns error rates for each talker, for each accent and overall, and predicts a talker's errors from them.

    With `infer_accent` it is not told the accent of a new talker. Each accent heard and a new one are then equally
    likely beforehand, and the prediction is the average over them. `score = "present"` scores only the errors
    that occur, where the default also scores the absence of all others.
    """

    inventory: Inventory = field(repr=False)
    parameters: Parameters
    heard: Counts = field(repr=False)
    infer_accent: bool = False
    score: Literal["all", "present"] = "all"

    @classmethod
    @checked_options
    def from_words(
        cls,
        words: pd.DataFrame,
        *,
        learn_from: pd.DataFrame | None = None,
        prior_mean: float | None = None,
        overall_variance: float | None = None,
        accent_variance: float | None = None,
        talker_variance: float | None = None,
        amount: Amount = "opportunities",
        list_size: int = 16,
        infer_accent: bool = False,
        score: Literal["all", "present"] = "all",
    ) -> Self:
        """A listener who has heard nothing yet.

        Parameters
        ----------
        words
            Aligned words, from `aa.align`. The listener knows the types of error in them, so include the test's.
        learn_from
            The words from which any of the next four is learned if it is not given. By default, all the words.
        prior_mean
            The log of a typical error's rate.
        overall_variance, accent_variance, talker_variance
            How much log rates vary between types of error, between accents, and between an accent's talkers.
        amount, list_size
            What a rate is counted against: "opportunities" for the error, or "lists" of this many sentences.
        infer_accent
            Whether the listener must work out a new talker's accent, instead of being told it.
        score
            "all" also scores the errors that did not occur, and "present" only those that did.
        """
        inventory = Inventory.of(words, amount, list_size)
        stated = {
            "prior_mean": prior_mean,
            "overall_variance": overall_variance,
            "accent_variance": accent_variance,
            "talker_variance": talker_variance,
        }
        given = {name: value for name, value in stated.items() if value is not None} | cls.fixed()
        learn_from = words if learn_from is None else learn_from
        corpus = inventory.count(learn_from[:0] if len(given) == 4 else learn_from)[1].by_talker()
        learned = learn_parameters(Tree(corpus.counts, corpus.amounts, pd.factorize(corpus.accents)[0]), given)
        return cls(
            inventory=inventory, parameters=learned, heard=corpus.take([]), infer_accent=infer_accent, score=score
        )

    @staticmethod
    def fixed() -> dict[str, float]:
        return {}

    def expose(self, exposure: pd.DataFrame | Counts) -> Self:
        """A new listener who has also heard these aligned words."""
        counts = exposure if isinstance(exposure, Counts) else self.inventory.count(exposure)[1]
        return replace(self, heard=self.heard.join(counts).by_talker())

    def predict(self, test: pd.DataFrame) -> pd.DataFrame:
        """Each sentence's `talker`, `item`, number of `errors`, and the log probability `log_p` of those errors."""
        sentences, counts = self.inventory.count(test, ["talker", "item"])
        errors = counts.counts.sum(axis=1).astype(int)
        predicted = sentences[["talker", "item"]].assign(errors=errors, log_p=self.log_p(counts))
        predicted.attrs[POOLS] = True
        return predicted

    def predict_lists(self, trials: Trials) -> Floats:
        """`expose` and `predict` down whole lists, counting each stretch of words only once. See `aa.Trials`."""
        inventory = self.inventory

        def counts(which: Integers, is_test: bool) -> Counts:
            def count() -> Counts:
                words = trials.rows_of(which).assign(trial=np.repeat(np.arange(len(which)), trials.sizes[which]))
                return inventory.count(words, ["trial", "item"] if is_test else ["talker"])[1]

            key = (inventory.types, inventory.amount, inventory.list_size, is_test, trials.key_of(which))
            return trials.once(key, count)

        return trials.each_list(
            self,
            answer=lambda listener, which: listener.log_p(counts(which, is_test=True))[None],
            hear=lambda listener, which, _: listener.expose(counts(which, is_test=False)),
        )

    def log_p(self, test: Counts) -> Array:
        """log p(row | everything heard), for each row by itself."""
        if self.infer_accent:
            by_accent = self._by_accent(test)
            return logsumexp(by_accent, axis=1) - np.log(by_accent.shape[1])
        check_accents(np.append(self.heard.talkers, test.talkers), np.append(self.heard.accents, test.accents))
        return self._log_p(test, pd.Index(self._accents).get_indexer(test.accents)[:, None])[:, 0]

    def accents(self, test: pd.DataFrame) -> pd.DataFrame:
        """The posterior `probability` of each `accent` for each `talker` who has not been heard."""
        counts = self.inventory.count(test[~test["talker"].isin(self.heard.talkers)])[1]
        posterior = softmax(replace(self, score="all")._by_accent(counts), axis=1)
        index = pd.MultiIndex.from_product([counts.talkers, [*self._accents, NEW_ACCENT]], names=["talker", "accent"])
        return pd.DataFrame({"probability": posterior.ravel()}, index=index).reset_index()

    def rates(self, types: Iterable[str] | None = None, talkers: Iterable[str] | None = None) -> pd.DataFrame:
        """Posterior error rates, per opportunity or per list: the `median`, and `low` and `high` for 95%.

        One row for each error type overall, in each accent heard, and for each talker heard; or only for the
        `types` given, and for the `talkers` given and their accents.
        """
        names = self.inventory.types if types is None else list(types)
        columns = pd.Index(self.inventory.types).get_indexer(names)
        if (columns < 0).any():
            raise InputError("some of these error types are not among the listener's inventory.types.")
        tree = self._tree(np.array([len(self._accents)])).types(columns)
        who = np.flatnonzero(np.isin(self.heard.talkers, self.heard.talkers if talkers is None else list(talkers)))
        accents = np.unique(tree.accent[who])
        quantiles = rate_quantiles(tree, self.parameters, who, accents, np.array([0.5, 0.025, 0.975]))
        nodes = [("overall", "", ""), *(("accent", self._accents[a], "") for a in accents)]
        nodes += [("talker", self.heard.accents[t], self.heard.talkers[t]) for t in who]
        table = pd.DataFrame(np.repeat(np.array(nodes, object), len(names), 0), columns=["level", "accent", "talker"])
        table["error"] = np.tile(names, len(nodes))
        table[["median", "low", "high"]] = quantiles.reshape(-1, 3)
        return table

    @property
    def _accents(self) -> Array:
        return pd.unique(self.heard.accents)

    def _by_accent(self, test: Counts) -> Array:
        candidates = np.append(np.arange(len(self._accents)), -1)
        return self._log_p(test, np.tile(candidates, (len(test), 1)))

    def _log_p(self, test: Counts, accent: Array) -> Array:
        """log p for each row under each of its accents (rows, candidates), where -1 is a new accent."""
        if not len(test):
            return np.zeros(accent.shape)
        # All new talkers of one accent are alike, so one place in the tree serves them.
        places, place = np.unique(np.where(accent < 0, len(self._accents), accent), return_inverse=True)
        known = pd.Index(self.heard.talkers).get_indexer(test.talkers)[:, None]
        talker = np.where(known >= 0, known, len(self.heard) + place.reshape(accent.shape))
        rows = test.take(np.repeat(np.arange(len(test)), accent.shape[1]))
        present = self.score == "present"
        log_p = log_predictive(self._tree(places), self.parameters, talker.ravel(), rows.counts, rows.amounts, present)
        return log_p.reshape(accent.shape)

    def _tree(self, places: Array) -> Tree:
        """The talkers heard, then a silent talker in each of these accents."""
        silent = np.zeros((len(places), len(self.inventory.types)))
        counts, amounts = (np.concatenate([heard, silent]) for heard in (self.heard.counts, self.heard.amounts))
        return Tree(counts, amounts, np.append(pd.factorize(self.heard.accents)[0], places))


@dataclass(frozen=True, kw_only=True, eq=False)
class BaselineListener(HierarchicalListener):
    """Learns one rate for each error, whoever is talking: the hierarchy with both lower variances at zero."""

    @staticmethod
    def fixed() -> dict[str, float]:
        return {"accent_variance": 0.0, "talker_variance": 0.0}
