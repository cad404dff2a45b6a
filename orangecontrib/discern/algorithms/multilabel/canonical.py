"""Canonical correlations between features and labels, and the shrinkage along them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.products import independent_whitener

KINDS = {"cw": "curds-and-whey", "ficyreg": "FICYREG", "rr": "reduced rank", "ols": "none"}


@dataclass(frozen=True)
class Canonical:
    """The canonical directions of the labels, strongest first.

    Attributes
    ----------
    squared : (directions,) the squared canonical correlations
    directions : (labels, directions) Bierman's A
    loadings : (directions, labels) its inverse, which also covers duplicate labels
    label_rank : the number of independent labels
    """

    squared: Array
    directions: Array
    loadings: Array
    label_rank: int

    @classmethod
    def of(cls, total: Array, explained: Array, rough: bool = False) -> Self:
        """Solve `explained @ a = squared * total @ a` for (labels, labels) cross-products.

        `rough` works in single precision, and allows an `explained` with negative eigenvalues.
        """
        free, whiten = independent_whitener(total)
        labels, rank = len(total), len(free)
        if not rank or not explained.any():
            return cls(np.zeros(0), np.zeros((labels, 0)), np.zeros((0, labels)), rank)
        dtype = np.float32 if rough else np.float64
        whiten = whiten.astype(dtype, copy=False)
        explained = explained[np.ix_(free, free)].astype(dtype, copy=False)
        squared, vectors = np.linalg.eigh(whiten @ explained @ whiten.T)
        kept = np.flatnonzero(squared > 1e-10)[::-1]
        squared, directions = squared[kept], np.zeros((labels, len(kept)), dtype)
        directions[free] = whiten.T @ vectors[:, kept]
        loadings = total.astype(dtype, copy=False) @ directions
        signs = np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(len(squared))])
        return cls(np.minimum(squared, 1), directions * signs, (loadings * signs).T, rank)

    def mixing(self, factors: Array) -> tuple[Array, Array]:
        """Return A D A^-1 as two thin matrices, (labels, kept) and (kept, labels)."""
        kept = factors > 0
        return self.directions[:, kept] * factors[kept], self.loadings[kept]


@dataclass(frozen=True)
class Shrinkage:
    """A kind from `KINDS`. `amount` scales the noise level in CW and FICYREG: 1 is the paper's."""

    kind: str
    amount: float = 1.0
    rank: int = 0

    def factors(self, canonical: Canonical, df: float, rows: float) -> Array:
        """Return each direction's factor, for a fit with `df` effective features."""
        c2 = canonical.squared
        if self.kind == "ols":
            return np.ones_like(c2)
        if self.kind == "rr":
            return (np.arange(len(c2)) < self.rank).astype(float)
        if self.kind == "cw":
            r = min(self.amount * df / rows, 1 - 1 / rows)
            factors = (1 - r) * (c2 - r) / ((1 - r) ** 2 * c2 + r**2 * (1 - c2))
        else:
            v = min(self.amount * (df - canonical.label_rank - 1) / rows, 1 - 1 / rows)
            factors = (c2 - v) / (c2 * (1 - v))
        return np.clip(factors, 0, 1)

    def __str__(self) -> str:
        if self.kind == "rr":
            return f"reduced rank {self.rank}"
        strength = "" if self.amount == 1 else f" at {self.amount:.0%} strength"
        return KINDS[self.kind] + strength
