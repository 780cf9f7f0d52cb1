import pickle

import numpy as np
import pytest
from sklearn.base import clone
from word2vec_cases import bits, each_algorithm, each_practical, topic_corpus

from skw2v import Word2VecTransformer, WordVectors
from skw2v.metrics import separation_auc

#: It lacks the words from 200 on, and has two new ones, of topics 0 and 1.
CORPUS = [[*tokens, "ab"[tokens[0] % 4]] for tokens in topic_corpus(600, 200) if tokens[0] % 4 < 2]


@pytest.fixture(scope="module")
def initial():
    return Word2VecTransformer(16, random_state=0).fit(topic_corpus(2000, 400)).word_vectors_


def make(initial, **settings):
    return Word2VecTransformer(16, initial_vectors=initial, random_state=0, **settings)


@each_algorithm
def test_absent_words_keep_their_vectors_and_new_ones_join_their_topics(initial, algorithm):
    vectors = make(initial, **algorithm).fit([*CORPUS, [0, 399, "rare"]]).word_vectors_
    assert vectors.words[:400] == initial.words
    assert sorted(vectors.words[400:]) == ["a", "b"]
    has_moved = (vectors.vectors[:400] != initial.vectors).any(axis=1)
    np.testing.assert_array_equal(has_moved, vectors.counts[:400] > 0)
    assert has_moved[initial.get_index(399)]  # It is under min_count.
    for new, own, other in [("a", 200, 201), ("b", 201, 200)]:
        near, far = (vectors.n_similarity([new], range(first, 399, 4)) for first in (own, other))
        assert near > far
    assert separation_auc(vectors.vectors[:400], np.array(initial.words) % 4) > 0.97


@each_practical
@pytest.mark.parametrize("factor", [2.0**-20, 2.0**12])
def test_the_starts_scale_changes_only_the_results_scale(initial, algorithm, factor):
    scaled = WordVectors(initial.words, factor * initial.vectors)
    models = [make(start, **algorithm, epochs=1).fit(CORPUS) for start in (initial, scaled)]
    for model in models:
        model.partial_fit(CORPUS[:50])
    plain, other = (model.word_vectors_.vectors for model in models)
    np.testing.assert_array_equal(other, factor * plain)
    assert models[0].predict_context(4) == models[1].predict_context(4)


def test_the_output_embeddings_are_warmed_up_first(initial):
    model = make(initial, epochs=1).fit(CORPUS)
    assert model.loss_curve_[0] < 0.7 * 6 * np.log(2)  # That of zero output embeddings.
    assert len(model.loss_curve_) == 1


@pytest.mark.parametrize("exponent", [-1, 0])
def test_absent_words_are_no_negatives_and_are_not_recommended(initial, exponent):
    model = make(initial, negative_exponent=exponent, epochs=1).fit(CORPUS)
    is_absent = model.word_vectors_.counts == 0
    assert not model.output_vectors_[is_absent].any()
    assert len(model.recommend([300], 999)) == np.count_nonzero(~is_absent)


def test_clones_share_the_start_and_threads_and_pickles_change_nothing(initial):
    model = make(initial, n_jobs=1, pooling="sif").partial_fit(CORPUS)
    assert clone(model).initial_vectors is initial
    assert bits(clone(model).set_params(n_jobs=3).partial_fit(CORPUS)) == bits(model)
    assert bits(pickle.loads(pickle.dumps(model)).fit(CORPUS)) == bits(model.fit(CORPUS))


@pytest.mark.parametrize(
    ("settings", "documents", "message"),
    [
        ({"vector_size": 100}, CORPUS, "has 16 dimensions.* Set vector_size=16"),
        ({"subwords": (3, 6)}, CORPUS, "initial_vectors needs subwords=None"),
        ({"initial_vectors": "vectors.bin"}, CORPUS, "must be a WordVectors or None; got str"),
        ({}, [], "X has no documents"),
        ({}, [["x", "y"]], "no word reaches min_count=5.* 2 distinct words"),
        ({}, [[0, "x"], [1, "y"]], "no document holds two of the 2 words"),
    ],
)
def test_what_cannot_be_fine_tuned_is_refused(initial, settings, documents, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make(initial).set_params(**settings).fit(documents)


def test_a_start_that_shares_no_word_warns(initial):
    spelt = WordVectors([f"w{word}" for word in initial.words], 1e8 * initial.vectors)
    with pytest.warns(UserWarning, match="nothing to fine-tune.*integers") as caught:
        make(spelt, epochs=1).fit(CORPUS)
    assert caught[0].filename == __file__


def test_divergence_from_one_huge_vector_names_it(initial):
    vectors = initial.vectors * np.where(np.equal(initial.words, 4), 1e4, 1)[:, None]
    with pytest.raises(ValueError, match=r"lengths of initial_vectors differ too much: that of 4 "):
        make(WordVectors(initial.words, vectors)).fit(CORPUS)


def test_a_pretrained_stop_word_is_as_if_absent(initial):
    model, row = make(initial, stop_words=[4], epochs=1).fit(CORPUS), initial.get_index(4)
    assert model.word_vectors_.counts[row] == 0
    assert not model.output_vectors_[row].any()
