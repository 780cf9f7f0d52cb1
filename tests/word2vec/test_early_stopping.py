"""epochs="auto": the passages that are held out, their score, and the schedule that follows."""

import hard_corpora
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from monitors import Callback, needs_callbacks
from word2vec_cases import bits, each_practical, topic_corpus

from skw2v import Word2VecTransformer
from skw2v.datasets import make_two_topic_corpus
from skw2v.text._corpus import END, EncodedCorpus
from skw2v.text._tokenizer import Tokenizer
from skw2v.text._vocabulary import choose_vocabulary
from skw2v.word2vec import _held_out
from skw2v.word2vec._early_stopping import has_levelled_off
from skw2v.word2vec._trainer import Schedule

TAIL = hard_corpora.long_tail(np.random.default_rng(0), 6)


def fit(documents, **settings):
    return Word2VecTransformer(24, random_state=0).set_params(**settings).fit(documents)


def split(documents, min_count=1):
    """Give the stream as tokens, whether each is held out, and the passages' tokens."""
    with EncodedCorpus(documents, Tokenizer()) as corpus:
        vocabulary = choose_vocabulary(corpus, min_count, None)
        held_out = _held_out.hold_out(corpus, vocabulary)
    stream = np.concatenate([[*document, END] for document in documents if len(document)])
    is_held = np.isin(np.arange(len(stream)), held_out.positions)
    return stream, is_held, np.append(vocabulary.words, END)[held_out.words]


def shingles(stream):
    runs = np.lib.stride_tricks.sliding_window_view(stream, _held_out.SHINGLE)
    return set(map(tuple, runs[(runs != END).all(axis=1)].tolist()))


@pytest.mark.parametrize("chunk", [1 << 20, 5000])
@pytest.mark.parametrize("shape", ["documents", "one document", "copies", "edited copies"])
def test_no_passage_or_copy_of_one_is_trained_on(shape, chunk, monkeypatch):
    monkeypatch.setattr(_held_out, "CHUNK", chunk)
    rng, documents = np.random.default_rng(0), np.array(topic_corpus(600))
    if shape == "one document":
        documents = documents.reshape(1, -1)
    elif shape != "documents":
        documents = rng.permutation(np.tile(documents, (3, 1)))
    if shape == "edited copies":
        documents[np.arange(1800), rng.integers(24, size=1800)] = rng.integers(1200, size=1800)
    stream, is_held, passages = split([[], *documents.tolist()])
    assert 0.02 < is_held.mean() < 0.2
    leaked = shingles(passages) & shingles(np.where(is_held, END, stream))
    # Only a copy that lies across two chunks is missed.
    assert len(leaked) <= _held_out.SHINGLE * (len(stream) // chunk) < len(shingles(passages)) / 10


@given(st.lists(st.lists(st.integers(0, 30), max_size=12), max_size=40), st.integers(1, 30))
def test_any_corpus_can_be_split(documents, n_copies):
    stream, is_held, passages = split([[0, 1] * 2, *documents] * n_copies, min_count=2)
    assert (stream[is_held] != END).all()
    assert set(passages) <= {END, *stream[is_held]}


def test_a_score_has_levelled_off_once_it_has_risen_and_rises_no_more():
    assert not has_levelled_off([0.2])
    assert not has_levelled_off([0.03, 0.03, 0.03])
    assert not has_levelled_off([0.03, 0.06, 0.09])
    assert has_levelled_off([0.03, 0.09, 0.09])
    assert has_levelled_off([0.09, 0.06])


def test_a_cut_schedule_never_raises_the_rate_and_ends_at_the_last():
    whole = Schedule(30, 0.05, 0.001)
    cut = whole.cut(4, 12)
    assert 0.001 < cut.rate_at(4) <= whole.rate_at(4)
    assert cut.rate_at(12) == pytest.approx(0.001)
    assert Schedule(30, 0.05, 0.05).cut(4, 12).rate_at(6) == 0.05


@pytest.mark.slow
@each_practical
def test_sessions_with_a_long_tail_are_not_overfitted(algorithm):
    corpus = hard_corpora.long_tail(np.random.default_rng(1), 12)
    scores = {
        epochs: corpus.score(
            fit(corpus.documents, vector_size=100, epochs=epochs, **algorithm).word_vectors_
        )
        for epochs in ("auto", 6, 12)
    }
    assert scores["auto"] > max(scores.values()) - 0.03


@each_practical
@pytest.mark.usefixtures("instruction_set")
def test_a_shortened_fit_is_bit_identical_on_any_number_of_threads(algorithm):
    first, second = (fit(TAIL.documents, n_jobs=n_jobs, **algorithm) for n_jobs in (1, 3))
    assert first.epochs_ == len(first.loss_curve_) < 30
    assert bits(first) == bits(second)


def test_only_a_strong_signal_among_common_tokens_is_trained_briefly():
    rng = np.random.default_rng(0)
    walks = hard_corpora.walks(rng, 12)
    brief, planned = (fit(walks.documents, epochs=epochs) for epochs in ("auto", 5))
    assert brief.epochs_ < 5
    assert walks.score(brief.word_vectors_) > walks.score(planned.word_vectors_) - 0.01
    documents = rng.permutation(hard_corpora._topics(rng, 8, per_group=2000, off_topic=0.8))
    weak = hard_corpora._corpus(documents, 8)
    assert weak.score(fit(weak.documents).word_vectors_) > 0.95


def test_every_document_is_trained_on():
    """Each has a word of its own, which stays near its start unless the document is trained."""
    documents = [[*document, -1 - i] for i, document in enumerate(TAIL.documents)]
    model = fit(documents, min_count=1, sample=0, shrink_window=False)
    pairs_per_epoch = len(documents) * (10 * 21 - 30)
    assert 0.9 < model.n_pairs_ / (model.epochs_ * pairs_per_epoch) < 1
    own = model.word_vectors_[range(-len(documents), 0)]
    assert np.abs(own).max(axis=1).min() > 1 / 24


def test_empty_documents_and_rare_words_do_not_move_the_passages():
    padded = [row for i, words in enumerate(TAIL.documents) for row in ([], [*words, -1 - i])]
    np.testing.assert_array_equal(split(padded, 2)[2], split(TAIL.documents, 2)[2])


class Epochs(Callback):
    def __init__(self):
        self.seen = []

    def on_fit_task_end(self, estimator, context):
        self.seen.append(context.task_name)


@needs_callbacks
def test_callbacks_and_the_progress_bar_follow_a_shortened_fit(capsys):
    watcher = Epochs()
    model = Word2VecTransformer(24, random_state=0, verbose=1).set_callbacks(watcher)
    assert model.fit(TAIL.documents).epochs_ == watcher.seen.count("epoch")
    assert "Training: 100%" in capsys.readouterr().err


@pytest.mark.parametrize("n_sentences", range(60, 161, 20))
def test_training_goes_on_until_the_vectors_separate(n_sentences):
    """On one line the topics mix, so the signal is weaker than the counts suggest."""
    text = " ".join(make_two_topic_corpus(n_sentences).documents)
    model = Word2VecTransformer(min_count=2, random_state=0).fit([text])
    assert not model.collapsed_
    assert len(model.loss_curve_) == model.epochs_
