import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors

from skw2v import SNE
from skw2v._neighbors._cpu.searches import InvertedFileSearch
from skw2v._neighbors.approximate import build_inverted_file, set_probes
from skw2v._neighbors.exact import exact_search
from skw2v._neighbors.index import build_approximate, build_index, calibrate


def build(X, k, rng, threads, **options):
    order, index = build_inverted_file(X, rng, threads, **options)
    rows = X[order]
    search = InvertedFileSearch(rows, True, *index)
    return rows, set_probes(index, search, rows, rows, k, rng, threads)


def wide_rows(rng, n=4000):
    """Return rows whose variance falls quickly along 192 oblique axes."""
    axes = np.linalg.qr(rng.normal(size=(192, 192)))[0]
    return (rng.normal(size=(n, 192)) * 0.9 ** np.arange(192)) @ axes


@pytest.mark.parametrize("n_features", [3, 20])
def test_nearly_all_neighbors_are_found(instruction_set, threads, n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, n_features)).astype(np.float32)
    rows, inverted_file = build(X, 15, rng, threads)
    assert inverted_file.n_probes < len(inverted_file.centres) / (3 if n_features == 3 else 1)
    queries = np.arange(0, 5000, 20)
    found, distances = InvertedFileSearch(rows, False, *inverted_file).nearest(
        rows[queries], 15, queries
    )
    true = NearestNeighbors(n_neighbors=16).fit(rows).kneighbors(rows[queries])[1][:, 1:]
    assert (found[:, :, None] == true[:, None]).any(axis=2).mean() > 0.96
    gaps = rows[found] - rows[queries, None]
    assert_allclose(distances, np.linalg.norm(gaps, axis=2), rtol=1e-5)


@pytest.mark.slow
def test_the_map_is_as_good_as_with_exact_neighbors():
    X = np.random.default_rng(0).normal(size=(2500, 4))
    approximate, exact = (
        SNE(neighbors=neighbors, max_iter=200, random_state=0).fit(X)
        for neighbors in ("approximate", "exact")
    )
    assert not np.array_equal(approximate.embedding_, exact.embedding_)
    assert approximate.score(X) > exact.score(X) - 0.02
    assert_array_equal(approximate.transform(X), approximate.embedding_)


def test_a_large_perplexity_gets_its_neighbors(threads):
    rng = np.random.default_rng(0)
    centres = 100 * rng.normal(size=(12, 5))
    X = (np.repeat(centres, 250, axis=0) + rng.normal(size=(3000, 5))).astype(np.float32)
    rows, inverted_file = build(X, 1500, rng, threads)
    _, distances = InvertedFileSearch(rows, False, *inverted_file).nearest(rows[::30].copy(), 1500)
    assert np.isfinite(distances).mean() > 0.97


def test_many_centres_are_indexed_and_nearly_all_rows_get_the_nearest(threads, monkeypatch):
    monkeypatch.setattr("skw2v._neighbors.approximate._MANY_CENTRES", 500)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 8)).astype(np.float32)
    rows, (centres, starts, _) = build(X, 15, rng, threads, list_size=16)
    assert len(centres) >= 500
    nearest = NearestNeighbors(n_neighbors=1).fit(centres).kneighbors(rows)[1][:, 0]
    assert np.mean(nearest == np.repeat(np.arange(len(centres)), np.diff(starts))) > 0.95


def test_neighbors_lie_near_each_other_in_the_order(threads):
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 2), np.float32)
    rows, _ = build(X, 15, rng, threads, list_size=64)
    gaps = np.abs(NearestNeighbors().fit(rows).kneighbors(None, 60)[1].T - np.arange(len(X)))
    # With the lists in a random order, this is about a third.
    assert np.mean(gaps > 1000) < 0.15


@pytest.mark.parametrize(("n_features", "is_shortened"), [(4, True), (40, False)])
def test_own_rows_rank_only_near_centres_where_that_loses_nothing(
    threads, monkeypatch, n_features, is_shortened
):
    monkeypatch.setattr("skw2v._neighbors._cpu.searches._MANY_LISTS", 100)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, n_features)).astype(np.float32)
    rows, inverted_file = build(X, 15, rng, threads, list_size=16)
    search, own = InvertedFileSearch(rows, False, *inverted_file), np.arange(0, len(X), 10)
    assert (search._near_centres is not None) == is_shortened
    as_new = search.nearest(rows[own], 16)[0]
    as_own = search.nearest(rows[own], 15, own)[0]
    assert (as_own[:, :, None] == as_new[:, None]).any(axis=2).mean() > 0.99
    mixed = search.nearest(rows[own], 15, np.where(own % 20, own, -1))[0]
    assert_array_equal(mixed[::2], as_new[::2, :15])
    assert_array_equal(mixed[1::2], as_own[1::2])


