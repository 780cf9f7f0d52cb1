import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skw2v import SNE
from skw2v.metrics import density_correlation, make_density_scorer
from skw2v.model_selection import NoSplit

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 5)) * RNG.uniform(0.5, 2, (200, 1))
Y = X[:, :2]


def plain_correlation(distances, k=15):
    return spearmanr(np.sort(distances)[:, k], np.sort(cdist(Y, Y))[:, k]).statistic


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_it_matches_its_twin_for_every_form_of_input(metric):
    expected = pytest.approx(plain_correlation(cdist(X, X, metric), 7), abs=1e-3)
    assert density_correlation(X, Y, 7, metric=metric) == expected
    assert density_correlation(sp.csr_array(X), Y, 7, metric=metric) == expected
    for distances in (cdist(X, X, metric), kneighbors_graph(X, 7, mode="distance", metric=metric)):
        assert density_correlation(distances, Y, 7, metric="precomputed") == expected


def test_copies_count_once():
    rows = [*range(200), *[0] * 300]
    assert density_correlation(X[rows], Y[rows]) == pytest.approx(density_correlation(X, Y))


def test_a_collapsed_map_scores_zero():
    assert density_correlation(X, np.ones((200, 2))) == 0


def test_a_sample_is_seeded_and_estimates_the_whole():
    one, same, other = (
        density_correlation(X, Y, sample_size=150, random_state=seed) for seed in (0, 0, 1)
    )
    assert one == same != other
    assert one == pytest.approx(density_correlation(X, Y), abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ((X, Y[1:]), {}, "200 rows, but the map Y has 199"),
        ((X, Y * np.nan), {}, "NaN"),
        ((X, Y, 0), {}, "n_neighbors must be"),
        ((X, Y), {"sample_size": 1}, "sample_size must be"),
        ((X[np.arange(200) % 15], Y), {}, "more than 15 distinct rows; got 15"),
        ((np.eye(200), Y), {}, "same local radius"),
        ((kneighbors_graph(X, 5, mode="distance"), Y), {"metric": "precomputed"}, "fewer neigh"),
    ],
)
def test_refusals(arguments, settings, message):
    with pytest.raises(ValueError, match=message):
        density_correlation(*arguments, **settings)


def test_a_search_of_a_pipeline_prefers_density():
    pipeline = make_pipeline(StandardScaler(), SNE(random_state=0))
    scorer = pickle.loads(pickle.dumps(make_density_scorer(10)))
    search = GridSearchCV(pipeline, {"sne__density": [0, 1]}, scoring=scorer, cv=NoSplit()).fit(X)
    assert search.best_params_ == {"sne__density": 1}
    scaler, sne = search.best_estimator_
    assert search.best_score_ == density_correlation(scaler.transform(X), sne.embedding_, 10)


def test_a_score_may_be_negative():
    invert = FunctionTransformer(lambda rows: rows / (rows**2).sum(axis=1, keepdims=True))
    assert make_density_scorer()(invert.fit(X), X) < -0.5


def test_similarities_have_no_density():
    graph = kneighbors_graph(X, 20)
    with pytest.raises(ValueError, match="similarities have none"):
        make_density_scorer()(SNE(affinity="precomputed", max_iter=5).fit(graph), graph)
