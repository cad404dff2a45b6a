"""One Gaussian per class on given variables: fitting, updating and scoring rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from ..arrays import Array
from ..progress import Progress, silent
from .covariance import POOLED_MODELS, SHRUNK, fit_covariances, is_diagonal, needs_class_matrices
from .sample import Sample

NEGLIGIBLE = 1e-10
"""A partial variance below this share of the variable's variance counts as zero."""
RIDGE = 1e-6
MAX_EM_ITERATIONS = 200


@dataclass(frozen=True)
class Gaussians:
    """A fitted discriminant model on some `columns` of standardised data.

    Its methods take all columns. A value that is NaN is integrated out, not guessed.
    """

    model: str
    columns: Array
    counts: Array
    means: Array
    """(classes, d)"""
    covariances: Array
    """(classes, d, d), or (1, d, d) if the classes share one."""

    @property
    def log_priors(self) -> Array:
        """The logarithm of each class's share of the rows."""
        return np.log(self.counts / self.counts.sum())

    def log_densities(self, Z: Array) -> Array:
        """Return the (rows, classes) log densities."""
        distances, log_determinants, d = self._measure(Z)
        return -(distances + log_determinants + d * np.log(2 * np.pi)) / 2

    def typicality(self, Z: Array) -> Array:
        """Return (rows, classes) chances that a new row of the class lies at least as far out.

        This is Hotelling's predictive F test. It is NaN if there are too few rows to make it.
        """
        distances, _, d = self._measure(Z)
        own = self.model in ("VII", "VVI") or needs_class_matrices(self.model)
        size = self.counts if own else self.counts.sum()
        freedom = size - (1 if own else len(self.counts))
        if not is_diagonal(self.model):
            freedom = freedom - d + 1
            if freedom.min() < 1 and not own:  # a taught model may have as many variables as rows
                freedom = np.maximum(freedom, 1)
        with np.errstate(invalid="ignore"):
            return fdtrc(d, freedom, distances * freedom / (size * d * (1 + 1 / self.counts)))

    def _measure(self, Z: Array) -> tuple[Array, Array, Array]:
        """Return squared Mahalanobis distances, log determinants and numbers of known values."""
        mahalanobis = _diagonal_mahalanobis if is_diagonal(self.model) else _mahalanobis
        values = Z[:, self.columns]
        known = np.isfinite(values)
        if known.all():
            return *mahalanobis(values, self.means, self.covariances), np.array(len(self.columns))
        distances, log_determinants = np.empty((2, len(Z), len(self.counts)))
        patterns = np.ascontiguousarray(known).view(f"V{known.shape[1]}").ravel()
        order = np.argsort(patterns)
        for rows in np.split(order, np.unique(patterns[order], return_index=True)[1][1:]):
            kept = known[rows[0]]
            distances[rows], log_determinants[rows] = mahalanobis(
                values[rows][:, kept], self.means[:, kept], self.covariances[:, kept][:, :, kept]
            )
        return distances, log_determinants, known.sum(axis=1, keepdims=True)


