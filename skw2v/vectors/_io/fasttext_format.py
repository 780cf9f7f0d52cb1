"""fastText's binary models. docs/reference.md says which are read."""

import codecs
import struct
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import spans
from skw2v._utils.atomic_write import atomic_write
from skw2v._utils.compression import FilePath, open_to_read
from skw2v._utils.validation import short_repr
from skw2v.vectors._base import Word
from skw2v.vectors._io.binary_file import CHUNK_BYTES, BinaryFile
from skw2v.vectors._subwords import MAX_BUCKETS, MAX_NGRAM, OwnRows, Subwords

MAGIC = (793712314).to_bytes(4, "little")
VERSION = 12
ARGUMENTS = struct.Struct("<12id")
#: The numbers of entries, words, labels and tokens.
DICTIONARY = struct.Struct("<iiiq")
#: After each word's closing NUL: its count, and 1 if it is a label.
ENTRY = struct.Struct("<qb")
SHAPE = struct.Struct("<qq")
NEGATIVE_SAMPLING, SKIPGRAM, SUPERVISED = 2, 2, 3
MAX_WORD_BYTES = 2**20
MAX_VECTOR_SIZE = 2**20


class Arguments(NamedTuple):
    """The fields of ARGUMENTS, with fastText's defaults for those that only its training uses."""

    vector_size: int
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negative: int = 5
    word_ngrams: int = 1
    loss: int = NEGATIVE_SAMPLING
    model: int = SKIPGRAM
    n_buckets: int = 0
    shortest: int = 0
    longest: int = 0
    rate_updates: int = 100
    sample: float = 1e-4


def is_fasttext(start: bytes) -> bool:
    """Tell a model by its first bytes. The older layout starts with its arguments."""
    if start.startswith(MAGIC) or len(start) < ARGUMENTS.size:
        return start.startswith(MAGIC)
    found = Arguments(*ARGUMENTS.unpack_from(start))
    return 1 <= found.loss <= 4 and 1 <= found.model <= 3 and found.vector_size > 0


def read_fasttext(
    path: FilePath, mmap: bool, encoding: str, unicode_errors: str
) -> tuple[list[str], NDArray[np.int64], OwnRows, Subwords | None]:
    """Give the words, counts, own rows and subwords."""
    codecs.lookup_error(unicode_errors)
    if b"<a>".decode(encoding, "replace") != "<a>":
        raise ValueError(f"A model's words cannot be in encoding={short_repr(encoding)}.")
    with open_to_read(path) as file:
        source = BinaryFile(path, file, mmap)
        arguments, is_new = _read_arguments(source)
        spellings, counts = _read_dictionary(source, is_new, arguments)
        words = _decode(path, spellings, encoding, unicode_errors)
        n_words, size = len(spellings), arguments.vector_size
        n_rows = _read_shape(source, is_new, size, "input matrix")
        if n_rows != n_words + arguments.n_buckets:
            raise source.damaged(
                f"its input matrix has {n_rows:,} rows, for {n_words:,} words and "
                f"{arguments.n_buckets:,} buckets"
            )
        rows = source.matrix((n_rows, size), "input matrix")
        source.skip(4 * size * _read_shape(source, is_new, size, "output matrix"), "output matrix")
        source.expect_end()
    shortest, subwords = max(1, arguments.shortest), None
    if arguments.n_buckets and shortest <= arguments.longest:
        name = codecs.lookup(encoding).name.removesuffix("-sig")
        subwords = Subwords(
            shortest, arguments.longest, arguments.n_buckets, None, rows[n_words:], name
        )
    return words, counts, OwnRows(spellings, rows[:n_words]), subwords


