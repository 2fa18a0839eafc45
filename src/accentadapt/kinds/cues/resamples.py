"""Priors as they might have been: from other talkers like these, and other tokens of theirs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from accentadapt.arrays import Floats, Integers
from accentadapt.cues.gaussians import Gaussians
from accentadapt.cues.prior import Prior, over_talkers
from accentadapt.cues.tokens import Tokens
from accentadapt.errors import InputError
from accentadapt.stats.resampling import NestedBootstrap

T = TypeVar("T")
_MOST_REDRAWS = 200


class _Drawn(NamedTuple):
    """One resample's categories and, if they are wanted, its `counts` and `centre` as in `Prior`."""

    gaussians: Gaussians
    counts: Floats | None = None
    centre: Floats | None = None


@dataclass(frozen=True, eq=False)
class Resamples:
    """Talkers are drawn with replacement, then their `tokens` within each category. `original` has the categories."""

    tokens: Tokens
    original: Gaussians
    seed: int
    # Estimating these is most of the work, and each of a study's listeners needs the same ones.
    _estimated: list[_Drawn] = field(default_factory=list)

    def each(self, use: Callable[[Integers, Integers], T]) -> Iterator[T]:
        """Endlessly, what `use` makes of a resample's rows, and of a number for each row's talker."""
        rng = np.random.default_rng([self.seed, 1])
        bootstrap = NestedBootstrap(self.tokens.talker.codes, self.tokens.category.codes)
        failures = 0
        while failures < _MOST_REDRAWS:
            rows, talker = bootstrap.draw(rng)
            failures += 1
            # A draw can miss a category, or repeat too few tokens to span the cues.
            if not np.bincount(self._label[rows] + 1, minlength=len(self.original.categories) + 1)[1:].all():
                continue
            try:
                made = use(rows, talker)
            except InputError:
                continue
            failures = 0
            yield made
        raise InputError("the prior has too few different tokens to be resampled. Add tokens, or use fewer cues.")

    def priors(self, sizes: Sequence[int], with_tokens: bool) -> Iterator[Prior]:
        """The same resamples in batches of these sizes. Unless `with_tokens`, only their categories are of use."""
        resamples = self.each(self._with_tokens) if with_tokens else self._categories_alone(sum(sizes))
        labelled = self.tokens.labelled()
        for size in sizes:
            drawn = list(islice(resamples, size))
            means = np.stack([own.gaussians.means for own in drawn])
            covariances = np.stack([own.gaussians.covariances for own in drawn])
            prior = Prior(replace(self.original, means=means, covariances=covariances), labelled)
            if with_tokens:
                counts = np.array([own.counts for own in drawn])
                prior = replace(prior, counts=counts, centres=np.array([own.centre for own in drawn]))
            yield prior

    @cached_property
    def _label(self) -> Integers:
        return self.tokens.category.among(self.original.categories)

    def _categories_alone(self, count: int) -> Iterator[_Drawn]:
        if len(self._estimated) >= count:
            yield from self._estimated
            return
        self._estimated.clear()
        for gaussians in self.each(self._categories):
            self._estimated.append(_Drawn(gaussians))
            yield self._estimated[-1]

    def _categories(self, rows: Integers, talker: Integers) -> Gaussians:
        rows, talker = self._labelled(rows, talker)
        values = self.tokens.values.take(rows, axis=0)
        return Gaussians.of_talkers(self.original.cues, self.original.categories, values, self._label[rows], talker)

    def _with_tokens(self, rows: Integers, talker: Integers) -> _Drawn:
        counts = np.bincount(rows, minlength=len(self.tokens))[self._label >= 0].astype(float)
        rows, talker = self._labelled(rows, talker)
        return _Drawn(
            self._categories(rows, talker), counts, over_talkers(self.tokens.values.take(rows, axis=0), talker)
        )

    def _labelled(self, rows: Integers, talker: Integers) -> tuple[Integers, Integers]:
        is_labelled = self._label[rows] >= 0
        return (rows, talker) if is_labelled.all() else (rows[is_labelled], talker[is_labelled])
