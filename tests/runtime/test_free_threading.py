"""Threads that share one fit, which without the GIL run our Python and Cython code at once."""

import os
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from skw2v import SNE, CooccurrenceTransformer, PhraseTransformer, Word2VecTransformer
from skw2v._runtime import cpu_features
from skw2v._runtime.dispatch import INSTRUCTION_SETS
from skw2v.datasets import make_two_topic_corpus

N_THREADS = 4
# The tokeniser learns the kinds of other characters in a table that all threads share.
TEXTS = [
    f"{text} {chr(0x4E00 + row % 40)} É{chr(0x430 + row % 30)}"
    for row, text in enumerate(make_two_topic_corpus().documents)
]
ROWS = np.random.default_rng(0).normal(size=(400, 8))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has a GIL")
def test_no_compiled_module_turns_the_gil_on():
    root = Path(cpu_features.__file__).parents[2]
    names = [
        ".".join(path.relative_to(root).parts).removesuffix(EXTENSION_SUFFIXES[0])
        for path in root.glob(f"skw2v/**/*{EXTENSION_SUFFIXES[0]}")
    ]
    if not names:
        pytest.skip("an editable build keeps its modules elsewhere")
    cannot_run = tuple({"avx2", "avx512"} - set(INSTRUCTION_SETS))
    names = [name for name in names if not name.endswith(cannot_run)]
    code = f"import sys, skw2v.cli, skw2v.plot, {', '.join(names)}; print(sys._is_gil_enabled())"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    assert (
        subprocess.check_output([sys.executable, "-P", "-c", code], env=environment) == b"False\n"
    )


def at_once(function):
    start = threading.Barrier(N_THREADS, timeout=60)

    def run(_):
        start.wait()
        return [function() for _ in range(3)]

    with ThreadPoolExecutor(N_THREADS) as threads:
        return [result for results in threads.map(run, range(N_THREADS)) for result in results]


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (Word2VecTransformer(8, epochs=30, pooling="idf", stop_words=["The"], n_jobs=2), TEXTS),
        (Word2VecTransformer(8, epochs=30, subwords=(2, 3), n_buckets=500, n_jobs=2), TEXTS),
        (CooccurrenceTransformer(4, n_jobs=2), TEXTS),
        (PhraseTransformer(threshold=0.3, scoring="npmi"), TEXTS),
        (SNE(max_iter=20, solver="fast", n_jobs=2), ROWS),
    ],
    ids=["word2vec", "subwords", "cooccurrence", "phrases", "sne"],
)
@pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")
def test_threads_that_fit_or_share_a_fit_get_what_one_gets(model, X):
    if "random_state" in model.get_params():
        model.set_params(random_state=0)

    def fitted():
        return clone(model).fit(X[:150])

    shared = fitted()
    results = at_once(lambda: list(shared.transform(X)))
    results += at_once(lambda: list(fitted().transform(X)))
    np.testing.assert_equal(results, [list(fitted().transform(X))] * len(results))


def test_threads_that_share_word_vectors_get_what_one_gets():
    def queries(words):
        return [words.most_similar(word, topn=3) for word in words.words]

    shared, alone = (
        CooccurrenceTransformer(4, random_state=0).fit(TEXTS).word_vectors_ for _ in range(2)
    )
    assert at_once(lambda: queries(shared)) == [queries(alone)] * (3 * N_THREADS)
