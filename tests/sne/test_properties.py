"""What holds for any small input and any valid parameters."""

import numpy as np
import plain_sne
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from plain_sne import METHODS, SOLVERS
from scipy.spatial.distance import cdist
from scipy.special import entr

from skw2v import SNE
from skw2v.sne._cpu.graph import search_perplexity


def powers(low, high):
    return st.integers(2 * low, 2 * high).map(lambda halves: 10.0 ** (halves / 2))


@given(
    seed=st.integers(0, 2**32 - 1),
    k=st.integers(2, 67),
    scale=powers(-100, 100),
    spread=powers(-3, 0),
    share=st.floats(0.01, 0.95),
)
def test_a_row_sums_to_one_at_the_given_perplexity(instruction_set, seed, k, scale, spread, share):
    distances = scale * np.random.default_rng(seed).lognormal(0, 3 * spread, (5, k))
    perplexity = 1 + share * (k - 1)
    rows = search_perplexity(distances, np.ones((5, k), np.float32), np.array([perplexity]))
    assert_allclose(rows.sum(axis=1), 1, rtol=1e-5)
    assert_allclose(np.exp(entr(rows).sum(axis=1)), perplexity, rtol=1e-3)


@given(seed=st.integers(0, 2**32 - 1), n=st.integers(7, 67), n_features=st.integers(1, 67))
def test_p_is_symmetric_and_sums_to_one(find_affinities, solver, seed, n, n_features):
    X = np.random.default_rng(seed).normal(size=(n, n_features))
    perplexity = (n - 1) // 3
    P = sp.csr_array(find_affinities(X, perplexity, solver)[1].matrix()).toarray()
    assert P.sum() == pytest.approx(1, rel=1e-5)
    assert_array_equal(P, P.T)
    assert not P.diagonal().any()
    rows = plain_sne.conditional(X, perplexity, 3 * perplexity if solver == "fast" else None)
    assert_allclose(P, plain_sne.joint(rows), atol=2e-3 * P.max())


@st.composite
def small_rows(draw):
    """Rows of few distinct values, so that many are equal, or of any values at all."""
    shape = draw(st.integers(2, 40)), draw(st.integers(1, 5))
    values = draw(st.sampled_from([st.integers(-1, 2), st.floats(-9, 9), st.floats(-1e150, 1e150)]))
    return draw(arrays(np.float64, shape, elements=values))


PARAMETERS = st.fixed_dictionaries(
    {
        "method": st.sampled_from(METHODS),
        "solver": st.sampled_from(SOLVERS),
        "max_iter": st.integers(1, 220),
        "random_state": st.integers(0, 9),
    },
    optional={
        "n_components": st.integers(1, 3),
        "perplexity": powers(-1, 2) | st.lists(powers(-1, 2), min_size=1, max_size=3),
        "metric": st.sampled_from(["cosine", "correlation", "manhattan", "precomputed"]),
        "neighbors": st.just("approximate"),
        "init": st.sampled_from(["spca", "random", "spectral"]),
        "learning_rate": powers(-6, 12),
        "early_iter": st.integers(0, 300),
        "early_exaggeration": powers(-2, 3),
        "exaggeration": powers(-2, 3),
        "momentum": st.tuples(st.floats(0, 0.999), st.floats(0, 0.999)),
        "dof": powers(-2, 3),
        "tol": st.sampled_from([0, 0.1, 10]),
    },
)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:perplexity", "error::RuntimeWarning")
@settings(max_examples=150)
@given(X=small_rows(), parameters=PARAMETERS, is_sparse=st.booleans())
def test_any_fit_gives_a_finite_map_or_names_the_learning_rate(X, parameters, is_sparse):
    rows, new = X, X[:3] / 2 + 1
    if parameters.get("metric") == "precomputed":
        rows, new = cdist(rows, X), cdist(new, X)
    elif is_sparse and parameters.get("metric") != "correlation":
        rows, new = sp.csr_array(rows), sp.csr_array(new)
    sne, refusal = SNE(**parameters), None
    try:
        sne.fit(rows)
    except ValueError as error:
        refusal = str(error)
    if refusal:
        assert "diverged at learning_rate=" in refusal
        assert parameters.keys() & {
            "learning_rate",
            "momentum",
            "exaggeration",
            "early_exaggeration",
        }
        return
    assert np.isfinite(sne.embedding_).all()
    assert np.isfinite(sne.loss_curve_).all()
    assert_array_equal(sne.transform(rows), sne.embedding_)
    assert np.isfinite(sne.transform(new)).all()


@pytest.mark.filterwarnings("ignore:perplexity")
@pytest.mark.parametrize("seed", range(3))
def test_an_overshoot_under_exaggeration_is_undone(seed):
    """A light tail's springs do not slacken, so they can throw a few points far apart."""
    X = [[-1, 0, 0], [0, 2, 0], [0, 0, 0], [1, 0, 1]]
    sne = SNE(dof=10, max_iter=218, solver="exact", random_state=seed).fit(X)
    assert sne.kl_divergence_ < sne.loss_curve_[0]  # The early phase ends at a single point.
