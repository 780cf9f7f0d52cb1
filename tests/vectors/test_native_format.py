import gzip
import pickle
import struct
import sysconfig
import tracemalloc
import zlib
from pathlib import Path

import joblib
import numpy as np
import pytest
from plain_subwords import bucket

from skw2v import WordVectors

WV = WordVectors(["é b", 7], [[1, 2, 3], [4, 5, -6]], counts=[2**40, 0])


def version_1(words='["é b",7]', counts=(2**40, 0), numbers=(1, 2, 3, 4, 5, -6), **overrides):
    """Lay a file out as docs/reference.md specifies. Users hold such files: never change this."""
    vocabulary = struct.pack(f"<{len(counts)}q", *counts) + words.encode()
    vocabulary += bytes(-len(vocabulary) % 64)
    matrix = struct.pack(f"<{len(numbers)}f", *numbers)
    fields = {
        "version": 1,
        "has_counts": bool(counts),
        "n_words": 2,
        "vector_size": 3,
        "words_bytes": len(words.encode()),
        "vectors_offset": 64 + len(vocabulary),
    } | overrides
    checksums = zlib.crc32(vocabulary), zlib.crc32(matrix)
    header = b"\x89SKW2V\r\n" + struct.pack("<2I4Q3I", *fields.values(), *checksums, 0)
    return header + struct.pack("<I", zlib.crc32(header)) + vocabulary + matrix


def version_2(buckets=(1, 3), words='["é b","7"]', **overrides):
    """The same for a file with subwords."""
    listed = struct.pack(f"<{len(buckets)}i", *buckets)
    listed += bytes(-len(listed) % 64)
    rows = struct.pack("<6f", 6, 0, 0, 0, 12, 0)
    fields = {"shortest": 1, "longest": 1, "n_buckets": 4, "n_rows": 2, "encoding": b"utf-8"}
    checksums = zlib.crc32(listed), zlib.crc32(rows)
    header = struct.pack("<4I36s2I", *(fields | overrides).values(), *checksums)
    start = version_1(words, version=2)
    start += bytes(-len(start) % 64)
    return start + header + struct.pack("<I", zlib.crc32(header)) + listed + rows


def assert_same(loaded, saved):
    assert loaded.words == saved.words
    assert list(map(type, loaded.words)) == list(map(type, saved.words))
    np.testing.assert_array_equal(loaded.vectors, saved.vectors, strict=True)
    np.testing.assert_array_equal(loaded.counts, saved.counts, strict=True)
    assert not loaded.vectors.flags.writeable


@pytest.mark.parametrize("mmap", [False, True, "r"])
def test_version_1_is_read_and_written(tmp_path, mmap):
    (tmp_path / "old").write_bytes(version_1())
    assert_same(WordVectors.load(tmp_path / "old", mmap=mmap), WV)
    WV.save(tmp_path / "new")
    assert (tmp_path / "new").read_bytes() == version_1()


@pytest.mark.parametrize("mmap", [False, True])
def test_version_2_is_read_and_written(tmp_path, mmap):
    (tmp_path / "old").write_bytes(version_2())
    loaded = WordVectors.load(tmp_path / "old", mmap=mmap)
    assert_same(loaded, WordVectors(["é b", "7"], WV.vectors, WV.counts))
    assert [bucket(letter, 4) for letter in "abd"] == [0, 1, 3]
    assert loaded["abd"].tolist() == [2, 4, 0]
    loaded.save(tmp_path / "new")
    assert (tmp_path / "new").read_bytes() == version_2()


@pytest.mark.parametrize(
    ("claims", "message"),
    [
        ({"shortest": 0}, "impossible"),
        ({"longest": 65}, "impossible"),
        ({"n_buckets": 1}, "impossible"),
        ({"encoding": b"utf-16"}, "impossible"),
        ({"n_rows": 3, "buckets": (1, 2, 3)}, "inside the subword matrix"),
        ({"buckets": (3, 1)}, "not in order"),
        ({"buckets": (1, 4)}, "not in order"),
        ({"words": '["a",7]'}, "integer"),
    ],
)
def test_false_subwords_are_refused_though_their_checksums_fit(tmp_path, claims, message):
    (tmp_path / "v").write_bytes(version_2(**claims))
    with pytest.raises(ValueError, match=message):
        WordVectors.load(tmp_path / "v")


@pytest.mark.parametrize("mmap", [False, True])
def test_a_file_that_release_0_1_saved_still_opens(mmap):
    """Never write this file again. A new version of the format gets a file of its own."""
    words = ["the", "new york", "слово", "😀\n", "7", 7]
    saved = WordVectors(words, np.arange(-9, 9).reshape(6, 3) / 7, [2**40, 5, 4, 3, 2, 0])
    assert_same(WordVectors.load(Path(__file__).with_name("version_1.skw2v"), mmap=mmap), saved)


def test_words_that_are_easily_confused_stay_apart(tmp_path):
    wv = WordVectors(["\ud83d\ude00", "😀", "a\0", "a", "", "7", 7, -(10**30)], np.eye(8))
    wv.save(tmp_path / "vectors")
    assert_same(WordVectors.load(tmp_path / "vectors"), wv)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_a_compressed_file_loads_but_cannot_be_mapped(tmp_path, suffix):
    WV.save(tmp_path / f"vectors{suffix}")
    assert_same(WordVectors.load(tmp_path / f"vectors{suffix}"), WV)
    with pytest.raises(ValueError, match="compressed"):
        WordVectors.load(tmp_path / f"vectors{suffix}", mmap=True)


