import ctypes
import errno
import sys
import tempfile
import threading
from contextlib import contextmanager
from itertools import repeat

import interrupts
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_text import decoded
from text_cases import each_reader, may_collapse, state

from skw2v import CooccurrenceTransformer, LineCorpus, Word2VecTransformer
from skw2v._utils import compression
from skw2v.cooccurrence import _counting as counting
from skw2v.datasets import make_two_topic_corpus
from skw2v.text import _corpus as corpus
from skw2v.text import _id_store as id_store
from skw2v.text._corpus import END, EncodedCorpus
from skw2v.text._tokenizer import Tokenizer

TEXTS = make_two_topic_corpus().documents
each_learner = pytest.mark.parametrize(
    "make_model",
    [
        lambda: Word2VecTransformer(4, sample=0, epochs=5, pooling="sif", n_jobs=2, random_state=0),
        lambda: CooccurrenceTransformer(pooling="idf", n_jobs=2),
    ],
    ids=["word2vec", "counts"],
)


@pytest.fixture
def spilled(monkeypatch, tmp_path):
    """Spill after 100 ids, and list the files made. None, and no thread, may outlive the test."""
    files, make, threads = [], tempfile.TemporaryFile, threading.enumerate()
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(corpus, "BATCH_IDS", 30)
    monkeypatch.setattr(id_store, "MAX_IDS_IN_MEMORY", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: files.append(make()) or files[-1])
    yield files
    assert all(file.closed for file in files)
    assert set(threading.enumerate()) <= set(threads)


@contextmanager
def disk_full_after(n_bytes):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def then_ctrl_c(documents):
    yield from documents
    raise KeyboardInterrupt


@given(
    st.lists(st.lists(st.integers(0, 9), max_size=5) | st.integers(0, 150).map(range), max_size=8)
)
def test_the_stream_is_the_documents_in_memory_or_on_disk(spilled, documents):
    with EncodedCorpus(documents, Tokenizer()) as encoded:
        assert decoded(encoded) == [list(document) for document in documents]
        batches = [batch.tolist() for batch in encoded.batches()]
        assert all(batch[-1] == END for batch in batches)
        stream = encoded.read(0, encoded.n_ids)
        assert [n for batch in batches for n in batch if n != END] == stream[stream != END].tolist()
        assert np.count_nonzero(stream == END) == sum(map(bool, documents))
        assert encoded.n_tokens == encoded.table.counts.sum() == sum(map(len, documents))
        assert encoded.longest_document == max(map(len, documents), default=0)


@each_learner
def test_a_spilled_corpus_gives_a_bit_identical_fit(spilled, monkeypatch, make_model):
    on_disk = make_model().fit_transform(TEXTS)
    monkeypatch.setattr(id_store, "MAX_IDS_IN_MEMORY", 10_000)
    assert make_model().fit_transform(TEXTS).tobytes() == on_disk.tobytes()
    assert len(spilled) == 1


def make_sparse(file):
    """NTFS would write 8 GB of zeros. Other file systems leave a hole unasked."""
    if sys.platform == "win32":
        import msvcrt

        handle, set_sparse = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno())), 0x900C4
        n_returned = ctypes.byref(ctypes.c_ulong())
        control = ctypes.windll.kernel32.DeviceIoControl
        assert control(handle, set_sparse, None, 0, None, 0, n_returned, None)


def test_offsets_go_past_32_bits(spilled):
    store = id_store.IdStore()
    store.append(np.zeros(101, np.int32))
    store.size = 2**31 + 5
    make_sparse(spilled[0])
    spilled[0].seek(4 * store.size)
    store.append(np.array([7, 8], np.int32))
    assert store.read(2**31 + 5, store.size).tolist() == [7, 8]
    store.close()


@each_reader
@may_collapse
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_an_error_midway_arrives_and_leaves_nothing(spilled, case, error):
    def split(text):
        if text == "bad":
            raise error("midway")
        return text.split()

    model = case.make(tokenizer=split).fit(case.texts)
    before, texts = vars(model).copy(), [*case.texts, "bad", *case.texts]
    for X in texts, map(split, texts):
        with pytest.raises(error, match="midway"):
            model.fit(X)
        assert all(vars(model)[name] is value for name, value in before.items())
    assert len(spilled) == 3


