import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from skw2v._neighbors.index import build_approximate, build_index, calibrate, extend_index


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize(
    ("metric", "form"),
    [("euclidean", np.asarray), ("cosine", sp.csr_array), ("cityblock", np.asarray)],
)
def test_an_extended_index_merges_copies_and_finds_a_new_class(threads, metric, form, approximate):
    rng = np.random.default_rng(0)
    distinct = np.vstack([rng.normal(size=(1500, 5)), rng.normal(4, 1, (200, 5))])
    labels = np.r_[:1500, 3, 3, 1500:1700, 7, 1600, 3]
    X = distinct[labels]

    def prepare(index):
        return calibrate(build_approximate(index, threads), 10, threads) if approximate else index

    old = prepare(build_index(form(X[:1502]), metric, threads))
    before = old.point_of_row.copy()
    index = prepare(extend_index(old, form(X[1502:]), threads))
    assert_array_equal(old.point_of_row, before)
    assert len(index.first_rows) == len(distinct)
    assert_array_equal(labels[index.first_rows][index.point_of_row], labels)
    assert_array_equal(index.look_up(form(X), threads)[0], index.point_of_row)
    points, rows = index.point_of_row[-100:], X[index.first_rows]
    found, _ = index.search().nearest(index.rows[points], 10)
    true = cdist(rows[points], rows, metric).argsort(axis=1)[:, :10]
    assert_allclose((found[:, :, None] == true[:, None]).any(axis=2).mean(), 1, atol=0.03)


def test_an_index_shares_no_memory_with_the_rows(threads):
    X = pickle.loads(pickle.dumps(np.random.default_rng(0).normal(size=(50, 3))))
    assert not np.shares_memory(build_index(X, "manhattan", threads).rows, X)
