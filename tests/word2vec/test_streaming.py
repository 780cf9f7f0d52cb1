"""partial_fit in place, beside the objectives that train every row."""

import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from monitors import Callback, needs_callbacks
from sklearn.exceptions import NotFittedError
from word2vec_cases import bits, topic_corpus

from skw2v import Word2VecTransformer, WordVectors
from skw2v._runtime.threads import ThreadPool
from skw2v.metrics import separation_auc
from skw2v.word2vec import _selection
from skw2v.word2vec._model import Model
from skw2v.word2vec._noise import noise_distribution
from skw2v.word2vec._trainer import Trainer

BATCHES = [topic_corpus(60, 40 * (i + 1), seed=i) for i in range(6)]


def make(**settings):
    return Word2VecTransformer(16, min_count=3, random_state=0).set_params(**settings)


def all_of(model):
    state = pickle.loads(pickle.dumps(model))._state
    tables = [state[name] for name in ("token_hashes", "token_counts", "document_counts")]
    return bits(model), model.transform(BATCHES[0]).tobytes(), [a.tolist() for a in tables]


def wide_model(n_words):
    model = make(min_count=1, epochs=1, vector_size=64)
    return model.partial_fit(np.arange(n_words).reshape(-1, 10)).partial_fit([[0, "first"]])


@pytest.mark.parametrize("pooling", ["mean", "idf"])
def test_it_keeps_the_words_counts_and_weights_of_the_whole_path(pooling):
    changes = [{}, {}, {"stop_words": [1, 90]}, {"max_vocab_size": 110}, {"min_count": 1}]
    models = make(pooling=pooling), make(pooling=pooling, objective="softmax")
    for batch, change in zip(BATCHES, [*changes, {"max_vocab_size": None}], strict=True):
        ours, whole = (model.set_params(**change).partial_fit(batch) for model in models)
        assert ours.word_vectors_.words == whole.word_vectors_.words
        np.testing.assert_array_equal(ours.word_vectors_.counts, whole.word_vectors_.counts)
        if pooling == "idf":
            pooled = np.array(ours.word_vectors_.words) != 1
            np.testing.assert_array_equal(ours.word_weights_[pooled], whole.word_weights_[pooled])
        assert ours.sample_ == whole.sample_
    assert all_of(ours)[2] == all_of(whole)[2]


@pytest.mark.parametrize("between", [copy.copy, lambda model: pickle.loads(pickle.dumps(model))])
def test_copying_between_calls_changes_nothing(between, monkeypatch):
    monkeypatch.setattr(_selection, "MIN_NOISE_SAMPLE", 4)
    plain, copied = make(), make()
    for batch, pooling in zip(BATCHES, ["idf", "idf", "mean", "idf", "sif", "idf"], strict=True):
        plain.set_params(pooling=pooling).partial_fit(batch).partial_fit(batch[:1])
        between(plain).partial_fit(BATCHES[0])
        copied = between(copied.set_params(pooling=pooling).partial_fit(batch))
        copied.partial_fit(batch[:1])
        assert all_of(plain) == all_of(copied)


def test_what_was_handed_out_never_changes():
    model = make().partial_fit(BATCHES[0]).partial_fit(BATCHES[1])
    vectors, outputs, curve = model.word_vectors_, model.output_vectors_, model.loss_curve_
    before = copy.deepcopy((vectors.words, vectors.vectors, vectors.counts, outputs, curve))
    assert model.word_vectors_ is vectors
    model.partial_fit(BATCHES[2])
    np.testing.assert_equal(
        (vectors.words, vectors.vectors, vectors.counts, outputs, curve), before
    )
    assert len(vectors.key_to_index) == len(vectors) < len(model.word_vectors_)


@pytest.mark.parametrize("method", ["run_epoch", "write"])
def test_an_interrupted_call_leaves_nothing_behind(method, monkeypatch):
    models = [make(pooling="idf").partial_fit(BATCHES[0]).partial_fit(BATCHES[1]) for _ in "ab"]
    owner = Trainer if method == "run_epoch" else Model
    original = getattr(owner, method)

    def interrupted(*args):
        original(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, method, interrupted)
        for batch in (BATCHES[2][:9], BATCHES[5]):  # The second outgrows the arrays.
            with pytest.raises(KeyboardInterrupt):
                models[0].partial_fit(batch)
    assert all_of(models[0]) == all_of(models[1])
    assert all_of(models[0].partial_fit(BATCHES[3])) == all_of(models[1].partial_fit(BATCHES[3]))


