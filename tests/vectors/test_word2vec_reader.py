import bz2
import csv
import gzip
import lzma
import re
import tracemalloc
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from skw2v import WordVectors
from skw2v._utils.compression import open_file
from skw2v.vectors._io import word2vec_reader

WORDS = ("the", "café", "слово")
# 0x0A20200A holds the bytes of a space and a newline.
MATRIX = np.array([[0.5, -1.25], [1e-7, 3], [np.uint32(0x0A20200A).view("f4"), 0]], np.float32)
ROWS = f"the 0.5 -1.25\ncafé 1e-07 3\nслово {MATRIX[2, 0]} 0\n"
TEXT = "3 2\n" + ROWS


def binary(words=WORDS, matrix=MATRIX, header=b"3 2\n", end=b"\n"):
    words = [word if isinstance(word, bytes) else word.encode() for word in words]
    rows = zip(words, np.asarray(matrix, "<f4"), strict=True)
    return header + b"".join(word + b" " + row.tobytes() + end for word, row in rows)


@pytest.fixture(params=[1, 7, 2**18], ids="chunk={}".format)
def load(request, tmp_path, monkeypatch):
    """Loads bytes or text, in chunks that end everywhere."""
    monkeypatch.setattr(word2vec_reader, "CHUNK_BYTES", request.param)

    def load(content, name="vectors", **options):
        with open_file(tmp_path / name, "wb") as file:
            file.write(content if isinstance(content, bytes) else content.encode())
        return WordVectors.load_word2vec_format(tmp_path / name, **options)

    return load


def assert_holds(wv, words=WORDS, matrix=MATRIX):
    assert wv.words == tuple(words)
    np.testing.assert_array_equal(wv.vectors, matrix, strict=True)
    assert not wv.vectors.flags.writeable


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text + "\n",
        lambda text: text.rstrip(),
        lambda text: "\n" + text.replace("\n", "\n \n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "\t").replace("\n", "\t\t\r\n") + "\t\t\r\n",
        lambda text: text.replace("\n", "\r\n", 1),
        lambda text: text.replace("0.5", "5.00E-01"),
        lambda text: text.replace(" ", "  "),
        lambda text: text.replace("the ", "the\t").replace("\ncafé", "\n  café"),
    ],
)
def test_text_as_people_save_it(load, resave):
    assert_holds(load(resave(TEXT)))
    assert_holds(load(resave(ROWS), no_header=True))


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b""])
def test_binary_with_or_without_newlines(load, end):
    assert_holds(load(binary(end=end), binary=True))
    assert_holds(load(binary(header=b"3 2\r\n", end=end), binary=True))


@pytest.mark.parametrize("end", [b"\n", b""])
def test_a_binary_file_whose_line_ends_were_converted_is_refused(load, end):
    matrix = np.random.default_rng(0).normal(size=(9, 100))
    content = binary("abcdefghi", matrix, b"9 100\n", end).replace(b"\n", b"\r\n")
    with pytest.raises(ValueError, match="line ends were converted"):
        load(content, binary=True, unicode_errors="ignore")


@pytest.mark.parametrize("vector_size", [1, 3])
@pytest.mark.parametrize("row", range(4))
def test_a_binary_row_of_the_wrong_length_is_refused(load, row, vector_size):
    rows = [b"word%d " % i + bytes(4 * (vector_size if i == row else 2)) + b"\n" for i in range(4)]
    where = r"\d+" if row == 3 else 4 + 15 * row  # The last shows as a file of the wrong length.
    with pytest.raises(ValueError, match=f"byte {where}: "):
        load(b"4 2\n" + b"".join(rows), binary=True)


def test_gensims_tokens_with_newlines_are_not_taken_for_damage(load):
    content = binary(["the", "\n", "end\n"], end=b"")
    assert_holds(load(content, binary=True), ["the", "", "end\n"])


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_compressed_files(load, suffix):
    assert_holds(load(TEXT, "vectors.txt" + suffix))
    assert_holds(load(binary(), "vectors.bin" + suffix, binary=True))


def test_odd_words_are_kept_as_written(load):
    words = ["a\xa0b", "\x85", "a\u2028", "nan", "1", "#", '"', "a\tb", "\x0c", "\0", "", "e\u0301"]
    matrix = np.ones((12, 2), np.float32)
    rows = "".join(f"{word} 1 1\n" for word in words)
    assert_holds(load("12 2\n" + rows), words, matrix)
    assert_holds(load(rows, no_header=True), words, matrix)
    assert_holds(load(binary(words, matrix, b"12 2\n"), binary=True), words, matrix)


