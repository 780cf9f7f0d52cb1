"""Searches on a real cluster: two worker processes on loopback."""

import os
import pickle
from unittest.mock import patch

import joblib
import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from skw2v import SNE, LineCorpus, Word2VecTransformer
from skw2v._runtime.threads import thread_count
from skw2v.datasets import make_two_topic_corpus
from skw2v.metrics import make_mnp_scorer, make_separation_scorer
from skw2v.model_selection import NoSplit

distributed = pytest.importorskip("distributed")

TOPICS = make_two_topic_corpus()


@pytest.fixture(scope="module")
def workers():
    """Start the cluster, and give its workers' process ids."""
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with patch.dict(os.environ):  # Dask sets limits on threads there, and would leave them.
        os.environ.pop("OMP_NUM_THREADS", None)
        with (
            distributed.LocalCluster(n_workers=2, **settings) as cluster,
            distributed.Client(cluster) as client,
        ):
            yield set(client.run(os.getpid).values())


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(TOPICS.documents))
    return LineCorpus(tmp_path / "corpus.txt")


def check_search(workers, estimator, grid, scorers, X, y=None, cv=None):
    def search(backend):
        scoring = {**scorers, "process": lambda *_: os.getpid()}
        with joblib.parallel_config(backend=backend):
            options = {"cv": cv or NoSplit(), "n_jobs": -1, "refit": False, "error_score": "raise"}
            return GridSearchCV(estimator, grid, scoring=scoring, **options).fit(X, y).cv_results_

    remote, local = search("dask"), search("sequential")
    assert len(workers - {os.getpid()}) == 2
    assert set(remote["split0_test_process"]) <= workers
    for name in scorers:
        scores = local[f"mean_test_{name}"]
        assert len(set(scores)) > 1  # Not all need differ: mnp is a count, and can tie.
        np.testing.assert_array_equal(remote[f"mean_test_{name}"], scores)


def test_word2vec_on_folds_of_a_line_corpus(workers, corpus):
    check_search(
        workers,
        Word2VecTransformer(12, sample=0, epochs=20, random_state=0),
        {"architecture": ["skipgram", "cbow"], "window": [2, 5]},
        {"words": make_separation_scorer(TOPICS.word_groups), "texts": make_separation_scorer()},
        corpus,
        TOPICS.labels,
        KFold(2, shuffle=True, random_state=0),
    )


def test_both_in_a_pipeline(workers, corpus):
    check_search(
        workers,
        make_pipeline(Word2VecTransformer(12, random_state=0), SNE(max_iter=100, random_state=0)),
        {"word2vectransformer__window": [1, 2, 5]},
        {"mnp": make_mnp_scorer(), "separation": make_separation_scorer(TOPICS.word_groups)},
        corpus,
    )


def test_workers_share_a_folder(workers, corpus, tmp_path):
    common = {"memory": tmp_path / "cache", "random_state": 0}
    pipeline = make_pipeline(Word2VecTransformer(12, **common), SNE(max_iter=50, **common))
    options = {"scoring": make_mnp_scorer(), "cv": NoSplit(), "n_jobs": -1, "refit": False}
    search = GridSearchCV(pipeline, {"sne__dof": [0.5, 1, 2]}, **options)
    with joblib.parallel_config(backend="dask"):
        remote = search.fit(corpus).cv_results_["mean_test_score"]
    search.set_params(n_jobs=1)
    with patch("skw2v.word2vec.estimator.Training", None):  # This process finds their vectors.
        np.testing.assert_array_equal(search.fit(corpus).cv_results_["mean_test_score"], remote)
    pipeline.set_params(word2vectransformer__memory=None, sne__memory=None)
    np.testing.assert_array_equal(search.fit(corpus).cv_results_["mean_test_score"], remote)


def test_worker_processes_share_the_cores_and_leave_us_all_of_them(workers):
    def share():
        with patch("skw2v._runtime.core_share.count_cores", return_value=12):
            return thread_count(None)

    assert distributed.get_client().submit(share).result() == 6
    assert share() == 12


def test_a_line_corpus_travels_as_its_path(corpus):
    assert len(corpus) == 200
    message = distributed.protocol.pickle.dumps(corpus)
    assert len(message) < 500 < corpus.path.stat().st_size
    assert list(pickle.loads(message)) == TOPICS.documents
