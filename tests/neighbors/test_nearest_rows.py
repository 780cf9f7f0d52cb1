import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.neighbors import NearestNeighbors

from skw2v._neighbors import nearest_rows as module

SETTINGS = {"metric": "euclidean", "similarities": False, "n_jobs": 1}


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_an_approximate_search_lists_nearly_all_the_nearest(monkeypatch, form):
    monkeypatch.setattr(module, "MAX_EXACT_ROWS", 100)
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(1500, 5)) @ rng.normal(size=(5, 150))).clip(min=0)
    exact = NearestNeighbors(n_neighbors=10).fit(rows).kneighbors(return_distance=False)
    found = module.nearest_rows(form(rows), **SETTINGS)
    assert (found[:, :, None] == exact[:, None]).any(axis=2).mean() > 0.9


def test_rows_that_are_all_equal_list_each_other():
    assert module.nearest_rows(np.ones((3, 2)), **SETTINGS).tolist() == [[1, 2], [0, 2], [0, 1]]


def test_a_graph_lists_only_its_edges():
    path = sp.csr_array([[0, 1.0, 0], [1, 0, 2], [0, 2, 0]])
    found = module.nearest_rows(path, **SETTINGS | {"similarities": True})
    assert found.tolist() == [[1, -1], [2, 0], [1, -1]]