def test_queries_do_not_copy_mapped_vectors(tmp_path):
    # Without the GIL, starting a thread takes a megabyte or more, so the matrix must be large.
    size = 4000 if sysconfig.get_config_var("Py_GIL_DISABLED") else 1000
    wv = WordVectors(range(2000), np.random.default_rng(0).random((2000, size), np.float32))
    wv.save(tmp_path / "vectors")
    tracemalloc.start()
    try:
        mapped = WordVectors.load(tmp_path / "vectors", mmap=True)
        nearest = mapped.most_similar(5)
        mapped.most_similar_cosmul([1, 2], [3])
        mapped.most_similar_batch([1, 2])
        assert tracemalloc.get_traced_memory()[1] < wv.vectors.nbytes / 8
    finally:
        tracemalloc.stop()
    assert nearest == wv.most_similar(5)


def test_mapped_vectors_can_be_pickled_and_saved_over_their_own_file(tmp_path):
    WV.save(tmp_path / "vectors")
    mapped = WordVectors.load(tmp_path / "vectors", mmap=True)
    mapped.save(tmp_path / "vectors")
    assert_same(WordVectors.load(tmp_path / "vectors"), WV)
    WordVectors(["other"], [[1]]).save(tmp_path / "vectors")
    assert_same(pickle.loads(pickle.dumps(mapped)), WV)


def test_worker_processes_map_the_file_only_while_it_is_the_same(tmp_path):
    def sent(wv):
        look = joblib.delayed(lambda wv: (type(wv.vectors), wv.vectors.tolist()))
        return joblib.Parallel(2, backend="loky")([look(wv)])[0]

    WV.save(tmp_path / "vectors")
    mapped = WordVectors.load(tmp_path / "vectors", mmap=True)
    assert sent(mapped) == (np.memmap, WV.vectors.tolist())
    WordVectors(WV.words, -WV.vectors, WV.counts).save(tmp_path / "vectors")
    assert sent(mapped) == (np.ndarray, WV.vectors.tolist())
    (tmp_path / "vectors").unlink()
    assert sent(mapped) == (np.ndarray, WV.vectors.tolist())


def test_every_cut_and_every_changed_byte_is_noticed(tmp_path):
    whole = version_1()
    for at in range(len(whole)):
        changed = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        for content, mmap in [(whole[:at], False), (whole[:at], True), (changed, False)]:
            (tmp_path / "vectors").write_bytes(content)
            with pytest.raises(ValueError, match=r"damaged|not written by|format version"):
                WordVectors.load(tmp_path / "vectors", mmap=mmap)


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (version_1(version=3), "version 3.*Upgrade"),
        (version_1(vector_size=2**60), "impossible"),
        (version_1(n_words=10**12), "impossible"),
        (version_1(version=0), "impossible"),
        (version_1().replace(b"\n", b"\r\n"), "line ends were converted"),
        (version_1().replace(b"\r\n", b"\n"), "line ends were converted"),
        (version_1(words='["a"]'), "does not list 2 words"),
        (version_1(words='["a",1.5]'), "does not list"),
        (version_1(words="[" * 100_000), "does not list"),
        (version_1(words='["a","a"]'), "'a' is listed 2 times"),
        (version_1(counts=(1, -1)), "negative"),
        (version_1(numbers=(1, 2, 3, 4, 5, np.nan)), "vector of 7.*NaN"),
        (b"2 3\na 1 2 3\nb 4 5 6\n", "use load_word2vec_format"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_unsound_files_are_refused_by_the_first_query(tmp_path, content, cause, mmap):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        WordVectors.load(tmp_path / "vectors", mmap=mmap).most_similar("é b")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (version_1() + b"\0", "goes on after byte 152"),
        (version_1(vector_size=2**30), "ends at byte 152, inside the embedding matrix"),
        (version_1(vectors_offset=2**60), "ends at byte 152, inside the vocabulary"),
    ],
    ids=["longer", "vector_size", "offset"],
)
@pytest.mark.parametrize(("name", "mmap"), [("v", False), ("v", True), ("v.gz", False)])
def test_a_file_of_the_wrong_length_is_refused(tmp_path, content, cause, name, mmap):
    (tmp_path / name).write_bytes(gzip.compress(content) if name == "v.gz" else content)
    with pytest.raises(ValueError, match=cause):
        WordVectors.load(tmp_path / name, mmap=mmap)


def test_a_pickle_is_never_opened(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "vectors").write_bytes(pickle.dumps(Marker()))
    with pytest.raises(ValueError, match="Pickles"):
        WordVectors.load(tmp_path / "vectors")
    assert not (tmp_path / "ran").exists()


def test_the_other_loader_points_here(tmp_path):
    WV.save(tmp_path / "vectors")
    with pytest.raises(ValueError, match=r"open it with WordVectors\.load"):
        WordVectors.load_word2vec_format(tmp_path / "vectors", binary=True)


def test_a_writable_mapping_is_refused(tmp_path):
    with pytest.raises(ValueError, match="mmap must be"):
        WordVectors.load(tmp_path / "vectors", mmap="r+")