WIDE_KINDS = {
    "few axes": (lambda X, rng: X, True),
    "outliers": (lambda X, rng: X * 10 ** rng.exponential(0.5, (len(X), 1)), True),
    "a rare kind of row": (lambda X, rng: np.vstack([rng.normal(size=(50, 192)), X]), True),
    "isotropic noise": (lambda X, rng: rng.normal(size=X.shape), False),
    "one huge column": (lambda X, rng: np.c_[1e5 * rng.normal(size=len(X)), X], False),
}


@pytest.mark.parametrize("kind", WIDE_KINDS)
def test_wide_rows_are_projected_only_where_they_keep_their_neighbors(threads, kind):
    rng, (make, is_projected) = np.random.default_rng(0), WIDE_KINDS[kind]
    exact = build_index(make(wide_rows(rng), rng), "euclidean", threads)
    index = calibrate(build_approximate(exact, threads), 30, threads)
    assert (index.axes is not None) == is_projected
    own = index.point_of_row[:200]
    found = index.search().nearest(index.rows[own], 30, own)[1]
    true = exact_search(index.preprocessor, index.rows).nearest(index.rows[own], 30, own)[1]
    assert (found >= (1 - 1e-5) * true).all()
    assert np.mean(found <= (1 + 1e-5) * true[:, -1:]) > 0.95


def test_rare_groups_outside_the_samples_axes_keep_their_neighbors(threads):
    """Each has a column of its own, as a rare category has once it is standardised."""
    rng, n_rare, k = np.random.default_rng(0), 200, 15
    X = np.zeros((12_000, 138))
    X[:, :128] = rng.normal(size=(len(X), 8)) @ np.linalg.qr(rng.normal(size=(128, 8)))[0].T
    X[range(n_rare), 128 + np.arange(n_rare) % 10] = 20
    index = calibrate(build_approximate(build_index(X, "euclidean", threads), threads), k, threads)
    assert index.axes is not None
    assert_allclose(index.axes @ index.axes.T, np.eye(len(index.axes)), atol=1e-5)
    assert_allclose(
        np.linalg.norm(index.projected, axis=1), np.linalg.norm(index.rows, axis=1), 1e-3
    )


def test_a_map_of_projected_rows_depends_on_no_thread_count_or_batch():
    rng, settings = np.random.default_rng(0), {"neighbors": "approximate", "max_iter": 10}
    X, new = np.split(wide_rows(rng, 2540), [2500])
    one, three = (SNE(n_jobs=n, random_state=0, **settings).fit(X) for n in (1, 3))
    assert_array_equal(one.embedding_, three.embedding_)
    embedded = one.transform(new)
    assert_array_equal(one.transform(new[7:8]), embedded[7:8])
    assert_array_equal(pickle.loads(pickle.dumps(one)).transform(new), embedded)


def test_remote_rows_get_no_lists_of_their_own(threads):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(6000, 200)) * rng.lognormal(0, 0.3, (6000, 1))).astype(np.float32)
    sizes = np.diff(build_inverted_file(X, rng, threads)[1].starts)
    # The mean size of a row's list, which is what a query pays for each probe.
    assert np.average(sizes, weights=sizes) < 3 * sizes.mean()


def test_sorting_the_rows_in_place_gives_the_same_index_and_spares_the_input(threads):
    X = wide_rows(np.random.default_rng(0)).astype(np.float32)
    original, exact = X.copy(), build_index(X, "euclidean", threads)
    rows = exact.rows.copy()
    copied = build_approximate(exact, threads)
    assert_array_equal(exact.rows, rows)
    in_place = build_approximate(exact, threads, overwrite=True)
    assert in_place.rows is exact.rows
    assert_array_equal(in_place.rows, rows[copied.first_rows])
    assert_array_equal(in_place.projected, copied.projected)
    assert_array_equal(X, original)
