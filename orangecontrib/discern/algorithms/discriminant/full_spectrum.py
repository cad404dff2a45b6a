"""Discriminant analysis on the whole spectrum, as a scikit-learn classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from ..arrays import Array, Matrix, chunks, dense
from ..estimators import Estimator, check_choice
from ..progress import Progress, portion, silent
from ..ridge.targets import Targets
from .class_model import fit_classes
from .committee import Discriminant, Ensemble, on_selected, window_committee
from .confidence import likely_sharpness, log_likelihoods, tempered
from .covariance import SHRUNK
from .envelope import Envelope
from .model_selection import Refit
from .penalised import Penalised, ViewGrams
from .pls import best_components, pls_coefficients
from .sample import Sample, memberships, standardise, training_arrays, usable_rows, without_gaps
from .specimens import sampled_rows, specimen_folds, specimen_numbers
from .views import is_ordered

METHODS = ("auto", "pls")
TUNING_ROWS = 600
TESTED_ROWS = 150
"""Folds are held out until they have had this many rows."""
MEMBERS = 30
COMMITTEE_SHARES = np.array([0, 0.15, 0.3, 0.5, 0.7])
PLS_SCALE = 20.0
"""Brings scores between 0 and 1 to the scale of log densities."""


@dataclass(frozen=True)
class FullSpectrum:
    """The fitted classifier. Its log odds are `sharpness` times a mix of two models' densities."""

    penalised: Penalised
    committee: Discriminant | None
    committee_columns: Array
    committee_share: float
    sharpness: float
    log_priors: Array
    envelope: Envelope
    ordered: bool

    def probabilities(self, X: Matrix, progress: Progress = silent) -> Array:
        """Return the (rows, classes) probabilities of rows that may have gaps."""
        return tempered(
            self.log_densities(X, progress), self.log_priors, self.sharpness, steady=True
        )

    def log_densities(self, X: Matrix, progress: Progress = silent) -> Array:
        """Return the (rows, classes) mix of log densities, centred in each row."""
        odds = np.empty((X.shape[0], len(self.log_priors)))
        for part in chunks(X.shape[0], X.shape[1], cells=500_000):
            progress(part.start / len(odds))
            rows = self.envelope.filled(
                dense(X[part]).astype(float).clip(-1e100, 1e100), self.ordered
            )
            odds[part] = (1 - self.committee_share) * self.penalised(rows)
            if self.committee is not None:
                densities = self.committee.log_densities(rows[:, self.committee_columns])
                odds[part] += self.committee_share * densities
        return odds - odds.mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class Account:
    """What was fitted, and how well it did on held-out specimens.

    Attributes
    ----------
    parts : what the model is made of, in words, each with its share; the largest first
    confusion : (true, predicted) counts of the held-out rows
    contrasts : (columns, classes) the linear part's log odds per standard deviation
    """

    parts: list[tuple[str, float]]
    counts: Array
    specimens: int
    confusion: Array
    brier_score: float
    contrasts: Array

    @property
    def error(self) -> float:
        """The share of held-out rows that were misclassified; NaN if none could be held out."""
        tested = self.confusion.sum()
        return float(1 - np.trace(self.confusion) / tested) if tested else np.nan


