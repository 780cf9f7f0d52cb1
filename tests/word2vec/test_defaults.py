"""A fit at the defaults is good, whatever the corpus's size."""

import gzip
import json
import lzma
from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from word2vec_cases import each_practical

from skw2v import Word2VecTransformer
from skw2v.word2vec import defaults
from skw2v.word2vec.collapse import mean_cosine


@pytest.fixture(scope="module")
def paragraphs(data_folder):
    with lzma.open(data_folder / "text" / "enwiki17m.txt.xz", "rt") as file:
        return list(islice(file, 570))


@pytest.mark.parametrize(
    ("n_tokens", "n_words", "epochs", "rate", "sample"),
    [
        (1_000, 400, 100, 0.05, 0.0158),
        (1_000, 30, 30, 0.05, 0.0333),
        (100_000, 3_000, 30, 0.05, 0.00158),
        (1_000_000, 15_000, 16, 0.05, 5e-4),
        (10_000_000, 50_000, 5, 0.03, 1.58e-4),
        (10_000_000_000, 3_000_000, 5, 0.03, 5e-6),
    ],
)
def test_the_documented_rule(n_tokens, n_words, epochs, rate, sample):
    assert defaults.auto_epochs(n_tokens, n_words) == epochs
    assert defaults.auto_learning_rate("skipgram", "negative", n_tokens) == rate
    assert defaults.auto_sample(n_tokens, n_words) == pytest.approx(sample, rel=0.01)


def test_the_mean_cosine_is_over_distinct_pairs():
    vectors = np.random.default_rng(0).normal(0.3, 1, (50, 7)).astype(np.float32)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert mean_cosine(vectors) == pytest.approx((unit @ unit.T)[np.triu_indices(50, 1)].mean())


@each_practical
@pytest.mark.parametrize("min_count", [1, 5])
@pytest.mark.parametrize("n_paragraphs", [12, 40])  # about 1,000 and 6,000 tokens
def test_small_corpora_do_not_collapse(paragraphs, arrangement, min_count, n_paragraphs):
    model = Word2VecTransformer(**arrangement, min_count=min_count, random_state=0)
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
def test_threads_bear_the_steps_that_pair_by_pair_training_does(paragraphs, settings, n_paragraphs):
    model = Word2VecTransformer(random_state=0, **settings).fit(paragraphs[-n_paragraphs:])
    assert model.loss_curve_[-1] == pytest.approx(min(model.loss_curve_), rel=0.05)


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