def test_a_tokenizer_that_stops_iteration_does_not_end_the_corpus():
    with pytest.raises(StopIteration):
        CooccurrenceTransformer(tokenizer=lambda text: next(iter(()))).fit([["a", "b"], "c d"])


@pytest.mark.parametrize("key", [slice(None), slice(1, None), slice(None, None, -1)])
def test_an_error_closes_a_line_corpus_while_its_traceback_lives(
    spilled, tmp_path, monkeypatch, key
):
    (tmp_path / "corpus.txt").write_text("\n".join(TEXTS))
    view, opened = LineCorpus(tmp_path / "corpus.txt")[key], []
    record = lambda *args, **kwargs: opened.append(open(*args, **kwargs)) or opened[-1]  # noqa: E731, SIM115
    monkeypatch.setattr(compression, "open_file", record)
    for X in view, LineCorpus(view.path):
        with pytest.raises(ZeroDivisionError) as caught:
            CooccurrenceTransformer(tokenizer=lambda text: 1 / 0).fit(X)
        assert all(file.closed for file in opened + spilled), caught
    assert len(opened) == 2


@each_learner
@pytest.mark.parametrize("room", [0, 5000, 4 * 1511 * 5 - 1])
def test_a_full_disk_is_an_error_that_says_what_to_do(spilled, make_model, room):
    model = make_model()
    message = "temporary could not take the corpus's ids.*set TMPDIR"
    with pytest.raises(OSError, match=message) as caught, disk_full_after(room):
        model.fit(TEXTS * 5)
    assert caught.value.errno == errno.EFBIG
    assert vars(model) == model.get_params()


@each_reader
@may_collapse
@pytest.mark.parametrize("fault", ["full disk", "Ctrl-C"])
def test_a_fault_while_spilling_leaves_the_earlier_fit_whole(spilled, case, fault):
    model, texts = case.make().fit(case.texts), case.texts
    before = state(model)
    for name in {"fit", "fit_transform", "partial_fit", "transform"}.intersection(dir(model)):
        if fault == "Ctrl-C":
            with pytest.raises(KeyboardInterrupt):
                getattr(model, name)(then_ctrl_c(texts))
        else:
            with pytest.raises(OSError, match="set TMPDIR"), disk_full_after(1000):
                getattr(model, name)(texts)
        assert state(model) == before
    assert len(spilled) > 1


def test_a_full_disk_stops_a_shuffled_view_likewise(spilled, tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(TEXTS))
    with pytest.raises(OSError, match=r"shuffled lines.*TMPDIR"), disk_full_after(100):
        list(LineCorpus(tmp_path / "corpus.txt")[::-1])


@pytest.mark.skipif(sys.platform == "win32", reason="Only a timer can interrupt with the GIL held.")
@pytest.mark.parametrize("document", [["a", "b"], [], "a b"], ids=["lists", "empty", "strings"])
def test_ctrl_c_stops_an_endless_reading(spilled, monkeypatch, document):
    monkeypatch.setattr(corpus, "BATCH_IDS", 2**40)  # Python code between batches would notice.
    documents = repeat(document, 100_000_000)
    with pytest.raises(KeyboardInterrupt), interrupts.ctrl_c_after(0.02):
        CooccurrenceTransformer().fit(documents)
    assert next(documents, None) is not None


def test_ctrl_c_stops_counting_between_its_tasks(spilled, monkeypatch):
    n_counted = []

    def interrupted(tokens, chosen, *arguments):
        n_counted.append(len(chosen))
        raise KeyboardInterrupt

    monkeypatch.setattr(counting, "count_neighbors", interrupted)
    with pytest.raises(KeyboardInterrupt):
        CooccurrenceTransformer(window=10**6, n_jobs=2).fit([["a", "b"] * 50_000])
    assert 0 < sum(n_counted) < 1000
    assert len(spilled) == 1


def test_one_document_of_five_million_tokens_is_read_whole():
    with EncodedCorpus(["a b " * 2_500_000], Tokenizer()) as encoded:
        assert encoded.longest_document == 5_000_000
        assert encoded.table.counts.tolist() == [2_500_000] * 2
