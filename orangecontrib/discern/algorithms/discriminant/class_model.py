"""Class models: each class is described alone, so that a sample can belong to none."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats
from scipy.special import logsumexp
from sklearn.base import OutlierMixin

from ..arrays import Array, Matrix, chunks, dense
from ..estimators import Estimator, check_choice, class_codes
from ..products import squared_lengths
from ..progress import Progress, portion, silent
from ..ridge.path import diagonal_blocks, equal_groups
from .confidence import Tail
from .envelope import Envelope
from .sample import check_classes, check_size, without_gaps
from .specimens import sampled_rows, specimen_counts, specimen_folds, specimen_numbers
from .views import WIDTHS, View, derivatives, is_ordered, snv_choices, viewed

METHODS = ("auto", "simca")
MOST_ROWS = 400
FEWEST_SPECIMENS = 3
RIDGES = np.array([1e-3, 1e-4, 1e-5])
"""Added to the covariance, as shares of its trace."""
GROSS = 4.0
"""A training row this many robust standard deviations out does not shape its class."""


@dataclass(frozen=True)
class RidgeDistance:
    """A soft maximum of Mahalanobis distances under ridged covariances, in many views.

    A ridge joins SIMCA's two distances, and needs no number of components.

    Attributes
    ----------
    rows : the class's training rows, which span its covariance in every view
    vectors, values : (views, rows, rows - 1) and (views, rows - 1), of the centred Gram matrices
    centres, spreads : (views * ridges,) of the held-out log distances
    """

    rows: Array
    views: list[View]
    vectors: Array
    values: Array
    centres: Array
    spreads: Array

    @classmethod
    def fit(cls, X: Array, specimens: Array, views: list[View]) -> tuple[Self, Array]:
        """Return the distance, and each row's when its specimen is held out."""
        specimens = np.unique(specimens, return_inverse=True)[1]
        decompositions, logs = [], []
        for rows in viewed(X, views):
            rows = rows - rows.mean(axis=0)
            gram = rows @ rows.T
            trace = max(np.trace(gram), 1e-24 * np.square(X).sum(), 1e-280)
            values, vectors = np.linalg.eigh(gram + 2 * trace / len(X))
            values, vectors = values[:-1].clip(1e-16 * trace), vectors[:, :-1]
            ridges = RIDGES[:, None] * values.sum()
            # Given the other rows, a specimen's variance in a Gaussian process is inv(G[I, I]).
            squares = np.empty((len(RIDGES), len(X)))
            for group in equal_groups(specimens):
                inverses = np.linalg.inv(diagonal_blocks(vectors, 1 / (values + ridges), group))
                rest = 1 + 1 / (len(X) - group.shape[1])
                squares[:, group] = inverses.diagonal(axis1=2, axis2=3) / ridges[..., None] - rest
            decompositions.append((vectors, values))
            logs.append(np.log(squares.clip(1e-12)).T)
        held_out = np.hstack(logs)
        vectors, values = map(np.array, zip(*decompositions, strict=True))
        fitted = cls(
            X.copy(), views, vectors, values, held_out.mean(axis=0), held_out.std(axis=0) + 1e-3
        )
        return fitted, fitted._joined(held_out)

    def __call__(self, X: Array) -> Array:
        """Return the rows' distances, on a scale on which those of the class vary by about 1."""
        logs = []
        for i, rows in enumerate(viewed(np.vstack([self.rows, X]), self.views)):
            own, new = np.split(rows - rows[: len(self.rows)].mean(axis=0), [len(self.rows)])
            ridges = RIDGES * self.values[i].sum()
            explained = np.square(new @ own.T @ self.vectors[i]) @ (
                1 / np.add.outer(self.values[i], ridges)
            )
            logs.append(np.log(((squared_lengths(new)[:, None] - explained) / ridges).clip(1e-12)))
        return self._joined(np.hstack(logs))

    def _joined(self, logs: Array) -> Array:
        return logsumexp(3 * (logs - self.centres) / self.spreads, axis=1) / 3


