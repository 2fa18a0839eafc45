"""From `[listeners.NAME]` to a way of making that listener."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any, cast

import pandas as pd

from accentadapt.design.schema import Settings, check
from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.listener import Listener

MAX_GRID = 1000
OWN = "your own"


@dataclass(frozen=True, eq=False)
class Recipe:
    """A listener before it has met the prior. `own` is a user's listener, or a function of the prior's rows."""

    name: str
    model: str
    parameters: dict[str, Any]
    own: Listener | Callable[..., Listener] | None = None
    family: str = ""
    point: dict[str, float] = field(default_factory=dict)

    @property
    def is_instance(self) -> bool:
        return isinstance(self.own, Listener) and not isinstance(self.own, type)

    @property
    def is_fitted(self) -> bool:
        return "posterior" in self.parameters

    def make_own(self, prior: pd.DataFrame | None) -> Listener:
        made = self.own if self.is_instance else cast(Callable[..., object], self.own)(prior)
        if not isinstance(made, Listener):
            raise InputError(f"the function must return a listener, with expose and predict, not {quoted(made)}.")
        return made

    def describe(self) -> dict[str, object]:
        plain = {key: value.model_dump() for key, value in self.parameters.items() if isinstance(value, Settings)}
        return {"model": self.model, **self.parameters, **plain}


def recipes_of(listeners: Mapping[str, object], models: Mapping[str, type[Settings]]) -> list[Recipe]:
    """One recipe for each listener and each point of its grid. The first of `models` is the default."""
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