def test_a_word_cut_inside_a_character(load):
    cut = "слово".encode()[:-1]
    for content, options, where in [
        (TEXT.encode().replace("слово".encode(), cut), {}, "line 4"),
        (binary(["the", "café", cut]), {"binary": True}, "byte 32"),
    ]:
        with pytest.raises(ValueError, match=f"{where}: word 3.*encoding=.*unicode_errors="):
            load(content, **options)
        assert_holds(load(content, unicode_errors="ignore", **options), ["the", "café", "слов"])


def test_other_encodings_load_only_when_named(load):
    text, words = TEXT.replace("слово", "für"), ["the", "café", "für"]
    with pytest.raises(ValueError, match=r"line 3.*encoding="):
        load(text.encode("latin-1"))
    with pytest.raises(ValueError, match=r"line 1.*encoding="):
        load(text.encode("utf-16"))
    with pytest.raises(ValueError, match="not in the given encoding"):
        load(text, encoding="utf-32")
    for encoding in ("latin-1", "utf-16", "utf-8-sig"):
        assert_holds(load(text.encode(encoding), encoding=encoding), words)
    latin = binary([word.encode("latin-1") for word in words])
    assert_holds(load(latin, binary=True, encoding="latin-1"), words)


def test_a_word_listed_twice_keeps_its_first_vector(load):
    with pytest.warns(UserWarning, match="1 row.*'the' at line 3"):
        assert_holds(load(TEXT.replace("café", "the")), ["the", "слово"], MATRIX[[0, 2]])
    with pytest.warns(UserWarning, match="2 row.*'a' at byte 15"):
        assert_holds(load(binary("aaa"), binary=True), ["a"], MATRIX[:1])


def test_a_file_with_no_column_of_words_warns(load):
    with pytest.warns(UserWarning, match="Every word.*like '-0.5'"):
        load("-0.5\t1\t2\n3\t4\t5\n", no_header=True)
    with warnings.catch_warnings(action="error"):
        assert load("7 1 2\n3 4 5\n", no_header=True).words == ("7", "3")
        assert load("0.5 1 2\né 4 5\n", no_header=True).words == ("0.5", "é")


def test_a_data_frames_column_names_warn(load):
    frame = pd.DataFrame([[0.5, 1, 2], [3, 4, 5]], pd.Index(["a", "b"], name="word"))
    with pytest.warns(UserWarning, match="'word', counts up.*names the columns"):
        load(frame.to_csv(sep=" "), no_header=True)
    with warnings.catch_warnings(action="error"):
        assert load(frame.to_csv(sep=" ", header=False), no_header=True).words == ("a", "b")
        assert len(load("a 0 1 2\nb 3 4 5\nc 6 7 8\n", no_header=True)) == 3


@pytest.mark.parametrize(
    ("quoting", "example"), [(csv.QUOTE_MINIMAL, '""""'), (csv.QUOTE_NONNUMERIC, '"the"')]
)
def test_words_that_a_spreadsheet_quoted_warn(load, quoting, example):
    frame = pd.DataFrame([[0.5], [1.5]], ["the", '"'])
    with pytest.warns(UserWarning, match=f"in quotation marks, like '{example}'"):
        load(frame.to_csv(sep="\t", header=False, quoting=quoting), no_header=True)
    with warnings.catch_warnings(action="error"):
        assert load('2 1\n"the" 1\n"the 2\n').words == ('"the"', '"the')


@pytest.mark.parametrize("limit", [1, 2, 3, 10**30])
def test_limit_gives_the_first_rows(load, limit):
    for content, options in [(TEXT, {}), (ROWS, {"no_header": True}), (binary(), {"binary": True})]:
        assert_holds(load(content, limit=limit, **options), WORDS[:limit], MATRIX[:limit])


def test_limit_stops_before_later_damage(load):
    assert_holds(load("9 2\n" + ROWS + "cut 0.", limit=3))