class FullSpectrumDiscriminant(ClassifierMixin, Estimator):
    """Penalised discriminant analysis over many preprocessings, weighed by held-out error.

    Parameters
    ----------
    method : "auto", or "pls" for plain PLS-DA with cross-validated components

    Attributes
    ----------
    model_ : the fitted `FullSpectrum`
    account_ : what it is made of, and its cross-validated error
    class_models_ : a model of each class alone, for noticing samples of none

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> FullSpectrumDiscriminant().fit(oils.X, oils.Y).predict(oils.X[-2:]).tolist()
    [3.0, 3.0]

    References
    ----------
    Hastie, Buja and Tibshirani (1995). Penalized discriminant analysis.
    """

    def __init__(self, method: str = "auto") -> None:
        self.method = method

    def fit(
        self,
        X: Matrix,
        y: Array,
        sample_weight: Array | None = None,
        groups: Array | None = None,
        progress: Progress = silent,
        refit: Refit | None = None,
    ) -> Self:
        """Fit rows that may have gaps. `y` is NaN where unknown; `groups` names the specimens.

        For `refit`, see `GaussianDiscriminant.fit`.
        """
        check_choice("method", self.method, METHODS)
        X, self.classes_, codes, weights = training_arrays(self, X, y, sample_weight)
        X, rows, weights = usable_rows(X, codes, weights * (codes >= 0))
        X = without_gaps(X, portion(progress, 0, 0.02))
        specimens = specimen_numbers(groups, len(codes), rows)
        codes, weights = codes[rows], weights / weights.mean()
        own = sampled_rows(codes, specimens, TUNING_ROWS)
        pool = _Pool(X[own], codes[own], weights[own], specimens[own], self.method)
        priors = np.log(np.bincount(codes, weights) / len(codes)) * (self.method == "auto")

        def refitted(held_out: Array) -> _Pool:
            assert refit is not None
            unseen = np.isin(specimens, specimens[own[held_out]])
            features = without_gaps(dense(refit(rows[~unseen])[0][rows[own]]))
            return _Pool(features, pool.codes, pool.weights, pool.specimens, self.method)

        tested, folds, densities, members = pool.validated(
            refitted if refit else None, portion(progress, 0.02, 0.7)
        )
        share, sharpness, chances = _calibrated(
            densities, priors, pool.codes[tested], pool.weights[tested], folds
        )
        penalised, parts = pool.final(X, codes, weights, own, portion(progress, 0.7, 0.9))
        committee, columns = None, np.zeros(0, int)
        if share:
            _, centre, scale = pool.standardised
            columns, ensemble = on_selected(
                members if not refit else pool.committee(np.arange(len(own)), MEMBERS, 0),
                X.shape[1],
            )
            committee = Discriminant(ensemble, centre[columns], scale[columns])
            parts = [(name, part * (1 - share)) for name, part in parts]
            parts.append(("committee of Gaussian models on windows", share))
        ordered = is_ordered(pool.X)
        envelope = Envelope.of(pool.X)
        self.model_ = FullSpectrum(
            penalised, committee, columns, share, sharpness, priors, envelope, ordered
        )
        truth = memberships(codes)[own[tested]]
        self.account_ = Account(
            sorted(parts, key=lambda part: -part[1]),
            np.bincount(codes),
            len(np.unique(specimens)),
            (truth.T @ np.eye(len(priors))[chances.argmax(axis=1)]).astype(int),
            float(np.square(chances - truth).sum() / 2 / len(truth)) if len(truth) else np.nan,
            sharpness * (1 - share) * penalised.slopes(pool.X) * pool.X.std(axis=0)[:, None],
        )
        self.class_models_ = fit_classes(X, codes, specimens, progress=portion(progress, 0.9, 1))[0]
        return self

    def predict(self, X: Matrix) -> Array:
        """Return the likeliest class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Matrix) -> Array:
        """Return the (rows, classes) probabilities."""
        X = self.checked(X, reset=False)
        return self.model_.probabilities(X)


class _Pool:
    """The rows on which everything is chosen, and the fits to parts of them."""

    def __init__(self, X: Array, codes: Array, weights: Array, specimens: Array, method: str):
        self.X, self.codes, self.weights, self.specimens = X, codes, weights, specimens
        self.plain = method == "pls"

    @cached_property
    def grams(self) -> ViewGrams:
        return ViewGrams(self.X, self.codes, self.weights, self.specimens)

    @cached_property
    def standardised(self) -> tuple[Array, Array, Array]:
        return standardise(self.X)

    def committee(self, rows: Array, size: int, seed: int, progress: Progress = silent) -> Ensemble:
        Z, centre, scale = self.standardised
        # Members count scans as rows: differences between replicates teach them what to ignore.
        sample = Sample(Z, self.codes, centre, scale, self.weights, np.arange(len(Z)))
        return window_committee(SHRUNK, "greedy", size).fit(sample.rows(rows), (seed,), progress)

    def validated(
        self, refitted: Callable[[Array], "_Pool"] | None, progress: Progress
    ) -> tuple[Array, Array, Array, Ensemble]:
        """Repeat every choice without each fold.

        Returns the rows tested, their folds, their (2, rows, classes) log densities under the
        penalised model and the committee, and the committee members of all the folds.
        """
        folds = specimen_folds(self.codes, self.specimens)
        numbers, sizes = np.unique(folds[folds >= 0], return_counts=True)
        numbers = numbers[sizes.cumsum() - sizes < TESTED_ROWS]
        densities = np.zeros((2, len(folds), self.codes.max() + 1))
        members = []
        for done, fold in enumerate(numbers):
            step = portion(progress, done / len(numbers), (done + 1) / len(numbers))
            seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            pool = refitted(unseen) if refitted else self
            if self.plain:
                known = pool.X[seen], pool.codes[seen], pool.weights[seen]
                count = best_components(*known, pool.specimens[seen], step)
                densities[:, unseen] = _pls(*known, count)(pool.X[unseen])
                continue
            blend = pool.grams.blend(pool.grams.members(seen, True, step), seen)
            densities[0, unseen] = pool.grams.densities(blend, seen, unseen)
            committee = pool.committee(seen, min(MEMBERS // len(numbers), 8), fold, step)
            densities[1, unseen] = committee.log_densities(pool.standardised[0][unseen])
            members += committee.members
        tested = np.flatnonzero(np.isin(folds, numbers))
        return tested, folds[tested], densities[: 2 - self.plain, tested], Ensemble(members)

    def final(
        self, X: Array, codes: Array, weights: Array, own: Array, progress: Progress
    ) -> tuple[Penalised, list[tuple[str, float]]]:
        """Return the fit to all rows, of which the pool's are `own`, and its parts in words."""
        if self.plain:
            count = best_components(self.X, self.codes, self.weights, self.specimens, progress)
            return _pls(X, codes, weights, count), [(f"PLS-DA with {count} components", 1.0)]
        rows = np.arange(len(own))
        members, coefficients = self.grams.members(rows, True, portion(progress, 0, 0.2)), None
        if len(own) < len(X):
            targets = Targets(memberships(codes), weights)
            members, coefficients = self.grams.refitted(
                members, X, targets, own, portion(progress, 0.2, 1)
            )
        blend = self.grams.blend(members, rows)
        names = [f"{member.view}{', RBF kernel' * bool(member.gamma)}" for member in blend.members]
        return self.grams.model(blend, coefficients), list(
            zip(names, blend.shares.tolist(), strict=True)
        )


