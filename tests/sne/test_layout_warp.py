import numpy as np
import pytest
from numpy.testing import assert_allclose
from plain_sne import blobs
from scipy.spatial.distance import cdist
from scipy.special import softmax

from skw2v import SNE
from skw2v.metrics import triplet_accuracy
from skw2v.sne._cpu import warp
from skw2v.sne._layout import Layout


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_the_warp_matches_its_twin(instruction_set, dims):
    rng = np.random.default_rng(0)
    points, centres, shifts = (rng.normal(size=(dims, n)).astype("f") for n in (50, 32, 32))
    weights = softmax(-cdist(points.T, centres.T, "sqeuclidean") / 0.7, axis=1)
    expected = points.T + weights @ shifts.T
    warp.warp(points.T, centres, shifts, 0.7)
    assert_allclose(points.T, expected, atol=1e-4)


def fit_with_and_without(X, **settings):
    return [SNE(keep_layout=keep, random_state=0, **settings).fit(X) for keep in (True, False)]


def test_clusters_keep_their_layout_and_their_neighbors():
    X = blobs(1200, 10, centers=12)[0]
    pulled, free = fit_with_and_without(X)
    assert triplet_accuracy(X, pulled.embedding_) > triplet_accuracy(X, free.embedding_) + 0.01
    assert pulled.score(X) > free.score(X) - 0.01


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["one long axis", "far apart", "outlier", "one column"])
def test_poor_principal_components_cost_no_neighbors(kind):
    X = np.random.default_rng(0).normal(size=(1000, 1 if kind == "one column" else 8))
    if kind == "one long axis":
        X[:, 0] *= 15
    elif kind == "far apart":
        X[::2, 0] += 1000
    elif kind == "outlier":
        X[0] *= 1e4
    pulled, free = fit_with_and_without(X)
    assert pulled.score(X) > free.score(X) - 0.015


def test_a_map_that_has_lost_the_layout_is_left_alone(threads):
    rng = np.random.default_rng(0)
    initial, noise = rng.normal(size=(2, 500, 2)).astype("f")
    for share, moves in (0.2, False), (0.8, True):
        before = share * initial + (1 - share**2) ** 0.5 * noise
        Layout(initial, rng, threads).pull(after := before.copy(), 0.5)
        assert (after != before).any() == moves


@pytest.mark.parametrize(
    ("settings", "is_pulled"),
    [
        ({"early_exaggeration": 4, "learning_rate": 100, "momentum": (0.5, 0.8)}, True),
        ({"solver": "exact"}, True),
        ({"init": "spectral"}, False),
    ],
    ids=str,
)
def test_keep_layout_is_the_switch_for_a_map_from_principal_components(settings, is_pulled):
    on, off = fit_with_and_without(blobs(400, 10)[0], max_iter=150, **settings)
    assert (on.embedding_ != off.embedding_).any() == is_pulled


@pytest.mark.parametrize(("n_rings", "is_pulled"), [(1, False), (8, True)])
def test_manifolds_are_pulled_only_if_they_are_small(solver, n_rings, is_pulled):
    rng = np.random.default_rng(0)
    angles, centres = np.linspace(0, 2 * np.pi, 480, endpoint=False), rng.normal(size=(n_rings, 2))
    X = np.column_stack([np.cos(angles), np.sin(angles)]) + np.resize(20 * centres, (480, 2))
    on, off = fit_with_and_without(X, perplexity=5, solver=solver, max_iter=300)
    assert (on.embedding_ != off.embedding_).any() == is_pulled
