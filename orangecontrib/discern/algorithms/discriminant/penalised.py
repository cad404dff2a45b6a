"""Penalised discriminant analysis (Hastie, Buja and Tibshirani 1995) over many views of spectra.

Class indicators are regressed on each view, the views are averaged by their held-out error, and
linear discriminant analysis of the averaged held-out scores keeps classes that lie between others
from being masked.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks
from ..progress import Progress, portion, silent
from ..ridge.design import FeatureDesign, Scaling
from ..ridge.kernels import KernelScorer
from ..ridge.path import PathFit, best_ridge_fit
from ..ridge.solvers import make_solver
from ..ridge.targets import Targets
from .sample import memberships
from .specimens import specimen_counts
from .views import View, derivatives, snv, snv_choices, undone, viewed

BEST_VIEWS = 4
"""So many of the best views also get a kernel, or a fit to all the rows of long data."""


@dataclass(frozen=True)
class Penalised:
    """Scores are linear in the spectrum and its standard normal variate, plus kernels on views.

    Attributes
    ----------
    weights : (2, columns, classes), on the spectrum and on its SNV
    kernels : each with the view that it is applied to
    """

    weights: Array
    offset: Array
    kernels: list[tuple[View, KernelScorer]]

    def __call__(self, X: Array) -> Array:
        """Return (rows, classes) log densities, up to a constant for each row."""
        scores = X @ self.weights[0] + self.offset
        if self.weights[1].any():
            scores += snv(X) @ self.weights[1]
        views = viewed(X, [view for view, _ in self.kernels])
        return scores + sum(k(rows) for (_, k), rows in zip(self.kernels, views, strict=True))

    def slopes(self, X: Array) -> Array:
        """Return the linear part's (columns, classes) slopes at the average of these rows."""
        shape, slopes = snv(X).mean(axis=0), self.weights[1] - self.weights[1].mean(axis=0)
        slopes -= np.outer(shape, shape @ slopes) / len(shape)
        return self.weights[0] + slopes / (X.std(axis=1).mean() + 1e-300)


class Member(NamedTuple):
    """One view's regression. `gamma` is its kernel's, or 0 if it is linear."""

    view: View
    gamma: float
    fit: PathFit


class Blend(NamedTuple):
    """Members with their shares, and the map from their average score to log densities."""

    members: list[Member]
    shares: Array
    mixing: Array
    offset: Array


