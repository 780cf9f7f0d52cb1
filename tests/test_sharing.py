"""`memory`: clones share work, and no result depends on whether they do."""

import gc
import pickle
import weakref
from collections import Counter
from copy import deepcopy

import joblib
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    cross_validate,
)
from sklearn.pipeline import Pipeline

from skw2v import SNE, Word2VecTransformer, WordVectors
from skw2v._runtime.dispatch import INSTRUCTION_SETS, use_instruction_set
from skw2v._utils import cache as cache_module
from skw2v._utils.cache_stores import Entry
from skw2v.datasets import make_two_topic_corpus
from skw2v.metrics import _neighbor_preservation, _reference, make_mnp_scorer
from skw2v.model_selection import NoSplit
from skw2v.sne import _points
from skw2v.word2vec import estimator as word2vec

ROWS, CLASSES = make_blobs(330, 12, centers=4, random_state=0)
ROWS.flags.writeable = False
_CORPUS = make_two_topic_corpus()
TEXTS = [f"The {text} Word{number % 9}" for number, text in enumerate(_CORPUS.documents)]
TOPICS = _CORPUS.labels


def pretrained(seed):
    return WordVectors(["stock", "walk", "zinc"], np.random.default_rng(seed).normal(size=(3, 8)))


def make_map(**params):
    return SNE(max_iter=12, random_state=0).set_params(**params)


def make_words(**params):
    return Word2VecTransformer(8, epochs=4, sample=0, random_state=0).set_params(**params)


#: Other values of every parameter. `memory` is the one that is tested.
OTHER_VALUES = {
    make_map: {
        "n_components": [3, 5],
        "method": ["wtsne", "asne"],
        "perplexity": [10, 10.1, [10, 80]],
        "affinity": [],  # It needs other input: see test_each_kind_of_input.
        "solver": ["exact"],
        "metric": ["cosine", "manhattan"],
        "neighbors": ["approximate", "exact"],
        "init": ["random", "spectral"],
        "keep_layout": [False],
        "learning_rate": [20],
        "max_iter": [9],
        "early_iter": [2],
        "early_exaggeration": [3],
        "exaggeration": [2],
        "momentum": [(0.1, 0.2)],
        "dof": [0.5],
        "density": [1],
        "supervision": [],  # It needs y: see sne/test_supervision.py.
        "tol": [0.1],
        "n_jobs": [3],
        "random_state": [1],
        "verbose": [1],
    },
    make_words: {
        "vector_size": [9],
        "architecture": ["cbow"],
        "objective": ["hierarchical", "softmax"],
        "window": [2, None],
        "shrink_window": [False],
        "shuffle": [False],
        "negative": [2],
        "negative_exponent": [0.5],
        "sample": [0.01, "auto"],
        "min_count": [30],
        "max_vocab_size": [20],
        "epochs": [5, "auto"],
        "learning_rate": [0.1],
        "min_learning_rate": [0.01],
        "subwords": [(2, 3), (3, 4)],
        "n_buckets": [50],
        "initial_vectors": [pretrained(0), pretrained(1)],
        "lowercase": [False],
        "tokenizer": [lambda text: text.split()[1:], lambda text: text.split()[::-1]],
        "stop_words": [["the"], ["stock"]],
        "pooling": ["idf", "sif"],
        "normalize": [True],
        "handle_unknown": ["error"],
        "n_jobs": [3],
        "random_state": [1, np.random.RandomState(0)],
        "verbose": [1],
    },
}
DATA = {make_map: ROWS, make_words: TEXTS}
pytestmark = [
    pytest.mark.sharing,
    pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning"),
]


def results(estimator, X):
    """Fit, and give the bits of all that the estimator then holds and does."""
    fitted = estimator.fit(X, CLASSES if isinstance(estimator, SNE) else None)
    state = {k: v for k, v in fitted.__getstate__().items() if k not in fitted.get_params()}
    if "word_vectors_" in state:
        state["word_vectors_"] = state["word_vectors_"].__getstate__()
    return Entry.of([state, fitted.transform(X[:20]), fitted.score(X)]).digest()


def alone(estimator, X):
    return results(deepcopy(estimator).set_params(memory=None), X)


@pytest.fixture
def work(monkeypatch):
    """Count the calls of each costly stage."""
    counts = Counter()

    def count(module, name):
        original = getattr(module, name)

        def counted(*args, **kwargs):
            counts[name] += 1
            return original(*args, **kwargs)

        monkeypatch.setattr(module, name, counted)

    for name in ("build_index", "build_approximate", "find_neighbors"):
        count(_points, name)
    count(word2vec, "Training")
    count(_neighbor_preservation.Preservation, "_find_in_data")
    count(_reference.TfidfVectorizer, "fit_transform")
    return counts


@pytest.fixture(params=["in memory", "on disk"])
def memory(request, tmp_path):
    return "auto" if request.param == "in memory" else tmp_path


@pytest.mark.parametrize("make", DATA)
def test_every_parameter_has_other_values_here(make):
    assert OTHER_VALUES[make].keys() == make().get_params().keys() - {"memory"}


