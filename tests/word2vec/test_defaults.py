"""A fit at the defaults is good, whatever the corpus's size."""

import gzip
import json
import lzma
import warnings
from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from word2vec_cases import each_practical

from skw2v import Word2VecTransformer
from skw2v.exceptions import CollapsedEmbeddingWarning
from skw2v.word2vec._collapse import mean_cosine
from skw2v.word2vec._trainer import Trainer


@pytest.fixture(scope="module")
def paragraphs(data_folder):
    with lzma.open(data_folder / "text" / "enwiki17m.txt.xz", "rt") as file:
        return list(islice(file, 570))


def chosen(documents, **settings):
    """Give the planned epochs and learning rate, and skip the training."""
    model = Word2VecTransformer(4, objective="negative", random_state=0, **settings)
    with warnings.catch_warnings(), pytest.MonkeyPatch.context() as patch:
        warnings.simplefilter("ignore", CollapsedEmbeddingWarning)
        patch.setattr(Trainer, "run_epoch", lambda *args: (1.0, 1))
        model.fit(documents)
    return model.epochs_, model.learning_rate_


def even_corpus(count, length=20):
    """200 tokens, each `count` times."""
    return np.random.default_rng(0).permutation(200 * count).reshape(-1, length) % 200


def training(documents, **settings):
    return np.prod(chosen(documents, **settings))


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_common_tokens_are_trained_less(architecture):
    rare, common = (training(even_corpus(n), architecture=architecture) for n in (10, 200))
    assert common < rare / 2


def test_a_given_number_is_never_changed():
    assert chosen(even_corpus(400), epochs=17)[0] == 17
    assert chosen(even_corpus(400), learning_rate=0.07)[1] == 0.07


@pytest.mark.parametrize("settings", [{"min_count": 30}, {"max_vocab_size": 300}], ids=str)
def test_a_smaller_vocabulary_leaves_prose_its_learning_rate(paragraphs, settings):
    assert chosen(paragraphs, epochs=20, **settings) == chosen(paragraphs, epochs=20)


def test_copies_of_documents_count_as_passes_but_one_flood_does_not(paragraphs):
    edited = [f"{word} {text}" for word in ("the", "of", "and", "in") for text in paragraphs]
    plain = training(paragraphs, epochs=40)
    for copies in (paragraphs * 4, np.repeat(paragraphs, 4), edited):
        assert training(copies, epochs=40) < plain / 2
    assert training(paragraphs + paragraphs[:1] * 200, epochs=40) > plain * 0.9


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_an_identifier_in_each_document_changes_nothing(paragraphs, architecture):
    sessions = even_corpus(40)
    numbered = np.c_[1000 + np.arange(len(sessions)), sessions]
    settings = {"architecture": architecture}
    assert chosen(numbered, **settings) == chosen(sessions, **settings)
    copies = paragraphs * 3
    numbered = [f"id{number} {text}" for number, text in enumerate(copies)]
    assert chosen(numbered, epochs=30, **settings) == chosen(copies, epochs=30, **settings)


@each_practical
def test_copies_of_two_sentences_train_enough(algorithm):
    texts = ["cat dog fox cat elk", "red blue pink grey red"] * 20
    model = Word2VecTransformer(6, **algorithm, sample=0, random_state=0).fit(texts)
    assert not model.collapsed_
    assert model.loss_curve_[-1] < 0.7 * model.loss_curve_[0]


def test_the_mean_cosine_is_over_distinct_pairs():
    vectors = np.random.default_rng(0).normal(0.3, 1, (50, 7)).astype(np.float32)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert mean_cosine(vectors) == pytest.approx((unit @ unit.T)[np.triu_indices(50, 1)].mean())


@each_practical
@pytest.mark.parametrize("min_count", [1, 5])
@pytest.mark.parametrize("n_paragraphs", [12, 40])  # about 1,000 and 6,000 tokens
def test_small_corpora_do_not_collapse(paragraphs, algorithm, min_count, n_paragraphs):
    model = Word2VecTransformer(**algorithm, min_count=min_count, random_state=0)
    assert mean_cosine(model.fit(paragraphs[:n_paragraphs]).word_vectors_.vectors) < 0.6


@pytest.mark.parametrize(
    "settings",
    [
        {"architecture": "cbow", "negative": 20},
        {"architecture": "cbow", "window": 1, "learning_rate": 0.25},
        {"learning_rate": 0.2, "epochs": 6},
    ],
    ids=str,
)
@pytest.mark.parametrize("n_paragraphs", [70, 400])
def test_threads_bear_the_learning_rates_that_pair_by_pair_training_does(
    paragraphs, settings, n_paragraphs
):
    model = Word2VecTransformer(random_state=0, **settings).fit(paragraphs[-n_paragraphs:])
    assert model.loss_curve_[-1] == pytest.approx(min(model.loss_curve_), rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("ag_news", 0.85), ("r8", 0.95), ("sms_spam", 0.97)])
def test_the_default_pipeline_classifies_real_documents(data_folder, name, least):
    with gzip.open(data_folder / "documents" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    texts, labels = ([record[key] for record in records] for key in ("text", "label"))
    train, test, train_labels, test_labels = train_test_split(
        texts, labels, stratify=labels, random_state=0
    )
    model = make_pipeline(Word2VecTransformer(random_state=0), LogisticRegression(max_iter=1000))
    with threadpool_limits(1):
        assert model.fit(train, train_labels).score(test, test_labels) >= least


def test_only_the_common_words_of_a_short_fit_of_many_words_start_wider():
    documents = np.r_[np.arange(3000), np.arange(9000) % 30].reshape(-1, 10)
    settings = {"min_count": 1, "epochs": 1, "learning_rate": 1e-12, "random_state": 0}
    widths = {}
    for n_words in (100, 3000):
        model = Word2VecTransformer(**settings, max_vocab_size=n_words)
        with pytest.warns(CollapsedEmbeddingWarning, match="hardly moved"):
            widths[n_words] = np.abs(model.fit(documents).word_vectors_.vectors).max(axis=1)
    assert widths[100].max() <= 0.5 / 100
    assert widths[3000][:30].min() > 3 * widths[3000][30:].max()
