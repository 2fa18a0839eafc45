"""Checking settings against pydantic models, with messages in the study file's terms."""

from typing import Annotated, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.faults import in_our_words
from accentadapt.files.text import known_encoding, tidy

T = TypeVar("T")


def listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _distinct(values: list[object]) -> list[object]:
    for i, value in enumerate(values):
        if value in values[:i]:
            raise ValueError(f"{quoted(value)} is listed twice")
    return values


def _cell(value: object) -> str | int | float:
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, str | int | float):
        raise ValueError("give text in quotation marks, a number, or a list of them")
    return tidy(value) if isinstance(value, str) else value


Encoding = Annotated[str, AfterValidator(known_encoding)]
Label = Annotated[str, AfterValidator(tidy)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Count = Annotated[int, Field(strict=True, gt=0)]
Several = Annotated[list[T], BeforeValidator(listed), Field(min_length=1)]
Distinct = Annotated[Several[T], AfterValidator(_distinct)]
Cell = Annotated[object, AfterValidator(_cell)]
Where = Several[dict[Label, Several[Cell]]]


class Settings(BaseModel):
    """A table of the study file. Unknown keys are errors."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        for key in given if isinstance(given, dict) else ():
            if key == "listeners_from" and key not in cls.model_fields:
                raise ValueError("listeners_from belongs at the top of the file, above the first table")
            if key not in (valid := cls.model_fields):
                raise ValueError(
                    f"unknown key {quoted(key)}.{nearest(str(key), valid)} "
                    f"The keys here are {listing(valid, 40, quote=False)}"
                )
        return given


S = TypeVar("S", bound=Settings)


def check(model: type[S], given: object, *place: str) -> S:
    """Validate settings, or name the first key that is wrong."""
    try:
        return model.model_validate(given)
    except ValidationError as errors:
        error = errors.errors()[0]
        key = ".".join(part for part in (*place, *error["loc"]) if isinstance(part, str))
        problem = in_our_words(error)
        raise InputError(f"{key}: {problem}." if key else f"{problem}.") from None
