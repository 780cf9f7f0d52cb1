"""What an epoch trains on, and in which order."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity
from word2vec_cases import bits, each_practical, topic_corpus
from word2vec_twin import draw

from skw2v import Word2VecTransformer, WordVectors
from skw2v._runtime.seeds import stream_key
from skw2v._runtime.threads import ThreadPool
from skw2v.text import LineCorpus, _id_store
from skw2v.text._corpus import END, EncodedCorpus
from skw2v.text._tokenizer import Tokenizer
from skw2v.word2vec import _order, _rounds
from skw2v.word2vec._cpu.subsampling import shuffle_documents


def epochs(documents, keep=None, size=50, reach=2, held_out=None, n_epochs=1, **params):
    """Give each epoch's rounds. A token's row is its number by first appearance."""
    params = SimpleNamespace(**{"shuffle": True, "is_unordered": False} | params)
    with EncodedCorpus(documents, Tokenizer()) as corpus, ThreadPool(2) as threads:
        words = np.arange(len(corpus.table.counts))
        plan = SimpleNamespace(params=params, input_rows=words, round_size=size, reach=reach)
        keep = np.ones(len(words)) if keep is None else keep
        rounds = _rounds.Rounds(corpus, words, keep, plan, threads)
        rounds.held_out = held_out
        return [list(rounds.of_epoch(7, epoch)) for epoch in range(n_epochs)]


def windows(rounds, reach=2):
    """List each centre with its whole window."""
    for this in rounds:
        tokens = this.tokens.tolist()
        for at in range(this.start, this.stop):
            if tokens[at] != END and (this.is_margin is None or not this.is_margin[at]):
                near = range(max(0, at - reach), min(len(tokens), at + reach + 1))
                near = [i for i in near if END not in tokens[min(i, at) : max(i, at) + 1]]
                yield tokens[at], *(tokens[i] for i in near)


def numbered(lengths):
    return [part.tolist() for part in np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])]


@pytest.mark.parametrize(("chunk", "size", "reach"), [(5000, 5000, 3), (97, 20, 3), (7, 1, 30)])
def test_unshuffled_rounds_cover_the_subsampled_stream_once_with_whole_windows(
    monkeypatch, chunk, size, reach
):
    monkeypatch.setattr(_order, "CHUNK", chunk)
    monkeypatch.setattr(_rounds, "IDS_PER_TASK", 16)
    rng = np.random.default_rng(0)
    documents = [[0, 1, 2, 3], *(rng.integers(4, size=n) for n in rng.integers(1, 9, 200))]
    keep, key = np.array([0.25, 0, 1, 0.5]), stream_key(7, 0, _rounds.SUBSAMPLING)
    kept = [
        token
        for i, token in enumerate(np.concatenate([[*document, END] for document in documents]))
        if token == END or draw(key, i) / 2**64 < keep[token]
    ]
    done, progress = 0, 0
    for this in epochs(documents, keep, size, reach, shuffle=False)[0]:
        assert this.position + this.start == done
        assert 0 < this.stop - this.start <= size
        stop = this.position + this.stop
        assert this.tokens.tolist() == kept[max(0, done - reach) : stop + reach]
        assert progress <= this.begins < this.ends <= 1
        done, progress = stop, this.ends
    assert (done, progress) == (len(kept), 1)


@given(
    st.lists(st.integers(0, 6) | st.integers(0, 200), min_size=1, max_size=12).filter(any),
    st.sampled_from([7, 100, 1 << 20]),
    st.sets(st.integers(0, 300), max_size=20),
    st.sampled_from([0, 1 << 25]),
)
def test_shuffling_changes_no_window(lengths, chunk, held, most_in_memory):
    """Long documents are cut, and held-out tokens fall in margins too."""
    settings = {"held_out": np.array(sorted(held), np.int64)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_id_store, "MAX_IDS_IN_MEMORY", most_in_memory)
        for name, value in {"CHUNK": chunk, "SEGMENT": 5, "MARGINS_PER_SEGMENT": 2}.items():
            patch.setattr(_order, name, value)
        (shuffled,), (plain,) = (
            epochs(numbered(lengths), shuffle=shuffle, **settings) for shuffle in (True, False)
        )
    assert Counter(windows(shuffled)) == Counter(windows(plain))
    progress = [part for this in shuffled for part in (this.begins, this.ends)]
    assert progress == sorted(progress)
    assert progress[-1] == 1


@pytest.mark.parametrize("lengths", [[4] * 4000, [8000] * 3], ids=["short", "long"])
def test_each_epoch_has_a_new_order_through_the_whole_corpus(lengths, monkeypatch):
    monkeypatch.setattr(_order, "CHUNK", 2000)
    monkeypatch.setattr(_order, "MARGINS_PER_SEGMENT", 10)
    found = epochs(numbered(lengths), size=1000, n_epochs=2)
    places = [np.argsort([centre for centre, *_ in windows(rounds)]) for rounds in found]
    correlations = np.corrcoef([np.arange(sum(lengths)), *places])
    assert np.abs(correlations - np.eye(3)).max() < 0.25


def test_a_basket_stays_whole_and_a_huge_one_is_trained_in_parts(monkeypatch):
    monkeypatch.setattr(_order, "CHUNK", 1000)
    (rounds,) = epochs(numbered([450, 5000]), size=5000, is_unordered=True)
    tokens = np.concatenate([this.tokens[this.start : this.stop] for this in rounds])
    assert sorted(tokens[tokens != END]) == list(range(5450))
    assert np.ptp(np.flatnonzero((tokens != END) & (tokens < 450))) == 449


@pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")
def test_a_long_document_of_mostly_rare_tokens_loses_no_pair_at_its_cuts():
    rng, n = np.random.default_rng(0), 200_000
    tokens = np.where(rng.random(n) < 0.05, rng.integers(200, size=n), 1000 + np.arange(n))
    model = Word2VecTransformer(8, epochs=3, sample=0, shrink_window=False, random_state=0)
    n_pairs = [model.set_params(shuffle=s).fit([tokens.tolist()]).n_pairs_ for s in (True, False)]
    assert n_pairs[0] == n_pairs[1]


def test_each_order_of_the_documents_is_equally_likely():
    tokens = np.int32([0, END, 1, 2, END, 3, END])
    orders = Counter(tuple(shuffle_documents(tokens, key)) for key in range(3000))
    assert list(orders.values()) == pytest.approx([500] * 6, rel=0.15)


@each_practical
def test_no_topic_of_a_sorted_corpus_outweighs_the_others(algorithm, monkeypatch):
    """It is on disk, in many chunks and few segments."""
    for name, value in {"CHUNK": 4000, "MAX_IDS_IN_MEMORY": 0, "MAX_SEGMENTS_ON_DISK": 500}.items():
        monkeypatch.setattr(_order, name, value)
    monkeypatch.setattr(_id_store, "MAX_IDS_IN_MEMORY", 0)
    documents = np.array(sorted(topic_corpus(2000, 400), key=lambda words: words[0] % 4))
    documents[:, ::6] = np.random.default_rng(0).integers(400, 420, (2000, 4))  # of no topic

    def spread(shuffle):
        """How much nearer the words of no topic are to one topic than to another."""
        model = Word2VecTransformer(16, **algorithm, epochs=2, shuffle=shuffle, random_state=0)
        words = model.set_params(sample=0).fit(documents).word_vectors_
        topics = np.array([words[range(topic, 200, 4)].mean(axis=0) for topic in range(4)])
        return np.ptp(cosine_similarity(words[range(400, 420)], topics).mean(axis=0))

    assert spread(shuffle=True) < 0.7 * spread(shuffle=False)


def test_a_list_a_generator_and_a_file_give_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.setattr(_order, "CHUNK", 3000)
    texts = [" ".join(f"w{word}" for word in words) for words in topic_corpus(400, 200)]
    texts += ["", " ".join(texts)]
    (tmp_path / "corpus.txt").write_text("\n".join(texts))
    first, *others = (
        bits(Word2VecTransformer(8, epochs=2, n_jobs=n_jobs, random_state=0).fit(X))
        for n_jobs, X in enumerate([texts, iter(texts), LineCorpus(tmp_path / "corpus.txt")], 1)
    )
    assert others == [first, first]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("initial", [None, WordVectors(range(8), np.eye(8))], ids=["new", "tuned"])
def test_every_way_to_train_shuffles(method, initial, monkeypatch):
    keys = []
    monkeypatch.setattr(_rounds, "shuffle_documents", lambda ids, key: keys.append(key) or ids)
    model = Word2VecTransformer(8, epochs=5, initial_vectors=initial, sample=0, random_state=0)
    for _ in range(1 if method == "fit" else 5):
        getattr(model, method)(topic_corpus(100, 40))
    assert len(set(keys)) == len(keys) >= 5
