"""A cue listener's free parameters, and what they mean."""

from collections.abc import Callable, Mapping

from accentadapt.arrays import Floats
from accentadapt.cues.parameters import FreeParameters
from accentadapt.kinds.base import Free
from accentadapt.listener import Listener

_MEANINGS = {
    "kappa": "a category’s mean has moved halfway to the exposure’s after {} of its tokens",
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
    """`build` makes a batch of listeners from their options."""

    def __init__(
        self, parameters: FreeParameters, build: Callable[[Mapping[str, object]], Listener], cost: int
    ) -> None:
        self._parameters = parameters
        self._build = build
        self.size = parameters.size
        self.cost = cost
        self.varying = {own.name: own.scale.name for own in parameters.varying}

    def named(self, z: Floats, departures: Floats | None = None) -> dict[str, Floats]:
        values = self._parameters.values(z)
        return values if departures is None else self._parameters.of_participants(values, departures)

    def listener(self, z: Floats, departures: Floats | None = None) -> Listener:
        if not self.varying:
            return self._build(self._parameters.options(z))
        return self._build(self._parameters.from_named(self.named(z, departures)))

    def meaning(self, name: str) -> tuple[str, str]:
        stem, _, labels = name.removesuffix("]").partition("[")
        before, after = _MEANINGS[stem].split("{}")
        for number, label in enumerate(labels.split(", ")):
            before = before.replace(f"[{number}]", label)
        return before, after
