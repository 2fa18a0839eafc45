"""Integrating out the random effects, and the derivatives of what remains.

With V = W⁻¹ + ZΣZ', this gives log|V|, the effects' conditional covariance Ω = (Σ⁻¹ + Z'WZ)⁻¹, and Q = Z'V⁻¹Z.
The largest factor is eliminated as a stack of small blocks, and only the remainder is factored as a dense matrix.
"""

from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from accentadapt.arrays import Array
from accentadapt.stats.mixed.small import cholesky, triangular_inverse
from accentadapt.stats.mixed.structure import CrossProducts, Factor, Structure, by_blocks


class Elimination:
    def __init__(self, structure: Structure, products: CrossProducts, theta: Array) -> None:
        self.structure = structure
        self.products = products
        self.roots = structure.roots(theta)
        m = len(products.rest)
        self._S, self.log_det = _eliminated(products.blocks, self.roots[0])
        self._B = structure.compact(products.between)
        self._SB = by_blocks(self._S, products.between)
        self._G = self._root = products.rest - self._B.T @ self._SB
        if m:
            H = self._scaled(self._scaled(self._G).T)
            np.einsum("ii->i", H)[...] += 1
            factor = cholesky(H)
            self.log_det += 2 * np.log(factor.diagonal()).sum()
            self._root = self._scaled(triangular_inverse(factor).T)

    def _scaled(self, rows: Array) -> Array:
        """Multiply the remaining factors' rows by their roots."""
        if self.structure.scalar and len(self.roots) == 2:
            return self.roots[1][0, 0] * rows
        first = self.structure.first
        parts = []
        for f, T in zip(self.structure.factors[1:], self.roots[1:]):
            own = rows[f.effects.start - first : f.effects.stop - first]
            parts.append(T[0, 0] * own if f.k == 1 else (T @ own.reshape(f.levels, f.k, -1)).reshape(own.shape))
        return np.concatenate(parts)

    def solve(self, v: Array) -> Array:
        """Ωv."""
        n = len(self._SB)
        if n == len(v):
            return by_blocks(self._S, v)
        rest = self._root @ (self._root.T @ (v[n:] - self._SB.T @ v[:n]))
        return np.concatenate([by_blocks(self._S, v[:n]) - self._SB @ rest, rest])

    def covariance(self) -> CrossProducts:
        """Ω, wherever Z'Z can be other than zero."""
        half = self._SB @ self._root
        stacked = half.reshape(*self._S.shape[:2], -1)
        return CrossProducts(
            self._S + stacked @ stacked.swapaxes(1, 2), -half @ self._root.T, self._root @ self._root.T
        )

    def project(self, ZtR: Array, RtR: Array) -> tuple[Array, Array, Array]:
        """For dense columns R, from Z'WR and R'WR: ΩZ'WR, Z'V⁻¹R and R'V⁻¹R."""
        solved = self.solve(ZtR)
        return solved, ZtR - self.products.times(solved), RtR - ZtR.T @ solved

    def reduced(self, absorbed: Array | None) -> tuple[CrossProducts, Array]:
        """Q as N − RR', where N has the pattern of Z'Z. `absorbed` are further columns of R."""
        A = self.products.blocks
        first, m = self._SB.shape
        remaining = np.eye(A.shape[1]) - A @ self._S
        R = np.empty((first + m, m + (0 if absorbed is None else absorbed.shape[1])))
        R[:first, :m] = by_blocks(remaining, self._B @ self._root)
        R[first:, :m] = self._G @ self._root
        if absorbed is not None:
            R[:, m:] = absorbed
        return CrossProducts(remaining @ A, by_blocks(remaining, self.products.between), self._G), R


