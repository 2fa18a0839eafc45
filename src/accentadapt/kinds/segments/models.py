"""The models that a segment study may name, and their settings."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from accentadapt.design.schema import Count, Number, Positive, Settings
from accentadapt.segments.counts import Amount
from accentadapt.segments.listeners import BaselineListener, HierarchicalListener

Variance = Annotated[Number, Field(ge=0)]


class Baseline(Settings):
    listener: ClassVar[type[HierarchicalListener]] = BaselineListener
    amount: Amount = "opportunities"
    list_size: Count = 16
    score: Literal["all", "present"] = "all"
    prior_mean: Number | None = None
    overall_variance: Positive | None = None


class Hierarchical(Baseline):
    listener = HierarchicalListener
    accent_variance: Variance | None = None
    talker_variance: Variance | None = None
    infer_accent: bool = False


SEGMENT_MODELS: dict[str, type[Baseline]] = {"hierarchical": Hierarchical, "baseline": Baseline}
