"""Fuzz one reader of vector files, with seeded damage to small sound files.

Each file must be refused by a ValueError that names it, or give what a plain twin reads from it.
The size of the chunks, and mapping, must make no difference. Memory errors show only on the
sanitized build (docs/contributing.md).
"""

import argparse
import codecs
import itertools
import json
import random
import re
import struct
import sys
import tempfile
import time
import warnings
import zlib
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np

from skw2v import WordVectors
from skw2v._utils.compression import open_file
from skw2v.vectors._io import binary_file, fasttext_format, word2vec_reader
from skw2v.vectors._io.word2vec_records import format_numbers

sys.path.append(str(Path(__file__).parents[1] / "support"))
import plain_subwords

WORDS = ["the", "café", "слово", "😀", "nan", "1", "0.5", "#", '"', "a\tb", "\x85", "\0", "x" * 70]
PIECES = [
    *(bytes([byte]) for byte in b' \t\n\r\x0c\0\xff\xc3.-+eE019,"[]\\'),
    *(b"\r\n", b"\n\n", codecs.BOM_UTF8, b"nan", b"inf", b"1e39", b"1e-46", b"e-64", b"e65"),
    *(b"3.4028235e38", b"0" * 70, b"9" * 19, b"9" * 20, b"9" * 5000, b"1048576", b"null"),
    *(struct.pack("<f", number) for number in (np.nan, np.inf, 1e-45, 3.4e38)),
]
SIZES = [0, 1, 2, 63, 64, 128, 2**31 - 1, 2**31, 2**32, 10**12, 2**61, 2**63, 2**64 - 1]
STYLES = ["%f", "%.9g", "%r", "%.18e", "%+.25E", "%.0f"]


def sound_rows(draw):
    vector_size = draw.choice([1, 1, 2, 2, 3, 4, 7, 16, 65])
    words = draw.sample(WORDS, draw.randint(1, 6))
    size = draw.choice([0, 0, 3, 37])
    numbers = [draw.uniform(-1, 1) * 10 ** draw.uniform(-size, size) for _ in words * vector_size]
    return words, np.array(numbers, "<f4").reshape(-1, vector_size)


def damage(data, draw):
    data = bytearray(data)
    for _ in range(draw.choice([0, 1, 1, 1, 2, 3, 8])):
        at, other = (draw.randint(0, len(data)) for _ in range(2))
        length = draw.choice([0, 1, 1, 2, 4, 30])
        match draw.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + length]
            case 2:
                data[at:at] = data[other : other + draw.randint(1, 80)]
            case 3:
                data[at : at + length] = draw.randbytes(length)
            case 4:
                data = data.replace(draw.choice(PIECES[:4]), draw.choice(PIECES[:24]))
            case _:
                data[at : at + length] = draw.choice(PIECES)
    return bytes(data)


def word2vec_case(draw, binary):
    words, matrix = sound_rows(draw)
    options = {
        "binary": binary,
        "no_header": not binary and draw.random() < 0.4,
        "limit": draw.choice([None, None, None, 1, 3]),
        "encoding": draw.choice(["utf-8", "utf-8", "latin-1"]),
        "unicode_errors": draw.choice(["strict", "replace", "ignore"]),
    }
    shape = [draw.choice(SIZES) if draw.random() < 0.03 else size for size in matrix.shape]
    data = b"" if options["no_header"] else b"%d %d\n" % tuple(shape)
    end = draw.choice([b"\n", b"\r\n", b"" if binary else b" \n"])
    for word, row in zip(words, matrix, strict=True):
        text = " ".join(draw.choice(STYLES) % number for number in row.tolist())
        data += b"%b %b%b" % (word.encode(), row.tobytes() if binary else text.encode(), end)
    return damage(data, draw), options


