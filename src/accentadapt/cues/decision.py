"""From evidence to responses: category priors, bias learning, the decision rule and lapses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, Self

import numpy as np

from accentadapt.arrays import Array
from accentadapt.cues.options import Parameter
from accentadapt.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Decision:
    """`logits` (..., J, 1) are the category priors. Lapses follow `bias` (J, 1), or else those priors."""

    logits: Array
    bias: Array | None
    lapse: Array
    rule: Literal["matching", "maximum"]
    rate: Array | None
    weighted: bool

    @classmethod
    def start(
        cls,
        categories: Sequence[str],
        category_priors: Mapping[str, Parameter] | None = None,
        bias: Mapping[str, float] | None = None,
        lapse: Parameter = 0.0,
        decision: Literal["matching", "maximum"] = "matching",
        bias_rate: Parameter | None = None,
        bias_rule: Literal["surprisal", "weighted"] = "surprisal",
    ) -> Self:
        lapse = np.asarray(lapse, float)
        rate = None if bias_rate is None else np.asarray(bias_rate, float)
        if not ((lapse >= 0) & (lapse <= 1)).all() or (rate is not None and not (rate >= 0).all()):
            raise InputError("lapse must be from 0 to 1, and bias_rate 0 or more.")
        if decision not in ("matching", "maximum") or bias_rule not in ("surprisal", "weighted"):
            raise InputError('decision is "matching" or "maximum", and bias_rule "surprisal" or "weighted".')
        logits = _logits(category_priors or dict.fromkeys(categories, 1), categories, "category_priors")
        lapses = None if bias is None else _logits(bias, categories, "bias")
        return cls(logits, lapses, lapse, decision, rate, bias_rule == "weighted")

    def posterior(self, log_likelihood: Array, own: Array | None = None) -> Array:
        """Bayes' rule over (..., J, n). `own` are the tokens' own log priors."""
        return softmax(log_likelihood + (self.logits if own is None else self.logits + own))

    def respond(self, posterior: Array, own: Array | None = None) -> Array:
        """The probability of each response."""
        p = most_probable(posterior) if self.rule == "maximum" else posterior
        if not self.lapse.any():
            return p
        guess = self.logits if self.bias is None else self.bias
        guess = softmax(guess + (0 if own is None else np.where(np.isinf(own), own, 0)))
        lapse = self.lapse[..., None, None]
        return (1 - lapse) * p + lapse * guess

    def learn(self, log_likelihood: Array, labels: Array, attention: Array | None = None) -> Self:
        """Shift the priors toward each labelled token's category, by more the less it was expected.

        `labels` (..., J, n) has a 1 for a token's category, and only 0 for an unlabelled token.
        `attention` is the share of trials that are learned from.
        """
        assert self.rate is not None
        logits = self.logits
        J = labels.shape[-2]
        rate = (self.rate if attention is None else self.rate * attention)[..., None, None] / np.log(2)
        directions = (labels * J - _over_categories(np.add, labels)) / (J - 1)
        for i in range(labels.shape[-1]):
            scores = log_likelihood[..., i : i + 1] + logits
            scores -= _over_categories(np.maximum, scores)
            own = _over_categories(np.add, scores * labels[..., i : i + 1])
            surprisal = np.log(_over_categories(np.add, np.exp(scores))) - own
            step = rate * (surprisal * np.exp(-surprisal) if self.weighted else surprisal)
            logits = logits + step * directions[..., i : i + 1]
        return replace(self, logits=logits)

    def toward(self, after: Self, origin: Self, count: Array, left: Array) -> Self:
        """With the share `left` of the biases learned since `origin`, and a `count` of the step that led to `after`."""
        if self.rate is None:
            return self
        learned = left[..., None, None] * (self.logits - origin.logits)
        return replace(self, logits=origin.logits + learned + count[..., None, None] * (after.logits - self.logits))


def softmax(scores: Array) -> Array:
    """Normalize log scores over categories, in place. Taking off the largest keeps far tokens from 0/0."""
    scores -= _over_categories(np.maximum, scores)
    np.exp(scores, out=scores)
    scores /= _over_categories(np.add, scores)
    return scores


def most_probable(p: Array) -> Array:
    """1 for the most probable category, shared among any that tie."""
    best = np.where(np.isnan(p), np.nan, p >= _over_categories(np.maximum, p) * (1 - 1e-12))
    return best / _over_categories(np.add, best)


def _over_categories(operation: np.ufunc, values: Array) -> Array:
    # NumPy reduces slowly over a short axis with few tokens after it.
    if values.shape[-1] > 500 or values.shape[-2] > 6:
        return operation.reduce(values, axis=-2, keepdims=True)
    return reduce(operation, (values[..., j : j + 1, :] for j in range(values.shape[-2])))


def _logits(weights: Mapping[str, Parameter], categories: Sequence[str], name: str) -> Array:
    if set(weights) != set(categories) or not all(np.all((w > 0) & (w < np.inf)) for w in weights.values()):
        raise InputError(f"{name} needs one positive number for each of {listing(categories)}, not {weights}.")
    return np.log(np.stack(np.broadcast_arrays(*(weights[c] for c in categories)), axis=-1))[..., None]