@pytest.mark.parametrize(
    ("make", "start"),
    [
        (make_map, {"neighbors": "approximate"}),
        (make_words, {}),
        (make_words, {"subwords": (2, 4)}),
    ],
)
def test_no_change_of_a_parameter_gets_a_stale_entry(make, start):
    base, X = make(**start), DATA[make]
    changes = [{name: value} for name, values in OTHER_VALUES[make].items() for value in values]
    if "subwords" in start:
        changes = [change for change in changes if change.keys() & {"n_buckets", "pooling"}]
    changes = [{}, *changes]
    expected = [alone(clone(base).set_params(**change), X) for change in changes]
    # Each comes twice, so that it both meets the others' entries and finds its own.
    for number in np.random.default_rng(0).permutation(2 * len(changes)) % len(changes):
        candidate = clone(base).set_params(**deepcopy(changes[number]))
        assert results(candidate, X) == expected[number], changes[number]


@pytest.mark.parametrize(
    ("X", "params"),
    [
        (sp.csr_matrix(ROWS.clip(min=0)), {"metric": "cosine", "neighbors": "approximate"}),
        (ROWS > 0, {"metric": "jaccard", "perplexity": 5}),
        (np.asfortranarray(ROWS, np.float32), {"metric": "seuclidean"}),
        (np.vstack([ROWS[:-40], np.zeros((40, 12))]), {"solver": "exact"}),
        (pairwise_distances(ROWS), {"metric": "precomputed"}),
        (np.exp(-pairwise_distances(ROWS)), {"affinity": "precomputed"}),
    ],
)
def test_each_kind_of_input(X, params, memory):
    base = make_map(memory=memory, **params)
    assert results(clone(base), X) == results(clone(base), X) == alone(base, X)


@pytest.mark.parametrize(
    "params",
    [{"objective": "hierarchical"}, {"subwords": (2, 4)}, {"initial_vectors": pretrained(0)}],
)
def test_shared_embeddings_train_on_as_their_own_would(params, memory, work):
    base = make_words(memory=memory, **params)
    first, second = clone(base).fit(TEXTS), clone(base).fit(TEXTS)
    assert work["Training"] == 1
    before = first.word_vectors_.vectors.copy()
    second.partial_fit(TEXTS[:50])
    np.testing.assert_array_equal(first.word_vectors_.vectors, before)
    own = make_words(memory=None, **params).fit(TEXTS).partial_fit(TEXTS[:50])
    np.testing.assert_array_equal(second.word_vectors_.vectors, own.word_vectors_.vectors)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
def test_rows_changed_in_place_are_other_rows(metric, memory):
    base = make_map(metric=metric, memory=memory)
    X = pairwise_distances(ROWS) if metric == "precomputed" else ROWS.copy()
    original, before = X.copy(), results(clone(base), X)
    X[-1, 0] += 3
    assert results(clone(base), X) == alone(base, X) != before
    X[:] = 0
    assert results(clone(base), original) == before


def test_documents_changed_in_place_are_other_documents(memory):
    base, X = make_words(memory=memory), [text.split() for text in TEXTS]
    seen = {results(clone(base), X)}
    for change in (X[-1].reverse, lambda: X[0].append(X[1].pop(0)), X.reverse):
        change()
        seen.add(found := results(clone(base), X))
        assert found == alone(base, X)
    assert len(seen) == 4


def test_a_function_is_not_known_by_its_identity():
    weights = np.ones(12)
    base = make_map(metric=lambda a, b: np.abs(a - b) @ weights, perplexity=5)
    clone(base).fit(ROWS[:30])
    weights[:6] = 0
    own = deepcopy(base).fit_transform(ROWS[:30])
    np.testing.assert_array_equal(clone(base).fit_transform(ROWS[:30]), own)


@pytest.mark.skipif(len(INSTRUCTION_SETS) < 2, reason="It needs two instruction sets.")
def test_another_instruction_set_has_its_own_entries(memory):
    base = make_words(memory=memory)
    clone(base).fit(TEXTS)
    with use_instruction_set(INSTRUCTION_SETS[0]):
        assert results(clone(base), TEXTS) == alone(base, TEXTS)


@pytest.mark.parametrize("make", DATA)
def test_a_fitted_clone_cannot_change_another(make, memory):
    base, X = make(memory=memory), DATA[make]
    for _ in range(2):  # the clone that stores, and one that finds
        fitted = clone(base).fit(X)
        fitted.loss_curve_.clear()
        (fitted.embedding_ if make is make_map else fitted.output_vectors_)[:] = 0.5
        fitted.partial_fit(X[:20])
    assert results(clone(base), X) == alone(base, X)


def test_each_fit_without_a_seed_is_a_new_draw(memory):
    base = make_words(random_state=None, memory=memory)
    assert results(clone(base), TEXTS) != results(clone(base), TEXTS)


def test_a_shared_fit_warns_as_its_own_would(work):
    base = make_words(initial_vectors=WordVectors(["zinc"], np.ones((1, 8))))
    for _ in range(2):
        with pytest.warns(UserWarning, match="nothing to fine-tune") as caught:
            clone(base).fit(TEXTS)
        assert len(caught) == 1
    assert work["Training"] == 1


