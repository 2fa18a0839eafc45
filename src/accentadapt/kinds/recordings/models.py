"""The models that a study of recordings may name, their settings, and how those are fitted."""

from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from accentadapt.arrays import Floats
from accentadapt.design.recipes import Fittable
from accentadapt.design.schema import Number
from accentadapt.kinds.recordings.listener import WordListener
from accentadapt.kinds.smooth import SmoothlyFree
from accentadapt.listener import Listener

Weight = Annotated[Number, Field(ge=0, le=100)]
# A weight's prior reaches this many times above and below its usual value.
_WEIGHTS_WITHIN = 4
_LOG_KAPPAS = np.log([1, 1000])
_MEANINGS = {
    "kappa": ("a part of a phone has moved halfway to the exposure’s after ", " tokens of that phone"),
    "sound_weight": ("the log-likelihood of a word’s phones has a weight of ", ""),
    "spelling_weight": ("the model’s log probability of a word’s spelling has a weight of ", ""),
    "frequency_weight": ("a word’s log frequency has a weight of ", ""),
}


class FixedWords(Fittable):
    fittable: ClassVar[tuple[str, ...]] = ("sound_weight", "spelling_weight", "frequency_weight")
    # How slowly this model learns, unless it has a setting for that.
    own_kappa: ClassVar[float] = np.inf

    sound_weight: Weight | None = None
    spelling_weight: Weight | None = None
    frequency_weight: Weight | None = None


class WordObserver(FixedWords):
    own_kappa = 0


class WordAdaptor(FixedWords):
    fittable = ("kappa", *FixedWords.fittable)

    kappa: Annotated[float, Field(gt=0, strict=True)] = 30


WORD_MODELS: dict[str, type[FixedWords]] = {"adaptor": WordAdaptor, "observer": WordObserver, "fixed": FixedWords}


class FreeWords(SmoothlyFree):
    """`listener` has the other parameters."""

    def __init__(self, listener: WordListener, free: list[str]) -> None:
        super().__init__(free)
        self._start = listener

    def _value(self, name: str, share: Floats) -> Floats:
        if name == "kappa":
            return np.exp(np.interp(share, [0, 1], _LOG_KAPPAS))
        return getattr(self._start.usual, name) * _WEIGHTS_WITHIN ** (2 * share - 1)

    def _listener_with(self, values: dict[str, float]) -> Listener:
        weights = {name: value for name, value in values.items() if name != "kappa"}
        kappa = values.get("kappa", self._start.kappa)
        return replace(self._start, kappa=kappa, weights=self._start.weights._replace(**weights))

    def meaning(self, name: str) -> tuple[str, str]:
        return _MEANINGS[name]
