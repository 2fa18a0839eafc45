"""From `[listeners.NAME]` to a way of making that listener."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import pandas as pd
from pydantic import model_validator

from accentadapt.design.schema import Distinct, Label, Number, Settings, check
from accentadapt.design.spec import File, StudySpec
from accentadapt.errors import InputError, about, listing, nearest, quoted
from accentadapt.listener import Listener

MAX_GRID = 1000
OWN = "your own"


class Fittable(Settings):
    """What any model's settings may say about `fit`. It writes all but the first itself."""

    fittable: ClassVar[tuple[str, ...]]

    free: Distinct[str] | None = None
    posterior: File = None
    fitted_to: str | None = None
    fitted_on: dict[Label, tuple[Number, Number]] | None = None

    @model_validator(mode="after")
    def _free_can_be_fitted(self) -> Self:
        self._require_fittable("free", self.free)
        if self.posterior is not None and not self.free:
            raise ValueError("posterior goes with the free that it was fitted with")
        return self

    def _require_fittable(self, key: str, names: list[str] | None) -> None:
        for name in set(names or ()) - set(self.fittable):
            raise ValueError(
                f"{key} names {quoted(name)}.{nearest(name, self.fittable)}"
                f" This model can fit {listing(self.fittable, 40)}"
            )


@dataclass(frozen=True, eq=False)
class Lender:
    """Another study, whose listeners this one takes as they are. `name` is for messages."""

    name: str
    spec: StudySpec
    folder: Path


@dataclass(frozen=True, eq=False)
class Recipe:
    """A listener before it has met the prior. `own` is a user's listener, or a function of the prior's rows."""

    name: str
    model: str
    parameters: dict[str, Any]
    own: Listener | Callable[..., Listener] | None = None
    family: str = ""
    point: dict[str, float] = field(default_factory=dict)
    lender: Lender | None = None

    @property
    def is_instance(self) -> bool:
        return isinstance(self.own, Listener) and not isinstance(self.own, type)

    @property
    def is_fitted(self) -> bool:
        return "posterior" in self.parameters

    @property
    def is_to_be_fitted(self) -> bool:
        return "free" in self.parameters and self.lender is None

    @property
    def has_participants(self) -> bool:
        """Whether the members of this listener's batch are people, who differ as a fit found."""
        return self.is_fitted and "by_participant" in self.parameters

    def typical(self) -> "Recipe":
        """With everyone like the typical participant, but for their lapses, which flatten no curve's log odds."""
        if not self.has_participants:
            return self
        parameters = {key: value for key, value in self.parameters.items() if key != "by_participant"}
        if "lapse" in self.parameters["by_participant"]:
            parameters["by_participant"] = ["lapse"]
        return replace(self, parameters=parameters)

    def make_own(self, prior: pd.DataFrame | None) -> Listener:
        made = self.own if self.is_instance else cast(Callable[..., object], self.own)(prior)
        if not isinstance(made, Listener):
            raise InputError(f"the function must return a listener, with expose and predict, not {quoted(made)}.")
        return made

    def describe(self) -> dict[str, object]:
        plain = {key: value.model_dump() for key, value in self.parameters.items() if isinstance(value, Settings)}
        return {"model": self.model, **self.parameters, **plain}


def recipes_of(spec: StudySpec, lenders: Sequence[Lender], models: Mapping[str, type[Settings]]) -> list[Recipe]:
    """One for each listener and each point of its grid. Borrowed ones come first."""
    recipes: list[Recipe] = []
    for lender in lenders:
        with about(lender.name):
            recipes = _joined(recipes, _lent(lender, models))
    return _joined(recipes, _described(spec.listeners, models)) if spec.listeners or not recipes else recipes


def _joined(borrowed: list[Recipe], own: list[Recipe]) -> list[Recipe]:
    if both := {recipe.family for recipe in borrowed} & {recipe.family for recipe in own}:
        raise InputError(
            f"listeners_from brings a listener called {listing(sorted(both))}, and this study has one too. "
            "Rename or remove this study's."
        )
    return borrowed + own


def _lent(lender: Lender, models: Mapping[str, type[Settings]]) -> list[Recipe]:
    if lender.spec.listeners_from is not None and not lender.spec.listeners:
        return []
    recipes = _described(lender.spec.listeners, models)
    for recipe in recipes:
        if recipe.is_to_be_fitted and not recipe.is_fitted:
            raise InputError(
                f"its listener {quoted(recipe.name)} has not been fitted. Run fit on that study, and take the "
                "listeners from the fitted.toml that it writes."
            )
    return [replace(recipe, lender=lender) for recipe in recipes]


def _described(listeners: Mapping[str, object], models: Mapping[str, type[Settings]]) -> list[Recipe]:
    """The first of `models` is the default."""
    recipes = []
    for name, given in (listeners or {next(iter(models)): {}}).items():
        if isinstance(given, Listener) or callable(given):
            recipes.append(Recipe(name, OWN, {}, own=given, family=name))
            continue
        if not isinstance(given, dict):
            raise InputError(f"listeners.{name}: this should be a table with a model, not {quoted(given)}.")
        settings = dict(given)
        model = str(settings.pop("model", name if name in models else next(iter(models))))
        if model not in models:
            raise InputError(
                f"listeners.{name}.model: there is no model {quoted(model)} for this kind of study."
                f"{nearest(model, models)} The models are {listing(models)}."
            )
        for point in _grid(name, settings):
            label = ", ".join(f"{key}={value:g}" for key, value in point.items())
            checked = check(models[model], {**settings, **point}, "listeners", name)
            parameters = {key: value for key, value in checked if value is not None}
            recipes.append(Recipe(f"{name} ({label})" if point else name, model, parameters, family=name, point=point))
    return recipes


def _grid(name: str, settings: Mapping[str, object]) -> Iterator[dict[str, float]]:
    axes = {
        key: list(dict.fromkeys(values))
        for key, values in settings.items()
        if isinstance(values, list) and values and all(type(value) in (int, float) for value in values)
    }
    if (size := prod(map(len, axes.values()))) > MAX_GRID:
        raise InputError(f"listeners.{name}: the grid has {size:,} points, over the limit of {MAX_GRID:,}.")
    return (dict(zip(axes, point)) for point in product(*axes.values()))