def _mahalanobis(values: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    roots = np.linalg.cholesky(covariances)
    whiteners = np.linalg.inv(roots).transpose(0, 2, 1)
    log_determinants = 2 * np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
    if len(roots) == 1:
        white, centres = values @ whiteners[0], means @ whiteners[0]
        distances = _squares(white)[:, None] - 2 * white @ centres.T + _squares(centres)
        return np.maximum(distances, 0), log_determinants
    pairs = zip(means, whiteners, strict=True)
    return np.array([_squares((values - m) @ w) for m, w in pairs]).T, log_determinants


def _diagonal_mahalanobis(values: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    variances = np.broadcast_to(np.diagonal(covariances, axis1=1, axis2=2), means.shape)
    distances = [(values - m) ** 2 @ (1 / v) for m, v in zip(means, variances, strict=True)]
    return np.array(distances).T, np.log(variances).sum(axis=1)


def normalise(log_joint: Array) -> tuple[Array, Array]:
    """Return class probabilities and the logarithm of each row's total."""
    largest = log_joint.max(axis=1, keepdims=True)
    shares = np.exp(log_joint - largest)
    totals = shares.sum(axis=1, keepdims=True)
    return shares / totals, (largest + np.log(totals)).ravel()


def fit_gaussians(
    sample: Sample, model: str, columns: Array, tick: Progress = silent
) -> tuple[Gaussians, Array]:
    """Fit the labelled rows, then update by EM if some are unlabelled.

    Returns the model and the (rows, classes) weights that it gives the rows.
    """
    weights = sample.memberships()
    fitted = _maximise(sample, weights, model, columns, tick)
    unknown = sample.codes < 0
    likelihood = -np.inf
    for _ in range(MAX_EM_ITERATIONS if unknown.any() else 0):
        tick(0)
        joint = fitted.log_densities(sample.Z) + fitted.log_priors
        weights[unknown], totals = normalise(joint[unknown])
        previous, likelihood = likelihood, totals.sum() + (weights * joint)[~unknown].sum()
        if abs(likelihood - previous) < 1e-8 * len(weights):
            break
        fitted = _maximise(sample, weights, model, columns, tick)
    return fitted, weights


def _maximise(
    sample: Sample, weights: Array, model: str, columns: Array, tick: Progress
) -> Gaussians:
    values, counts = sample.Z[:, columns], weights.sum(axis=0)
    means = weights.T @ values / counts[:, None]
    scatters = np.empty((len(counts), len(columns), len(columns)))
    for k, weight in enumerate(weights.T):
        tick(0)
        deviations = (values[weight > 0] - means[k]) * np.sqrt(weight[weight > 0, None])
        scatters[k] = deviations.T @ deviations
    covariances = covariances_in_units(
        model, _regularised(model, scatters, counts), counts, sample.scale[columns], tick=tick
    )
    if not _is_definite(covariances, 1e-4 * NEGLIGIBLE):
        raise ValueError(
            f"The {model} model depends on the variables' units, and these differ too much. "
            "Standardise the variables or choose another covariance model."
        )
    return Gaussians(model, columns, counts, means, covariances)


def covariances_in_units(
    model: str,
    scatters: Array,
    counts: Array,
    scale: Array,
    tolerance: float = 1e-10,
    tick: Progress = silent,
) -> Array:
    """Fit standardised scatters in the variables' own units if `model` depends on those."""
    if model not in ("EII", "VII", "EVE", "VVE", "EEV", "VEV"):
        return fit_covariances(model, scatters, counts, tolerance, tick)
    units = scale[..., None, :, None] * scale[..., None, None, :]
    with np.errstate(all="ignore"):  # hopeless units give NaN, which the callers look for
        return fit_covariances(model, scatters * units, counts, tolerance, tick) / units


def _regularised(model: str, scatters: Array, counts: Array) -> Array:
    """Leave sound scatters alone, and add to singular ones just enough to fit `model`."""

    def is_sound(covariance: Array, full: bool) -> bool:
        if full:
            return _is_definite(covariance, NEGLIGIBLE / 2)
        return bool((np.diag(covariance) > NEGLIGIBLE / 2).all())

    degenerate = not is_sound(scatters.sum(axis=0) / counts.sum(), not is_diagonal(model))
    if degenerate:
        scatters += RIDGE * counts[:, None, None] * np.eye(scatters.shape[-1])
    if model not in (*POOLED_MODELS, SHRUNK):
        pooled = scatters.sum(axis=0) / counts.sum()
        for scatter, count in zip(scatters, counts, strict=True):
            if degenerate or not is_sound(scatter / count, needs_class_matrices(model)):
                scatter += pooled
    return scatters


def _is_definite(covariances: Array, least: float) -> bool:
    """Tell whether every partial variance exceeds `least`."""
    try:
        roots = np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:
        return False
    return bool((np.diagonal(roots, axis1=-2, axis2=-1) ** 2 > least).all())


def _squares(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def fisher_coordinates(scores: Array, codes: Array) -> Array:
    """Return the rows' coordinates on Fisher's directions among their `scores`, the best first.

    The directions are those of the rows whose code is not -1, which get mean 0 and variance 1.
    """
    known = codes >= 0
    scores = scores - scores[known].mean(axis=0)
    variances, axes = np.linalg.eigh(scores[known].T @ scores[known] / known.sum())
    real = variances > 1e-13 * variances[-1]
    white = scores @ (axes[:, real] / np.sqrt(variances[real]))
    groups = [white[codes == k] for k in np.unique(codes[known])]
    between = np.array([group.sum(axis=0) / np.sqrt(len(group)) for group in groups])
    return white @ np.linalg.eigh(between.T @ between)[1][:, ::-1]
