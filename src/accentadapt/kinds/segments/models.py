"""The models that a segment study may name, and their settings."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from accentadapt.design.recipes import Fittable
from accentadapt.design.schema import Count, Number, Positive
from accentadapt.segments.counts import Amount
from accentadapt.segments.listeners import BaselineListener, HierarchicalListener

Variance = Annotated[Number, Field(ge=0)]


class Baseline(Fittable):
    listener: ClassVar[type[HierarchicalListener]] = BaselineListener
    fittable: ClassVar[tuple[str, ...]] = ("prior_mean", "overall_variance")
    amount: Amount = "opportunities"
    list_size: Count = 16
    score: Literal["all", "present"] = "all"
    prior_mean: Number | None = None
    overall_variance: Positive | None = None


class Hierarchical(Baseline):
    listener = HierarchicalListener
    fittable = (*Baseline.fittable, "accent_variance", "talker_variance")
    accent_variance: Variance | None = None
    talker_variance: Variance | None = None
    infer_accent: bool = False


SEGMENT_MODELS: dict[str, type[Baseline]] = {"hierarchical": Hierarchical, "baseline": Baseline}
