"""`memory`: what a stage reads besides the estimator's parameters, and what users do around it."""

import pickle
import shutil

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skw2v import SNE, Word2VecTransformer
from skw2v._utils import cache
from skw2v.datasets import make_two_topic_corpus
from skw2v.metrics import make_mnp_scorer

pytestmark = [
    pytest.mark.sharing,
    pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning"),
]

ROWS = np.random.default_rng(0).normal(size=(100, 6))
TEXTS = make_two_topic_corpus().documents[:100]
MAP = {"perplexity": 10, "max_iter": 4, "random_state": 0}
WORDS = {"vector_size": 8, "epochs": 1, "sample": 0, "min_count": 1, "random_state": 0}


def unshared(estimator):
    """A pickle holds no store."""
    return pickle.loads(pickle.dumps(estimator))


def test_each_scorer_of_a_search_gets_its_own_neighbours():
    fitted = clone(SNE(**MAP)).fit(ROWS)
    for scorer in (
        make_mnp_scorer(5),
        make_mnp_scorer(9),
        make_mnp_scorer(5, sample_size=30),
        make_mnp_scorer(5, sample_size=30, random_state=1),
    ):
        assert scorer(fitted, ROWS) == scorer(unshared(fitted), ROWS)


def test_each_fold_of_texts_gets_its_own_reference():
    fitted = clone(make_pipeline(Word2VecTransformer(**WORDS), SNE(**MAP))).fit(TEXTS)
    scorer = make_mnp_scorer(5)
    for fold in (TEXTS[:50], TEXTS[50:]):
        assert scorer(fitted, fold) == scorer(unshared(fitted), fold)


def test_other_words_in_the_same_pattern_are_another_corpus():
    base = Word2VecTransformer(subwords=(2, 3), **WORDS)
    for texts in (TEXTS, [text.replace("o", "oo") for text in TEXTS]):
        np.testing.assert_array_equal(
            clone(base).fit_transform(texts), unshared(base).fit_transform(texts)
        )


def test_vectors_that_are_written_to_change_no_other_clone():
    """They are read-only, but a user can lift that, and torch.from_numpy ignores it."""
    base = Word2VecTransformer(**WORDS)
    first, second, third = (clone(base).fit(TEXTS) for _ in range(3))
    for fitted in (first, second):  # the clone that stores, and one that finds
        fitted.word_vectors_.vectors.setflags(write=True)
        fitted.word_vectors_.vectors[:] = 0
    own = unshared(base).fit(TEXTS).word_vectors_.vectors
    for fitted in (third, clone(base).fit(TEXTS)):
        np.testing.assert_array_equal(fitted.word_vectors_.vectors, own)


def test_another_version_has_its_own_entries(tmp_path, monkeypatch):
    Word2VecTransformer(memory=tmp_path, **WORDS).fit(TEXTS)
    monkeypatch.setattr(cache, "version", lambda name: "0")
    Word2VecTransformer(memory=tmp_path, **WORDS).fit(TEXTS)
    assert len(list(tmp_path.rglob("entry"))) == 2


def test_a_folder_that_is_deleted_or_cannot_be_made_costs_no_result(tmp_path):
    folder = tmp_path / "cache"
    fitted = SNE(memory=folder, **MAP).fit(ROWS)
    score = fitted.score(ROWS)
    shutil.rmtree(folder)
    assert fitted.score(ROWS) == score
    shutil.rmtree(folder)
    folder.touch()  # Unlike a lack of permission, this also stops root.
    with pytest.warns(UserWarning, match="memory could not write to .*cache"):
        assert fitted.fit(ROWS).score(ROWS) == score