def native_case(draw):
    """The checksums are usually made to fit, or they would hide all that lies behind them."""
    words, matrix = sound_rows(draw)
    words[0] = draw.choice([words[0], 7, -(10**30), "\ud800"])
    counts = struct.pack(f"<{len(words)}q", *range(len(words))) * draw.randint(0, 1)
    parts = [counts, json.dumps(words, ensure_ascii=False).encode("utf-8", "surrogatepass")]
    parts = [damage(p, draw) if draw.random() < 0.3 else p for p in [*parts, matrix.tobytes()]]
    vocabulary = parts[0] + parts[1]
    vocabulary += bytes(-len(vocabulary) % 64)
    fields = [1, bool(counts), *matrix.shape, len(parts[1]), 64 + len(vocabulary)]
    for index, field in enumerate(fields):
        if draw.random() < 0.05:
            wrong = draw.choice([*SIZES, field + 1, field - 1, field + 64])
            fields[index] = wrong % 2 ** (32 if index < 2 else 64)
    checksums = zlib.crc32(vocabulary), zlib.crc32(parts[2])
    header = b"\x89SKW2V\r\n" + struct.pack("<2I4Q3I", *fields, *checksums, 0)
    data = header + struct.pack("<I", zlib.crc32(header)) + vocabulary + parts[2]
    return damage(data, draw) if draw.random() < 0.2 else data, {}


def fasttext_case(draw):
    words, matrix = sound_rows(draw)
    words = [word.replace("\0", "</s>") for word in words]
    fields = "size", "model", "n_buckets", "n_entries", "n_words", "n_rows", "n_outputs", "count"
    claims = {name: draw.choice([-1, *SIZES[:7]]) for name in fields if draw.random() < 0.02}
    lengths = draw.choice([(0, 0), (1, 1), (2, 4), (3, 6), (5, 2)])
    rows = np.vstack([matrix, matrix[: draw.randint(0, 6)]])
    data = plain_subwords.model_bytes(words, rows, lengths, is_new=draw.random() < 0.7, **claims)
    return damage(data, draw) if draw.random() < 0.7 else data, {}


def plain_fasttext(data):
    is_new = data.startswith(fasttext_format.MAGIC)
    size, *_, n_buckets, shortest, longest, _ = struct.unpack_from("<12i", data, 8 * is_new)
    n_entries, n_words = struct.unpack_from("<2i", data, 56 + 8 * is_new)
    words, at = [], 76 + 16 * is_new
    for _ in range(n_entries):
        words.append(data[at : data.index(0, at)])
        at += len(words[-1]) + 10
    words = [word.decode() for word in words[:n_words]]
    rows = np.frombuffer(data, "<f4", (n_words + n_buckets) * size, at + 16 + is_new)
    lengths = (max(1, shortest), longest) if n_buckets else (1, 0)
    vectors = [plain_subwords.vector(w, words, rows.reshape(-1, size), lengths) for w in words]
    return tuple(words), np.array(vectors, "<f4").reshape(-1)


def plain_word2vec(data, binary, no_header, limit, encoding, unicode_errors):
    """Read a file that is taken to be sound. Gives the words and the vectors' bytes."""
    data = data.removeprefix(codecs.BOM_UTF8)
    data = data[re.match(rb"(\s*\n)?", data).end() :]
    first, _, rest = data.partition(b"\n")
    if no_header:
        n_words, vector_size, rest = None, len(re.findall(rb"[^ \t\r]+", first)) - 1, data
    else:
        n_words, vector_size = map(int, first.split())
        n_words += not binary  # Text may have a row that its header does not count.
    rows = plain_binary_rows(rest, vector_size) if binary else plain_text_rows(rest, vector_size)
    found = {}
    for word, row in itertools.islice(rows, min({n_words, limit, sys.maxsize} - {None})):
        found.setdefault(word.decode(encoding, unicode_errors), row)
    return tuple(found), b"".join(found.values())


def plain_binary_rows(data, vector_size):
    row = re.compile(rb"(?:\r?\n)*+([^ ]*) (.{%d})" % (4 * vector_size), re.DOTALL)
    return (found.groups() for found in row.finditer(data))


