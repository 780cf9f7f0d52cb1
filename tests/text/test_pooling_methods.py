"""Mean, idf and SIF pooling against plain twins, and what a search does with pretrained vectors."""

import tracemalloc

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline

from skw2v import CooccurrenceTransformer, DocumentPooler, Word2VecTransformer, WordVectors
from skw2v.datasets import make_two_topic_corpus

RANDOM = np.random.default_rng(0)
WORDS = [f"w{row}" for row in range(60)]
WV = WordVectors(WORDS, RANDOM.normal(0.5, 1, (60, 19)))
CORPUS = make_two_topic_corpus()
each_pooling = pytest.mark.parametrize("pooling", ["mean", "idf", "sif"])


def make_documents(n, words):
    probabilities = 1 / np.arange(1, len(words) + 1)
    sizes = RANDOM.integers(1, 30, n)
    return [
        RANDOM.choice(words, size, p=probabilities / probabilities.sum()).tolist() for size in sizes
    ]


# Some words of the vocabulary are new to the test documents, and one word has no vector.
TRAIN = [*make_documents(300, ["unknown", *WORDS[:50]]), [], ["unknown"]]
TEST = [*make_documents(40, [*WORDS[::-1], "unknown"]), [], ["unknown"]]


def plain_pooling(wv, train, test, pooling, normalize=False):
    def count(documents):
        return np.array([[document.count(word) for word in wv] for document in documents], float)

    def ratio(rows, divisors):
        return rows / np.where(divisors > 0, divisors, 1)[:, None]

    seen, counts = count(train), count(test)
    if pooling == "sif":
        weighted = wv.vectors * (1e-3 / (1e-3 + seen.sum(axis=0) / seen.sum()))[:, None]
        common = np.linalg.svd(ratio(seen @ weighted, seen.sum(axis=1)), full_matrices=False)[2][0]
        rows = ratio(counts @ weighted, counts.sum(axis=1))
        rows -= np.outer(rows @ common, common)
    else:
        if pooling == "idf":
            filled = filter(len, train)
            counts *= TfidfVectorizer(analyzer=list, vocabulary=wv.words).fit(filled).idf_
        rows = ratio(counts @ wv.vectors, counts.sum(axis=1))
    return ratio(rows, np.linalg.norm(rows, axis=1)) if normalize else rows


@each_pooling
@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("train", [TRAIN, TRAIN[:10]], ids=["tall", "wide"])
def test_rows_equal_their_twin(instruction_set, pooling, normalize, train):
    pooler = DocumentPooler(WV, pooling=pooling, normalize=normalize)
    for rows, documents in [(pooler.fit_transform(train), train), (pooler.transform(TEST), TEST)]:
        expected = plain_pooling(WV, train, documents, pooling, normalize)
        np.testing.assert_allclose(rows, expected, atol=2e-6)


@each_pooling
@pytest.mark.parametrize(
    "estimator",
    [Word2VecTransformer(8, epochs=5, random_state=0), CooccurrenceTransformer(8, random_state=0)],
    ids=["word2vec", "counts"],
)
@pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")
def test_the_other_estimators_pool_as_the_pooler_does(estimator, pooling):
    estimator.set_params(pooling=pooling, min_count=5).fit(TRAIN)
    pooler = DocumentPooler(estimator.word_vectors_, pooling=pooling).fit(TRAIN)
    np.testing.assert_array_equal(estimator.transform(TEST), pooler.transform(TEST), strict=True)


@each_pooling
def test_a_row_does_not_depend_on_what_else_is_transformed(pooling):
    pooler = DocumentPooler(WV, pooling=pooling).fit(TRAIN)
    singly = np.vstack([pooler.transform([document]) for document in TEST])
    np.testing.assert_array_equal(pooler.transform(TEST), singly)


@pytest.mark.parametrize("pooling", ["idf", "sif"])
def test_each_fold_learns_from_its_training_documents_alone(pooling):
    documents = TRAIN[:40] + TEST
    model = make_pipeline(DocumentPooler(WV, pooling=pooling), LogisticRegression())
    labels = np.arange(len(documents)) % 2
    folds = cross_validate(
        model, documents, labels, cv=2, return_estimator=True, return_indices=True
    )
    leaked = plain_pooling(WV, documents, documents, pooling)
    for fitted, indices in zip(folds["estimator"], folds["indices"]["train"], strict=True):
        rows, train = fitted[0].transform(documents), [documents[i] for i in indices]
        np.testing.assert_allclose(rows, plain_pooling(WV, train, documents, pooling), atol=2e-6)
        assert np.abs(rows - leaked).max() > 0.05


def test_a_search_copies_no_vectors():
    topics = [word for group in CORPUS.word_groups.values() for word in group]
    words = [*topics, "long" * 200, *map(str, range(4000))]
    candidates = [
        WordVectors(words, RANDOM.random((len(words), d), np.float32)) for d in (800, 801)
    ]
    search = GridSearchCV(
        # With SciPy 1.16, each LogisticRegression would itself leave a megabyte to be collected.
        make_pipeline(DocumentPooler(candidates[0]), RidgeClassifier()),
        {"documentpooler__word_vectors": candidates, "documentpooler__pooling": ["idf", "sif"]},
        cv=2,
        error_score="raise",
    )
    tracemalloc.start()
    try:
        search.fit(CORPUS.documents, CORPUS.labels)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < candidates[0].vectors.nbytes / 2
    assert any(search.best_estimator_[0].word_vectors_ is vectors for vectors in candidates)
