"""The ideal observer of Tan, Xie & Jaeger (2021), and the listener whose categories never change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from accentadapt.arrays import Array, Floats
from accentadapt.cues.base import CueListener
from accentadapt.cues.gaussians import Gaussians
from accentadapt.cues.prior import Prior
from accentadapt.cues.stream import STRANGER, Stream, Voice
from accentadapt.cues.tokens import Factor, Tokens
from accentadapt.errors import InputError
from accentadapt.trials import Trials


@dataclass(frozen=True, kw_only=True, eq=False)
class FixedListener(CueListener):
    """Gaussian categories that exposure leaves alone. It can still normalize, shift its biases or relax."""

    gradual = False

    means: Array
    covariances: Array

    @classmethod
    def _start(cls, prior: Prior) -> dict[str, Any]:
        return {"means": prior.gaussians.means, "covariances": prior.gaussians.covariances}

    def _learn(self, x: Array, weights: Array, voice: Voice) -> Self:
        return self

    def _faded(self, origin: Self, left: Array) -> Self:
        return self

    def gaussians(self, voice: Voice = STRANGER) -> tuple[Array, Array]:
        return self.means, self.covariances


@dataclass(frozen=True, kw_only=True, eq=False)
class IdealObserver(FixedListener):
    """A listener with Gaussian categories, which learns completely (Tan, Xie & Jaeger 2021).

    A category heard in exposure is replaced by its estimate from all exposure so far; the others stay.
    """

    _heard: tuple[Array, Array, Factor] | None = field(default=None, repr=False)

    def _expose(self, tokens: Tokens) -> Self:
        if self.retention is not None:
            raise InputError("the observer learns completely, so it has no memory or tolerance. Use an adaptor.")
        stream = self.stream(tokens)
        label = tokens.category.among(self.categories)
        x = self.perception.hear(stream.x)[1]
        talker = tokens.talker
        if (label < 0).any():
            raise InputError('the observer learns only from tokens with a "category". Label them, or use an adaptor.')
        if x.ndim > 2:
            raise InputError("the observer's normalization cannot be fitted. Use a fixed listener or an adaptor.")
        if self._heard is not None:
            x = np.concatenate([self._heard[0], x])
            label = np.append(self._heard[1], label)
            talker = self._heard[2].join(talker)
        replaced, position = np.unique(label, return_inverse=True)
        learned = Gaussians.of_talkers(
            self.cues, tuple(self.categories[j] for j in replaced), x, position, talker.codes
        )
        # If nothing is left of the prior, the members of a batch have become one.
        kept = learned if len(replaced) == len(self.categories) else self
        means = kept.means.copy()
        covariances = kept.covariances.copy()
        means[..., replaced, :] = learned.means
        covariances[..., replaced, :, :] = learned.covariances
        return replace(self.hear(stream), means=means, covariances=covariances, _heard=(x, label, talker))

    def predict_lists(self, trials: Trials) -> Floats:
        answers = super().predict_lists(trials)
        # Members that have become one in every list are still so many members.
        members = np.broadcast_shapes(answers.shape[:1], self.means.shape[:-2], self.covariances.shape[:-3])
        return np.broadcast_to(answers, (*members, *answers.shape[1:]))

    @property
    def side_by_side(self) -> bool:
        return False

    def follow(self, streams: Sequence[Stream]) -> Iterator[Array]:
        raise InputError("the observer learns all at once, so it cannot learn trial by trial. Use an adaptor.")
