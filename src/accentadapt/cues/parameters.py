"""The parameters that can be fitted, and their weak priors.

Each is a transform of standard normal variables. Those that have the cues' units are set by the prior's own
spread, so that no result depends on the units.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from accentadapt.arrays import Array, Floats, batch_innermost, half_normal
from accentadapt.cues.gaussians import Gaussians
from accentadapt.cues.prior import Prior


class Scale(NamedTuple):
    """That on which a parameter is normal: the way `to` it from the parameter's values, and the way `back`."""

    name: str
    to: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]


def _bounded_exp(x: Floats) -> Floats:
    """Further out, a sampler's wilder tries would round to values that no listener can have."""
    return np.exp(np.clip(x, -30, 30))


LOG = Scale("natural log", np.log, _bounded_exp)
LOG_ODDS = Scale("log odds", logit, expit)
CUE_UNITS = Scale("the cue’s units", np.asarray, np.asarray)


class Normal(NamedTuple):
    scale: Scale
    mean: float
    sd: float

    def __call__(self, z: Floats) -> Floats:
        return self.scale.back(self.mean + self.sd * z)


SCALARS = {
    "kappa": Normal(LOG, np.log(30), 2.3),
    "nu": Normal(LOG, np.log(30), 2.3),  # above its least value, D + 1
    "normalization": Normal(LOG, np.log(30), 2.3),
    "memory": Normal(LOG, np.log(100), 1.5),
    "tolerance": Normal(LOG, np.log(3), 1),
    "bias_rate": Normal(LOG, np.log(0.05), 2),
    "relax": Normal(LOG, 0, 0.5),
    "sensitivity": Normal(LOG, 0, 1),
    "lapse": Normal(LOG_ODDS, -2.5, 1.5),
    "familiarity": Normal(LOG_ODDS, -1.5, 1.5),
}
_NOISE = Normal(LOG, np.log(0.5), 1.2)  # in SDs within the categories
# People are expected to differ by less than the doubt about the typical one.
_SPREAD_SHARE = 0.75


class Varying(NamedTuple):
    """A value that is normal between participants, on its `scale`. Their SD has a half-normal prior of this `size`."""

    name: str
    scale: Scale
    size: float

    @property
    def spread(self) -> str:
        return f"spread of {self.name}"


