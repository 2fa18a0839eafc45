"""Making a cue study's listeners: from its prior, from resamples of it, or from a fit's draws."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers
from accentadapt.cues.gaussians import Gaussians
from accentadapt.cues.parameters import FreeParameters, with_beliefs
from accentadapt.cues.prior import Prior
from accentadapt.cues.tokens import Tokens
from accentadapt.design.recipes import Fittable, Recipe
from accentadapt.errors import InputError, about, listing
from accentadapt.kinds.base import Free, Plausible
from accentadapt.kinds.cues.crowd import Crowds
from accentadapt.kinds.cues.free import FreeCues
from accentadapt.kinds.cues.models import CUE_MODELS
from accentadapt.kinds.cues.own_correction import OwnCorrection
from accentadapt.kinds.cues.resamples import Resamples
from accentadapt.kinds.draws import read_draws
from accentadapt.listener import BatchedListener, Listener
from accentadapt.stats.lattice import even_sample

# These have a value from the prior, even where the study gives none.
_ALWAYS_SET = ("means", "covariances", "category_priors")
_NOT_OPTIONS = (*Fittable.model_fields, "by_participant", "leeway", "correction")
# A batch of exemplar listeners holds a weight for each member and stored token.
_MOST_STORED = 50_000
_AVERAGED_DRAWS = 200
# So many people stand for all participants, under each draw of their spread.
_CROWD = 32
_CROWDS = 8


@dataclass(frozen=True, eq=False)
class CueListeners:
    """`rows` are the prior's, unless its categories are `stated`.

    Any talkers were centred on the `centre`. A correction of the listeners' own gives `own_columns`.
    """

    cues: list[str]
    rows: pd.DataFrame | None
    stated: Mapping[str, Mapping[str, object]] | None
    familiar: pd.DataFrame | None
    folder: Path
    seed: int
    centre: pd.Series | None = None
    own_columns: dict[str, str] | None = None
    hashes: dict[Path, str] = field(default_factory=dict)
    _resamples_by_seed: dict[int, Resamples] = field(default_factory=dict)
    _draws: dict[tuple[str, ...], pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def prior(self) -> Prior:
        with about("prior"):
            return Prior(Gaussians.stated(self.stated, self.cues)) if self.stated else Prior.of(self.tokens)

    @cached_property
    def tokens(self) -> Tokens:
        assert self.rows is not None
        return Tokens.of(self.rows, self.cues)

    def make(self, recipe: Recipe) -> Listener:
        """The listener before exposure. A fitted one is a batch of its draws, whose predictions are averaged.

        If participants differ, each of those is also another person.
        """
        if recipe.own is not None:
            return recipe.make_own(self.rows)
        if not recipe.is_fitted:
            return self._build(recipe)
        draws = len(self._posterior(recipe))
        if not recipe.has_participants:
            return self._fitted(recipe, np.arange(min(draws, _AVERAGED_DRAWS)))
        return self._fitted(recipe, np.arange(_CROWDS * _CROWD) % draws, self._departures(recipe, _CROWDS))

    def free(self, recipe: Recipe) -> Free:
        # An exemplar listener sets each trial against every token that it has stored.
        stored = len(self.tokens) if recipe.model == "exemplar" else len(self.prior.gaussians.categories)
        lapses_last = not recipe.parameters["lapses_in_exposure"]
        return FreeCues(self._parameters(recipe), partial(self._build, recipe), stored * len(self.cues), lapses_last)

    def varies(self, recipe: Recipe) -> bool:
        """Whether there is anything to redraw: a fit's posterior, or the prior's sample."""
        return recipe.is_fitted or not (self.rows is None or recipe.is_instance)

    def plausible(self, recipe: Recipe, count: int, batch: int, seed: int) -> Iterator[Plausible]:
        """A fit's draws, or else listeners from resampling the prior's talkers, and their tokens within category."""
        if recipe.has_participants:
            batch = max(batch // _CROWD, 1)
        if recipe.model == "exemplar" and self.rows is not None:
            batch = int(np.clip(_MOST_STORED // len(self.tokens), 1, batch))
        sizes = [min(batch, count - start) for start in range(0, count, batch)]
        if not self.varies(recipe):
            yield Plausible(self.make(recipe), count)
        elif recipe.is_fitted:
            # Odd seeds start halfway, so that `select` can check on draws that it did not search with.
            total = len(self._posterior(recipe))
            order = (seed % 2 * (total // 2) + np.arange(count)) % total
            for rows in np.split(order, np.cumsum(sizes)[:-1]):
                yield Plausible(self._on_average(recipe, rows), len(rows))
        elif not _runs_as_batch(recipe):
            resamples = self._resamples(seed)
            listeners = resamples.each(lambda rows, talker: self._from(recipe, resamples.tokens, rows, talker))
            yield from (Plausible(listener, 1) for listener in islice(listeners, count))
        else:
            with_tokens = recipe.model == "exemplar" or "normalization" in recipe.parameters
            for prior in self._resamples(seed).priors(sizes, with_tokens):
                yield Plausible(self._build(recipe, prior=prior), len(prior.gaussians.means))

    def halved(self, recipe: Recipe, rng: np.random.Generator) -> list[Listener]:
        """The prior is halved within talker and category."""
        if recipe.is_fitted or not self.varies(recipe):
            return []
        tokens = self.tokens
        order = np.lexsort([rng.random(len(tokens)), tokens.category.codes, tokens.talker.codes])
        return [self._from(recipe, tokens, half, tokens.talker.codes[half]) for half in (order[::2], order[1::2])]

    def _from(self, recipe: Recipe, tokens: Tokens, rows: Integers, talker: Integers) -> Listener:
        """The listener whose prior is these `rows` of the tokens, with a number for each row's `talker`."""
        drawn = tokens.redrawn(rows, talker)
        if recipe.own is None:
            return self._build(recipe, prior=Prior.of(drawn))
        assert self.rows is not None
        names = np.array(drawn.talker.levels, dtype=object)[drawn.talker.codes]
        return recipe.make_own(self.rows.iloc[rows].assign(talker=names, **dict(zip(self.cues, drawn.values.T))))

    def _build(
        self, recipe: Recipe, fitted: Mapping[str, object] | None = None, prior: Prior | None = None
    ) -> BatchedListener:
        given = {name: value for name, value in recipe.parameters.items() if name not in _NOT_OPTIONS}
        given |= fitted or {}
        if unset := set(recipe.parameters.get("free", ())) - {*given, *_ALWAYS_SET}:
            raise InputError(
                f"listeners.{recipe.name}: {listing(sorted(unset))} is free but has no value yet. Give one, "
                "or run fit and use the study file that it writes."
            )
        prior, options = with_beliefs(prior or self.prior, given)
        model = CUE_MODELS[recipe.model].listener
        with about(f"listeners.{recipe.name}"):
            listener = model.from_prior(prior, familiar=self._familiar, seed=self.seed, **options)
        return OwnCorrection(listener, self.own_columns) if self.own_columns else listener

    @cached_property
    def _familiar(self) -> Tokens | None:
        return None if self.familiar is None else Tokens.of(self.familiar, self.cues)

    def _resamples(self, seed: int) -> Resamples:
        """Every listener meets the same resamples, so the last seed's are kept."""
        if seed not in self._resamples_by_seed:
            self._resamples_by_seed.clear()
            self._resamples_by_seed[seed] = Resamples(self.tokens.stretched(), self.prior.gaussians, seed)
        return self._resamples_by_seed[seed]

    def _parameters(self, recipe: Recipe) -> FreeParameters:
        given = recipe.parameters
        return FreeParameters(given["free"], self.prior.gaussians, given.get("by_participant", ()), given.get("leeway"))

    def _on_average(self, recipe: Recipe, rows: Integers) -> Listener:
        """A member for each of these draws, which responds as all its participants would together."""
        if not recipe.has_participants:
            return self._fitted(recipe, rows)
        departures = self._departures(recipe, len(rows))
        return Crowds(self._fitted(recipe, np.repeat(rows, _CROWD), departures), _CROWD)

    def _departures(self, recipe: Recipe, crowds: int) -> Floats:
        """Every crowd is the same, so that an estimate and its interval are about the same people."""
        return np.tile(even_sample(_CROWD, len(self._parameters(recipe).varying)), (crowds, 1))

    def _fitted(self, recipe: Recipe, rows: Integers, departures: Floats | None = None) -> BatchedListener:
        parameters = self._parameters(recipe)
        values: dict[str, Floats] = {name: column.to_numpy()[rows] for name, column in self._posterior(recipe).items()}
        if departures is not None:
            values = parameters.of_participants(values, departures)
        return self._build(recipe, parameters.from_named(values))

    def _posterior(self, recipe: Recipe) -> pd.DataFrame:
        names = self._parameters(recipe).names
        if (key := (recipe.name, *names)) not in self._draws:
            table = read_draws(recipe, self.folder, names)
            self._draws[key] = table.frame
            self.hashes.update(table.hashes)
        return self._draws[key]


def _runs_as_batch(recipe: Recipe) -> bool:
    """Whether many resamples of the prior can be one listener."""
    if recipe.own is not None or recipe.model == "talkers":
        return False
    return recipe.model != "observer" or "normalization" not in recipe.parameters
