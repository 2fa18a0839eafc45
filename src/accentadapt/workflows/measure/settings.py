"""What `measure` may be asked."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from accentadapt.design.schema import Count, Encoding, Label, Number, Settings
from accentadapt.segments.symbols import Alphabet
from accentadapt.speech.formants import Method


def _hertz(lowest: int, highest: int) -> AfterValidator:
    def checked(value: float) -> float:
        if not lowest <= value <= highest:
            raise ValueError(f"this is in Hz, from {lowest:,} to {highest:,}, so it cannot be {value:g}")
        return value

    return AfterValidator(checked)


class Measuring(Settings):
    """An acoustic setting that is None is fitted to each talker."""

    intervals: list[Label] = Field(default=[])
    per: Literal["word", "phone", "vowel"] = "word"
    pattern: str | None = None
    word_tier: str | None = None
    phone_tier: str | None = None
    alphabet: Alphabet | None = None
    vowels: list[Label] = Field(default=[])
    encoding: Encoding | None = None
    audio: list[Label] = Field(default=[])
    channel: Count | None = None
    pitch_floor: Annotated[Number, _hertz(10, 1000)] | None = None
    pitch_ceiling: Annotated[Number, _hertz(50, 5000)] | None = None
    formant_ceiling: Annotated[Number, _hertz(1000, 20_000)] | None = None
    formant_method: Method | None = None
    skip_unreadable: bool = False

    @model_validator(mode="after")
    def _floor_is_below_ceiling(self) -> Self:
        if self.pitch_floor and self.pitch_ceiling and self.pitch_floor >= self.pitch_ceiling:
            raise ValueError("the pitch floor must be below the pitch ceiling")
        return self