@dataclass(frozen=True, eq=False)
class FreeParameters:
    """Values go by names such as "kappa", "noise[vot]", "mean[b, vot]", "sd[b, vot]" and "correlation[b, f1, f2]".

    Those that are `by_participant` are the typical participant's, and have a "spread of kappa" too. With a `leeway`,
    the categories stay within about that many of their own SDs of the `start`.
    """

    free: Sequence[str]
    start: Gaussians
    by_participant: Sequence[str] = ()
    leeway: float | None = None

    @cached_property
    def sizes(self) -> dict[str, int]:
        J, D = self.start.means.shape
        sizes = {"noise": D, "category_priors": J - 1, "means": J * D, "covariances": J * D * (D + 1) // 2}
        return {name: sizes.get(name, 1) for name in self.free}

    @property
    def size(self) -> int:
        return sum(self.sizes.values()) + len(self.varying)

    def values(self, z: Floats) -> dict[str, Floats]:
        """Each parameter by name, from standard normals (..., size). The spreads come last."""
        values = self.named(self.options(z))
        for place, own in enumerate(self.varying, start=sum(self.sizes.values())):
            values[own.spread] = own.size * half_normal(z[..., place])
        return values

    def options(self, z: Array) -> dict[str, Any]:
        """A batch of listeners' options, and their `means` and `covariances`, from standard normals (..., size)."""
        J, D = self.start.means.shape
        batch = z.shape[:-1]
        options = {}
        for name, own in zip(self.sizes, np.split(z, np.cumsum(list(self.sizes.values())), axis=-1)):
            value: Any
            if name == "means":
                value = self._means(own.reshape(*batch, J, D))
            elif name == "covariances":
                value = self._covariances(own.reshape(*batch, J, -1))
            elif name == "noise":
                sd = _NOISE(own) * np.sqrt(np.diag(self.start.within))
                value = dict(zip(self.start.cues, np.moveaxis(sd, -1, 0)))
            elif name == "category_priors":
                odds = np.exp(own @ self._contrasts)
                value = dict(zip(self.start.categories, np.moveaxis(odds / odds.sum(axis=-1, keepdims=True), -1, 0)))
            else:
                value = SCALARS[name](own[..., 0]) + self._least(name)
            options[name] = value
        return options

    def _least(self, name: str) -> int:
        return len(self.start.cues) + 1 if name == "nu" else 0

    def _means(self, z: Floats) -> Floats:
        if self.leeway is None:
            return self.start.means + (z.reshape(-1, z.shape[-1]) @ self._root_of_all.T).reshape(z.shape)
        return self.start.means + self.leeway * np.einsum("jab,...jb->...ja", self._roots, z)

    def _covariances(self, z: Floats) -> Floats:
        """With a leeway, they are as unsure as in a corpus whose means are known that well."""
        D = len(self.start.cues)
        slant, stretch = (0.5, 0.75) if self.leeway is None else (self.leeway, self.leeway / np.sqrt(2))
        lower = np.zeros((*z.shape[:-1], D, D))
        for place, (row, column) in enumerate(zip(*np.tril_indices(D))):
            lower[..., row, column] = np.exp(stretch * z[..., place]) if row == column else slant * z[..., place]
        root = self._roots @ lower
        return root @ np.swapaxes(root, -1, -2)

    @cached_property
    def varying(self) -> list[Varying]:
        cues = self.start.cues
        categories = self.start.categories
        within = dict(zip(cues, np.sqrt(np.diag(self.start.within))))
        found = []
        # A lapse rate comes last, so that a lattice's nodes that differ only in it are neighbours.
        for name in sorted(self.by_participant, key=lambda name: name == "lapse"):
            if name == "means":
                found += [Varying(f"mean[{c}, {cue}]", CUE_UNITS, within[cue]) for c in categories for cue in cues]
            elif name == "covariances":
                found += [Varying(f"sd[{c}, {cue}]", LOG, 0.5) for c in categories for cue in cues]
            elif name == "noise":
                found += [Varying(f"noise[{cue}]", LOG, _SPREAD_SHARE * _NOISE.sd) for cue in cues]
            elif name == "category_priors":
                # Each is against the first category.
                found += [Varying(f"{name}[{c}]", LOG._replace(name=LOG_ODDS.name), 1.5) for c in categories[1:]]
            else:
                found.append(Varying(name, SCALARS[name].scale, _SPREAD_SHARE * SCALARS[name].sd))
        return found

    def of_participants(self, values: Mapping[str, Floats], departures: Floats) -> dict[str, Floats]:
        """The values of people who depart from the typical one by so many spreads (..., varying)."""
        theirs = dict(values)
        for own, departure in zip(self.varying, np.moveaxis(departures, -1, 0)):
            least = self._least(own.name)
            typical = own.scale.to(values[own.name] - least)
            theirs[own.name] = least + own.scale.back(typical + values[own.spread] * departure)
        if "category_priors" in self.by_participant:
            names = [f"category_priors[{category}]" for category in self.start.categories]
            total = sum(theirs[name] for name in names)
            theirs |= {name: theirs[name] / total for name in names}
        return theirs

    @cached_property
    def names(self) -> list[str]:
        return list(self.values(np.zeros(self.size)))

    def named(self, options: Mapping[str, Any]) -> dict[str, Array]:
        """Options as one array for each name."""
        values: dict[str, Array] = {}
        cues = list(enumerate(self.start.cues))
        categories = list(enumerate(self.start.categories))
        for name, value in options.items():
            if name == "means":
                values |= {f"mean[{c}, {cue}]": value[..., j, d] for j, c in categories for d, cue in cues}
            elif name == "covariances":
                sd = np.sqrt(np.diagonal(value, axis1=-2, axis2=-1))
                for j, c in categories:
                    values |= {f"sd[{c}, {cue}]": sd[..., j, d] for d, cue in cues}
                    for d, cue in cues:
                        r = value[..., j, d, :] / sd[..., j, d, None] / sd[..., j, :]
                        values |= {f"correlation[{c}, {other}, {cue}]": r[..., e] for e, other in cues[:d]}
            else:
                values |= (
                    {f"{name}[{key}]": v for key, v in value.items()} if isinstance(value, dict) else {name: value}
                )
        return values

    def from_named(self, values: Mapping[str, Array]) -> dict[str, Any]:
        """The inverse of `named`."""
        cues = self.start.cues
        categories = self.start.categories
        options = {}

        def table(pattern: str) -> Array:
            return np.moveaxis(
                np.array([[values[pattern.format(c, cue)] for cue in cues] for c in categories]), (0, 1), (-2, -1)
            )

        for name in self.free:
            value: Any
            if name == "means":
                value = table("mean[{}, {}]")
            elif name == "covariances":
                sd = table("sd[{}, {}]")
                value = sd[..., None] * sd[..., None, :]
                for j, c in enumerate(categories):
                    for d, e in zip(*np.tril_indices(len(cues), -1)):
                        value[..., j, [d, e], [e, d]] *= values[f"correlation[{c}, {cues[e]}, {cues[d]}]"][..., None]
            elif name in ("noise", "category_priors"):
                value = {key: values[f"{name}[{key}]"] for key in (cues if name == "noise" else categories)}
            else:
                value = values[name]
            options[name] = value
        return options

    @cached_property
    def _roots(self) -> Floats:
        """Each category's Cholesky factor."""
        return np.linalg.cholesky(self.start.covariances)

    @cached_property
    def _root_of_all(self) -> Floats:
        """That of all the prior's tokens together."""
        between = np.atleast_2d(np.cov(self.start.means, rowvar=False, bias=True))
        return np.linalg.cholesky(self.start.within + between)

    @cached_property
    def _contrasts(self) -> Array:
        """Orthonormal rows that sum to zero, so that no category is special."""
        J = len(self.start.categories)
        return np.linalg.qr(np.ones((J, 1)), mode="complete")[0][:, 1:].T


def with_beliefs(prior: Prior, options: Mapping[str, Any]) -> tuple[Prior, dict[str, Any]]:
    """Move any `means` and `covariances` from the options into the prior."""
    beliefs: dict[str, Any] = {
        name: batch_innermost(options[name]) for name in ("means", "covariances") if name in options
    }
    rest = {name: value for name, value in options.items() if name not in beliefs}
    return replace(prior, gaussians=replace(prior.gaussians, **beliefs)), rest