class Derivatives:
    """Derivatives in θ of log|V| and of quadratic forms in V⁻¹. `absorbed` are further columns of R, for REML."""

    def __init__(self, elimination: Elimination, absorbed: Array | None = None) -> None:
        self.structure = elimination.structure
        self.factors = elimination.structure.factors
        self._N, self._R = elimination.reduced(absorbed)
        # dΣ/dθ for each of each factor's parameters.
        self._J = [T @ f.basis + f.basis @ T for f, T in zip(self.factors, elimination.roots)]

    def moved(self, u: Array) -> Array:
        """(dΣ/dθ)u for each parameter, as columns."""
        moved = np.zeros((self.structure.q, self.structure.size))
        for f, J in zip(self.factors, self._J):
            moved[f.effects, f.parameters] = (u[f.effects].reshape(-1, f.k) @ J).reshape(len(J), -1).T
        return moved

    def form(self, w: Array) -> Array:
        """w'Qw."""
        low_rank = self._R.T @ w
        return w.T @ self._N.times(w) - low_rank.T @ low_rank

    def by_covariance(self, u: Array, v: Array) -> list[Array]:
        """For each factor, the sum over its levels of Q's block plus uv': a gradient in that factor's Σ."""
        sums = []
        for f, own in zip(self.factors, self._own_blocks):
            outer = u[f.effects].reshape(-1, f.k).T @ v[f.effects].reshape(-1, f.k)
            sums.append(own.sum(axis=0) + (outer + outer.T) / 2)
        return sums

    def gradient(self, by_covariance: list[Array]) -> Array:
        return np.concatenate([J.reshape(len(J), -1) @ G.ravel() for J, G in zip(self._J, by_covariance)])

    def curvature(self, by_covariance: list[Array]) -> Array:
        """The Hessian's part from Σ = T² being curved, less tr(Q dΣ Q dΣ)."""
        hessian = np.empty((self.structure.size, self.structure.size))
        flat = [J.reshape(len(J), -1) for J in self._J]
        for (i, f), (j, g) in combinations_with_replacement(enumerate(self.factors), 2):
            block = -flat[i] @ self._squares(f, g) @ flat[j].T
            if i == j:
                block += (
                    2 * (by_covariance[i] @ f.basis).reshape(len(f.basis), -1) @ f.basis.reshape(len(f.basis), -1).T
                )
            hessian[f.parameters, g.parameters] = block
            hessian[g.parameters, f.parameters] = block.T
        return hessian

    @cached_property
    def _own_blocks(self) -> list[Array]:
        """Q's diagonal blocks (L, k, k), for each factor."""
        blocks = []
        for f in self.factors:
            R = self._R[f.effects].reshape(f.levels, f.k, -1)
            N = self._dense(f, f).diagonal(axis1=0, axis2=2).T if f.effects.start else self._N.blocks
            blocks.append(N - R @ R.swapaxes(1, 2))
        return blocks

    def _dense(self, f: Factor, g: Factor) -> Array:
        """N's block (L, k, L, k) between two factors, the second of which is not the largest."""
        first = self.structure.first
        rows = self._N.rest[f.effects.start - first : f.effects.stop - first] if f.effects.start else self._N.between
        return rows[:, g.effects.start - first : g.effects.stop - first].reshape(f.levels, f.k, g.levels, g.k)

    def _squares(self, f: Factor, g: Factor) -> Array:
        """Σ over levels l, m of Q[la, mc]·Q[lb, md], as a matrix (ab, cd)."""
        R = self._R
        rank = self._R.shape[1]
        if g.effects.start == 0 and f.levels > rank:
            # Q among many levels is too large to form, but its sum of squares follows from R's.
            wide = R[f.effects].reshape(f.levels, -1)
            own = self._own_blocks[0]
            shared = _squares((wide.T @ wide).reshape(f.k, rank, f.k, rank).transpose(1, 0, 3, 2))
            diagonal = _squares(own[:, :, None]) - _squares((own - self._N.blocks)[:, :, None])
            return shared.reshape([f.k] * 4).transpose(0, 2, 1, 3).reshape(f.k**2, -1) + diagonal
        minus_q = (R[f.effects] @ R[g.effects].T).reshape(f.levels, f.k, g.levels, g.k)
        if g.effects.start:
            minus_q -= self._dense(f, g)
        else:
            np.einsum("lalb->lab", minus_q)[...] -= self._N.blocks
        return _squares(minus_q)


def _squares(blocks: Array) -> Array:
    _, a, _, c = blocks.shape
    if a == c == 1:
        return np.vdot(blocks, blocks).reshape(1, 1)
    rows = blocks.transpose(1, 3, 0, 2).reshape(a * c, -1)
    return (rows @ rows.T).reshape(a, c, a, c).transpose(0, 2, 1, 3).reshape(a * a, c * c)


def _eliminated(blocks: Array, root: Array) -> tuple[Array, float]:
    """T(TAT + I)⁻¹T for each block A, and the sum of log|TAT + I|."""
    if len(root) == 1:
        variance = root[0, 0] ** 2
        inner = variance * blocks + 1
        if inner.min() <= 0:
            raise np.linalg.LinAlgError
        return variance / inner, np.log(inner).sum()
    inner = root @ blocks @ root + np.eye(len(root))
    log_det = 2 * np.log(np.linalg.cholesky(inner).diagonal(axis1=1, axis2=2)).sum()
    return root @ np.linalg.inv(inner) @ root, log_det
