"""SNE as a scikit-learn estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from plain_sne import METHODS, blobs, purity
from sklearn import config_context
from sklearn.compose import ColumnTransformer
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skw2v import SNE
from skw2v.metrics import make_mnp_scorer, mean_neighbor_preservation
from skw2v.model_selection import NoSplit

X, LABELS = blobs()


@pytest.mark.filterwarnings("ignore:perplexity", "ignore:.*too few for mnp")
@parametrize_with_checks(
    [
        SNE(),
        SNE(method="wtsne", solver="fast", max_iter=30),
        SNE(density=1, supervision=0.5, max_iter=30),
        SNE(method="asne", metric="precomputed", max_iter=30),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_score_is_mnp_under_the_fitted_metric():
    sne = SNE(metric="cosine", random_state=0).fit(X)
    assert sne.score(X) == mean_neighbor_preservation(X, sne.embedding_, 40, metric="cosine")
    with pytest.warns(UserWarning, match="n_neighbors=39"):
        few = sne.score(X[:80])
    assert few == mean_neighbor_preservation(X[:80], sne.embedding_[:80], 39, metric="cosine")


def test_transform_uses_the_parameters_of_the_fit():
    sne = SNE(max_iter=60, random_state=0).fit(X[:100])
    before = sne.transform(X)
    sne.set_params(method="asne", metric="cosine", dof=3, perplexity=2, n_components=3)
    assert_array_equal(sne.transform(X), before)


def test_a_second_fit_forgets_the_first():
    sne = SNE(max_iter=60, random_state=0)
    expected = sne.fit_transform(X)
    sne.fit(pd.DataFrame(X[:100, :3], columns=list("abc")))
    assert_array_equal(sne.fit_transform(X), expected)
    assert not hasattr(sne, "feature_names_in_")


def test_in_a_column_transformer_with_pandas_output():
    table = pd.DataFrame(X, columns=list("abcdef"), index=range(1000, 1150)).assign(label=LABELS)
    to_map = make_pipeline(StandardScaler(), SNE(random_state=0))
    columns = ColumnTransformer([("map", to_map, list("abcdef"))], remainder="passthrough")
    out = columns.set_output(transform="pandas").fit_transform(table)
    assert list(out.columns) == ["map__sne0", "map__sne1", "remainder__label"]
    assert out.index.equals(table.index)
    assert purity(out.to_numpy()[:, :2], LABELS) == 1


def test_a_search_on_two_processes_scores_as_on_one():
    grid = {"method": METHODS, "perplexity": [5, 40]}
    options = {"scoring": make_mnp_scorer(), "cv": NoSplit(), "error_score": "raise"}
    one, two = (
        GridSearchCV(SNE(random_state=0), grid, n_jobs=n_jobs, **options).fit(X)
        for n_jobs in (1, 2)
    )
    assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])
    assert two.best_params_["perplexity"] == 40


class CountedNeighbors(KNeighborsTransformer):
    n_fits = 0

    def fit(self, X, y=None):
        type(self).n_fits += 1
        return super().fit(X, y)


def test_a_cached_graph_serves_a_whole_search(tmp_path):
    CountedNeighbors.n_fits = 0
    steps = [("graph", CountedNeighbors(n_neighbors=90)), ("sne", SNE(metric="precomputed"))]
    search = GridSearchCV(
        Pipeline(steps, memory=str(tmp_path)),
        {"sne__perplexity": [10, 20, 30], "sne__random_state": [0]},
        scoring=make_mnp_scorer(),
        cv=NoSplit(),
        refit=False,
        error_score="raise",
    ).fit(X)
    assert CountedNeighbors.n_fits == 1
    assert np.min(search.cv_results_["mean_test_score"]) > 0.8


def test_successive_halving_spends_iterations():
    search = HalvingGridSearchCV(
        SNE(tol=0, random_state=0),
        {"method": ["tsne", "asne"], "perplexity": [2, 40]},
        resource="max_iter",
        min_resources=60,
        max_resources=240,
        factor=2,
        scoring=make_mnp_scorer(),
        cv=NoSplit(),
        error_score="raise",
    ).fit(X)
    assert search.n_resources_ == [60, 120, 240]
    assert search.best_estimator_.n_iter_ == 240
    assert search.best_params_["perplexity"] == 40


def test_a_pipeline_is_searched_with_metadata_routing():
    pipeline = make_pipeline(StandardScaler(), SNE(max_iter=50, random_state=0))
    search = GridSearchCV(pipeline, {"sne__perplexity": [5, 20]}, cv=NoSplit(), error_score="raise")

    def results():
        best = search.fit(X).best_estimator_
        return search.best_score_, best.transform(X + 1), best[-1].partial_fit(X[:9]).embedding_

    expected = results()
    with config_context(enable_metadata_routing=True):
        for found, wanted in zip(results(), expected, strict=True):
            assert_array_equal(found, wanted)
        with pytest.raises(ValueError, match="sample_weight"):
            search.best_estimator_.score(X, sample_weight=np.arange(len(X)))
