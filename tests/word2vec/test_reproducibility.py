"""One seed gives one result, whatever runs the fit."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from word2vec_cases import bits, each_algorithm, each_practical, topic_corpus

from skw2v import Word2VecTransformer
from skw2v.text import _id_store
from skw2v.word2vec import _order

DOCUMENTS = topic_corpus()


def fit_result(n_jobs, seed=0, documents=DOCUMENTS, **settings):
    model = Word2VecTransformer(20, epochs=3, min_count=1, n_jobs=n_jobs, random_state=seed)
    return bits(model.set_params(**settings).fit(documents))


@each_practical
@pytest.mark.usefixtures("instruction_set")
def test_any_number_of_threads(algorithm, plans):
    expected = fit_result(1, **algorithm)
    assert plans[0].n_partitions == 16
    for n_jobs in (2, 3, 7, 16, 40):
        assert fit_result(n_jobs, **algorithm) == expected


@each_algorithm
@pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")
def test_a_small_corpus_too_but_not_another_seed(algorithm):
    settings = {"documents": topic_corpus(100, 40), **algorithm}
    assert (
        fit_result(1, **settings) == fit_result(4, **settings) != fit_result(4, seed=1, **settings)
    )


@pytest.mark.parametrize("chunk", [1 << 20, 997])
def test_ids_in_memory_or_on_disk(chunk, monkeypatch):
    monkeypatch.setattr(_order, "CHUNK", chunk)
    expected = fit_result(2)
    monkeypatch.setattr(_id_store, "MAX_IDS_IN_MEMORY", 0)
    assert fit_result(2) == expected


@each_practical
@pytest.mark.parametrize("chunk", [1 << 20, 997])
def test_empty_documents_change_nothing(algorithm, chunk, monkeypatch):
    monkeypatch.setattr(_order, "CHUNK", chunk)
    gaps = [""] * 1500 + [item for words in DOCUMENTS for item in [words, [], ""][: 1 + words[0]]]
    clean, spaced = (
        Word2VecTransformer(20, **algorithm, epochs=3, pooling="idf", random_state=0).fit(X)
        for X in (DOCUMENTS, [*gaps, ""])
    )
    assert bits(spaced) == bits(clean)
    assert spaced.transform(DOCUMENTS).tobytes() == clean.transform(DOCUMENTS).tobytes()


def test_fits_in_several_threads():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fit_result, [2, 2, 3])) == [fit_result(1)] * 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child():
    expected = fit_result(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_result, [2]).get(timeout=60) == expected


def test_any_hash_seed():
    script = """
import hashlib, numpy, skw2v
words = numpy.random.default_rng(0).permutation(numpy.arange(24_000) % 1200).reshape(-1, 12)
texts = [" ".join(f"w{word}" for word in row) for row in words]  # All counts are equal.
for architecture in "skipgram", "cbow":
    for objective in "negative", "hierarchical", "softmax":
        model = skw2v.Word2VecTransformer(
            8, architecture=architecture, objective=objective, window=1, epochs=1, random_state=0,
            stop_words={"w1", "w2", "w3"},
        ).fit(texts)
        found = model.word_vectors_
        print(hashlib.sha256(" ".join(found.words).encode() + found.vectors.tobytes()).hexdigest())
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-P", "-W", "ignore", "-c", script],
            env=os.environ | {"PYTHONHASHSEED": seed},
        ).split()
        for seed in "12"
    )
    assert first == second
    assert len(set(first)) == 6