def test_assigned_vectors_and_a_new_fit_replace_the_stream():
    model = make().partial_fit(BATCHES[0]).partial_fit(BATCHES[0])
    old = model.word_vectors_
    model.word_vectors_ = WordVectors(old.words, -old.vectors, old.counts)
    np.testing.assert_array_equal(model.partial_fit([]).word_vectors_.vectors, -old.vectors)
    assert all_of(model.fit(BATCHES[1])) == all_of(make().fit(BATCHES[1]))
    with pytest.raises(NotFittedError):
        make().collapsed_  # noqa: B018


@pytest.mark.unsanitized
def test_a_call_and_a_transform_allocate_no_more_for_a_larger_vocabulary():
    def peak(model):
        tracemalloc.start()
        model.partial_fit([[0, 5, "new", 7]] * 5).transform([[0, "new"]])
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(wide_model(200_000)) < 1.1 * peak(wide_model(20_000))


def test_the_noise_sample_is_unbiased():
    counts, certain = np.random.default_rng(0).zipf(1.5, 9300), np.array([3, 5000, 5000, 9299])
    summed = np.zeros(9300)
    for key in range(8):
        words, weights = _selection._add_noise_sample(certain, 9300, 10, key)
        assert len(words) < 2100
        summed[words] += weights * counts[words] ** 0.75
    np.testing.assert_allclose(summed / summed.sum(), noise_distribution(counts, 0.75))


def test_small_batches_learn_from_a_small_noise_sample(monkeypatch):
    monkeypatch.setattr(_selection, "MIN_NOISE_SAMPLE", 16)
    documents, model = topic_corpus(1500, 400), make(min_count=1, learning_rate=0.05)
    for start in range(0, 1500, 5):
        model.partial_fit(documents[start : start + 5])
    vectors = model.word_vectors_
    assert separation_auc(vectors.vectors, np.array(vectors.words) % 4) > 0.98


def test_edits_of_the_output_embeddings_are_kept():
    model = make().partial_fit(BATCHES[0]).partial_fit(BATCHES[0])
    model.output_vectors_[:] = 0
    assert not model.partial_fit([]).output_vectors_.any()


def test_a_failure_after_the_training_leaves_nothing_behind(monkeypatch):
    models = [make().partial_fit(BATCHES[0]).partial_fit(BATCHES[1]) for _ in "ab"]
    assert len(models[0].word_vectors_)
    with monkeypatch.context() as patch:
        patch.setattr(ThreadPool, "__exit__", lambda *args: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            models[0].set_params(n_jobs=1).partial_fit(BATCHES[2])
    assert all_of(models[0]) == all_of(models[1])


def test_pretrained_words_that_never_occurred_play_no_part():
    initial = WordVectors(range(9000)[::-1], np.random.default_rng(0).normal(size=(9000, 16)))
    models = [make(initial_vectors=initial, epochs=1, pooling=p) for p in ("mean", "sif")]
    for model in models:
        model.fit(BATCHES[0]).partial_fit([["unknown"]]).partial_fit(BATCHES[1])
    assert models[0].sample_ == models[1].sample_
    assert models[0].n_pairs_ == models[1].n_pairs_
    copied = copy.copy(models[0])
    assert all_of(copied.partial_fit(BATCHES[2])) == all_of(models[0].partial_fit(BATCHES[2]))


def test_training_does_not_depend_on_the_pooling(monkeypatch):
    monkeypatch.setattr(_selection, "MIN_NOISE_SAMPLE", 4)
    models = [make(pooling=pooling) for pooling in ("mean", "idf", "sif")]
    for batch in [*BATCHES, BATCHES[0][:2]]:
        first, *others = (bits(model.partial_fit(batch)) for model in models)
        assert others == [first, first]


def test_idf_weights_cover_the_calls_before_they_were_asked_for():
    late = make().partial_fit(BATCHES[0]).set_params(pooling="idf").partial_fit(BATCHES[1])
    early = make(pooling="idf").partial_fit(BATCHES[0]).partial_fit(BATCHES[1])
    np.testing.assert_array_equal(late.word_weights_, early.word_weights_)


class Keeper(Callback):
    def __init__(self):
        self.kept = []

    def __reduce__(self):
        return Keeper, ()

    def on_fit_task_end(self, estimator, context, *, fitted_estimator=None):
        if context.task_name == "epoch":
            self.kept.append(fitted_estimator)


@needs_callbacks
@pytest.mark.parametrize("pooling", ["mean", "idf", "sif"])
def test_a_callbacks_snapshot_is_the_calls_result_and_outlives_it(pooling):
    keeper = Keeper()
    plain, watched = make(pooling=pooling), make(pooling=pooling).set_callbacks(keeper)
    expected = [all_of(plain.partial_fit(batch)) for batch in BATCHES[:4]]
    for batch in BATCHES[:4]:
        watched.partial_fit(batch)
    assert list(map(all_of, keeper.kept)) == expected
    assert all_of(watched) == expected[-1]
