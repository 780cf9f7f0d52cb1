import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from plain_sne import blobs

from skw2v import SNE
from skw2v.sne import _random_walk
from skw2v.sne._cpu import CpuSolver
from skw2v.sne._cpu import solver as solver_module
from skw2v.sne._cpu.sparsification import THRESHOLD, can_sparsify, sparsify
from skw2v.sne._random_walk import RandomWalk

X = blobs(2100, 8, centers=1)[0]


def as_matrix(edges):
    n = len(edges.indptr) - 1
    return sp.csr_array((edges.values, edges.neighbors[: len(edges.values)], edges.indptr), (n, n))


def test_a_sample_of_edges_matches_its_twin(find_affinities, threads, instruction_set):
    affinities = find_affinities(np.vstack([X[:300], X[:5]]), 30, "fast")[1]
    P, degrees = affinities.matrix().toarray(), affinities.degrees
    keys = np.random.default_rng(7).integers(2**32, size=300, dtype=np.uint32) | 1
    uniform = (np.outer(keys, keys) >> 8) / 2**24
    thresholds = THRESHOLD * np.minimum.outer(degrees, degrees)
    expected = np.maximum(P, thresholds) * (uniform * thresholds < P)
    found = as_matrix(sparsify(affinities, 7, threads)).toarray()
    assert_allclose(found, expected, rtol=1e-6)
    assert_array_equal(found, found.T)


def test_samples_are_small_and_their_mean_is_p(find_affinities, threads):
    affinities = find_affinities(X[:300], 30, "fast")[1]
    P = affinities.matrix().toarray()
    samples = np.array([as_matrix(sparsify(affinities, s, threads)).toarray() for s in range(100)])
    assert np.count_nonzero(samples[0]) < np.count_nonzero(P) / 3
    errors = [np.linalg.norm(sample - P) for sample in (samples[0], samples.mean(axis=0))]
    assert errors[1] < errors[0] / 8


def test_a_sample_keeps_the_eigenvalue(find_affinities, threads, monkeypatch):
    affinities = find_affinities(X, 30, "fast")[1]
    assert can_sparsify(affinities)
    found = RandomWalk(affinities, np.random.default_rng(0), threads).eigenvalue(2)
    monkeypatch.setattr(_random_walk, "can_sparsify", lambda affinities: False)
    expected = RandomWalk(affinities, np.random.default_rng(0), threads).eigenvalue(2)
    assert found == pytest.approx(expected, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["tsne", "wtsne"])
def test_rough_iterations_cost_no_quality(monkeypatch, method):
    rough = SNE(method=method, random_state=0).fit(X)
    monkeypatch.setattr(solver_module, "can_sparsify", lambda affinities: False)
    smooth = SNE(method=method, random_state=0).fit(X)
    assert rough.loss_curve_ != smooth.loss_curve_
    assert rough.score(X) > smooth.score(X) - 0.01
    assert rough.kl_divergence_ < 1.02 * smooth.kl_divergence_


def test_a_long_run_converges_on_p_itself(monkeypatch):
    seeds, set_rough = [], CpuSolver.set_rough

    def record(solver, seed):
        seeds.append(seed)
        set_rough(solver, seed)

    monkeypatch.setattr(CpuSolver, "set_rough", record)
    SNE(max_iter=2**40, tol=0.5, random_state=0).fit(X)
    assert seeds[0] is not None
    assert seeds[-2:] == [None, None]


def test_the_sample_does_not_depend_on_the_tasks_that_are_joined_at_once(
    find_affinities, threads, monkeypatch
):
    affinities = find_affinities(np.random.default_rng(0).normal(size=(5000, 3)), 40, "fast")[1]
    expected = sparsify(affinities, 0, threads)
    monkeypatch.setattr("skw2v.sne._cpu.sparsification._TASKS_AT_ONCE", 2)
    assert affinities.values.size > 2 * 2**18  # more than two tasks
    for found, wanted in zip(sparsify(affinities, 0, threads), expected, strict=True):
        assert np.array_equal(found, wanted)
