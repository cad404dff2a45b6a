"""Every solver against scikit-learn and brute force."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.linear_model import Ridge

from orangecontrib.discern.algorithms.multilabel import products
from orangecontrib.discern.algorithms.multilabel.design import FeatureDesign
from orangecontrib.discern.algorithms.multilabel.ridge import choice
from orangecontrib.discern.algorithms.multilabel.ridge.dual import DualSolver
from orangecontrib.discern.algorithms.multilabel.ridge.iterative import IterativeSolver
from orangecontrib.discern.algorithms.multilabel.ridge.patterns import PatternSolver
from orangecontrib.discern.algorithms.multilabel.ridge.primal import PrimalSolver
from orangecontrib.discern.algorithms.multilabel.targets import Targets
from orangecontrib.discern.algorithms.progress import silent
from tests.algorithms.multilabel.samples import simulate

RIDGE = 7.0


def problem(features, sparse, weighted, gaps, rows=40):
    X, Y = simulate(rows, features, 3)
    rng = np.random.default_rng(1)
    X = X * (rng.random(X.shape) < 0.2) if sparse else X + 50
    weights = rng.uniform(0.2, 2, rows) if weighted else np.ones(rows)
    weights /= weights.mean()
    if gaps:
        Y[:, 1:][rng.random((rows, 2)) < 0.3] = np.nan
    design = FeatureDesign(sp.csr_array(X) if sparse else X, weights, "standardise")
    Z = design.rows(slice(None))
    return design, Targets(Y, weights), Z.toarray() if sp.issparse(Z) else Z


def reference(Z, targets, label, without=()):
    rows = np.setdiff1d(np.flatnonzero(~np.isnan(targets.Y[:, label])), without)
    return Ridge(RIDGE).fit(Z[rows], targets.Y[rows, label], targets.weights[rows])


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("features", [8, 70])
def test_direct_solvers(features, sparse, weighted, gaps):
    design, targets, Z = problem(features, sparse, weighted, gaps)
    solver = choice.make_solver(design, targets, silent)
    assert type(solver) is (
        PatternSolver if gaps else DualSolver if features > 40 else PrimalSolver
    )
    fit = solver.fit(RIDGE, silent)
    rows = np.array([3, 17, 30])
    for label in range(3):
        expected = reference(Z, targets, label)
        np.testing.assert_allclose(fit.coef[:, label], expected.coef_, atol=1e-9)
        assert fit.offset[label] == pytest.approx(expected.intercept_)
        left_out = [reference(Z, targets, label, [i]).predict(Z[[i]])[0] for i in rows]
        np.testing.assert_allclose(fit.held_out(rows)[:, label], left_out, atol=1e-4)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("features", [8, 70])
def test_degrees_of_freedom_and_variances_match_the_hat_matrix(features, sparse):
    design, targets, Z = problem(features, sparse, weighted=True, gaps=False)
    fit = choice.make_solver(design, targets, silent).fit(RIDGE, silent)
    roots = np.sqrt(targets.weights)[:, None]
    centred = (Z - np.average(Z, 0, targets.weights)) * roots
    smoother = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(features), centred.T)
    spare = np.eye(40) - centred @ smoother - roots @ roots.T / 40
    factors, residual_df = fit.variances(silent)
    assert fit.df == pytest.approx(np.trace(centred @ smoother), abs=1e-3)
    np.testing.assert_allclose(np.nan_to_num(factors[:, 0]), (smoother**2).sum(axis=1), atol=1e-10)
    assert residual_df[0] == pytest.approx(np.trace(spare @ spare))
    residuals = spare @ (targets.Y * roots)
    np.testing.assert_allclose(fit.products[2], residuals.T @ residuals, atol=1e-8)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("sparse", [False, True])
def test_iterative_solver(sparse, gaps, monkeypatch):
    monkeypatch.setattr(choice, "DIRECT_SIZE", 5)
    design, targets, Z = problem(30, sparse, True, gaps, rows=100)
    solver = choice.make_solver(design, targets, silent)
    assert isinstance(solver, IterativeSolver)
    fit = solver.fit(RIDGE, silent)
    for label in range(3):
        np.testing.assert_allclose(
            fit.coef[:, label], reference(Z, targets, label).coef_, atol=1e-4
        )
        unseen = reference(Z, targets, label, solver.sample).predict(Z[solver.sample])
        np.testing.assert_allclose(fit.held_out(solver.sample)[:, label], unseen, atol=0.02)
    direct = choice.make_solver(design, targets, silent, direct=True).fit(RIDGE, silent)
    np.testing.assert_allclose(
        fit.variances(silent).factors[:, 0], direct.variances(silent).factors[:, 0]
    )


def test_factoring_in_halves_changes_nothing(monkeypatch):
    monkeypatch.setattr(products, "LARGEST_BLOCK", 4)
    X, _ = simulate(40, 19)
    factor = products.penalised_cholesky(X.T @ X, RIDGE, np.float64)
    np.testing.assert_allclose(factor, np.linalg.cholesky(X.T @ X + RIDGE * np.eye(19)))
    np.testing.assert_allclose(products.inverse_factor(factor) @ factor, np.eye(19), atol=1e-12)
