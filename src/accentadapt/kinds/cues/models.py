"""The models that a cue study may name, and their settings."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, model_validator

from accentadapt.cues.adaptor import IdealAdaptor
from accentadapt.cues.base import CueListener
from accentadapt.cues.exemplar import ExemplarListener
from accentadapt.cues.observer import FixedListener, IdealObserver
from accentadapt.cues.options import Unlabelled
from accentadapt.cues.talkers import TalkerHierarchy
from accentadapt.design.recipes import Fittable
from accentadapt.design.schema import Count, Distinct, Label, Number, Positive, listed
from accentadapt.design.spec import Correction

Confidence = Annotated[float, Field(strict=True, gt=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
_PARTS = ("lapse", "noise", "normalization", "bias_rate", "relax", "category_priors", "memory", "tolerance")


def _noise(value: object) -> object:
    try:
        return TypeAdapter(Number | dict[Label, Number] | list[list[Number]]).validate_python(value)
    except ValidationError:
        raise ValueError("give an SD, a table of SDs by cue, or a covariance matrix") from None


class CueModel(Fittable):
    listener: ClassVar[type[CueListener]]

    correction: Correction | None = None
    category_priors: dict[Label, Positive] | None = None
    familiarity: Share | None = None
    normalization: Confidence | None = None
    relax: Positive | None = None
    noise: Annotated[object, AfterValidator(_noise)] = None
    percepts: Annotated[Count, Field(le=10_000)] | None = None
    bias_rate: Annotated[Number, Field(ge=0)] | None = None
    bias_rule: Literal["surprisal", "weighted"] = "surprisal"
    shuffles: Annotated[Count, Field(le=1000)] | None = None
    decision: Literal["matching", "maximum"] = "matching"
    lapse: Share = 0.0
    bias: dict[Label, Positive] | None = None
    lapses_in_exposure: bool = False
    memory: Confidence | None = None
    tolerance: Confidence | None = None
    unlabelled: Unlabelled = "posterior"
    learn_in_test: bool = False
    by_participant: Distinct[str] | None = None
    leeway: Positive | None = None

    @model_validator(mode="before")
    @classmethod
    def _what_varies_is_free(cls, given: object) -> object:
        if not isinstance(given, dict) or not isinstance(given.get("by_participant"), str | list | tuple):
            return given
        free = listed(given.get("free") or [])
        more = [name for name in cls.fittable if name in listed(given["by_participant"]) and name not in free]
        return given | {"free": free + more or None}

    @model_validator(mode="after")
    def _fit_has_a_use_for_these(self) -> Self:
        if "bias" in (self.by_participant or ()):
            raise ValueError('to let people favour different responses, put "category_priors" in by_participant')
        self._require_fittable("by_participant", self.by_participant)
        if self.leeway is not None and not {"means", "covariances"} & set(self.free or ()):
            raise ValueError('leeway is how far fit may move the prior, so put "means" or "covariances" in free')
        return self


class Fixed(CueModel):
    listener = FixedListener
    fittable = (*_PARTS, "familiarity", "means", "covariances")


class Observer(CueModel):
    listener = IdealObserver
    fittable = tuple(name for name in Fixed.fittable if name not in ("normalization", "memory", "tolerance"))


class Adaptor(CueModel):
    listener = IdealAdaptor
    fittable = ("kappa", "nu", *Fixed.fittable)
    kappa: Confidence | None = None
    nu: Confidence | None = None


class Exemplar(CueModel):
    listener = ExemplarListener
    fittable = ("sensitivity", *_PARTS, "familiarity")
    sensitivity: Positive = 1.0
    exponent: Positive = 1.0
    minkowski: Annotated[Number, Field(ge=1, le=20)] = 2.0


class Talkers(CueModel):
    listener = TalkerHierarchy
    fittable = _PARTS


CUE_MODELS: dict[str, type[CueModel]] = {
    "observer": Observer,
    "adaptor": Adaptor,
    "exemplar": Exemplar,
    "talkers": Talkers,
    "fixed": Fixed,
}
