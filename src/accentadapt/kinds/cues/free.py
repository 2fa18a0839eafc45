"""A cue listener's free parameters, and what they mean."""

from collections.abc import Callable, Mapping

import numpy as np

from accentadapt.arrays import Floats, Mask
from accentadapt.cues.parameters import FreeParameters
from accentadapt.kinds.base import Free
from accentadapt.listener import Listener

_MEANINGS = {
    "kappa": "a category’s mean has moved halfway to the exposure’s after {} tokens of that category",
    "nu": "its earlier belief about a category’s spread is worth {} tokens",
    "normalization": "it has re-centred the cues halfway after {} tokens",
    "memory": "a token fades to 37% after {} trials",
    "tolerance": "a token counts half if it lies {} SDs from its category",
    "bias_rate": "a token that it gave even odds adds {} to its category’s log prior",
    "relax": "exposure multiplies every category’s SD by {}",
    "sensitivity": "log similarity falls by {} over the first SD of distance",
    "lapse": "the share of responses that are guesses is {}",
    "familiarity": "the share of familiar accented speech in its experience is {}",
    "noise": "the SD of its perceptual noise in [0] is {}",
    "category_priors": "it expects “[0]” with a probability of {}",
    "mean": "before exposure, its “[0]” has a mean [1] of {}",
    "sd": "before exposure, its “[0]” has an SD in [1] of {}",
    "correlation": "in its “[0]”, [1] and [2] correlate at {}",
}


class FreeCues(Free):
    """`build` makes a batch of listeners from their options. With `lapses_last`, lapses leave learning alone."""

    def __init__(
        self,
        parameters: FreeParameters,
        build: Callable[[Mapping[str, object]], Listener],
        cost: int,
        lapses_last: bool,
    ) -> None:
        self._parameters = parameters
        self._build = build
        self._lapses_last = lapses_last
        self.size = parameters.size
        self.cost = cost
        self.varying = {own.name: own.scale.name for own in parameters.varying}

    def named(self, z: Floats, departures: Floats | None = None) -> dict[str, Floats]:
        values = self._parameters.values(z)
        return values if departures is None else self._parameters.of_participants(values, departures)

    def listener(self, z: Floats) -> Listener:
        return self._build(self._parameters.options(z))

    def predictions(self, z: Floats, departures: Floats, run: Callable[[Listener], Floats]) -> Floats:
        if not self.varying:
            return run(self.listener(z))
        # A lattice's nodes share their z.
        is_new = _differs_from_last(z)
        typical = {name: own[np.cumsum(is_new) - 1] for name, own in self.named(z[is_new]).items()}
        values = self._parameters.of_participants(typical, departures)
        if not (self._lapses_last and "lapse" in self.varying):
            return run(self._build(self._parameters.from_named(values)))

        # Neighbours who differ only in their lapses are blends of two listeners: one never lapses, and one always.
        is_new |= _differs_from_last(departures[:, :-1])
        extremes = {name: np.tile(own[is_new], 2) for name, own in values.items()}
        extremes["lapse"] = np.repeat([0.0, 1.0], is_new.sum())
        both = run(self._build(self._parameters.from_named(extremes)))
        # The blends are most of a lattice's work. Single precision is plenty, and members are best as the last axis.
        attending, guessing = np.split(np.moveaxis(both, 0, -1).astype(np.float32, order="C"), 2, axis=-1)
        repeats = np.bincount(np.cumsum(is_new) - 1)
        blends = np.repeat(guessing - attending, repeats, axis=-1)
        blends *= values["lapse"].astype(np.float32)
        blends += np.repeat(attending, repeats, axis=-1)
        return np.moveaxis(blends, -1, 0)

    def meaning(self, name: str) -> tuple[str, str]:
        stem, _, labels = name.removesuffix("]").partition("[")
        before, after = _MEANINGS[stem].split("{}")
        for number, label in enumerate(labels.split(", ")):
            before = before.replace(f"[{number}]", label)
        return before, after


def _differs_from_last(rows: Floats) -> Mask:
    return np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
