"""The figures of the word2vec article, on its two-topic corpus.

The article draws from another generator, so fits are compared by their mean over seeds with the
range that an independent implementation gave.
"""

import numpy as np
import pytest

from skw2v import Word2VecTransformer
from skw2v.datasets import make_two_topic_corpus
from skw2v.exceptions import CollapsedEmbeddingWarning
from skw2v.metrics import group_cosines
from skw2v.word2vec._huffman import build_tree, find_paths

CORPUS = make_two_topic_corpus()
VERBS, MONEY = CORPUS.word_groups.values()
PUBLISHED = {"window": 3, "min_count": 1, "sample": 0, "epochs": 5, "learning_rate": 0.05}
PUBLISHED |= {"shuffle": False}
SEEDS = range(8)
may_collapse = pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")


def fit(seed=0, documents=CORPUS.documents, **changes):
    return Word2VecTransformer(12, **PUBLISHED | changes, random_state=seed).fit(documents)


def cosines(model):
    labels = [0] * len(VERBS) + [1] * len(MONEY)
    return group_cosines(model.word_vectors_[[*VERBS, *MONEY]], labels)


def test_the_counts_and_the_mean_path():
    counts = fit().word_vectors_.counts
    assert (counts.sum(), len(counts), counts[0], counts[-1]) == (1311, 31, 73, 17)
    lengths = np.diff(find_paths(build_tree(counts)).bounds)
    assert np.average(lengths, weights=counts) == pytest.approx(4.9008, abs=5e-5)


@may_collapse
@pytest.mark.parametrize("objective", ["negative", "hierarchical", "softmax"])
@pytest.mark.parametrize(
    ("architecture", "window", "n_pairs"),
    [("skipgram", 1, 12), ("cbow", 1, 9), ("skipgram", 2, 18), ("cbow", 2, 9)],
)
def test_the_pairs_of_three_sentences(architecture, objective, window, n_pairs):
    documents = ["walk walked talks", "bond market price", "walked talks walk"]
    settings = {"architecture": architecture, "objective": objective, "window": window}
    assert fit(0, documents, **settings, shrink_window=False, epochs=1).n_pairs_ == n_pairs


def test_the_pairs_of_five_epochs():
    assert fit(architecture="cbow").n_pairs_ == 6555
    assert np.mean([fit(seed).n_pairs_ for seed in SEEDS]) == pytest.approx(19_500, rel=0.01)


@may_collapse
@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(
    ("architecture", "objective", "rate", "ranges"),
    [
        ("skipgram", "negative", 0.05, [(0.995, 0.997), (0.165, 0.171), (2.07, 2.09)]),
        ("skipgram", "negative", 0.025, [(0.993, 0.996), (0.27, 0.33), (2.13, 2.17)]),
        ("cbow", "negative", 0.05, [(0.993, 0.994), (0.65, 0.83), (2.44, 2.58)]),
        ("cbow", "negative", 0.025, [(0.990, 0.992), (0.986, 0.991), (2.84, 2.96)]),
        ("skipgram", "hierarchical", 0.05, [(0.973, 0.982), (-0.58, -0.56), (2.70, 2.71)]),
        ("cbow", "hierarchical", 0.05, [(0.982, 0.984), (-0.97, -0.95), (2.86, 2.88)]),
    ],
)
def test_within_across_and_last_loss(architecture, objective, rate, ranges):
    settings = {"architecture": architecture, "objective": objective, "learning_rate": rate}
    fits = [fit(seed, **settings) for seed in SEEDS]
    means = np.mean([(*cosines(model), model.loss_curve_[-1]) for model in fits], axis=0)
    for mean, (low, high) in zip(means, ranges, strict=True):
        assert low - 0.001 <= mean <= high + 0.001


@pytest.mark.parametrize("seed", SEEDS)
def test_cbow_warns_at_the_low_learning_rate_and_not_at_the_high(seed):
    with pytest.warns(CollapsedEmbeddingWarning, match=r"learning_rate \(now 0.025\)") as caught:
        fit(seed, architecture="cbow", learning_rate=0.025)
    assert caught[0].filename == __file__
    fit(seed, architecture="cbow")  # Here the warning would be an error.


def test_loss_keeps_falling_while_separation_peaks():
    fits = [[fit(seed, epochs=epochs) for seed in SEEDS] for epochs in (5, 10, 20)]
    losses = [np.mean([model.loss_curve_[-1] for model in row]) for row in fits]
    separations = [np.mean([np.subtract(*cosines(model)) for model in row]) for row in fits]
    assert losses[0] > losses[1] > losses[2]
    assert separations[0] < separations[1] > separations[2]
    assert separations[1:] == pytest.approx([0.84, 0.74], abs=0.02)


def test_the_output_embeddings_expect_verb_forms_beside_walked():
    probabilities = [dict(fit(seed).predict_context("walked", topn=None)) for seed in SEEDS]
    verbs, money = (
        np.mean([row[w] for row in probabilities for w in group]) for group in (VERBS, MONEY)
    )
    assert verbs == pytest.approx(0.27, abs=0.02)
    assert money == pytest.approx(0.006, abs=0.002)
