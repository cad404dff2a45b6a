"""The gain in BIC when a variable joins the discriminant model, from partial variances.

The alternative is that the variable is a linear regression on those already selected.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks
from ..progress import Progress, silent
from .covariance import POOLED_MODELS, is_diagonal, n_covariance_parameters, needs_class_matrices
from .gaussians import NEGLIGIBLE, covariances_in_units


class Deviations:
    """Rows whose cross-products are the within-class and the between-class scatters.

    `owner` gives each row's class; the last rows, owned by -1, are the class means.
    """

    def __init__(self, Z: Array, weights: Array, tick: Progress = silent) -> None:
        self.counts = weights.sum(axis=0)
        means = weights.T @ Z / self.counts[:, None]
        members = [np.flatnonzero(weight > 1e-6) for weight in weights.T]
        sizes = [min(len(rows), Z.shape[1]) for rows in members]
        self.owner = np.repeat([*range(len(sizes)), -1], [*sizes, len(sizes)])
        self.rows = np.empty((len(self.owner), Z.shape[1]))
        for k, (rows, end) in enumerate(zip(members, np.cumsum(sizes), strict=True)):
            tick(0)
            block = Z[rows]
            block -= means[k]
            block *= np.sqrt(weights[rows, k, None])
            self.rows[end - sizes[k] : end] = _compressed(block, tick)
        centre = self.counts @ means / self.counts.sum()
        self.rows[self.owner < 0] = (means - centre) * np.sqrt(self.counts[:, None])
        self._give_separators_some_spread()

    def of_classes(self) -> Array:
        """Return (classes, rows) masks of each class's rows."""
        return self.owner == np.arange(len(self.counts))[:, None]

    def sums_of_squares(self, masks: Array) -> Array:
        """Return (masks, columns) sums of squares."""
        parts = chunks(self.rows.shape[1], len(self.rows))
        return np.hstack([masks @ self.rows[:, part] ** 2 for part in parts])

    def _give_separators_some_spread(self) -> None:
        """Keep a column that is constant in every class from being rejected as singular."""
        within = self.owner >= 0
        floor = NEGLIGIBLE * self.counts.sum()
        inside, between = self.sums_of_squares(np.array([within, ~within]))
        separators = (inside <= floor) & (between > floor)
        if separators.any():
            noise = np.random.default_rng(0).normal(size=(within.sum(), 1))
            self.rows[np.ix_(within, separators)] = 1e-3 * noise


def _compressed(block: Array, tick: Progress) -> Array:
    """Return at most as many rows as columns, with the same cross-products."""
    if len(block) <= block.shape[1]:
        return block
    root = block[:0]
    for part in chunks(len(block), block.shape[1]):
        tick(0)
        root = np.asarray(np.linalg.qr(np.vstack([root, block[part]]), mode="r"))
    return root


class Partials:
    """Residual sums of squares of every column given the selected ones, in groups of rows.

    It keeps the pseudo-inverse of the selected columns by Greville's updates, so that adding or
    removing one costs a single pass over the data.
    """

    def __init__(self, deviations: Deviations, masks: Array, capacity: int) -> None:
        self._rows, self._masks = deviations.rows, masks.astype(float)
        self._basis = np.empty((capacity, len(self._rows)))
        self._dual = np.empty((len(masks), capacity, len(self._rows)))
        self._size = 0
        self.others = deviations.sums_of_squares(self._masks)
        """(groups, columns); zero for the selected columns."""

    def own(self) -> Array:
        """Return (groups, selected) sums of squares of each selected column given the rest."""
        dual = self._dual[:, : self._size]
        return 1 / np.einsum("gdm,gdm->gd", dual, dual)

    def add(self, column: int) -> None:
        """Select `column`, which must have residual variance in every group."""
        dual, basis = self._dual[:, : self._size], self._basis[: self._size]
        self._basis[self._size] = residual = self._rows[:, column]
        residual, slopes = residual * self._masks, np.zeros(dual.shape[:2])
        for _ in range(2):  # the second pass removes the rounding errors of the first
            correction = (dual @ residual[:, :, None])[:, :, 0]
            residual -= correction @ basis * self._masks
            slopes += correction
        lengths = np.einsum("gm,gm->g", residual, residual)[:, None]
        self._dual[:, self._size] = new = residual / lengths
        dual -= slopes[:, :, None] * new[:, None, :]
        self.others -= (residual @ self._rows) ** 2 / lengths
        self._size += 1

    def remove(self, position: int) -> None:
        """Drop the column at `position` among the selected."""
        lost = self._dual[:, position].copy()
        lost /= np.linalg.norm(lost, axis=1, keepdims=True)
        self._size -= 1
        self._basis[position : self._size] = self._basis[position + 1 : self._size + 1]
        self._dual[:, position : self._size] = self._dual[:, position + 1 : self._size + 1]
        dual = self._dual[:, : self._size]
        dual -= (dual @ lost[:, :, None]) * lost[:, None, :]
        self.others += (lost @ self._rows) ** 2