def test_a_file_of_no_words(load):
    assert load("0 5\n").vectors.shape == load("0 5\n", binary=True).vectors.shape == (0, 5)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("\ufeff\n \n", {"no_header": True}, "is empty"),
        (TEXT[:18], {}, "line .*ends after 1 of the 3 words"),
        (TEXT[:28], {}, "line 3: expected 2 numbers after 'café'; got 1.*truncated"),
        (binary()[:-3], {"binary": True}, "byte 32: the file ends after 2 of the 3 words"),
        (TEXT.replace(" 3\n", " 3 4\n"), {}, "line 3: expected 2 numbers after 'café'; got 3"),
        (ROWS.replace(" 3\n", "\n"), {"no_header": True}, "line 2: expected 2 numbers"),
        *[
            (TEXT.replace("-1.25", bad), {}, f"line 2: '{re.escape(bad)}', after 'the', .*number.$")
            for bad in ["-1,25", "1,234.5", "−1.25", "(1.25)", "1.25-", "１", "#DIV/0!", '"1"']
        ],
        (
            ROWS.replace(" 0.5", ""),
            {"no_header": True},
            "line 2.*The first line sets the vector size",
        ),
        ("Our vectors\n\n" + ROWS, {"no_header": True}, "line 1: 'vectors', after 'Our'"),
        (TEXT + "Source: our lab\n", {}, "line 5: the file goes on"),
        (TEXT.replace(" ", ";"), {}, "expected a header.*'3;2'"),
        (ROWS.encode("utf-16"), {"no_header": True}, "line 1.*UTF-16, pass encoding="),
        (ROWS.encode("utf-16-be"), {"no_header": True}, "line 1.*UTF-16, pass encoding="),
        (binary(), {"no_header": True}, "leave out no_header.*binary=True"),
        (TEXT.replace(" 3\n", " nan\n"), {}, "line 3: 'nan', after 'café', is not a finite"),
        (TEXT.replace(" 3\n", " 1e39\n"), {}, "line 3.*'café'.*too large"),
        (binary(matrix=[[0, 0], [0, np.inf], [0, 0]]), {"binary": True}, "byte 17.*'café'.*NaN"),
        ("1 2\n" + ROWS, {}, "line 4: the file goes on after the 1 words"),
        (binary(header=b"2 2\n"), {"binary": True}, "byte 32: the file goes on"),
        ("3 0\n" + ROWS, {}, "vector size must be"),
        ("-3 2\n" + ROWS, {}, "expected a header"),
        (ROWS.replace(" ", ","), {"no_header": True}, "line 1: expected a word and its numbers"),
        ("a 1 n/a\n", {"no_header": True}, "line 1: 'n/a', after 'a', is not a finite number.$"),
        (TEXT.replace("the", "the café"), {}, "line 2.*a word cannot hold a space.$"),
        (TEXT.replace("\n", "\r"), {}, "carriage return"),
        (ROWS.replace("\n", "\r"), {"no_header": True}, "carriage return"),
        (ROWS, {}, "no_header=True"),
        (TEXT, {"no_header": True}, "leave out no_header"),
        (binary(), {}, "binary=True"),
        (binary(end=b""), {}, "binary=True"),
        (TEXT, {"binary": True}, "leave out binary"),
        (TEXT, {"binary": True, "limit": 1}, "leave out binary"),
        (binary(), {"binary": True, "no_header": True}, "is for text"),
        (binary(), {"binary": True, "encoding": "utf-16"}, "cannot be in"),
        (TEXT, {"limit": 0}, "limit must be"),
        (TEXT, {"binary": "no"}, "binary must be"),
    ],
    ids=lambda value: "" if isinstance(value, bytes | dict) else None,
)
def test_bad_files_are_refused_with_their_cause(load, content, options, cause):
    with pytest.raises(ValueError, match=cause):
        load(content, **options)


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"no_header": True}], ids=str)
def test_other_files_of_vectors_are_named(gensim, tmp_path, options):
    gensim.KeyedVectors(2).save(str(tmp_path / "pickle"))
    with zipfile.ZipFile(tmp_path / "zip archive", "w") as archive:
        archive.writestr("vectors.txt", TEXT)
    (tmp_path / "fastText model").write_bytes(np.array([793712314, 12, 300], "<i4").tobytes())
    (tmp_path / "gzip file").write_bytes(gzip.compress(TEXT.encode()))
    with open(tmp_path / "NumPy array", "wb") as file:
        np.save(file, MATRIX)
    (tmp_path / "bzip2 file").write_bytes(bz2.compress(TEXT.encode()))
    (tmp_path / "xz file").write_bytes(lzma.compress(TEXT.encode()))
    (tmp_path / "Git LFS pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f"is an? {path.name}"):
            WordVectors.load_word2vec_format(path, **options)


@pytest.mark.parametrize("header", [b"1000000000000 2\n", b"3 1000000\n", b"3 1000000000000\n"])
def test_a_headers_claim_is_not_allocated(load, header):
    tracemalloc.start()
    try:
        for content, is_binary in [(header + ROWS.encode(), False), (binary(header=header), True)]:
            with pytest.raises(ValueError, match=r"(line|byte) \d+: "):
                load(content, binary=is_binary)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_file_too_small_for_its_header_is_not_read_to_its_end(load, monkeypatch, is_binary):
    monkeypatch.setattr(word2vec_reader, "SAMPLE_ROWS", 2)
    content = binary(header=b"99 2\n") if is_binary else b"99 2\n" + ROWS.encode()
    with pytest.raises(ValueError, match=f"ends at byte {len(content)}, too soon for the 99 words"):
        load(content, binary=is_binary)
    assert_holds(load(content, binary=is_binary, limit=3))
    tight = binary("abc", np.ones((3, 9)), b"3 9\n", b"") if is_binary else "3 1\na 1\nb 1\nc 1"
    assert len(load(tight, binary=is_binary)) == 3


@pytest.mark.parametrize("is_binary", [False, True])
def test_an_endless_row_is_refused(load, monkeypatch, is_binary):
    monkeypatch.setattr(word2vec_reader, "MAX_ROW_BYTES", 5000)
    with pytest.raises(ValueError, match="longer than the limit"):
        load(b"3 2\n" + bytes(2**19), binary=is_binary)


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".gz", gzip.compress(TEXT.encode(), mtime=0)[:-12]),
        (".gz", gzip.compress(TEXT.encode(), mtime=0)[:-8] + bytes(8)),
        *[(suffix, TEXT.encode()) for suffix in (".gz", ".bz2", ".xz")],
    ],
    ids=["cut", "checksum", "not gz", "not bz2", "not xz"],
)
def test_damaged_compression_is_refused(tmp_path, suffix, content):
    (tmp_path / f"vectors{suffix}").write_bytes(content)
    with pytest.raises(ValueError, match=rf"vectors\{suffix}.*truncated"):
        WordVectors.load_word2vec_format(tmp_path / f"vectors{suffix}")


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
def test_we_read_what_gensim_writes(gensim, tmp_path, is_binary, name):
    matrix = np.random.default_rng(0).normal(size=(900, 80)).astype(np.float32)
    theirs = gensim.KeyedVectors(80)
    theirs.add_vectors([f"é{row}" for row in range(900)], matrix)
    theirs.save_word2vec_format(str(tmp_path / name), binary=is_binary)
    ours = WordVectors.load_word2vec_format(tmp_path / name, binary=is_binary)
    assert_holds(ours, theirs.index_to_key, matrix)