def test_a_callback_sees_every_fit_and_leaves_no_entry():
    callback = pytest.importorskip("sklearn.callback")

    class Stop(callback.FitCallback):
        def on_fit_task_end(self, estimator, context):
            return True

    base = make_words()
    for _ in range(2):  # The second time, there is an entry that the callback must not get.
        assert len(clone(clone(base).set_callbacks(Stop())).fit(TEXTS).loss_curve_) == 1
        assert len(clone(base).fit(TEXTS).loss_curve_) == 4


MAP_GRID = {"perplexity": [5, 20], "method": ["tsne", "wtsne"], "dof": [0.5, 1]}


@pytest.mark.parametrize("scoring", [None, make_mnp_scorer()])
@pytest.mark.parametrize(
    "make_search",
    [
        GridSearchCV,
        lambda *args, **kwargs: RandomizedSearchCV(*args, n_iter=8, random_state=0, **kwargs),
        lambda *args, **kwargs: HalvingGridSearchCV(
            *args, resource="max_iter", min_resources=4, max_resources=12, **kwargs
        ),
    ],
)
def test_a_search_of_maps_does_each_stage_once(make_search, scoring, work):
    base = make_map(neighbors="approximate")
    make_search(base, MAP_GRID, scoring=scoring, cv=NoSplit(), error_score="raise").fit(ROWS)
    once = {"build_index": 1, "build_approximate": 1, "_find_in_data": 1}
    assert work == once | {"find_neighbors": len(MAP_GRID["perplexity"])}


def test_a_search_after_word2vec_trains_once_for_each_fold(work):
    pipeline = Pipeline([("words", make_words()), ("ridge", RidgeClassifier())])
    grid = {"words__pooling": ["mean", "sif"], "words__normalize": [False, True]}
    GridSearchCV(pipeline, grid | {"ridge__alpha": [1, 9]}, cv=3, refit=False).fit(TEXTS, TOPICS)
    assert work["Training"] == 3
    cross_validate(pipeline, TEXTS, TOPICS, cv=3)
    assert work["Training"] == 3


def test_a_search_of_a_map_of_texts_reads_them_once(work):
    pipeline = Pipeline([("words", make_words()), ("map", make_map())])
    grid = {"map__dof": [0.5, 1, 2]}
    GridSearchCV(pipeline, grid, scoring=make_mnp_scorer(), cv=NoSplit()).fit(TEXTS)
    assert work == dict.fromkeys(["Training", "build_index", "fit_transform", "_find_in_data"], 1)


@pytest.mark.parametrize("backend", ["threading", pytest.param("loky", marks=pytest.mark.slow)])
def test_workers_share_a_search(backend, tmp_path, work):
    def scores(memory, n_jobs):
        options = {"cv": NoSplit(), "n_jobs": n_jobs, "refit": False, "error_score": "raise"}
        search = GridSearchCV(make_map(memory=memory), MAP_GRID, **options)
        return search.fit(ROWS).cv_results_["mean_test_score"].tolist()

    expected = scores(None, 1)
    with joblib.parallel_config(backend):
        assert scores("auto", 2) == scores(tmp_path, 2) == expected
    work.clear()
    assert scores(tmp_path, 1) == expected
    assert not work


@pytest.mark.parametrize("make", DATA)
def test_a_lone_fit_and_memory_none_hash_nothing(make, monkeypatch):
    monkeypatch.setattr(cache_module, "Entry", None)
    for estimator in (make(), clone(make(memory=None))):
        assert estimator.fit(DATA[make]).score(DATA[make]) > 0


@pytest.mark.parametrize("make", DATA)
def test_the_store_is_in_no_pickle_and_dies_with_its_estimators(make):
    base = make()
    fitted = clone(base).fit(DATA[make])
    assert base._store.n_bytes > 0
    assert pickle.dumps(base) == pickle.dumps(make())
    assert b"_store" not in pickle.dumps(fitted)
    store = weakref.ref(base._store)
    del base, fitted
    gc.collect()
    assert store() is None


def test_a_folder_holds_no_text(tmp_path):
    make_words(memory=tmp_path).fit([*TEXTS, "secret"])
    (stored,) = (path.read_bytes() for path in tmp_path.rglob("entry"))
    assert b"secret" not in stored
    assert b"stock" not in stored


@pytest.mark.parametrize("make", DATA)
@pytest.mark.parametrize("value", [True, 3, "", ["auto"]])
def test_a_bad_memory_is_refused(make, value):
    with pytest.raises(ValueError, match="memory must be 'auto', None, the path"):
        make(memory=value).fit(DATA[make])


def test_a_joblib_memory_can_clear_and_limit_its_entries(tmp_path):
    memory = joblib.Memory(str(tmp_path), verbose=0)
    for empty in (lambda: memory.clear(warn=False), lambda: memory.reduce_size(bytes_limit=1)):
        clone(make_words(memory=memory)).fit(TEXTS)
        assert list(tmp_path.rglob("entry"))
        empty()
        assert not list(tmp_path.rglob("entry"))