def plain_text_rows(data, vector_size):
    numbers = rb"((?:[ \t]+[-+]?(?:\d+\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?){%d})" % vector_size
    for line in filter(None, (line.rstrip(b" \t\r") for line in data.split(b"\n"))):
        found = re.fullmatch(rb"([^ ]*+)" + numbers, line)
        word, text = (found or re.fullmatch(rb"[ \t]*([^ \t]*)" + numbers, line)).groups()
        yield word, np.array([float(number) for number in text.split()]).astype("<f4").tobytes()


def plain_native(data):
    has_counts, n_words, _, words_bytes, vectors_offset = struct.unpack_from("<I4Q", data, 12)
    text = data[64 + 8 * n_words * has_counts :][:words_bytes].decode("utf-8", "surrogatepass")
    return tuple(json.loads(text)), data[vectors_offset:]


def outcome(load, path, **options):
    """Give the words and the vectors' bytes, or None for a refusal."""
    try:
        wv = load(path, **options)
    except ValueError as error:
        if str(path) in str(error):
            return None
        raise
    return wv.words, wv.vectors.astype("<f4").tobytes()


def check(reader, seed, folder):
    """Try the file that `seed` stands for, and tell whether it was read."""
    draw = random.Random(seed)
    native = reader == "native"
    if native:
        (data, options), module, load = native_case(draw), binary_file, WordVectors.load
    elif reader == "fasttext":
        data, options = fasttext_case(draw)
        module, load = binary_file, WordVectors.load_fasttext_format
    else:
        data, options = word2vec_case(draw, reader == "binary")
        module, load = word2vec_reader, WordVectors.load_word2vec_format

    path = Path(folder, "vectors")
    path.write_bytes(data)
    found = outcome(load, path, **options)
    if found and reader == "fasttext":
        words, numbers = plain_fasttext(data)
        assert found[0] == words
        tolerance = 1e-6 * np.abs(numbers).max(initial=1e-30)
        np.testing.assert_allclose(np.frombuffer(found[1], "<f4"), numbers, atol=tolerance)
        assert outcome(load, path, mmap=True) == found
    elif found:
        assert found == (plain_native(data) if native else plain_word2vec(data, **options))
        numbers = np.frombuffer(found[1], "<f4").astype(np.float32)
        assert np.array(format_numbers(numbers).split(), "<f4").tobytes() == found[1]
        assert np.isfinite(numbers).all()
    if native:  # Mapped vectors are not checked, so they may load where the other does not.
        assert outcome(load, path, mmap=True) == found or not found

    if draw.random() < 0.1:
        path = path.with_suffix(draw.choice([".gz", ".gz", ".bz2"]))
        with open_file(path, "wb", compresslevel=1) as file:
            file.write(data)
    with patch.object(module, "CHUNK_BYTES", draw.randint(1, 64)):
        assert outcome(load, path, **options) == found
    if path.suffix:
        path.write_bytes(damage(path.read_bytes(), draw))
        # Only its end has the checksum, and a limit stops before that.
        assert outcome(load, path, **options) in (None, found) or options.get("limit")
    return bool(found)


def fuzz(reader, seeds):
    """Count the files that were read, and those refused."""
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        for seed in seeds:
            try:
                counts["read" if check(reader, seed, folder) else "refused"] += 1
            except Exception as error:
                error.add_note(f"To repeat this: {reader} --seed {seed} --seconds 0")
                raise
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=["text", "binary", "native", "fasttext"])
    parser.add_argument("--seconds", type=float, default=600, help="of processor time")
    parser.add_argument("--seed", type=int, default=0, help="of the first file")
    options = parser.parse_args()
    start = time.process_time()

    def has_time(seed):
        return seed == options.seed or time.process_time() - start < options.seconds

    counts = fuzz(options.reader, itertools.takewhile(has_time, itertools.count(options.seed)))
    seconds = time.process_time() - start
    print(f"{options.reader}: {counts.total():,} files in {seconds:.0f} s, {dict(counts)}")
