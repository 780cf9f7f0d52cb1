"""Two hundred fits in one process leave its memory, threads and open files as they were."""

import ctypes
import gc
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from text_cases import ESTIMATORS, may_collapse

from skw2v import SNE
from skw2v.text import _id_store as id_store

pytestmark = [
    may_collapse,
    pytest.mark.unsanitized,
    pytest.mark.skipif(sys.platform != "linux", reason="needs /proc"),
]
N_FITS = 200
PR_SET_THP_DISABLE = 41


@pytest.fixture(autouse=True)
def _no_huge_pages():
    """Linux fills the holes in earlier tests' memory, 2 MB at a time, whenever it likes."""

    def disable(flag):
        ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (flag, 0, 0, 0)))

    disable(1)
    yield
    disable(0)


def collect_all():
    """Without the GIL, earlier tests' garbage can take several collections to go."""
    before, after = sys.maxsize, sys.getallocatedblocks()
    while after < before:
        # The interpreter's cache of attribute look-ups keeps up to a few thousand names alive.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        gc.collect()
        before, after = after, sys.getallocatedblocks()


def usage():
    collect_all()
    # glibc keeps freed pages, by an amount that varies from run to run.
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    handles = len(os.listdir("/proc/self/fd")) + threading.active_count()
    # Kernels allocate through Python or NumPy, so whatever they leak holds a block.
    return np.array([pages * os.sysconf("SC_PAGESIZE"), sys.getallocatedblocks(), handles])


def check_steady(step):
    for _ in range(20):  # Caches fill.
        step()
    before = usage()
    for _ in range(N_FITS):
        step()
    n_bytes, n_blocks, n_handles = usage() - before
    assert n_bytes < 4 << 20
    assert n_blocks < N_FITS / 2
    assert n_handles <= 0


def test_a_leak_of_one_small_array_a_fit_is_noticed():
    kept = []
    with pytest.raises(AssertionError):
        check_steady(lambda: kept.append(np.ones(10)))


@pytest.mark.parametrize(
    "name", ["skipgram-negative-blocked", "cbow-hierarchical-serial", "counts", "pooler"]
)
def test_text_estimators(name, monkeypatch):
    monkeypatch.setattr(id_store, "MAX_IDS_IN_MEMORY", 0)
    model, X = ESTIMATORS[name].make(epochs=1, pooling="idf"), ESTIMATORS[name].texts

    def step():
        model.fit_transform(X)
        with pytest.raises(TypeError):
            model.fit([X[0], None])

    check_steady(step)


@pytest.mark.parametrize("solver", ["exact", "fast"])
def test_sne(solver):
    X = np.random.default_rng(0).normal(size=(40, 3))
    model = SNE(solver=solver, perplexity=5, max_iter=3, init="random", n_jobs=2)
    check_steady(lambda: model.fit(X[1:]).transform(X[:2]))
