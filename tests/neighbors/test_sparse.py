import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
import sparse_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from skw2v import SNE
from skw2v._neighbors import approximate_sparse
from skw2v._neighbors._cpu import pruned_search, sparse_search
from skw2v._neighbors._cpu.pruned_search import PrunedSparseSearch
from skw2v._neighbors.exact import exact_search
from skw2v._neighbors.index import build_index, calibrate
from skw2v._neighbors.preprocessing import fit_preprocessor
from skw2v._neighbors.ties import rank_rows, tie_keys
from skw2v.metrics import mean_neighbor_preservation, triplet_accuracy


@pytest.fixture
def short_stripes(monkeypatch):
    monkeypatch.setattr(sparse_search, "_STRIPE", 256)
    monkeypatch.setattr(pruned_search, "_STRIPE", 200)


@pytest.fixture
def as_if_many_rows(monkeypatch):
    """Make the exact search look as slow as it is on many more rows."""
    monkeypatch.setattr(approximate_sparse, "_ROW_COST", 40)


def prepare(X, metric):
    preprocessor = fit_preprocessor(X, metric)
    return preprocessor, preprocessor.transform(X)


def small_counts(n):
    """Columns run from common to rare, and some rows are empty."""
    rng = np.random.default_rng(0)
    return rng.integers(1, 4, (n, 70)) * (rng.random((n, 70)) < 0.45 / np.arange(1, 71) ** 0.7)


@pytest.mark.parametrize("n", [21, 64, 701])
@pytest.mark.parametrize("metric", ["jaccard", "sqeuclidean"])
def test_the_exact_search_matches_its_twin(instruction_set, short_stripes, metric, n):
    X, own = small_counts(n), np.arange(n)
    preprocessor, rows = prepare(sp.csr_array(X), metric)
    dense = X > 0 if metric == "jaccard" else X / preprocessor.scale
    expected, keys = cdist(dense, dense, metric).astype(np.float32), tie_keys(3, own)
    search = exact_search(preprocessor, rows)
    assert_array_equal(search.distances(rows), expected)
    expected[own, own] = np.inf
    found, distances = search.nearest(rows, 20, own, keys)
    assert_array_equal(found, np.lexsort([rank_rows(keys[:, None], own), expected])[:, :20])
    assert_array_equal(distances, np.sort(expected)[:, :20])


@pytest.mark.parametrize("metric", ["jaccard", "euclidean", "cosine"])
def test_with_no_limit_on_postings_the_pruned_search_is_exact(
    instruction_set, short_stripes, metric
):
    X, own = small_counts(701) * np.random.default_rng(1).choice([-1, 1], (701, 70)), np.arange(701)
    preprocessor, rows = prepare(sp.csr_array(X), metric)
    true = exact_search(preprocessor, rows).distances(rows)
    true[own, own] = np.inf
    search = PrunedSparseSearch(preprocessor, rows, 10**6, 15)
    found, distances = search.nearest(rows, 12, own, tie_keys(3, own))
    assert_allclose(distances, np.sort(true)[:, :12], atol=1e-5)
    assert_allclose(distances, np.take_along_axis(true, found, axis=1), atol=1e-5)
    assert np.diff(np.sort(found)).all()


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_near_duplicates_keep_their_digits(metric):
    X = sparse_rows.near_duplicates(1000, np.random.default_rng(0))
    preprocessor, rows = prepare(X, metric)
    true = cdist(X[:20].toarray(), X.toarray(), metric)
    found, _ = exact_search(preprocessor, rows).nearest(rows[:20], 10, np.arange(20))
    assert_array_equal(found, true.argsort()[:, 1:11])


