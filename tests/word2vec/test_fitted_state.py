"""The fitted state of the three text estimators: when it is set, and how old pickles get it."""

import pickle
from pathlib import Path

import pytest
from monitors import Callback, needs_callbacks
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from word2vec_cases import bits, topic_corpus

from skw2v import CooccurrenceTransformer, DocumentPooler, Word2VecTransformer, WordVectors
from skw2v._utils.fitted_state import FORMAT_KEY
from skw2v.exceptions import CollapsedEmbeddingWarning

FIRST_RELEASE = Path(__file__).parents[1] / "compatibility/0.1.0"
WORD2VEC = ["skipgram", "cbow-tree", "softmax"]
TEXTS = ["cat dog fox cat élan", "red blue pink grey red"] * 20
SMALL = topic_corpus(100, 40)
each_stored = pytest.mark.parametrize("name", [*WORD2VEC, "counts", "counts-svd", "pooler"])


def load(name):
    return pickle.loads((FIRST_RELEASE / f"{name}.pickle").read_bytes())


def round_trip(model):
    return pickle.loads(pickle.dumps(model))


@each_stored
def test_a_migrated_fit_has_the_attributes_of_a_new_one(name):
    old = load(name)
    new = clone(old).fit(TEXTS)
    assert old.get_params().keys() == new.get_params().keys()
    assert vars(old).keys() == vars(new).keys()
    assert old._state.keys() == new._state.keys()
    assert old.__getstate__()[FORMAT_KEY] == new.__getstate__()[FORMAT_KEY] > 1
    assert_array_equal(round_trip(old).transform(TEXTS), old.transform(TEXTS))


@pytest.mark.parametrize(
    "model",
    [
        Word2VecTransformer(8, sample=0, random_state=0),
        CooccurrenceTransformer(3),
        DocumentPooler(WordVectors(["cat", "red"], [[1, 0], [0, 1]])),
    ],
    ids=lambda model: type(model).__name__,
)
def test_an_unfitted_pickle_of_format_1_stays_unfitted(model):
    old = object.__new__(type(model))
    old.__setstate__(model.get_params())
    assert vars(old).keys() == vars(model).keys()
    assert_array_equal(round_trip(old).fit_transform(TEXTS), clone(old).fit_transform(TEXTS))


@pytest.mark.parametrize("name", WORD2VEC)
def test_partial_fit_goes_on_from_a_pickle_of_format_1(name):
    before, model = load(name), load(name).partial_fit(TEXTS)
    assert model.loss_curve_[:-1] == before.loss_curve_
    assert model._state["n_epochs"] == len(model.loss_curve_)
    assert model.word_vectors_.counts.sum() == before.word_vectors_.counts.sum() + 200
    assert bits(model) == bits(round_trip(before).partial_fit(TEXTS))


class AttributeWatcher(Callback):
    def __init__(self):
        self.seen = []

    def on_fit_task_begin(self, estimator, context):
        self.seen += [name for name in vars(estimator) if name.endswith("_") or name == "_state"]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@needs_callbacks
def test_no_attribute_is_set_before_training_ends(method):
    watcher = AttributeWatcher()
    getattr(Word2VecTransformer(8, random_state=0).set_callbacks(watcher), method)(SMALL)
    assert watcher.seen == []


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("method", ["fit", "fit_transform"])
@pytest.mark.parametrize(
    ("model", "category"),
    [
        (Word2VecTransformer(8, learning_rate=1e-5, random_state=0), CollapsedEmbeddingWarning),
        (DocumentPooler(WordVectors(["cat"], [[1, 0]])), UserWarning),
    ],
    ids=["collapsed", "no word has a vector"],
)
def test_warnings_point_at_the_caller(model, category, method, in_pipeline):
    model = make_pipeline(clone(model)) if in_pipeline else clone(model)
    with pytest.warns(category) as caught:
        getattr(model, method)(SMALL)
    assert [warning.filename for warning in caught] == [__file__]
