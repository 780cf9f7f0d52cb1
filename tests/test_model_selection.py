from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV

from skw2v.model_selection import NoSplit


@pytest.mark.parametrize(
    "X",
    [
        [["a", "b"], [], ["c"]],
        np.zeros((3, 2)),
        sparse.eye_array(3),
        pd.Series(list("abc"), index=[7, 7, 1]),
        SimpleNamespace(shape=(3,)),
        range(3),
    ],
)
def test_one_split_holds_every_row_twice(X):
    ((train, test),) = NoSplit().split(X)
    assert train.tolist() == test.tolist() == [0, 1, 2]
    assert NoSplit().get_n_splits() == 1


@pytest.mark.parametrize("X", [iter(["a", "b"]), "one text", None])
def test_what_is_not_a_sequence_of_rows_is_refused(X):
    with pytest.raises(TypeError, match="sequence of rows"):
        list(NoSplit().split(X))


def test_a_search_scores_the_rows_it_fitted():
    X = np.random.default_rng(0).normal(size=(30, 2))
    search = GridSearchCV(KMeans(random_state=0), {"n_clusters": [2, 5]}, cv=NoSplit()).fit(X)
    assert search.best_score_ == pytest.approx(-search.best_estimator_.inertia_)
    assert "cv=NoSplit()" in repr(search)
