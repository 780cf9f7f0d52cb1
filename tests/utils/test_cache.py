"""A cache knows its inputs by content, keeps to its size, and survives a damaged folder."""

import errno
import pickle

import numpy as np
import pytest
import scipy.sparse as sp

from skw2v._utils import cache_stores
from skw2v._utils.cache import Cache
from skw2v._utils.cache_stores import DiskStore, Entry, MemoryStore

pytestmark = pytest.mark.sharing

SQUARE = np.arange(4.0).reshape(2, 2)
VALUE = {"rows": np.arange(3000.0), "more": [sp.csr_array(SQUARE), np.float32(0.1), 0.1, None, "é"]}


def test_different_inputs_have_different_keys():
    inputs = [
        *([SQUARE], [SQUARE.T], [SQUARE.T.copy()], [SQUARE.ravel()], [SQUARE.view(np.int64)]),
        *([SQUARE[:, ::-1]], [SQUARE[0], SQUARE[1]], [SQUARE.ravel()[:1], SQUARE.ravel()[1:]]),
        *(
            [sp.csr_array(SQUARE)],
            [sp.csr_array(SQUARE.T)],
            [sp.csr_array(SQUARE, shape=(2, 2)) * 2],
        ),
        *(["a", "b"], ["ab"], [["a"], "b"], ["\ud800"], [1], ["1"], [True], [None], [0.1]),
        *([np.float32(0.1)], [np.zeros(0)], [np.zeros((0, 2))]),
    ]
    cache = Cache(MemoryStore())
    keys = [cache.given(*values).key for values in inputs]
    assert len(set(keys)) == len(inputs)
    assert keys == [cache.given(*pickle.loads(pickle.dumps(values))).key for values in inputs]


@pytest.mark.parametrize("value", [len, object(), np.array([{}]), np.random.RandomState(0)])
def test_an_input_with_no_content_shares_nothing(value):
    assert Cache(MemoryStore()).given(value).given(1).store is None


def test_a_slice_of_rows_is_known_by_its_order_in_memory():
    rows, cache = np.arange(12.0).reshape(4, 3), Cache(MemoryStore())
    assert cache.given(np.asfortranarray(rows)[:2]).key != cache.given(rows[:2]).key


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_value_comes_back_whole_and_is_read_only_if_shared(on_disk, tmp_path):
    cache = Cache(DiskStore(tmp_path) if on_disk else MemoryStore())
    for found in (cache.get("name", lambda: VALUE), cache.get("name", None)):
        assert Entry.of(found).digest() == Entry.of(VALUE).digest()
        assert list(map(type, found["more"])) == list(map(type, VALUE["more"]))
        assert on_disk or not found["rows"].flags.writeable
        assert on_disk or not found["more"][0].data.flags.writeable


def test_a_view_counts_as_the_array_that_it_keeps_alive():
    cache, whole = Cache(MemoryStore()), np.zeros(10**5)
    cache.get("name", lambda: whole[:1])
    assert whole.nbytes < cache.store.n_bytes < 2 * whole.nbytes


def test_a_value_that_is_too_large_is_not_copied(monkeypatch):
    monkeypatch.setattr(cache_stores, "MAX_BYTES", 10**4)
    cache = Cache(MemoryStore())
    cache.put("name", np.broadcast_to(np.zeros(10**4), (10**12, 10**4)))  # No copy would fit.
    assert cache.find("name") is None


def test_the_entry_used_longest_ago_makes_room(monkeypatch):
    monkeypatch.setattr(cache_stores, "MAX_BYTES", 2.5 * Entry.of(VALUE).n_bytes)
    cache = Cache(MemoryStore())
    for name in "abac":
        cache.get(name, lambda: VALUE)
    assert len(cache.get("too large", lambda: np.zeros(10**5))) == 10**5
    assert [name for name in ("a", "b", "c", "too large") if cache.find(name)] == ["a", "c"]
    assert cache.store.n_bytes <= cache_stores.MAX_BYTES


def test_a_cut_or_damaged_entry_is_never_read_wrongly(tmp_path):
    cache, digest = Cache(DiskStore(tmp_path)), Entry.of(VALUE).digest()
    cache.put("name", VALUE)
    (path,) = tmp_path.rglob("entry")
    whole, n_missed = path.read_bytes(), 0
    for at in np.r_[0:1100:7, 1100 : len(whole) : 499, len(whole) - 600 : len(whole) : 7]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            found = cache.find("name")
            n_missed += found is None
            assert found is None or Entry.of(found).digest() == digest  # A header has padding.
    assert n_missed > 0
    path.write_bytes(b"")
    cache.get("name", lambda: VALUE)
    assert path.read_bytes() == whole


def test_an_entry_under_another_key_is_not_read(tmp_path):
    store = DiskStore(tmp_path)
    store.put("a", Entry.of(VALUE))
    (folder,) = tmp_path.rglob("a")
    folder.rename(folder.with_name("b"))
    assert store.get("b") is None


def test_reading_an_entry_runs_no_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    cache = Cache(DiskStore(tmp_path))
    cache.put("name", VALUE)
    (path,) = tmp_path.rglob("entry")
    for write in (pickle.dump, lambda value, file: np.save(file, np.array([value]))):
        with open(path, "wb") as file:
            write(Touch(), file)
        assert cache.find("name") is None
    assert not (tmp_path / "touched").exists()


def test_a_full_disk_costs_no_result(tmp_path, monkeypatch):
    def fail(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cache_stores, "write_array", fail)
    with pytest.warns(UserWarning, match="memory could not write to .*No space left"):
        assert Cache(DiskStore(tmp_path)).get("name", lambda: 7) == 7
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [".gitignore"]
