"""The format of `save` and `load`, which docs/reference.md specifies.

Every later release must read versions 1 and 2, so change nothing here but by adding a version.
"""

import json
import struct
import zlib
from collections.abc import Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.memory import round_up
from skw2v._utils.atomic_write import atomic_write
from skw2v._utils.compression import FilePath, open_to_read
from skw2v.vectors._base import Word
from skw2v.vectors._io.binary_file import CHUNK_BYTES, BinaryFile, converted_line_ends
from skw2v.vectors._subwords import MAX_BUCKETS, MAX_NGRAM, Subwords

# The first byte is not text, and the last two show whether line ends were converted.
MAGIC = b"\x89SKW2V\r\n"
#: Version 2 adds subwords. Vectors that have none are written as version 1.
VERSION = 2
LAYOUT = struct.Struct("<8sIIQQQQII4x")
SUBWORDS_LAYOUT = struct.Struct("<IIII36sII")
HEADER_BYTES = LAYOUT.size + 4  # of either header, with the checksum that follows it
ALIGNMENT = 64
MAX_VECTOR_SIZE = 2**31 - 1


class Header(NamedTuple):
    """The fields of LAYOUT."""

    magic: bytes
    version: int
    has_counts: int
    n_words: int
    vector_size: int
    words_bytes: int
    vectors_offset: int
    vocabulary_checksum: int
    vectors_checksum: int


class SubwordsHeader(NamedTuple):
    """The fields of SUBWORDS_LAYOUT."""

    shortest: int
    longest: int
    n_buckets: int
    n_rows: int
    encoding: bytes
    buckets_checksum: int
    vectors_checksum: int


def write_native(
    path: FilePath,
    words: Sequence[Word],
    vectors: NDArray,
    counts: NDArray | None,
    subwords: Subwords | None,
) -> None:
    """Write the header, the counts, the words, the vectors and any subwords."""
    # With escapes, two lone surrogates in a row would read back as one character.
    text = json.dumps(words, ensure_ascii=False, separators=(",", ":"))
    encoded = text.encode("utf-8", "surrogatepass")
    vocabulary = (b"" if counts is None else counts.astype("<i8").tobytes()) + encoded
    vocabulary += bytes(-len(vocabulary) % ALIGNMENT)
    numbers = _bytes_of(vectors)
    header = Header(
        magic=MAGIC,
        version=1 if subwords is None else 2,
        has_counts=counts is not None,
        n_words=len(words),
        vector_size=vectors.shape[1],
        words_bytes=len(encoded),
        vectors_offset=HEADER_BYTES + len(vocabulary),
        vocabulary_checksum=zlib.crc32(vocabulary),
        vectors_checksum=zlib.crc32(numbers),
    )
    with atomic_write(path) as file:
        file.write(_with_checksum(LAYOUT.pack(*header)) + vocabulary)
        _write_chunks(file, numbers)
        if subwords is not None:
            file.write(bytes(-len(numbers) % ALIGNMENT))
            _write_subwords(file, subwords)


def _write_subwords(file: IO[bytes], subwords: Subwords) -> None:
    has_all = len(subwords.vectors) == subwords.n_buckets
    buckets = b"" if has_all else np.asarray(subwords.buckets, "<i4").tobytes()
    buckets += bytes(-len(buckets) % ALIGNMENT)
    numbers = _bytes_of(subwords.vectors)
    header = SubwordsHeader(
        *subwords[:3],
        len(subwords.vectors),
        subwords.encoding.encode(),
        zlib.crc32(buckets),
        zlib.crc32(numbers),
    )
    file.write(_with_checksum(SUBWORDS_LAYOUT.pack(*header)) + buckets)
    _write_chunks(file, numbers)


def _bytes_of(matrix: NDArray) -> memoryview:
    return np.asarray(matrix, "<f4").reshape(-1).view(np.uint8).data


def _with_checksum(fields: bytes) -> bytes:
    return fields + zlib.crc32(fields).to_bytes(4, "little")


def _write_chunks(file: IO[bytes], numbers: memoryview) -> None:
    for start in range(0, len(numbers), CHUNK_BYTES):
        file.write(numbers[start : start + CHUNK_BYTES])


