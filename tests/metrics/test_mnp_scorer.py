import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skw2v import SNE
from skw2v.metrics import make_mnp_scorer, mean_neighbor_preservation
from skw2v.model_selection import NoSplit

X = np.random.default_rng(0).normal(size=(200, 6))


def sne(**settings):
    return SNE(max_iter=100, random_state=0, **settings)


def test_the_scorer_pickles_and_takes_the_steps_metric():
    fitted, scorer = sne(metric="cosine").fit(X), pickle.loads(pickle.dumps(make_mnp_scorer(9)))
    assert scorer(fitted, X) == mean_neighbor_preservation(X, fitted.embedding_, 9, metric="cosine")


def test_any_transformer_can_be_scored():
    assert make_mnp_scorer()(PCA().fit(X), X) == pytest.approx(1, abs=1e-3)


def test_the_reference_is_the_last_steps_input_or_the_pipelines():
    pipeline = make_pipeline(PCA(3), sne()).fit(X)
    Y = pipeline[-1].embedding_
    from_step = mean_neighbor_preservation(pipeline[0].transform(X), Y)
    assert make_mnp_scorer(reference="step")(pipeline, X) == from_step
    assert make_mnp_scorer(reference="input")(pipeline, X) == mean_neighbor_preservation(X, Y)


@pytest.mark.parametrize("reference", ["auto", "step", "input"])
def test_a_graph_is_scored_by_the_metric_that_made_it(reference):
    graph = KNeighborsTransformer(n_neighbors=90, metric="cosine")
    pipeline = make_pipeline(graph, sne(metric="precomputed")).fit(X)
    expected = mean_neighbor_preservation(X, pipeline[-1].embedding_, metric="cosine")
    assert make_mnp_scorer(reference=reference)(pipeline, X) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_graph_whose_zeros_are_rounded_is_scored_in_a_search(metric, dtype):
    rows = np.vstack([X, X[:10]]).astype(dtype)
    graph = KNeighborsTransformer(n_neighbors=90, metric=metric, algorithm="brute")
    options = {"scoring": make_mnp_scorer(), "cv": NoSplit(), "error_score": "raise"}
    score = cross_val_score(make_pipeline(graph, sne(metric="precomputed")), rows, **options)
    assert score == pytest.approx(sne(metric=metric).fit(rows).score(rows), abs=0.03)


def test_text_itself_is_no_reference():
    texts = [" ".join(f"w{int(3 * value)}" for value in np.abs(row)) for row in X]
    pipeline = make_pipeline(CountVectorizer(), sne()).fit(texts)
    assert make_mnp_scorer(reference="step")(pipeline, texts) > 0.3
    with pytest.raises(ValueError, match="text has no distances"):
        make_mnp_scorer(reference="input")(pipeline, texts)


def test_ordinary_folds_work_but_not_small_ones():
    assert cross_val_score(sne(), X, scoring=make_mnp_scorer(10), cv=2).min() > 0.25
    with pytest.raises(ValueError, match=r"n_neighbors=40.*NoSplit"):
        cross_val_score(sne(), X[:150], scoring=make_mnp_scorer(), cv=5, error_score="raise")


@pytest.mark.parametrize("cv", [2, 3])
def test_a_held_out_fold_of_distances_is_refused_even_if_square(cv):
    options = {"scoring": make_mnp_scorer(10), "cv": cv, "error_score": "raise"}
    with pytest.raises(ValueError, match="held-out rows"):
        cross_val_score(sne(metric="precomputed"), cdist(X, X), **options)


def test_every_candidate_is_scored_on_one_sample():
    fitted, scorer = sne().fit(X), make_mnp_scorer(sample_size=20)
    assert scorer(fitted, X) == scorer(fitted, X) != make_mnp_scorer()(fitted, X)


@pytest.mark.parametrize("spread", ["narrow", "widest"])
def test_the_automatic_sample_is_as_large_as_a_standard_error_of_003_needs(spread, monkeypatch):
    n, asked = 100_000, []
    rng = np.random.default_rng(0)
    scores = rng.normal(0.4, 0.1, n) if spread == "narrow" else rng.integers(2, size=n)

    def look_up(_, rows):
        asked.append(rows)
        return scores[rows]

    monkeypatch.setattr("skw2v.metrics._neighbor_preservation.Preservation.fractions", look_up)
    rows = np.zeros((n, 1))
    found = make_mnp_scorer()(FunctionTransformer(), rows)
    sample = np.concatenate(asked)
    assert found == scores[sample].mean()
    assert len(set(sample)) == len(sample) < (5000 if spread == "narrow" else n / 3)
    assert scores.std() * np.sqrt(1 / len(sample) - 1 / n) < 0.003
    assert make_mnp_scorer()(FunctionTransformer(), rows) == found


@pytest.mark.parametrize(
    "bad", [{"n_neighbors": 0}, {"reference": "output"}, {"reference": PCA}, {"sample_size": 0}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_mnp_scorer(**bad)