class ViewGrams:
    """The inner products of a few hundred rows in every view, for fits to any part of them."""

    def __init__(
        self, X: Array, codes: Array, weights: Array, specimens: Array, progress: Progress = silent
    ) -> None:
        self.X, self.codes, self.weights, self.specimens = X, codes, weights, specimens
        filters = [(0, 0, False), (0, 0, True), *((*pair, True) for pair in derivatives(X))]
        views = [View(kind, *rest) for kind in snv_choices(X) for rest in filters]
        self.grams: dict[View, Array] = {}
        self.scalings: dict[View, Scaling] = {}
        for done, (view, rows) in enumerate(zip(views, viewed(X, views), strict=True)):
            progress(done / len(views))
            centre, factors = rows.mean(axis=0), np.ones(X.shape[1])
            rows = rows - centre
            if view.scaled:
                deviations = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
                varying = deviations > 1e-12 * np.abs(centre).max()
                factors = varying / (deviations + 0.05 * np.median(deviations) + 1e-300)
                rows *= factors
            self.grams[view], self.scalings[view] = rows @ rows.T, Scaling(False, centre, factors)

    def members(self, rows: Array, kernels: bool, progress: Progress = silent) -> list[Member]:
        """Return each view's regression on these rows, the best first, and then the kernels'."""
        Y, weights = memberships(self.codes)[rows], self.weights[rows]
        groups = self._groups(rows)

        def fitted(view: View, gamma: float) -> Member:
            progress(0)
            fit = best_ridge_fit(self._products(view, gamma, rows, rows), Y, weights, groups)
            return Member(view, gamma, fit)

        linear = [fitted(view, 0) for view in self.grams]
        linear.sort(key=lambda member: (weights @ np.square(member.fit.held_out - Y)).sum())
        # Two rows lie twice their mean square apart, in squared distance, on average.
        squares = [(m.view, self.grams[m.view].diagonal().mean()) for m in linear[:BEST_VIEWS]]
        return linear + [fitted(view, 0.25 / size) for view, size in squares if kernels and size]

    def blend(self, members: list[Member], rows: Array) -> Blend:
        """Weigh the members that were fitted to these rows."""
        Y, weights, groups = memberships(self.codes)[rows], self.weights[rows], self._groups(rows)
        held_out = np.array([member.fit.held_out for member in members])
        shares = _shares(((held_out - Y) * np.sqrt(weights)[:, None]).reshape(len(members), -1))
        # Holding out a group lowers its own class's mean score, which would give its class away.
        sums = np.column_stack([np.bincount(groups, weights * y) for y in Y.T])
        rest = sums.sum(axis=0) - sums
        scores = (
            np.tensordot(shares, held_out, 1) - (rest / rest.sum(axis=1, keepdims=True))[groups]
        )
        scores += weights @ Y / weights.sum()
        means = (Y.T * weights) @ scores / (weights @ Y)[:, None]
        deviations = scores - Y @ means
        within = (deviations.T * weights) @ deviations / weights.sum()
        within += np.eye(len(within)) * (0.1 * within.diagonal().mean() + 1e-12)
        mixing = np.linalg.solve(within, means.T)
        mixing -= mixing.mean(axis=1, keepdims=True)
        offset = -(means * np.linalg.solve(within, means.T).T).sum(axis=1) / 2
        used = np.flatnonzero(shares)
        return Blend([members[i] for i in used], shares[used], mixing, offset)

    def densities(self, blend: Blend, rows: Array, others: Array) -> Array:
        """Return the log densities of `others` under a blend that was fitted to `rows`."""
        scores = sum(
            share * (self._products(view, gamma, others, rows) @ fit.amounts + fit.offset)
            for (view, gamma, fit), share in zip(blend.members, blend.shares, strict=True)
        )
        return scores @ blend.mixing + blend.offset

    def model(self, blend: Blend, coefficients: dict[View, Array] | None = None) -> Penalised:
        """Return a blend of fits to all the rows, or of the linear `coefficients` given."""
        weights, offset = np.zeros((2, self.X.shape[1], len(blend.offset))), blend.offset.copy()
        kernels = []
        parts = sorted(zip(blend.members, blend.shares, strict=True), key=lambda part: part[0].view)
        views = viewed(self.X, [member.view for member, _ in parts])
        for ((view, gamma, fit), share), rows in zip(parts, views, strict=True):
            scaling, mixing = self.scalings[view], share * blend.mixing
            offset += fit.offset @ mixing
            if gamma:
                amounts = fit.amounts @ mixing
                kernels.append(
                    (view, KernelScorer(scaling, scaling(rows), gamma, amounts, 0 * offset))
                )
                continue
            coef = coefficients[view] if coefficients else scaling(rows).T @ fit.amounts
            coef = coef @ mixing * scaling.factors[:, None]
            offset -= scaling.shift @ coef
            weights[int(view.snv)] += undone(coef, view)
        return Penalised(weights, offset, kernels)

    def refitted(
        self, members: list[Member], X: Array, targets: Targets, own: Array, progress: Progress
    ) -> tuple[list[Member], dict[View, Array]]:
        """Fit the best views to all of long data, in which this object's rows are `own`."""
        kept, coefficients, rows = [m for m in members if m.gamma], {}, np.empty(X.shape)
        for done, (view, _, tuned) in enumerate(members[:BEST_VIEWS]):
            step = portion(progress, done / BEST_VIEWS, (done + 1) / BEST_VIEWS)
            for part in chunks(len(X), X.shape[1], cells=200_000):
                step(0)
                rows[part] = self.scalings[view](next(viewed(X[part], [view])))
            design = FeatureDesign(rows, targets.weights, "none")
            fit = make_solver(design, targets, step, direct=True).fit(tuned.ridge, step)
            coefficients[view], offset = fit.coef, fit.offset - design.scaling.shift @ fit.coef
            kept.append(Member(view, 0, tuned._replace(offset=offset, held_out=fit.held_out(own))))
        return kept, coefficients

    def _groups(self, rows: Array) -> Array:
        """A class of one or two specimens could never be learnt without one of them."""
        if specimen_counts(self.codes[rows], self.specimens[rows]).min() < 3:
            return np.arange(len(rows))
        return np.unique(self.specimens[rows], return_inverse=True)[1]

    def _products(self, view: View, gamma: float, first: Array, second: Array) -> Array:
        gram = self.grams[view]
        products, lengths = gram[np.ix_(first, second)], gram.diagonal()
        if not gamma:
            return products
        return np.exp(gamma * (2 * products - lengths[first, None] - lengths[second]))


def _shares(errors: Array, bags: int = 20, picks: int = 8) -> Array:
    """Bagged greedy selection (Caruana et al. 2004) on the members' held-out errors."""
    products, count = errors @ errors.T, len(errors)
    chosen = np.random.default_rng(0).random((bags, count)).argsort(axis=1)[:, : max(2, count // 5)]
    barred = np.full((bags, count), np.inf)
    np.put_along_axis(barred, chosen, 0, axis=1)
    counts = np.zeros((bags, count))
    for _ in range(picks):
        counts[
            np.arange(bags), (2 * counts @ products + products.diagonal() + barred).argmin(1)
        ] += 1
    return counts.sum(axis=0) / counts.sum()