def _read_arguments(source: BinaryFile) -> tuple[Arguments, bool]:
    """Give the arguments, and whether the file has the newer layout."""
    path, start = source.path, source.peek(ARGUMENTS.size)
    if not is_fasttext(start):
        raise ValueError(
            f"{path} is not a fastText model. For word2vec's .bin or fastText's .vec, use "
            "load_word2vec_format. A compressed model's name must end in .gz, .bz2 or .xz."
        )
    if is_new := start.startswith(MAGIC):
        version = int.from_bytes(source.read(8, "header")[4:], "little")
        if version > VERSION:
            raise ValueError(
                f"{path} is in fastText's format version {version}, and this release reads up to "
                f"{VERSION}."
            )
    header = source.read(ARGUMENTS.size, "header")
    found = Arguments(*ARGUMENTS.unpack(header))
    # floret puts its mode and its number of hashes where fastText has its last two arguments.
    mode, n_hashes = struct.unpack_from("<ii", header, ARGUMENTS.size - 12)
    if mode in (1, 2) and 1 <= n_hashes <= 4:
        raise ValueError(
            f"{path} is a floret model, whose layout is not fastText's. For its word vectors, load "
            "its .vec file with load_word2vec_format."
        )
    if found.model == SUPERVISED:
        raise ValueError(
            f"{path} is a supervised model, which is a classifier; only skip-gram and CBOW models "
            "are read. For its word vectors, load its .vec file with load_word2vec_format."
        )
    if not (1 <= found.vector_size <= MAX_VECTOR_SIZE and 0 <= found.n_buckets <= MAX_BUCKETS):
        raise source.damaged(
            f"it claims {found.vector_size:,} dimensions and {found.n_buckets:,} buckets"
        )
    if found.longest > MAX_NGRAM:
        raise ValueError(
            f"{path} has n-grams of up to {found.longest:,} characters, past the limit of "
            f"{MAX_NGRAM}."
        )
    return found, is_new


def _read_dictionary(
    source: BinaryFile, is_new: bool, arguments: Arguments
) -> tuple[list[bytes], NDArray[np.int64]]:
    n_entries, n_words, n_labels, _ = DICTIONARY.unpack(source.read(DICTIONARY.size, "header"))
    if is_new and int.from_bytes(source.read(8, "header"), "little", signed=True) > 0:
        raise _quantised(source.path)  # Only quantising prunes the buckets.
    if min(n_words, n_labels) < 0 or n_entries != n_words + n_labels:
        raise source.damaged(f"it claims {n_words:,} words among {n_entries:,} entries")
    # Under a false count, a matrix of zeros would be read as millions of empty words.
    matrix_bytes = 4 * arguments.vector_size * (n_words + arguments.n_buckets)
    source.expect((1 + ENTRY.size) * n_entries + matrix_bytes, "vocabulary or the input matrix")
    spellings: list[bytes] = []
    counts: list[int] = []
    while len(counts) < n_entries:
        ahead, at = source.peek(MAX_WORD_BYTES + 1 + ENTRY.size), 0
        last = max(0, len(ahead) - ENTRY.size)
        while len(counts) < n_entries and (end := ahead.find(0, at, last)) >= 0:
            spellings.append(ahead[at:end])
            counts.append(ENTRY.unpack_from(ahead, end + 1)[0])
            at = end + 1 + ENTRY.size
        if not at:
            raise source.damaged(f"the word at byte {source.position:,} has no end")
        source.skip(at, "vocabulary")
    if min(counts, default=0) < 0:
        raise source.damaged("a count is negative")
    # Tokens that start with "__label__" are listed last, and have no rows.
    return spellings[:n_words], np.array(counts[:n_words], np.int64)


def _read_shape(source: BinaryFile, is_new: bool, vector_size: int, name: str) -> int:
    """Read the start of a matrix, and give its number of rows."""
    if is_new and source.read(1, name)[0] and name == "input matrix":
        raise _quantised(source.path)
    n_rows, n_columns = SHAPE.unpack(source.read(SHAPE.size, name))
    if n_rows < 0 or n_columns != vector_size:
        raise source.damaged(f"its {name} claims the shape ({n_rows:,}, {n_columns:,})")
    return n_rows


def _quantised(path: FilePath) -> ValueError:
    return ValueError(
        f"{path} is a quantised model (.ftz). For its word vectors, load its .vec file with "
        "load_word2vec_format."
    )


