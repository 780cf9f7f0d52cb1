"""The scan's lower bounds must lose no neighbour, so its twin is a plain exact search."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from skw2v._neighbors._cpu.candidates import Candidates
from skw2v._neighbors._cpu.lists import QuantizedLists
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
}


def _first_pair(n_features):
    return np.arange(n_features) % ((n_features + 1) // 2) == 0


def scan(rows, queries, keys=None):
    centres = np.add.reduceat(rows, STARTS[:-1]) / np.diff(STARTS)[:, None].astype(np.float32)
    visits = np.array([(i, 0, len(queries)) for i in range(len(centres))])
    found = Candidates(len(queries), K, queries, keys)
    lists = QuantizedLists(rows, centres, STARTS)
    lists.scan(rows[queries], visits, np.arange(len(queries)), found)
    return found.read()


def true_squares(rows, queries):
    squares = cdist(rows[queries], rows, "sqeuclidean")
    squares[np.arange(len(queries)), queries] = np.inf
    return squares


@pytest.mark.parametrize("n_features", [16, 17, 50, 64, 65, 203])
def test_no_neighbor_is_lost(instruction_set, n_features):
    rng, queries = np.random.default_rng(0), np.arange(0, 900, 11)
    for name, make in KINDS.items():
        rows = make(rng.normal(size=(900, n_features)), rng).astype(np.float32)
        (found, squares), true = scan(rows, queries), true_squares(rows, queries)
        assert_allclose(squares, np.sort(true)[:, :K], rtol=1e-5, err_msg=name)
        assert_allclose(squares, np.take_along_axis(true, found, 1), rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("density", [0, 0.05, 0.5])
def test_ties_go_by_the_keys(instruction_set, density):
    rows = (np.random.default_rng(0).random((900, 21)) < density).astype(np.float32)
    queries = np.arange(0, 900, 11)
    keys = tie_keys(3, queries)
    expected = k_nearest(true_squares(rows, queries), K, keys)
    assert_array_equal(scan(rows, queries, keys), expected)