@pytest.mark.parametrize("gap", ["", "\r\n \n"])
@pytest.mark.parametrize("end", ["", "\n\n"])
def test_one_row_more_than_the_header_counts_is_kept(load, gap, end):
    content = "2 2\n" + ROWS.strip().replace("слово", gap + "<unk>") + end
    line = 4 + gap.count("\n")
    with pytest.warns(UserWarning, match=f"one row more.*'<unk>' at line {line}.*limit=2"):
        assert_holds(load(content), (*WORDS[:2], "<unk>"))
    with warnings.catch_warnings(action="error"):
        assert_holds(load(content, limit=2), WORDS[:2], MATRIX[:2])


def test_gensims_file_with_more_rows_than_its_header_loses_no_word(gensim, tmp_path):
    """It writes the keys 0, 1, ... twice, and its own reader would here lose the last word."""
    theirs = gensim.KeyedVectors(2)
    theirs.add_vectors([0, "a"], np.eye(2))
    theirs.save_word2vec_format(str(tmp_path / "vectors"))
    with pytest.warns(UserWarning, match="one row more|already listed"):
        ours = WordVectors.load_word2vec_format(tmp_path / "vectors")
    assert_holds(ours, ("0", "a"), theirs.vectors)


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("word2vec_c_binary.bin", {"binary": True}, (786, 200)),
        ("word2vec_c_text.txt", {}, (6, 10)),
        ("test_glove.txt", {"no_header": True}, (76, 50)),
        ("crime-and-punishment.vec", {}, (291, 5)),
    ],
)
def test_other_programs_files_load_as_in_gensim(gensim, data_folder, name, options, shape):
    path = data_folder / "vectors" / name
    ours = WordVectors.load_word2vec_format(path, **options)
    theirs = gensim.KeyedVectors.load_word2vec_format(str(path), **options)
    assert ours.vectors.shape == shape
    assert_holds(ours, theirs.index_to_key, theirs.vectors)
    with pytest.raises(ValueError, match=r"binary=True|no_header=True"):
        WordVectors.load_word2vec_format(path, binary="binary" not in options)
