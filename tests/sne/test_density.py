"""SNE(density=): a cluster's size in the map follows its spread in the data."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from skw2v import SNE
from skw2v.metrics import density_correlation, mean_neighbor_preservation


def clusters(spreads, size=120):
    rng, labels = np.random.default_rng(0), np.arange(len(spreads) * size) // size
    noise = rng.normal(size=(len(labels), 8)) * np.array(spreads)[labels, None]
    return 60 * np.eye(8)[labels] + noise, labels


X, LABELS = clusters([1, 2, 4])


def fit(X, **settings):
    return SNE(**{"density": 1, "random_state": 0} | settings).fit(X)


def sizes(Y, labels=LABELS):
    parts = [Y[labels == label] for label in np.unique(labels)]
    return np.array([np.median(cdist(part, part)) for part in parts])


def assert_ordered(found):
    assert (found[1:] > 1.25 * found[:-1]).all(), found


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "wtsne"},
        {"solver": "exact", "method": "wtsne"},
        {"n_components": 1},
        {"n_components": 3, "dof": 2},
        {"n_components": 6, "solver": "fast"},
        {"perplexity": [3, 100]},
        {"perplexity": 3},
        {"metric": "manhattan"},
        {"density": 1e300},
    ],
    ids=str,
)
def test_sizes_follow_the_spreads(settings):
    assert_ordered(sizes(fit(X, **settings).embedding_))


def test_sparse_rows_and_precomputed_distances_have_a_density():
    assert_ordered(sizes(fit(sp.csr_array(X)).embedding_))
    for distances in (cdist(X, X), kneighbors_graph(X, 90, mode="distance")):
        assert_ordered(sizes(fit(distances, metric="precomputed").embedding_))


def test_the_correlation_rises_with_density_and_the_neighbours_stay():
    maps = [fit(X, density=density).embedding_ for density in (0, 0.2, 1)]
    plain, weak, usual = (density_correlation(X, Y) for Y in maps)
    assert plain < weak < usual
    assert usual > 0.85
    assert mean_neighbor_preservation(X, maps[2]) > mean_neighbor_preservation(X, maps[0]) - 0.015


def test_equal_spreads_get_equal_sizes():
    found = sizes(fit(clusters([2, 2, 2])[0]).embedding_)
    assert found.max() < 1.3 * found.min()


@pytest.mark.parametrize("spreads", [[1e-4, 1e-4, 1e-4, 0.1, 2], [1e-3, 0.03, 2, 2, 2]])
def test_spreads_far_from_the_median_keep_their_order(spreads):
    rows, labels = clusters(spreads)
    found = sizes(fit(rows).embedding_, labels)
    typical = np.array([found[np.equal(spreads, s)].mean() for s in np.unique(spreads)])
    assert (typical[1:] > 1.1 * typical[:-1]).all(), found


def test_copies_near_copies_and_outliers_leave_the_sizes_in_order():
    near_copies = X[0] + 1e-4 * X[1:21]
    Y = fit(np.vstack([X, X[[-1] * 200], near_copies, 1e6 * X[:1]])).embedding_
    assert_ordered(sizes(Y[: len(X)]))
    assert np.ptp(Y) < 3 * np.ptp(Y[: len(X)])


@pytest.mark.filterwarnings("ignore:perplexity")
@pytest.mark.parametrize("rows", [np.ones((5, 2)), np.eye(2), np.eye(20)], ids=len)
def test_rows_with_no_difference_in_density(rows, solver):
    assert np.isfinite(fit(rows, solver=solver, method="wtsne").embedding_).all()


def test_new_rows_land_with_the_spread_of_their_cluster():
    sne = pickle.loads(pickle.dumps(fit(X[::2])))
    assert_ordered(sizes(sne.transform(X[1::2]), LABELS[1::2]))


@pytest.mark.parametrize(("spread", "place"), [(0.7, 0), (6, -1)])
def test_an_added_cluster_gets_its_own_size(spread, place):
    rows, labels = clusters([2, 2, 2, 2, spread])
    sne = fit(rows[labels < 4])
    before = sne.embedding_
    sne.partial_fit(rows[labels == 4])
    assert_array_equal(sne.embedding_[labels < 4], before)
    found = sizes(sne.embedding_, labels)
    assert found.argsort()[place] == 4
    assert_ordered(np.sort([found[4], np.median(found)]))
    with pytest.raises(ValueError, match="cannot change density from 1 to 0"):
        sne.set_params(density=0).partial_fit(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"density": -1}, "density must be a finite number of at least 0"),
        ({"density": np.nan}, "density must be"),
        ({"density": "auto"}, "density must be"),
        ({"affinity": "precomputed"}, "needs distances"),
        ({"method": "asne"}, "needs method='tsne' or 'wtsne'"),
        ({"method": "ssne"}, "Gaussian kernel"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ValueError, match=message):
        fit(np.ones((9, 9)), **settings)
