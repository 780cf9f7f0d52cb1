import pickle
from pathlib import Path

import numpy as np
import pytest
from word2vec_cases import bits, each_algorithm, each_practical, topic_corpus

from skw2v import Word2VecTransformer
from skw2v.metrics import separation_auc

SMALL = topic_corpus(100, 40)
GROWING = pytest.mark.parametrize("objective", ["negative", "softmax"])


def make(**settings):
    return Word2VecTransformer(16, min_count=1, random_state=0).set_params(**settings)


@each_practical
def test_a_stream_of_batches_learns_the_topics(algorithm):
    documents, model = topic_corpus(3000, 400), make(**algorithm)
    for start in [*range(0, 3000, 1000)] * 2:
        model.partial_fit(documents[start : start + 1000])
    vectors = model.word_vectors_
    assert separation_auc(vectors.vectors, np.array(vectors.words) % 4) > 0.98
    assert len(model.loss_curve_) == 6
    assert vectors.counts.sum() == 2 * 3000 * 24


@each_algorithm
def test_it_is_one_pass_at_a_constant_learning_rate(algorithm):
    settings = {"learning_rate": 0.1, "sample": 0, **algorithm}
    whole = make(**settings, epochs=1, min_learning_rate=0.1).fit(SMALL)
    assert bits(make(**settings, epochs=9).partial_fit(SMALL)) == bits(whole)


@GROWING
def test_old_words_keep_their_rows_and_go_on_from_their_vectors(objective):
    model = make(objective=objective).fit(SMALL)
    old, old_vectors = model.word_vectors_, model.word_vectors_.vectors.copy()
    model.set_params(sample=0).partial_fit([[0, "new", 4]] * 3)
    grown = model.word_vectors_
    assert list(grown.words) == [*old.words, "new"]
    assert model.output_vectors_.shape == (41, 16)
    moved = np.abs(grown.vectors[:40] - old_vectors).max(axis=1)
    assert {old.words[row] for row in np.flatnonzero(moved)} == {0, 4}
    assert moved.max() < 0.5 * np.abs(old_vectors).max()
    np.testing.assert_array_equal(old.vectors, old_vectors)


@each_practical
def test_embeddings_keep_their_places_when_the_partitions_change(algorithm, plans):
    model = make(**algorithm, min_count=1).fit(topic_corpus(1500, 600))
    before = model.word_vectors_.vectors, model.output_vectors_
    model.set_params(learning_rate=1e-30).partial_fit(topic_corpus(1500, 600, seed=1))
    assert plans[1].n_partitions > 1
    assert not np.array_equal(plans[0].input_rows, plans[1].input_rows)
    np.testing.assert_allclose(model.word_vectors_.vectors, before[0], atol=1e-20)
    np.testing.assert_allclose(model.output_vectors_, before[1], atol=1e-20)


@GROWING
def test_counts_add_up_until_a_word_crosses_min_count(objective):
    model = make(objective=objective, min_count=3).partial_fit([*SMALL, [0, "late"]])
    assert "late" not in model.partial_fit([[0, "late"]]).word_vectors_
    vectors = model.partial_fit([["late", 0]]).word_vectors_
    assert (vectors.words[-1], vectors.counts[-1]) == ("late", 3)


@each_algorithm
def test_pickling_and_threads_change_nothing(algorithm):
    model = make(**algorithm, n_jobs=1).partial_fit(topic_corpus(300, 200))
    copy = pickle.loads(pickle.dumps(model)).set_params(n_jobs=3)
    batch = topic_corpus(300, 200, seed=1)
    assert bits(copy.partial_fit(batch)) == bits(model.partial_fit(batch))


def test_hierarchical_softmax_keeps_its_words_and_names_the_others():
    model = make(objective="hierarchical").fit(SMALL)
    with pytest.warns(UserWarning, match=r"2 new words are ignored.*'x', 'y'") as caught:
        model.partial_fit([[0, "x", 4, "y", "x"]])
    assert caught[0].filename == __file__
    assert len(model.word_vectors_) == 40
    assert sum(probability for _, probability in model.predict_context(0, None)) == pytest.approx(1)


@each_algorithm
@pytest.mark.parametrize("batch", [[], [[]], [[0]]])
def test_a_batch_without_a_pair_moves_no_vector(algorithm, batch):
    model = make(**algorithm).fit(SMALL)
    assert bits(model.partial_fit(batch))[:3] == bits(make(**algorithm).fit(SMALL))[:3]


@pytest.mark.parametrize(("name", "value"), [("vector_size", 8), ("objective", "hierarchical")])
def test_a_changed_shape_is_refused(name, value):
    model = make().fit(SMALL)
    with pytest.raises(ValueError, match=f"cannot go on with {name}={value!r}"):
        model.set_params(**{name: value}).partial_fit(SMALL)


def test_a_failed_call_leaves_no_count_behind():
    model = make().fit(SMALL)
    with pytest.raises(TypeError):
        model.partial_fit([[0, "new"], None])
    assert bits(model.partial_fit(SMALL)) == bits(make().fit(SMALL).partial_fit(SMALL))


@pytest.mark.parametrize("batch", [[], [[0, 4]], [[0, 4]] * 40], ids=len)
def test_a_small_batch_hardly_turns_the_common_component(batch):
    model = make(pooling="sif").fit(topic_corpus(2000, 400))
    before = model.common_component_
    assert abs(model.partial_fit(batch).common_component_ @ before) > 0.9


def test_a_word_that_becomes_a_stop_word_is_no_longer_trained():
    model = make().fit(SMALL)
    before = model.word_vectors_
    after = model.set_params(stop_words=[0]).partial_fit(SMALL).word_vectors_
    assert [word for word in before.words if (after[word] == before[word]).all()] == [0]


def test_fit_forgets_it():
    assert bits(make().partial_fit([["x", "y"] * 9]).fit(SMALL)) == bits(make().fit(SMALL))


@pytest.mark.parametrize("is_closed", [False, True])
def test_repeated_passes_admit_a_rare_word_unless_the_vocabulary_is_closed(is_closed):
    documents = [*SMALL, [0, "once"]]
    model = make(min_count=5).partial_fit(documents)
    if is_closed:
        model.set_params(max_vocab_size=len(model.word_vectors_))
    for _ in range(4):
        model.partial_fit(documents)
    assert ("once" in model.word_vectors_) != is_closed


@pytest.mark.filterwarnings("error")
def test_collapsed_vectors_show_without_a_warning_until_they_separate():
    model = make(learning_rate=0.001, sample=0)
    assert not hasattr(model, "collapsed_")
    for _ in range(9):
        model.partial_fit(SMALL)
    assert model.collapsed_ is True
    model.set_params(learning_rate=0.025)
    for _ in range(20):
        model.partial_fit(SMALL)
    assert model.collapsed_ is False


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_model_of_the_first_release_can_tell_whether_it_collapsed():
    stored = Path(__file__).parents[1] / "compatibility/0.1.0/skipgram.pickle"
    assert pickle.loads(stored.read_bytes()).collapsed_ is False


def test_a_new_word_among_many_starts_with_little_noise():
    """It has few updates in a batch, which a wide start would drown."""
    model = make(learning_rate=1e-9).partial_fit(np.arange(20_000).reshape(-1, 10))
    model.partial_fit([[0, -1]] * 100)
    assert np.abs(model.word_vectors_[-1]).max() <= 0.5 / model.vector_size
