"""What all listeners over cues share: hearing tokens in order, and responding to them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from inspect import signature
from itertools import pairwise
from typing import Any, ClassVar, Self, TypeAlias, Unpack, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from accentadapt.arrays import Array, Floats, batch_mean
from accentadapt.cues.decision import Decision, most_probable
from accentadapt.cues.gaussians import Gaussians, distances
from accentadapt.cues.lists import predict_lists
from accentadapt.cues.options import Options, Parameter, Unlabelled
from accentadapt.cues.perception import Perception
from accentadapt.cues.prior import Prior
from accentadapt.cues.retention import Retention
from accentadapt.cues.stream import STRANGER, Stream, Voice
from accentadapt.cues.tokens import Tokens
from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.options import checked_options
from accentadapt.trials import Trials

Stated: TypeAlias = Mapping[str, Mapping[str, ArrayLike]]
_CHUNK = 100_000  # numbers in a working array that stays in the processor's cache


@dataclass(frozen=True, kw_only=True, eq=False)
class CueListener(ABC):
    """p(category | cues) ∝ p(cues | category) · p(category). A subclass says how p(cues | category) is learned.

    Any numeric parameter may be an array, which makes a batch of listeners whose axes lead those of the result.
    """

    # Whether beliefs move with every token, and whether they depend on who is talking.
    gradual: ClassVar[bool] = True
    knows_voices: ClassVar[bool] = False

    cues: tuple[str, ...]
    categories: tuple[str, ...]
    perception: Perception = field(repr=False)
    decision: Decision = field(repr=False)
    retention: Retention | None = field(default=None, repr=False)
    unlabelled: Unlabelled = "posterior"
    learn_in_test: bool = False
    lapses_in_exposure: bool = False
    shuffles: int = 0
    seed: int = 0
    _shuffled: tuple[Self, ...] = field(default=(), repr=False)
    # The listener before any exposure, which is what it fades back to. None until it has heard something.
    _origin: Self | None = field(default=None, repr=False)

    @classmethod
    @checked_options
    def from_tokens(cls, tokens: pd.DataFrame | Tokens, cues: Sequence[str], **options: Unpack[Options]) -> Self:
        """A listener whose earlier experience is these tokens.

        Parameters
        ----------
        tokens
            A row for each token, with its `category`, the cues, and maybe its `talker`.
        cues
            The columns that the listener uses.
        """
        return cls.from_prior(Prior.of(Tokens.of(tokens, cues)), **options)

    @classmethod
    @checked_options
    def from_categories(cls, categories: Stated, cues: Sequence[str], **options: Unpack[Options]) -> Self:
        """A listener who starts from stated categories.

        Parameters
        ----------
        categories
            Each category's `mean` and `covariance`, as in {"b": {"mean": [0], "covariance": [[100]]}, ...}.
        cues
            The columns that those are about, in their order.
        """
        return cls.from_prior(Prior(Gaussians.stated(categories, cues)), **options)

    @classmethod
    def from_prior(
        cls,
        prior: Prior,
        familiar: pd.DataFrame | Tokens | None = None,
        familiarity: Parameter | None = None,
        **options: Any,
    ) -> Self:
        """The options are those of a listener in a study file, with tokens as `familiar`."""
        cues = prior.gaussians.cues
        categories = prior.gaussians.categories
        if len(categories) < 2:
            raise InputError(f"a listener needs two categories or more, and has only {listing(categories)}.")
        if familiarity is not None:
            prior = prior.with_familiar(familiar, familiarity)
        if options.get("shuffles", 0) < 0 or options.get("percepts", 0) < 0:
            raise InputError("shuffles and percepts cannot be negative.")
        parts = [_keywords(Perception.start, 2), _keywords(Decision.start, 1), _keywords(Retention.start, 1)]
        takers = [*parts, _OPTIONS, _keywords(cls._start, 1)]
        for name in set(options).difference(*takers):
            raise InputError(f"{cls.__name__} has no option {quoted(name)}.{nearest(name, set().union(*takers))}")
        perceiving, deciding, retaining, general, own = (
            {k: v for k, v in options.items() if k in names} for names in takers
        )
        if general.get("unlabelled", "posterior") not in get_args(Unlabelled):
            raise InputError(f"unlabelled is one of {listing(get_args(Unlabelled))}.")
        expected = prior.expected() if "normalization" in perceiving else np.zeros(len(cues))
        return cls(
            cues=cues,
            categories=categories,
            perception=Perception.start(cues, expected, **perceiving),
            decision=Decision.start(categories, **deciding),
            retention=Retention.start(prior.gaussians, **retaining),
            **general,
            **cls._start(prior, **own),
        )

    @classmethod
    @abstractmethod
    def _start(cls, prior: Prior, *args: Any, **options: Any) -> dict[str, Any]:
        """The subclass's fields before any exposure."""

    @abstractmethod
    def _learn(self, x: Array, weights: Array, voice: Voice) -> Self:
        """The listener after tokens (..., n, D), each counted toward each category by `weights` (..., J, n)."""

    @abstractmethod
    def _faded(self, origin: Self, left: Array) -> Self:
        """The listener with only the share `left` (...) of what it has learned of its categories since `origin`."""

    @abstractmethod
    def gaussians(self, voice: Voice = STRANGER) -> tuple[Array, Array]:
        """The mean and covariance that the listener expects of each category, for a (talker, accent)."""

    def _log_likelihood(self, x: Array, voice: Voice) -> Array:
        """log p(x | category) up to a constant, (..., J, n)."""
        means, covariances = self.gaussians(voice)
        squared, half_log_det = distances(x, means, self.perception.spread(covariances))
        squared *= -0.5
        squared -= half_log_det
        return squared

    def expose(self, exposure: pd.DataFrame | Tokens) -> Self:
        """A new listener who has also heard these tokens, in order. Tokens with a missing cue are left out."""
        tokens = Tokens.of(exposure, self.cues, self.categories).complete()
        heard = self
        if self.shuffles and len(tokens):
            rng = np.random.default_rng([self.seed, self.perception.heard])
            alone = replace(self, shuffles=0)
            orders = (np.lexsort([rng.random(len(tokens)), tokens.block]) for _ in range(self.shuffles))
            others = zip(self._shuffled or [alone] * self.shuffles, orders)
            heard = replace(self, _shuffled=tuple(other.expose(tokens.take(order)) for other, order in others))
        return heard._expose(tokens) if len(tokens) else self

    def _expose(self, tokens: Tokens) -> Self:
        listener = self
        for stream in self.streams(tokens):
            listener = listener.hear(stream)
        return listener

    def history(self, exposure: pd.DataFrame | Tokens) -> list[Self]:
        """The listener before the exposure, and after each of its tokens."""
        tokens = Tokens.of(exposure, self.cues, self.categories)
        listeners = [self]
        for i in range(len(tokens)):
            listeners.append(listeners[-1].expose(tokens.take(slice(i, i + 1))))
        return listeners

    def stream(self, tokens: Tokens) -> Stream:
        if unknown := sorted(set(tokens.category.present()) - {"", *self.categories}):
            raise InputError(
                f"the exposure has the category {listing(unknown)}, which the prior lacks. "
                f"The prior has {listing(self.categories)}."
            )
        labels = tokens.category.among(self.categories) == np.arange(len(self.categories))[:, None]
        return Stream(tokens.values, labels.astype(float), tokens.log_priors(self.categories))

    def streams(self, tokens: Tokens) -> list[Stream]:
        """The tokens in runs by one voice, if voices matter."""
        whole = self.stream(tokens)
        if not self.knows_voices:
            return [whole]
        edges = [0, *(np.flatnonzero(np.diff(tokens.voices())) + 1), len(tokens)]
        return [whole.at(slice(start, end))._replace(voice=tokens.voice(start)) for start, end in pairwise(edges)]

    def hear(self, stream: Stream, posterior: Array | None = None) -> Self:
        """`expose`, on arrays. The tokens' `posterior`, if it is known already, is not computed again."""
        unlabelled = 1 - stream.labels.sum(axis=-2, keepdims=True)
        infers = self.gradual and unlabelled.any()
        biased = self.decision.rate is not None
        guesses = infers and self.unlabelled != "uniform"
        discounts = self.retention is not None and (biased or self.perception.normalization is not None)
        if stream.x.shape[-2] > 1 and (guesses or discounts or (self.gradual and biased)):
            # What each token teaches depends on the beliefs that those before it left.
            listener = self
            for token in stream.each():
                listener = listener.hear(token)
            return listener
        perception, x = self.perception.hear(stream.x)
        listener = replace(self, perception=perception)
        weights = stream.labels
        attention = 1 - self.decision.lapse if self.lapses_in_exposure else None
        if biased or (guesses and posterior is None):
            evidence = listener._log_likelihood(x, stream.voice)
            if guesses:
                posterior = self.decision.posterior(evidence, stream.own)
            if biased:
                listener = replace(listener, decision=self.decision.learn(evidence, stream.labels, attention))
        if infers:
            guess = self._guess(posterior, stream)
            weights = weights + unlabelled * guess if stream.labels.any() else guess
        if attention is not None:
            weights = weights * attention[..., None, None]
        if self.retention is None:
            return listener._learn(x, weights, stream.voice)
        return self._retaining(self.retention, listener, stream._replace(x=x), weights)

    def _retaining(self, retention: Retention, after: Self, heard: Stream, weights: Array) -> Self:
        """`after` has the normalization and biases that the tokens would leave, if they counted in full."""
        origin = self._origin or self
        tokens = heard.x.shape[-2]
        counts = retention.tolerated(heard.x) * retention.left_of(tokens)
        left = retention.left_after(tokens)
        if self.perception.normalization is not None or self.decision.rate is not None:
            # These get one token at a time. If it has no label, it is as strange as its nearest category makes it.
            is_labelled = heard.labels.any(axis=-2, keepdims=True)
            count = np.where(is_labelled, heard.labels * counts, counts).max(axis=-2)[..., 0]
            perception = self.perception.toward(after.perception, count, left)
            after = replace(
                after,
                perception=perception,
                decision=self.decision.toward(after.decision, origin.decision, count, left),
            )
        if retention.memory is not None:
            after = after._faded(origin, left)
        return replace(after._learn(heard.x, weights * counts, heard.voice), _origin=origin)

    def _guess(self, p: Array | None, stream: Stream) -> Array:
        """The weights with which an unlabelled token counts toward the categories, given its posterior."""
        if self.unlabelled == "uniform":
            no_evidence = np.zeros((len(self.categories), stream.x.shape[-2]))
            return replace(self.decision, logits=np.zeros(1)).posterior(no_evidence, stream.own)
        assert p is not None
        if self.unlabelled == "sample":
            draw = np.random.default_rng([self.seed, self.perception.heard]).random()
            above = np.cumsum(p, axis=-2)
            return np.diff(above > draw, axis=-2, prepend=False).astype(float)
        return most_probable(p) if self.unlabelled == "maximum" else p

    def respond(self, stream: Stream) -> Array:
        """p(response), (..., J, n), without learning."""
        x = self.perception.normalized(stream.x)
        percepts = [x + jitter for jitter in self.perception.jitters()] if self.perception.percepts else [x]
        posteriors = (
            self.decision.posterior(self._log_likelihood(percept, stream.voice), stream.own) for percept in percepts
        )
        responses = [self.decision.respond(posterior, stream.own) for posterior in posteriors]
        return responses[0] if len(responses) == 1 else np.mean(responses, axis=0)

    def respond_and_hear(self, token: Stream) -> tuple[Array, Self]:
        """p(response) to one token, and the listener after it. Both rest on the same posterior, as a rule."""
        if self.perception.percepts or self.perception.relax is not None:
            return self.respond(token), self.hear(token)
        evidence = self._log_likelihood(self.perception.normalized(token.x), token.voice)
        posterior = self.decision.posterior(evidence, token.own)
        return self.decision.respond(posterior, token.own), self.hear(token, posterior)

    def follow(self, streams: Sequence[Stream]) -> Iterator[Array]:
        """p(response), (..., J, 1), for each token in turn, learning from it afterwards."""
        listener = self
        for token in (token for stream in streams for token in stream.each()):
            response, listener = listener.respond_and_hear(token)
            yield response

    def probabilities(self, test: pd.DataFrame | Tokens) -> Array:
        """p(response) as an array (..., J, n); NaN for a token with a missing cue."""
        tokens = Tokens.of(test, self.cues, self.categories)
        if self._shuffled:
            return np.mean([listener.probabilities(tokens) for listener in self._shuffled], axis=0)
        if not len(tokens):
            return np.empty((len(self.categories), 0))
        if self.learn_in_test:
            return self._learning_as_it_goes(tokens)
        unseen = Stream(tokens.values, np.zeros((1, len(tokens))), tokens.log_priors(self.categories))
        p = np.empty(0)
        for rows, voice in self._parts(tokens):
            part = self.respond(unseen.at(rows)._replace(voice=voice))
            if part.shape[-1] == len(tokens):
                return part
            p = p if p.size else np.empty((*part.shape[:-1], len(tokens)))
            p[..., rows] = part
        return p

    def _learning_as_it_goes(self, tokens: Tokens) -> Array:
        # The test's categories are what was intended, which listeners are not told.
        rows = np.flatnonzero(~np.isnan(tokens.values).any(axis=1))
        if not len(rows):
            return np.full((len(self.categories), len(tokens)), np.nan)
        heard = np.concatenate(np.broadcast_arrays(*self.follow(self.streams(tokens.take(rows).unlabelled()))), axis=-1)
        p = np.full((*heard.shape[:-1], len(tokens)), np.nan)
        p[..., rows] = heard
        return p

    def _parts(self, tokens: Tokens) -> Iterator[tuple[Array | slice, Voice]]:
        """Rows to score together: one voice's if voices matter, and few enough for the cache."""
        for_each_token = len(self.cues) * len(self.categories)
        step = max(_CHUNK // for_each_token, min(20 * _CHUNK // for_each_token, 2048), 16)
        if not self.knows_voices:
            return ((slice(start, start + step), STRANGER) for start in range(0, len(tokens), step))
        groups = pd.Series(voices := tokens.voices()).groupby(voices).indices.values()
        return ((rows[at : at + step], tokens.voice(rows[0])) for rows in groups for at in range(0, len(rows), step))

    def predict(self, test: pd.DataFrame) -> pd.DataFrame:
        """The test rows, with a column `p_<category>` for each category. A batch of listeners is averaged."""
        names = [f"p_{category}" for category in self.categories]
        p = pd.DataFrame(batch_mean(self.probabilities(test), 2).T, index=test.index, columns=names, copy=False)
        return pd.concat([test.drop(columns=names, errors="ignore"), p], axis=1)

    def predict_lists(self, trials: Trials) -> Floats:
        """`expose` and `predict` down whole lists at once, for each member of a batch. See `aa.Trials`."""
        return predict_lists(self, trials)

    @property
    def side_by_side(self) -> bool:
        """Whether `hear` is all that `expose` does, so that several lists can be heard as one array."""
        return not self.shuffles

    @property
    def goes_token_by_token(self) -> bool:
        """Whether it must take even labelled tokens, or a test's, one at a time."""
        discounts = self.retention is not None and self.perception.normalization is not None
        return self.learn_in_test or self.decision.rate is not None or discounts

    def sample(self, n: int, seed: int | None = None, talker: str = "", accent: str = "") -> pd.DataFrame:
        """`n` tokens of each category, as the listener believes that they are produced."""
        rng = np.random.default_rng(seed)
        J = len(self.categories)
        values = np.concatenate([self._draw(j, n, rng, (talker, accent)) for j in range(J)])
        # Beliefs are about normalized cues, so the shift is put back.
        values -= batch_mean(self.perception.normalized(np.zeros((1, len(self.cues)))), 2)
        return pd.DataFrame({"category": np.repeat(self.categories, n), **dict(zip(self.cues, values.T))})

    def _draw(self, j: int, n: int, rng: np.random.Generator, voice: Voice) -> Array:
        means, covariances = self.gaussians(voice)
        covariances = replace(self.perception, noise=None).spread(covariances)
        return rng.multivariate_normal(batch_mean(means, 2)[j], batch_mean(covariances, 3)[j], n, method="cholesky")

    def discriminate(self, first: pd.DataFrame, second: pd.DataFrame) -> Array:
        """d′ between the tokens in each pair of rows (Feldman, Griffiths & Morgan 2009).

        A percept is the posterior mean of what was produced. d′ is their distance in SDs of the perceptual noise.
        """
        noise = self.perception.noise
        if noise is None or np.linalg.eigvalsh(noise).min() <= 0 or len(first) != len(second):
            raise InputError("discrimination needs noise above 0 for every cue, and equally many tokens on each side.")
        gap = self._percepts(Tokens.of(first, self.cues)) - self._percepts(Tokens.of(second, self.cues))
        return batch_mean(np.sqrt(np.sum(gap * (gap @ np.linalg.inv(noise)), axis=-1)), 1)

    def _percepts(self, tokens: Tokens) -> Array:
        assert self.perception.noise is not None
        order = []
        parts = []
        for rows, voice in self._parts(tokens):
            x = self.perception.normalized(tokens.values[rows])
            means, covariances = self.gaussians(voice)
            pull = np.linalg.solve(self.perception.spread(covariances), self.perception.noise[..., None, :, :])
            p = self.decision.posterior(self._log_likelihood(x, voice))
            parts.append(x + np.sum(p[..., None] * ((means[..., None, :] - x[..., None, :, :]) @ pull), axis=-3))
            order.append(np.arange(len(tokens))[rows])
        return np.concatenate(parts, axis=-2)[..., np.argsort(np.concatenate(order)), :]


_OPTIONS = frozenset({"unlabelled", "learn_in_test", "lapses_in_exposure", "shuffles", "seed"})


@cache
def _keywords(function: Callable[..., object], skip: int) -> frozenset[str]:
    return frozenset(list(signature(function).parameters)[skip:])