CLOSED_FORMS = ("EEE", "VVV", "EEI", "VVI")


class Prices(NamedTuple):
    """What the criterion charges, in units of deviance."""

    parameter: float
    variable: float = 0


class Gains:
    """A selection of up to `capacity` columns and the gains of changing it, in closed form."""

    def __init__(
        self,
        model: str,
        deviations: Deviations,
        scale: Array,
        capacity: int,
        prices: Prices,
        tick: Progress = silent,
    ) -> None:
        self.selected: list[int] = []
        self.capacity = capacity
        self._model, self._deviations, self._prices = model, deviations, prices
        self._scale, self._tick = scale, tick
        self._n = deviations.counts.sum()
        everything, pooled = np.ones(len(deviations.owner), bool), deviations.owner >= 0
        if model in POOLED_MODELS:
            within, self._sizes = pooled[None], np.array([self._n])
        else:
            within, self._sizes = deviations.of_classes(), deviations.counts
        self._marginal = deviations.sums_of_squares(within)
        self._varies = (self._marginal > NEGLIGIBLE * self._sizes[:, None]).all(axis=0)
        if is_diagonal(model):
            masks, sizes = [everything], [self._n]
        elif needs_class_matrices(model):
            masks, sizes = [everything, *within], [self._n, *self._sizes]
        else:
            masks, sizes = [everything, pooled], [self._n, self._n]
        self._floors = NEGLIGIBLE * np.array(sizes)[:, None]
        self._partials = Partials(deviations, np.array(masks), capacity)

    def usable(self) -> Array:
        """Return the mask of columns that can be added without making the model singular."""
        usable = self._varies & (self._partials.others > self._floors).all(axis=0)
        usable[self.selected] = False
        return usable

    def of_adding(self, candidates: Array) -> Iterator[tuple[Array, Array]]:
        """Yield batches of usable `candidates`, in order, with their gains."""
        yield candidates, self._gains(self._partials.others[:, candidates], candidates, 0)

    def of_removing(self) -> Array:
        """Return the gain of removing each selected column."""
        return -self._gains(self._partials.own(), np.array(self.selected), -1)

    def add(self, column: int) -> None:
        """Select a usable column."""
        self._tick(0)
        self._partials.add(column)
        self.selected.append(column)

    def remove(self, column: int) -> None:
        """Drop a selected column."""
        self._partials.remove(self.selected.index(column))
        self.selected.remove(column)

    def _gains(self, partials: Array, columns: Array, offset: int) -> Array:
        within = self._marginal[:, columns] if is_diagonal(self._model) else partials[1:]
        deviance = self._sizes @ np.log(within / self._sizes[:, None])
        return self._regression(partials[0], len(self.selected) + offset) - deviance

    def _regression(self, total: Array, d: int) -> Array:
        """Return the deviance of a regression on `d` variables, less the price of replacing it."""
        n_classes = len(self._deviations.counts)
        before, after = (n_covariance_parameters(self._model, i, n_classes) for i in (d, d + 1))
        extra = n_classes + after - before - (d + 2)
        price = extra * self._prices.parameter + self._prices.variable
        return self._n * np.log(total / self._n) - price


class RefittedGains(Gains):
    """Gains for any mclust model, by refitting it to a batch of candidates at a time."""

    def of_adding(self, candidates: Array) -> Iterator[tuple[Array, Array]]:
        d = len(self.selected)
        current = self._deviances(np.array([self.selected], dtype=int))
        width = (d + 1) * (len(self._deviations.rows) + (d + 1) * len(self._deviations.counts))
        for part in chunks(len(candidates), width, 200_000):
            batch = candidates[part]
            subsets = np.column_stack([np.tile(self.selected, (len(batch), 1)), batch])
            increase = self._deviances(subsets.astype(int)) - current
            yield batch, self._regression(self._partials.others[0, batch], d) - increase

    def of_removing(self) -> Array:
        selected = np.array(self.selected)
        subsets = np.array([np.delete(selected, i) for i in range(len(selected))])
        increase = self._deviances(selected[None]) - self._deviances(subsets)
        return increase - self._regression(self._partials.own()[0], len(selected) - 1)

    def _deviances(self, subsets: Array) -> Array:
        """Return the model's deviance on each row of column indices; NaN if it cannot be fitted."""
        self._tick(0)
        counts = self._deviations.counts
        values = self._deviations.rows.T[subsets]
        blocks = (values[..., rows] for rows in self._deviations.of_classes())
        scatters = np.stack([block @ block.transpose(0, 2, 1) for block in blocks], axis=1)
        covariances = covariances_in_units(
            self._model, scatters, counts, self._scale[subsets], 1e-4, self._tick
        )
        with np.errstate(invalid="ignore"):
            signs, log_determinants = np.linalg.slogdet(covariances)
        return (np.where(signs > 0, log_determinants, np.nan) * counts).sum(axis=1)