def read_native(
    path: FilePath, mmap: bool
) -> tuple[list[Word], NDArray, NDArray | None, Subwords | None]:
    """Give the words, vectors, counts and subwords."""
    with open_to_read(path) as file:
        source = BinaryFile(path, file, mmap)
        header = _read_header(source)
        words, counts = _read_vocabulary(source, header)
        shape = header.n_words, header.vector_size
        vectors = source.matrix(shape, "embedding matrix", header.vectors_checksum)
        subwords = _read_subwords(source, header.vector_size) if header.version == 2 else None
        source.expect_end()
    if subwords and not all(isinstance(word, str) for word in words):
        raise source.damaged("it has subwords, and a word that is an integer")
    return words, vectors, counts, subwords


def _read_subwords(source: BinaryFile, vector_size: int) -> Subwords:
    padding = -source.position % ALIGNMENT
    raw = source.read(padding + HEADER_BYTES, "subwords' header")
    if raw != bytes(padding) + _with_checksum(bytes(raw[padding:-4])):
        raise source.damaged("the subwords' header fails its checksum")
    header = SubwordsHeader(*SUBWORDS_LAYOUT.unpack_from(raw, padding))
    shortest, longest, n_buckets, n_rows = header[:4]
    encoding = header.encoding.rstrip(b"\0").decode("ascii", "replace")
    if not (
        1 <= shortest <= longest <= MAX_NGRAM
        and max(1, n_rows) <= n_buckets <= MAX_BUCKETS
        and _is_encoding(encoding)
    ):
        raise source.damaged("the fields of the subwords' header are impossible")
    n_listed = n_rows if n_rows < n_buckets else 0
    raw = source.read(round_up(4 * n_listed, ALIGNMENT), "list of buckets", header.buckets_checksum)
    buckets = np.frombuffer(raw, "<i4", n_listed).astype(np.int32)
    if (np.diff(buckets, prepend=-1, append=n_buckets) <= 0).any():
        raise source.damaged("its buckets are not in order")
    vectors = source.matrix((n_rows, vector_size), "subword matrix", header.vectors_checksum)
    stored = buckets if n_rows < n_buckets else None
    return Subwords(shortest, longest, n_buckets, stored, vectors, encoding)


def _is_encoding(name: str) -> bool:
    try:
        return "<a>".encode(name) == b"<a>"
    except (LookupError, ValueError):
        return False


def _read_header(source: BinaryFile) -> Header:
    path, raw = source.path, source.peek(HEADER_BYTES)
    if raw.startswith((MAGIC[:-2] + b"\n", MAGIC[:-2] + b"\r\r\n")):
        raise converted_line_ends(path)
    if not raw.startswith(MAGIC):
        raise ValueError(
            f"{path} was not written by WordVectors.save. For word2vec, GloVe and fastText "
            "vectors, use load_word2vec_format, and for a fastText model load_fasttext_format. "
            "Pickles, such as gensim's own files, are never opened: export those with gensim's "
            "save_word2vec_format."
        )
    header = Header(*LAYOUT.unpack_from(source.read(HEADER_BYTES, "header")))
    if header.version > VERSION:
        raise ValueError(
            f"{path} is in format version {header.version}, and this release reads up to "
            f"{VERSION}. Upgrade skw2v."
        )
    if raw != _with_checksum(raw[:-4]):
        raise source.damaged("the header fails its checksum")
    needed = HEADER_BYTES + 8 * header.n_words * header.has_counts + header.words_bytes
    is_placed = header.vectors_offset >= needed and header.vectors_offset % ALIGNMENT == 0
    is_known = header.version >= 1 and header.has_counts <= 1
    if not (is_placed and is_known and 1 <= header.vector_size <= MAX_VECTOR_SIZE):
        raise source.damaged("the header's fields are impossible")
    return header


def _read_vocabulary(source: BinaryFile, header: Header) -> tuple[list[Word], NDArray | None]:
    n_bytes = header.vectors_offset - HEADER_BYTES
    raw = source.read(n_bytes, "vocabulary", header.vocabulary_checksum)
    start = 8 * header.n_words * header.has_counts
    try:
        text = raw[start : start + header.words_bytes].decode("utf-8", "surrogatepass")
        words: Any = json.loads(text)
    except (ValueError, RecursionError):
        words = None
    is_list = isinstance(words, list) and set(map(type, words)) <= {str, int}
    if not is_list or len(words) != header.n_words:
        raise source.damaged(f"it does not list {header.n_words:,} words")
    if not header.has_counts:
        return words, None
    counts = np.frombuffer(raw[:start], "<i8").astype(np.int64)
    if (counts < 0).any():
        raise source.damaged("a count is negative")
    return words, counts