@pytest.mark.slow
@pytest.mark.parametrize(("make", "metric"), sparse_rows.HARD_ROWS)
def test_hard_rows_find_their_neighbors(threads, as_if_many_rows, make, metric):
    rng = np.random.default_rng(0)
    index = calibrate(build_index(make(6000, rng), metric, threads), 30, threads)
    # Where no estimate can tell the neighbours, the exact search may be chosen.
    assert (
        index.is_approximate
        or metric == "euclidean"
        or make in (sparse_rows.common_columns, sparse_rows.near_duplicates)
    )
    points = np.arange(len(index.first_rows))[::-10]
    queries, keys = index.rows[points], index.tie_keys(points)
    true = exact_search(index.preprocessor, index.rows).distances(queries)
    true[np.arange(len(points)), points] = np.inf
    found, distances = index.search().nearest(queries, 30, points, keys)
    assert_allclose(distances, np.take_along_axis(true, found, axis=1), rtol=1e-3, atol=1e-9)
    recalls = (distances[:, :10] <= 1.001 * np.sort(true)[:, 9:10]).mean(axis=1)
    assert recalls.mean() > 0.86
    assert recalls[:30].mean() > 0.75  # The last rows are the minority, where there is one.
    assert_array_equal(
        index.search().nearest(queries[[7]], 30, points[[7]], keys[[7]])[0], found[[7]]
    )


def test_rows_that_share_nothing_favour_no_row():
    own = np.arange(2000)
    search = PrunedSparseSearch(
        *(prepared := prepare(sp.eye_array(2000).tocsr(), "jaccard")), 99, 40
    )
    found, _, is_unsure = search.nearest_candidates(
        prepared[1], 30, own.astype(np.int32), tie_keys(0, own)
    )
    assert not is_unsure.any()
    assert (found != own[:, None]).all()
    assert np.bincount(found.ravel()).std() == pytest.approx(30**0.5, rel=0.2)  # as Poisson's


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "metric"), [(sparse_rows.topics, "cosine"), (sparse_rows.fingerprints, "jaccard")]
)
def test_the_map_is_as_good_and_outlives_a_pickle(as_if_many_rows, make, metric):
    X = make(3100, np.random.default_rng(0))
    X, new = X[:3000], X[3000:]
    settings = {"metric": metric, "perplexity": 15, "max_iter": 200, "random_state": 0}
    exact = SNE(neighbors="exact", **settings).fit(X)
    sne, serial = (SNE(neighbors="approximate", n_jobs=n, **settings).fit(X) for n in (3, 1))
    assert sne._map.index.budget
    assert_array_equal(sne.embedding_, serial.embedding_)
    assert sne.score(X) > exact.score(X) - 0.02
    positions = sne.transform(new)
    assert_array_equal(
        pickle.loads(pickle.dumps(sne)).transform(new[::-1].toarray()), positions[::-1]
    )
    nearest = cdist(positions, sne.embedding_).argmin(axis=1)
    distances = cdist(new.toarray(), X.toarray(), metric)
    assert np.mean(distances[np.arange(100), nearest] < np.quantile(distances, 0.1, axis=1)) > 0.9


def test_jaccard_reads_any_nonzero_as_a_member():
    X = small_counts(300) * np.random.default_rng(0).choice([-0.5, 3], (300, 70))
    stored = sp.csr_array(X)
    stored.data[::7] = 0  # A stored zero is no member.
    X = stored.toarray()
    Y, distances = (
        np.random.default_rng(1).normal(size=(300, 2)) + X[:, :2],
        cdist(X != 0, X != 0, "jaccard"),
    )
    for score in (mean_neighbor_preservation, triplet_accuracy):
        expected = score(distances, Y, metric="precomputed")
        assert score(stored, Y, metric="jaccard") == pytest.approx(expected, abs=0.01)
        assert score(X, Y, metric="jaccard") == pytest.approx(expected, abs=0.01)


def test_jaccard_never_densifies():
    X = sparse_rows.fingerprints(600, np.random.default_rng(0))
    X.resize(600, 10**6)
    tracemalloc.start()
    try:
        SNE(metric="jaccard", init="random", max_iter=5).fit(X).transform(X[:, ::-1])
        assert tracemalloc.get_traced_memory()[1] < 600 * 10**6 / 4  # Dense, a bit takes a byte.
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("metric", ["jaccard", "cosine", "euclidean"])
@pytest.mark.parametrize("n_filled", [0, 1, 400])
def test_empty_rows_give_a_finite_map(as_if_many_rows, metric, n_filled):
    X = sp.eye_array(500, n_filled + 1).tocsr() * (np.arange(n_filled + 1) < n_filled)
    sne = SNE(metric=metric, neighbors="approximate", perplexity=5, max_iter=50, random_state=0)
    assert np.isfinite(sne.fit_transform(X)).all()
    assert np.isfinite(sne.transform(np.ones((1, n_filled + 1)))).all()
