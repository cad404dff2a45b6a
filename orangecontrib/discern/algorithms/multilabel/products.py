"""Matrix products and factorisations, by the fastest route for dense and sparse input."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cholesky, get_lapack_funcs

from orangecontrib.discern.algorithms.arrays import Array, Matrix, chunks, dense

DENSE_FROM = 0.05
"""From this share of non-zeros, BLAS on a dense block beats a sparse product."""

ALIASED = 1e-10
"""A column depends on the others when they leave less than this share of its variance."""

LARGEST_BLOCK = 2_500
"""SciPy's LAPACK calls hold the interpreter's lock, so larger matrices are taken in halves."""


def compact(block: Matrix) -> Matrix:
    """Return a block of rows in the form that multiplies faster."""
    if sp.issparse(block) and block.nnz > DENSE_FROM * block.shape[0] * block.shape[1]:
        return block.toarray()
    return block


def scale_rows(block: Matrix, factors: Array) -> Matrix:
    """Return `block` with each row multiplied by its factor."""
    if not sp.issparse(block):
        return block * factors[:, None]
    values = block.data * np.repeat(factors, np.diff(block.indptr))
    return sp.csr_array((values, block.indices, block.indptr), shape=block.shape)


def squared_lengths(block: Matrix) -> Array:
    """Return each row's sum of squares."""
    if sp.issparse(block):
        return block.power(2) @ np.ones(block.shape[1])
    return np.einsum("ij,ij->i", block, block)


def cross(left: Matrix, right: Matrix) -> Array:
    """Return `left.T @ right` as a dense array."""
    if sp.issparse(right) and not sp.issparse(left):
        return (right.T @ left).T
    return dense(left.T @ right)


def inner_products(left: Matrix, right: Matrix | None = None) -> Array:
    """Return `left @ right.T` as a dense array; `right` is `left` if not given."""
    other = left if right is None else right
    if not sp.issparse(left) or not sp.issparse(other):
        return dense(left @ other.T)
    if left.nnz < DENSE_FROM / 2 * left.shape[0] * left.shape[1]:
        return dense(left @ other.T)
    products = np.zeros((left.shape[0], other.shape[0]))
    for columns in chunks(left.shape[1], sum(products.shape), cells=20_000_000):
        block = left[:, columns].toarray()
        products += block @ (block if right is None else right[:, columns].toarray()).T
    return products


def penalised_cholesky(gram: Array, ridge: float, dtype: type) -> Array:
    """Return the lower Cholesky factor of `gram + ridge * I`."""
    matrix: Array = gram.astype(dtype)
    matrix.flat[:: len(matrix) + 1] += ridge
    try:
        return _cholesky(matrix)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"A ridge of {ridge:g} is too small for this data. Use 0 or a larger one."
        ) from None


def _cholesky(matrix: Array) -> Array:
    if len(matrix) <= LARGEST_BLOCK:
        return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    half = len(matrix) // 2
    factor = np.zeros_like(matrix, order="F")
    factor[:half, :half] = _cholesky(matrix[:half, :half])
    factor[half:, :half] = below = matrix[half:, :half] @ inverse_factor(factor[:half, :half]).T
    factor[half:, half:] = _cholesky(matrix[half:, half:] - below @ below.T)
    return factor


def independent_cholesky(gram: Array) -> tuple[Array, Array]:
    """Factor a Gram matrix that may be singular, setting aside the dependent columns.

    Returns `order` (columns,) and `factor` (columns, rank), such that `factor @ factor.T` is
    `gram[order][:, order]`. The first `rank` columns of `order` are the independent ones.
    """
    sizes = np.sqrt(np.maximum(gram.diagonal(), 0))
    # Of two equal columns the earlier is kept, whatever the rounding.
    sizes = np.where(sizes > 0, sizes, 1) * np.linspace(1, 1.001, len(gram))
    scaled = gram / sizes
    scaled /= sizes[:, None]
    pivoted = get_lapack_funcs("pstrf", (scaled,))
    factor, pivots, rank, _ = pivoted(scaled.T, tol=ALIASED, lower=True, overwrite_a=True)
    order = pivots - 1
    factor = np.triu(factor[:, :rank].T)
    factor *= sizes[order]
    return order, factor.T


def inverse_factor(factor: Array) -> Array:
    """Return the inverse of a lower triangular matrix."""
    if not factor.size:
        return factor
    if len(factor) <= LARGEST_BLOCK:
        return get_lapack_funcs("trtri", (factor,))(factor, lower=True)[0]
    half = len(factor) // 2
    inverse = np.zeros_like(factor, order="F")
    inverse[:half, :half] = first = inverse_factor(factor[:half, :half])
    inverse[half:, half:] = last = inverse_factor(factor[half:, half:])
    inverse[half:, :half] = -last @ (factor[half:, :half] @ first)
    return inverse
