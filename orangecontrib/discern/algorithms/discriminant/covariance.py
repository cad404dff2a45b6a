"""Maximum-likelihood covariances of mclust's 14 models, and one shrunk toward the pooled one.

A model's letters say whether the volume, shape and orientation of the classes are Equal, Variable
or those of the Identity. Scatters are (..., classes, d, d) sums of squares and products about the
class means; leading axes hold independent problems, so that many candidates are fitted at once.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import gammaln

from ..arrays import Array
from ..progress import Progress, silent

MCLUST_MODELS = (
    *("EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE"),
    *("VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"),
)
SHRUNK = "shrunk"
POOLED_MODELS = ("EII", "EEI", "EEE")
MAX_ITERATIONS = 500


def is_diagonal(model: str) -> bool:
    """Tell whether `model` takes the variables to be independent within a class."""
    return model.endswith("I")


def needs_class_matrices(model: str) -> bool:
    """Tell whether `model` needs each class to have more rows than variables."""
    return model in ("EVE", "VVE", "EEV", "VEV", "EVV", "VVV")


def n_covariance_parameters(model: str, d: int, n_classes: int) -> int:
    """Return the number of free parameters in the covariances of an mclust model."""
    copies = {"I": 0, "E": 1, "V": n_classes}
    sizes = (1, d - 1, d * (d - 1) // 2) if d else (0, 0, 0)
    return sum(copies[letter] * size for letter, size in zip(model, sizes, strict=True))


def fit_covariances(
    model: str, scatters: Array, counts: Array, tolerance: float = 1e-10, tick: Progress = silent
) -> Array:
    """Return covariances shaped like `scatters`, with one class only if they are all equal.

    Iterative models stop when the deviance per row falls by less than `tolerance`.
    """
    if model == "EEE" or not scatters.size:
        return scatters.sum(axis=-3, keepdims=True) / counts.sum()
    if model == "VVV":
        return scatters / counts[:, None, None]
    if model == SHRUNK:
        return _shrunk(scatters, counts)
    if model == "VEE":
        return _proportional(scatters, counts, tolerance)
    if model == "EVV":
        volumes = np.exp(np.linalg.slogdet(scatters)[1] / scatters.shape[-1])
        factors = volumes.sum(axis=-1, keepdims=True) / volumes / counts.sum()
        return scatters * factors[..., None, None]
    if is_diagonal(model):
        variances = _variances(model, _diagonals(scatters), counts, tolerance)
        return variances[..., None] * np.eye(scatters.shape[-1])
    if model.endswith("V"):
        spreads, axes = np.linalg.eigh(scatters)
    else:
        spreads, axes = _common_axes(scatters, counts, tolerance, tick)
    return (axes * _variances(model, spreads, counts, tolerance)[..., None, :]) @ _transposed(axes)


def _variances(model: str, spreads: Array, counts: Array, tolerance: float) -> Array:
    """Return variances along given axes from the (..., classes, d) sums of squares along them."""
    sizes = counts[:, None]
    if model[1] == "I":
        spreads = np.broadcast_to(spreads.mean(axis=-1, keepdims=True), spreads.shape)
    if model[:2] in ("EI", "EE"):
        return spreads.sum(axis=-2, keepdims=True) / counts.sum()
    if model[:2] in ("VI", "VV"):
        return spreads / sizes
    if model[:2] == "EV":
        volumes = np.exp(np.log(spreads).mean(axis=-1, keepdims=True))
        return spreads / volumes * volumes.sum(axis=-2, keepdims=True) / counts.sum()

    def step(volumes: Array) -> tuple[Array, Array]:
        shape = (spreads / volumes[..., None]).sum(axis=-2, keepdims=True) / counts.sum()
        return (spreads / shape).mean(axis=-1) / counts, shape

    volumes, shape = _alternate(step, spreads.shape[:-1], tolerance)
    return volumes[..., None] * shape


def _proportional(scatters: Array, counts: Array, tolerance: float) -> Array:
    """Return covariances that are multiples of one matrix."""

    def step(volumes: Array) -> tuple[Array, Array]:
        shape = (scatters / volumes[..., None, None]).sum(axis=-3, keepdims=True) / counts.sum()
        traces = (np.linalg.inv(shape) * scatters).sum(axis=(-1, -2))
        return traces / counts / scatters.shape[-1], shape

    volumes, shape = _alternate(step, scatters.shape[:-2], tolerance)
    return volumes[..., None, None] * shape


def _alternate(
    step: Callable[[Array], tuple[Array, Array]], size: tuple[int, ...], tolerance: float
) -> tuple[Array, Array]:
    """Fit the common shape and the classes' volumes in turn until the volumes settle."""
    volumes = np.ones(size)
    for _ in range(MAX_ITERATIONS):
        previous, (volumes, shape) = volumes, step(volumes)
        if not ((volumes / previous - 1) ** 2 > tolerance).any():
            break
    return volumes, shape


def _common_axes(
    scatters: Array, counts: Array, tolerance: float, tick: Progress
) -> tuple[Array, Array]:
    """Find the axes that all classes share by plane rotations, as Flury and Gautschi do.

    As in mclust, the axes that are best for EVE serve VVE too.
    """
    d = scatters.shape[-1]
    axes = np.linalg.eigh(scatters.sum(axis=-3, keepdims=True))[1]
    own = np.arange(d)
    deviance = np.inf
    for _ in range(MAX_ITERATIONS):
        for partner in (own[:, None] - own) % d:  # disjoint pairs; d rounds meet every pair
            tick(0)
            rotated = _transposed(axes) @ scatters @ axes
            spreads = _diagonals(rotated)
            variances = _variances("EVE", spreads, counts, tolerance)
            weights = 1 / variances[..., partner] - 1 / variances
            across = (weights * rotated[..., own, partner]).sum(axis=-2)
            along = (weights * (spreads - spreads[..., partner])).sum(axis=-2)
            side = np.sign(partner - own)
            angles = (side * np.arctan2(2 * side * across, along) / 2)[..., None, None, :]
            axes = axes * np.cos(angles) + axes[..., partner] * np.sin(angles)
        previous, deviance = deviance, np.log(variances).sum(axis=-1) @ counts / counts.sum()
        if not (previous - deviance > tolerance).any():
            break
    return _diagonals(_transposed(axes) @ scatters @ axes), axes


def _shrunk(scatters: Array, counts: Array) -> Array:
    """Add to each class the number of pooled pseudo-rows that the data supports best.

    An inverse-Wishart prior around the pooled covariance gets the degrees of freedom with the
    highest marginal likelihood. Those beyond the dimension count as rows.
    """
    d = scatters.shape[-1]
    pooled = scatters.sum(axis=0) / counts.sum()
    whitener = np.linalg.inv(np.linalg.cholesky(pooled))
    spreads = np.linalg.eigvalsh(whitener @ scatters @ whitener.T)
    strengths = d + np.geomspace(1, 100 * counts.sum(), 40)
    prior, freedom = strengths[:, None, None], np.maximum(counts - 1, 0)[:, None]
    evidence = (
        gammaln((prior + freedom - np.arange(d)) / 2)
        - gammaln((prior - np.arange(d)) / 2)
        + (prior * np.log(prior) - (prior + freedom) * np.log(prior + spreads)) / 2
    )
    pseudo_rows = strengths[evidence.sum(axis=(1, 2)).argmax()] - d
    return (scatters + pseudo_rows * pooled) / (counts + pseudo_rows)[:, None, None]


def _diagonals(matrices: Array) -> Array:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def _transposed(matrices: Array) -> Array:
    return np.swapaxes(matrices, -1, -2)
