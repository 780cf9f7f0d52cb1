"""Corpora and settings that the word2vec tests share."""

import numpy as np
import pytest

PRACTICAL = [(a, o) for a in ("skipgram", "cbow") for o in ("negative", "hierarchical")]
ALL = [*PRACTICAL, ("skipgram", "softmax"), ("cbow", "softmax")]


def _each(arrangements):
    settings = [{"architecture": a, "objective": o} for a, o in arrangements]
    return pytest.mark.parametrize("arrangement", settings, ids=map("-".join, arrangements))


each_practical, each_arrangement = _each(PRACTICAL), _each(ALL)


def topic_corpus(n_documents=1500, n_words=1200, n_topics=4, length=24, seed=0):
    """Documents of integer tokens with Zipf's counts. Word w belongs to topic w % n_topics."""
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(5, 5 + n_words // n_topics)
    ranks = rng.choice(len(chances), (n_documents, length), p=chances / chances.sum())
    return (ranks * n_topics + rng.integers(n_topics, size=(n_documents, 1))).tolist()


def bits(model):
    """All that training leaves behind."""
    vectors = model.word_vectors_
    tables = vectors.vectors.tobytes(), model.output_vectors_.tobytes()
    return list(vectors.words), *tables, model.loss_curve_, model.n_pairs_