def _decode(path: FilePath, spellings: list[bytes], encoding: str, errors: str) -> list[str]:
    """Decode the words. No row is dropped, since a mapped matrix would have to be copied."""
    try:
        words = [word.decode(encoding, errors) for word in spellings]
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path} has the word {short_repr(error.object)} in row "
            f"{spellings.index(error.object):,}, which is not {encoding}. Pass encoding=, or "
            'unicode_errors="backslashreplace".'
        ) from None
    if errors == "strict" or len(set(words)) == len(words):
        return words
    escaped = [word.decode(encoding, "backslashreplace") for word in spellings]
    taken = {word for word, other in zip(words, escaped, strict=True) if word == other}
    repeats = []
    for row, word in enumerate(words):
        if word != escaped[row] and word in taken:
            words[row] = escaped[row]
            repeats.append(words[row])
        taken.add(word)
    if repeats:
        warnings.warn(
            f"With unicode_errors={errors!r}, {len(repeats):,} word(s) of {path} would repeat "
            f"another, so they are kept with escapes, as in {short_repr(repeats[0])}.",
            stacklevel=4,
        )
    return words


def write_fasttext(
    path: FilePath,
    words: Sequence[Word],
    vectors: NDArray[np.float32],
    counts: NDArray[np.int64] | None,
    subwords: Subwords | None,
) -> None:
    """Write a skip-gram model whose output embeddings are zero."""
    n_words, size = vectors.shape
    spellings = _encode(words, subwords.encoding if subwords else "utf-8")
    shortest, longest, n_buckets = subwords[:3] if subwords else (0, 0, 0)
    arguments = Arguments(size, n_buckets=n_buckets, shortest=shortest, longest=longest)
    # fastText builds its noise distribution on loading, which needs positive counts.
    numbers = [1] * n_words if counts is None else np.maximum(1, counts).tolist()
    block = 1 + CHUNK_BYTES // size
    with atomic_write(path) as file:
        file.write(MAGIC + VERSION.to_bytes(4, "little") + ARGUMENTS.pack(*arguments))
        file.write(DICTIONARY.pack(n_words, n_words, 0, min(sum(numbers), 2**63 - 1)))
        file.write((-1).to_bytes(8, "little", signed=True))  # No bucket is pruned.
        for word, count in zip(spellings, numbers, strict=True):
            file.write(word + b"\0" + ENTRY.pack(count, 0))
        file.write(b"\0" + SHAPE.pack(n_words + n_buckets, size))
        for start, stop in spans(n_words, block):
            rows = vectors[start:stop]
            file.write(_bytes(subwords.own_rows(spellings[start:stop], rows) if subwords else rows))
        for start, stop in spans(n_buckets, block):
            assert subwords is not None
            stored = subwords.rows_of(np.arange(start, stop, dtype=np.int32))
            rows = np.zeros((stop - start, size), np.float32)
            rows[stored >= 0] = subwords.vectors[stored[stored >= 0]]
            file.write(_bytes(rows))
        file.write(b"\0" + SHAPE.pack(n_words, size))
        for start, stop in spans(n_words, block):
            file.write(bytes(4 * size * (stop - start)))


def _bytes(rows: NDArray) -> bytes:
    return np.asarray(rows, "<f4").tobytes()


def _encode(words: Sequence[Word], encoding: str) -> list[bytes]:
    """Spell the words, refusing those that would not read back."""
    spellings = []
    for word in words:
        try:
            spelling = word.encode(encoding) if isinstance(word, str) else b"\0"
        except UnicodeEncodeError:
            spelling = b"\0"
        if b"\0" in spelling or len(spelling) > MAX_WORD_BYTES:
            raise ValueError(
                f"fastText's format cannot hold the word {short_repr(word)}: it takes strings in "
                f"{encoding}, without NUL, of at most {MAX_WORD_BYTES:,} bytes. `save` keeps any."
            )
        spellings.append(spelling)
    return spellings