def _pls(X: Array, codes: Array, weights: Array, count: int) -> Penalised:
    coefficients, offsets = pls_coefficients(X, memberships(codes), weights, count)
    slopes = PLS_SCALE * coefficients[-1]
    return Penalised(np.array([slopes, 0 * slopes]), PLS_SCALE * offsets[-1], [])


def _calibrated(
    densities: Array, priors: Array, codes: Array, weights: Array, folds: Array
) -> tuple[float, float, Array]:
    """Return the committee's share, the sharpness, and held-out probabilities allowing for both."""
    if not len(codes):
        return 0.0, 1.0, densities[0]
    shares = COMMITTEE_SHARES[: 1 if len(densities) == 1 else None]

    def chances(share: float, sharpness: float, rows: Array) -> Array:
        mixed = (1 - share) * densities[0, rows] + share * densities[-1, rows]
        return tempered(mixed, priors, sharpness, steady=True)

    every = np.arange(len(codes))
    mixes = ((1 - share) * densities[0] + share * densities[-1] for share in shares)
    logs = np.array(
        [log_likelihoods(mix, priors, codes, weights / weights.mean(), True) for mix in mixes]
    )

    def estimate(rows: Array) -> tuple[float, float]:
        totals = logs[:, :, rows].sum(axis=2)
        share = float(softmax(totals).sum(axis=1) @ shares)
        return share * (share > 0.02), likely_sharpness(totals)

    held_out = np.empty(densities.shape[1:])
    for fold in np.unique(folds):
        own = folds == fold
        held_out[own] = chances(*estimate(~own if not own.all() else own), own)
    return *estimate(every), held_out
