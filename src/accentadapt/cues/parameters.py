"""The parameters that can be fitted, and their weak priors.

Each is a transform of standard normal variables. Those that have the cues' units are set by the prior's own
spread, so that no result depends on the units.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from accentadapt.arrays import Array
from accentadapt.cues.gaussians import Gaussians
from accentadapt.cues.prior import Prior
from accentadapt.errors import InputError, listing


def _log_normal(median: float, sd: float) -> Callable[[Array], Array]:
    return lambda z: median * np.exp(sd * z)


SCALARS: dict[str, Callable[[Array], Array]] = {
    "kappa": _log_normal(30, 2.3),
    "nu": _log_normal(30, 2.3),  # above its least value, D + 1
    "normalization": _log_normal(30, 2.3),
    "memory": _log_normal(100, 1.5),
    "tolerance": _log_normal(3, 1),
    "bias_rate": _log_normal(0.05, 2),
    "relax": _log_normal(1, 0.5),
    "sensitivity": _log_normal(1, 1),
    "lapse": lambda z: expit(1.5 * z - 2.5),
    "familiarity": lambda z: expit(1.5 * z - 1.5),
}


@dataclass(frozen=True, eq=False)
class FreeParameters:
    """Values go by names such as "kappa", "noise[vot]", "mean[b, vot]", "sd[b, vot]" and "correlation[b, f1, f2]"."""

    free: Sequence[str]
    start: Gaussians

    @cached_property
    def sizes(self) -> dict[str, int]:
        J, D = self.start.means.shape
        sizes = {"noise": D, "category_priors": J - 1, "means": J * D, "covariances": J * D * (D + 1) // 2}
        return {name: sizes.get(name, 1) for name in self.free}

    @property
    def size(self) -> int:
        return sum(self.sizes.values())

    def options(self, z: Array) -> dict[str, Any]:
        """A batch of listeners' options, and their `means` and `covariances`, from standard normals (..., size)."""
        J, D = self.start.means.shape
        batch = z.shape[:-1]
        options = {}
        for name, own in zip(self.sizes, np.split(z, np.cumsum(list(self.sizes.values())), axis=-1)):
            value: Any
            if name == "means":
                value = self.start.means + (own.reshape(-1, D) @ self._roots[0].T).reshape(*batch, J, D)
            elif name == "covariances":
                lower = np.zeros((*batch, J, D, D))
                diagonal = np.arange(D)
                lower[(..., *np.tril_indices(D))] = 0.5 * own.reshape(*batch, J, -1)
                lower[..., diagonal, diagonal] = np.exp(1.5 * lower[..., diagonal, diagonal])
                root = self._roots[1] @ lower
                value = root @ np.swapaxes(root, -1, -2)
            elif name == "noise":
                sd = _log_normal(0.5, 1.2)(own) * np.sqrt(np.diag(self.start.within))
                value = dict(zip(self.start.cues, np.moveaxis(sd, -1, 0)))
            elif name == "category_priors":
                odds = np.exp(own @ self._contrasts)
                value = dict(zip(self.start.categories, np.moveaxis(odds / odds.sum(axis=-1, keepdims=True), -1, 0)))
            else:
                value = SCALARS[name](own[..., 0]) + (D + 1) * (name == "nu")
            options[name] = value
        return options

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
        if missing := set(self.named(self.options(np.zeros(self.size)))) - set(values):
            raise InputError(f"the posterior has no draws of {listing(sorted(missing))}. Fit this listener again.")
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
    def _roots(self) -> tuple[Array, Array]:
        """Cholesky factors of the spread of all the prior's tokens together, and of each category's."""
        between = np.atleast_2d(np.cov(self.start.means, rowvar=False, bias=True))
        return np.linalg.cholesky(self.start.within + between), np.linalg.cholesky(self.start.covariances)

    @cached_property
    def _contrasts(self) -> Array:
        """Orthonormal rows that sum to zero, so that no category is special."""
        J = len(self.start.categories)
        return np.linalg.qr(np.ones((J, 1)), mode="complete")[0][:, 1:].T


def with_beliefs(prior: Prior, options: Mapping[str, Any]) -> tuple[Prior, dict[str, Any]]:
    """Move any `means` and `covariances` from the options into the prior."""
    beliefs = {name: options[name] for name in ("means", "covariances") if name in options}
    rest = {name: value for name, value in options.items() if name not in beliefs}
    return replace(prior, gaussians=replace(prior.gaussians, **beliefs)), rest