@dataclass(frozen=True)
class Simca:
    """Data-driven SIMCA (Pomerantsev and Rodionova 2014).

    The score and the orthogonal distance are each scaled to a chi-square by their moments.
    """

    centre: Array
    axes: Array
    variances: Array
    scales: Array
    freedom: float

    @classmethod
    def of(cls, X: Array, components: int) -> Self:
        """Return the model with so many components."""
        centre = X.mean(axis=0)
        _, sizes, axes = np.linalg.svd(X - centre, full_matrices=False)
        variances = sizes[:components] ** 2 / len(X) + 1e-300
        parts = cls(centre, axes[:components], variances, np.ones(2), 0)._parts(X) + 1e-300
        freedoms = np.clip(2 / ((parts / parts.mean(0)).var(axis=0, ddof=1) + 1e-9), 1, 250).round()
        return cls(
            centre, axes[:components], variances, freedoms / parts.mean(axis=0), freedoms.sum()
        )

    @classmethod
    def fit(cls, X: Array, specimens: Array, alpha: float) -> Self:
        """Take the most components with which cross-validation accepts 1 - `alpha` of the rows."""
        folds = specimen_folds(np.zeros(len(X), int), specimens)
        counts = np.arange(1, max(2, min(11, len(np.unique(specimens)) // 2, X.shape[1])))
        accepted = np.zeros(len(counts))
        for fold in np.unique(folds):
            for i, count in enumerate(counts):
                model = cls.of(X[folds != fold], int(count))
                accepted[i] += (model.p_values(model(X[folds == fold])) > alpha).sum()
        enough = accepted >= min((1 - alpha) * len(X), accepted.max())
        return cls.of(X, counts[enough].max())

    def __call__(self, X: Array) -> Array:
        """Return the rows' full distances."""
        return self._parts(X) @ self.scales

    def p_values(self, distances: Array) -> Array:
        """Return the chances of lying at least so far out."""
        return stats.chi2.sf(distances, self.freedom)

    def limit(self, alpha: float) -> float:
        """Return the distance whose p-value is `alpha`."""
        return float(stats.chi2.isf(alpha, self.freedom))

    def _parts(self, X: Array) -> Array:
        scores = (X - self.centre) @ self.axes.T
        rest = squared_lengths(X - self.centre - scores @ self.axes)
        return np.column_stack([np.square(scores) @ (1 / self.variances), rest])


@dataclass(frozen=True)
class OneClass:
    """A class's `distance`, the `tail` that makes it a p-value, and what its rows look like."""

    distance: RidgeDistance | Simca
    tail: Tail | Simca
    specimens: int
    envelope: Envelope
    usual: Array
    """(2, columns) the 2.5% and 97.5% points of each column."""


def fit_class(
    X: Array, specimens: Array, views: list[View], method: str, alpha: float
) -> tuple[OneClass, Array, Array]:
    """Return the class, each row's distance, and which rows were set aside as outliers.

    The ridge distance of a row comes from a fit without its specimen, and SIMCA's does not.
    """
    distance: RidgeDistance | Simca
    distance, distances = RidgeDistance.fit(X, specimens, views)
    # Several strangers of one kind explain each other, but are far from the median.
    plain = [squared_lengths(rows - np.median(rows, axis=0)) for rows in viewed(X, views)]
    apart = np.log(np.array(plain) + 1e-300)
    outlying = _bearable(_gross(distances) | _gross(apart.mean(axis=0)), specimens)
    kept, owners = X[~outlying], specimens[~outlying]
    tail: Tail | Simca
    if method == "simca":
        distance = tail = Simca.fit(kept, owners, alpha)
        distances = distance(X)
    else:
        if outlying.any():
            distance, distances[~outlying] = RidgeDistance.fit(kept, owners, views)
            distances[outlying] = distance(X[outlying])
        tail = Tail.of(distances[~outlying], owners)
    usual = np.quantile(kept, [0.025, 0.975], axis=0)
    one = OneClass(distance, tail, len(np.unique(owners)), Envelope.of(kept), usual)
    return one, distances, outlying


def _gross(values: Array) -> Array:
    """Distances have a long upper tail, so their spread is taken from that side too."""
    middle, upper = np.quantile(values, [0.5, 0.85])
    spread = max(
        stats.median_abs_deviation(values, scale="normal"), (upper - middle) / stats.norm.ppf(0.85)
    )
    return values - middle > GROSS * spread + 1e-6


def _bearable(outlying: Array, specimens: Array) -> Array:
    """Over a fifth of a class are no outliers, and enough specimens must remain."""
    remaining = len(np.unique(specimens[~outlying]))
    return outlying & (outlying.mean() <= 0.2 and remaining >= FEWEST_SPECIMENS)


@dataclass(frozen=True)
class ClassModels:
    """A model for each class, or None for one with too few specimens. Rows may have gaps."""

    classes: list[OneClass | None]
    ordered: bool

    def distances(self, X: Matrix, progress: Progress = silent) -> Array:
        """Return the (rows, classes) distances; NaN for a class with no model."""
        distances = np.full((X.shape[0], len(self.classes)), np.nan)
        for part in chunks(X.shape[0], X.shape[1], cells=max(1_000_000, 200 * X.shape[1])):
            rows = dense(X[part]).clip(-1e100, 1e100)
            for k, one in enumerate(self.classes):
                progress(part.start / X.shape[0])
                if one is not None:
                    distances[part, k] = one.distance(one.envelope.filled(rows, self.ordered))
        return distances

    def p_values(self, distances: Array) -> Array:
        """Return the chance that a new specimen of each class lies at least so far out."""
        pairs = zip(self.classes, distances.T, strict=True)
        return np.column_stack([one.tail.p_values(own) if one else own for one, own in pairs])


def fit_classes(
    X: Array,
    codes: Array,
    specimens: Array,
    method: str = "auto",
    alpha: float = 0.05,
    progress: Progress = silent,
) -> tuple[ClassModels, Array, Array]:
    """Model each class of X, which has no gaps. Also return what `fit_class` says of the rows."""
    filters = [(0, 0), *derivatives(X, WIDTHS[:-1])]
    views = [View(kind, *pair) for kind in snv_choices(X) for pair in filters]
    classes: list[OneClass | None] = []
    distances, outlying = np.full(len(X), np.nan), np.zeros(len(X), bool)
    for code, count in enumerate(specimen_counts(codes, specimens)):
        progress(code / (codes.max() + 1))
        if count < FEWEST_SPECIMENS:
            classes.append(None)
            continue
        rows = sampled_rows(np.where(codes == code, 0, -1), specimens, MOST_ROWS)
        one, distances[rows], outlying[rows] = fit_class(
            X[rows], specimens[rows], views, method, alpha
        )
        classes.append(one)
    return ClassModels(classes, is_ordered(X)), distances, outlying


class ClassModelDetector(OutlierMixin, Estimator):
    """Learns what genuine samples look like, in one class or several, and accepts or rejects.

    Parameters
    ----------
    alpha : the share of new genuine specimens that a class rejects
    method : "auto", or "simca" for data-driven SIMCA

    Attributes
    ----------
    classes_ : the classes; [0] if `y` was not given
    models_ : the fitted `ClassModels`
    training_distances_ : each training row's from its class; NaN if it was not used
    outliers_ : which training rows were set aside

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> ClassModelDetector().fit(oils.X[oils.Y == 1]).predict(oils.X[-2:]).tolist()
    [-1, -1]

    References
    ----------
    Pomerantsev and Rodionova (2014). Concept and role of extreme objects in PCA/SIMCA.
    """

    needs_target = False

    def __init__(self, alpha: float = 0.05, method: str = "auto") -> None:
        self.alpha = alpha
        self.method = method

    def fit(
        self,
        X: Matrix,
        y: Array | None = None,
        groups: Array | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Model each class of `y`, in which NaN leaves a row out. `groups` names the specimens."""
        check_alpha(self.alpha)
        check_choice("method", self.method, METHODS)
        X = self.checked(X, reset=True)
        check_size(*X.shape)
        rows = X.shape[0]
        self.classes_, codes = class_codes(np.zeros(rows) if y is None else y, np.ones(rows), 1)
        check_classes(self.classes_)
        specimens = specimen_numbers(groups, rows)
        if (most := specimen_counts(codes, specimens).max()) < FEWEST_SPECIMENS:
            raise ValueError(
                f"A class needs at least {FEWEST_SPECIMENS} specimens, and the largest has "
                f"{most} sample{'s' * int(most > 1)}. Measure more."
            )
        X = without_gaps(dense(X), portion(progress, 0, 0.1))
        self.models_, self.training_distances_, self.outliers_ = fit_classes(
            X, codes, specimens, self.method, self.alpha, portion(progress, 0.1, 1)
        )
        self.offset_ = self.alpha
        return self

    def distances(self, X: Matrix) -> Array:
        """Return the (rows, classes) distances."""
        X = self.checked(X, reset=False)
        return self.models_.distances(X)

    def p_values(self, X: Matrix) -> Array:
        """Return the (rows, classes) p-values."""
        distances = self.distances(X)
        return self.models_.p_values(distances)

    def score_samples(self, X: Matrix) -> Array:
        """Return each row's largest p-value."""
        return np.fmax.reduce(self.p_values(X), axis=1)

    def decision_function(self, X: Matrix) -> Array:
        """Return values that are negative for the rows that every class rejects."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Matrix) -> Array:
        """Return 1 for a row that some class accepts, and -1 for the others."""
        return np.where(self.decision_function(X) >= 0, 1, -1)


def check_alpha(alpha: float) -> None:
    """Refuse a level that is no small probability."""
    if not (isinstance(alpha, float | np.floating) and 0 < alpha <= 0.5):
        raise ValueError(f"alpha must be above 0 and at most 0.5, not {alpha!r}.")
