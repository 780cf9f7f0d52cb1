"""The scan's twin is a plain exact search, which its estimates should hardly ever depart from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from skw2v._neighbors._cpu import InvertedFileSearch, projector
from skw2v._neighbors.search import k_nearest
from skw2v._neighbors.ties import tie_keys

STARTS, K = np.array([0, 1, 33, 350, 357, 900]), 5
KINDS = {
    "normal": lambda X, rng: X,
    "one long axis": lambda X, rng: X * np.r_[300, np.ones(X.shape[1] - 1)],
    # The greatest products: whole rows point the same way, or the opposite one.
    "one line": lambda X, rng: X[:, :1] + 0.01 * X,
    "two features a pair apart": lambda X, rng: 0.01 * X + X[:, :1] * _first_pair(X.shape[1]),
    "all scales": lambda X, rng: X * 10 ** rng.uniform(-12, 12, (len(X), 1)),
    "tight clumps": lambda X, rng: X[rng.integers(9, size=len(X))] + 1e-4 * X,
    "far from the origin": lambda X, rng: X + 1e4,
    "far outliers": lambda X, rng: X * np.where(np.arange(len(X)) % 33, 1, 1e3)[:, None],
}


def _first_pair(n_features):
    return np.arange(n_features) % ((n_features + 1) // 2) == 0


def scan(rows, queries, keys=None, axes=None):
    projected = rows if axes is None else projector(axes)(rows)
    sizes = np.diff(STARTS)[:, None].astype(np.float32)
    centres = np.add.reduceat(projected, STARTS[:-1]) / sizes
    search = InvertedFileSearch(rows, True, centres, STARTS, len(centres), axes, projected)
    return search.nearest(rows[queries], K, queries, keys)


def true_squares(rows, queries):
    squares = cdist(rows[queries], rows, "sqeuclidean")
    squares[np.arange(len(queries)), queries] = np.inf
    return squares


@pytest.mark.parametrize("n_features", [16, 17, 50, 64, 65, 203])
@pytest.mark.parametrize("is_exact", [False, True])
def test_estimates_lose_hardly_a_neighbor_and_bounds_lose_none(
    instruction_set, monkeypatch, n_features, is_exact
):
    if is_exact:  # Every query then has its second search.
        monkeypatch.setattr("skw2v._neighbors._cpu.lists._TIE", 1e30)
    rng, queries = np.random.default_rng(0), np.arange(0, 900, 11)
    for name, make in KINDS.items():
        rows = make(rng.normal(size=(900, n_features)), rng).astype(np.float32)
        with np.errstate(over="ignore"):
            (found, squares), true = scan(rows, queries), true_squares(rows, queries)
        assert_allclose(squares, np.take_along_axis(true, found, 1), rtol=1e-5, err_msg=name)
        nearest = np.sort(true)[:, :K]
        assert_allclose(squares, nearest, rtol=1e-5 if is_exact else 0.03, err_msg=name)
        assert np.isclose(squares, nearest, rtol=1e-4, atol=0).mean() > 0.99, name


@pytest.mark.parametrize("density", [0, 0.05, 0.5])
def test_ties_go_by_the_keys(instruction_set, density):
    rows = (np.random.default_rng(0).random((900, 21)) < density).astype(np.float32)
    queries = np.arange(0, 900, 11)
    keys = tie_keys(3, queries)
    expected = k_nearest(true_squares(rows, queries), K, keys)
    assert_array_equal(scan(rows, queries, keys), expected)


@pytest.mark.parametrize("tail", [0, 0.02, 1])
def test_rows_that_lie_outside_the_axes_keep_their_neighbors(instruction_set, tail):
    rng, queries = np.random.default_rng(0), np.arange(0, 900, 5)
    rows = rng.normal(size=(900, 150)).astype(np.float32)
    rows[100:, 32:] *= tail
    rows[:100, :32] = 0
    _, squares = scan(rows, queries, axes=np.eye(32, 150, dtype=np.float32))
    assert_allclose(squares, np.sort(true_squares(rows, queries))[:, :K], rtol=1e-5)


@pytest.mark.parametrize("n_axes", [1, 32, 70])
def test_a_projection_matches_its_twin_in_any_batch(instruction_set, n_axes):
    rng = np.random.default_rng(0)
    rows, axes = (rng.normal(size=(n, 131)).astype(np.float32) for n in (23, n_axes))
    projected = projector(axes)(rows)
    assert_allclose(projected, rows @ axes.T, atol=1e-4)
    assert_array_equal(projector(axes)(rows[5:6]), projected[5:6])


def test_rows_that_differ_by_rounding_keep_their_neighbors_under_a_projection(instruction_set):
    rng, queries = np.random.default_rng(0), np.arange(0, 900, 5)
    axes = np.linalg.qr(rng.normal(size=(150, 32)))[0].T.astype(np.float32)
    rows = (axes.sum(axis=0) * (1 + 3e-8 * rng.normal(size=(900, 150)))).astype(np.float32)
    _, squares = scan(rows, queries, axes=axes)
    assert_allclose(squares, np.sort(true_squares(rows, queries))[:, :K], rtol=1e-5)
