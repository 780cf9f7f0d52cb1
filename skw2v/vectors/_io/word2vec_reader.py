"""Reading the word2vec text and binary formats, GloVe's and fastText's ``.vec``.

The matrix grows as rows arrive, so memory follows what a file holds and never what it claims.
"""

import codecs
import re
import sys
import warnings
from itertools import islice
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.compression import FilePath, known_size, open_to_read
from skw2v._utils.validation import check_flag, check_integer, short_repr
from skw2v.vectors._base import WordIndex, first_nonfinite_row
from skw2v.vectors._io.binary_file import converted_line_ends
from skw2v.vectors._io.word2vec_diagnostics import (
    NUMBER,
    looks_binary,
    other_format,
    suspicious_signs,
)
from skw2v.vectors._io.word2vec_records import parse_binary, parse_text

CHUNK_BYTES = 2**18
MAX_ROW_BYTES = 2**26
MAX_VECTOR_SIZE = MAX_ROW_BYTES // 64
SAMPLE_BYTES = 2**16
SAMPLE_ROWS = 1000

HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})\s*")
FIELD = re.compile(rb"[^ \t\r\n]+")


def read_word2vec(
    path: FilePath, binary: bool, no_header: bool, limit: int | None, encoding: str, errors: str
) -> tuple[WordIndex, NDArray[np.float32]]:
    """Give the row of each distinct word, and the vectors, which are finite."""
    check_flag("binary", binary)
    check_flag("no_header", no_header)
    check_integer("limit", limit, 1, also=[None])
    codecs.lookup_error(errors)
    if binary and no_header:
        raise ValueError(
            "no_header=True is for text; only its header gives a binary file's vector size."
        )
    # The rows' spaces and digits are read as ASCII, which UTF-16 and its like are not.
    needs_recoding = b"0 \n".decode(encoding, "replace") != "0 \n"
    if needs_recoding and binary:
        raise ValueError(f"A binary file's words cannot be in encoding={short_repr(encoding)}.")

    with open_to_read(path) as file:
        source: Any = file
        if needs_recoding:
            source = codecs.EncodedFile(file, "utf-8", encoding, errors)
            encoding = "utf-8"
        reader_class = _BinaryReader if binary else _TextReader
        reader = reader_class(path, source, no_header, encoding, errors)
        reader.read(limit)

    words, doubts = reader.words, reader.doubts
    vectors = np.frombuffer(reader.numbers, np.float32).reshape(len(words), reader.vector_size)
    if reader.first_repeat:
        doubts.append(
            f"{path} has {reader.n_rows - len(words):,} row(s) for words already listed, the first "
            f"being {reader.first_repeat}. Each word keeps its first vector."
        )
    if not binary:
        signs = suspicious_signs(cast(dict[str, int], words), vectors, no_header)
        doubts += [f"{path}: {sign}" for sign in signs]
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=3)
    return words, vectors


class _Reader:
    """Reads chunks, and keeps the rows that a format's parser finds in them."""

    unit: str  # What `position` counts.
    ending: bytes  # What a file may lack at its end.
    number_bytes: int  # The least that a number takes.
    parse: Any

    def __init__(
        self, path: FilePath, file: IO[bytes], no_header: bool, encoding: str, errors: str
    ) -> None:
        self.path, self.file, self.encoding, self.errors = path, file, encoding, errors
        self.no_header = no_header
        self.pending = b""  # Read, but not yet parsed.
        self.position = int(self.unit == "line")  # Where `pending` starts; bytes count from 0.
        self.at_end = False
        self.vector_size = self.n_rows = 0
        self.first_repeat = ""
        self.doubts: list[str] = []  # What to warn of, once the whole file has been read.
        self.header = b""  # The first line, if it has the form of a header.
        self.words = WordIndex()  # Filled through dict's own methods, to spare a copy.
        self.numbers = bytearray()  # It grows in place, so the matrix is never held twice.

    def read(self, limit: int | None) -> None:
        promised = self.start()
        wanted = min(int(count) for count in (promised, limit, sys.maxsize) if count is not None)
        self.read_rows(min(wanted, SAMPLE_ROWS))  # A bad row says more than the file's size does.
        if promised is not None and self.n_rows == SAMPLE_ROWS:
            self.refuse_short_file(wanted, promised)
        self.read_rows(wanted)
        if promised is not None and self.n_rows < wanted:
            raise self.error(
                f"the file ends after {self.n_rows:,} of the {promised:,} words that its header "
                "promises. It is truncated, or the header is wrong."
            )
        if self.n_rows != limit:
            self.read_uncounted_row()
            self.refuse_more_rows(wanted)

    def error(self, cause: str, position: int | None = None) -> ValueError:
        return ValueError(f"{self.path}, {self.unit} {position or self.position}: {cause}")

    def refuse_short_file(self, wanted: int, promised: int) -> None:
        size = known_size(self.path, self.file)
        if size is not None and size < wanted * self.vector_size * self.number_bytes:
            raise ValueError(
                f"{self.path} ends at byte {size:,}, too soon for the {promised:,} words of vector "
                f"size {self.vector_size} that its header promises. It is truncated, or the header "
                "is wrong."
            )

    def fill(self) -> None:
        room = MAX_ROW_BYTES - len(self.pending)
        if room < 0:
            raise self.error(f"a row is longer than the limit of {MAX_ROW_BYTES:,} bytes.")
        try:
            chunk = self.file.read(max(CHUNK_BYTES, min(len(self.pending), room)))
        except UnicodeError as error:
            raise self.error(f"what follows is not in the given encoding ({error}).") from None
        except EOFError:
            raise self.error("the compressed file is truncated after this point.") from None
        self.at_end = not chunk
        self.pending += chunk or self.ending

    def peek(self, n_bytes: int) -> bytes:
        """Give the next bytes without using them up."""
        while len(self.pending) < min(n_bytes, MAX_ROW_BYTES) and not self.at_end:
            self.fill()
        return self.pending[:n_bytes]

    def first_line(self) -> bytes:
        """Drop a byte order mark and blank lines, and give the next line without using it up."""
        if self.peek(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8:
            self.drop(len(codecs.BOM_UTF8))
        self.find_line()
        if not self.pending.strip():
            raise ValueError(f"{self.path} is empty.")
        return self.pending[: self.pending.find(b"\n") + 1 or None]

    def find_line(self) -> None:
        """Drop blank lines, and read on until the next line is whole."""
        while True:
            content = len(self.pending) - len(self.pending.lstrip())
            self.drop(self.pending.rfind(b"\n", 0, content) + 1)
            if b"\n" in self.pending or self.at_end:
                return
            self.fill()

    def drop(self, n_bytes: int) -> None:
        self.position += self.pending.count(b"\n", 0, n_bytes) if self.unit == "line" else n_bytes
        self.pending = self.pending[n_bytes:]

    def start(self) -> int | None:
        """Find the vector size, and give the number of words that the header promises."""
        self.peek(1)  # The first chunk, before blank lines are dropped from it.
        start, line = self.pending, self.first_line()
        if advice := other_format(start) or other_format(line):
            raise ValueError(f"{self.path} {advice}")
        if re.search(rb"\d ?\r[^\r\n\0]", line):
            raise self.error("lines end in a carriage return alone; convert them to LF or CRLF.")
        header = HEADER.fullmatch(line)
        self.header = line if header else b""
        if self.no_header:
            promised, self.vector_size = None, len(_fields(line)) - 1
            if not self.vector_size:
                raise self.error(
                    f"expected a word and its numbers, separated by spaces; got {_show(line)}."
                )
        elif header:
            promised, self.vector_size = int(header[1]), int(header[2])
        else:
            raise self.error(
                "expected a header with the number of words and the vector size; got "
                f"{_show(line)}. For a text file without one, such as GloVe's, pass "
                "no_header=True. For UTF-16, pass encoding=."
            )
        if not 1 <= self.vector_size <= MAX_VECTOR_SIZE:
            raise self.error(
                f"the vector size must be from 1 to {MAX_VECTOR_SIZE:,}; got {_show(line)}."
            )
        self.drop(0 if self.no_header else len(line))
        return promised

    def read_rows(self, wanted: int) -> None:
        while self.n_rows < wanted:
            self.parse_pending(wanted - self.n_rows)
            if self.n_rows < wanted:
                self.refuse_bad_row()
                if self.at_end:
                    return
                self.fill()

    def parse_pending(self, n_rows: int) -> list[bytes]:
        """Keep up to `n_rows` of the rows that have been read whole, and give their words."""
        room = np.empty(len(self.pending) // 2, np.float32)  # A number takes two bytes or more.
        words, positions, used, self.position = self.parse(
            self.pending, self.vector_size, n_rows, room, self.position
        )
        self.pending = self.pending[used:]
        rows = room[: len(words) * self.vector_size].reshape(-1, self.vector_size)
        self.keep(words, positions, rows)
        return words

    def keep(self, raw_words: list[bytes], positions: list[int], rows: NDArray) -> None:
        is_new: list[bool] = []
        for raw, position in zip(raw_words, positions, strict=True):
            try:
                word = raw.decode(self.encoding, self.errors)
            except UnicodeError:
                raise self.error(
                    f"word {self.n_rows + len(is_new) + 1:,}, {_show(raw)}, is not valid "
                    f"{self.encoding}. If the file is in another encoding, pass encoding=. If "
                    "words were cut short, as the C program cuts them, pass "
                    "unicode_errors='replace' or 'ignore'.",
                    position,
                ) from None
            is_new.append(word not in self.words)
            if is_new[-1]:
                dict.setdefault(self.words, word, len(self.words))
            elif not self.first_repeat:
                self.first_repeat = f"{short_repr(word)} at {self.unit} {position}"
        if (bad := first_nonfinite_row(rows)) is not None:
            raise self.error(
                f"the vector of {_show(raw_words[bad])} holds NaN or infinity, or is too large "
                "for float32.",
                positions[bad],
            )
        self.numbers += (rows if all(is_new) else rows[is_new]).data
        self.n_rows += len(raw_words)

    def refuse_bad_row(self) -> None:
        """Raise if the parser stopped for any reason but the end of the chunk."""

    def read_uncounted_row(self) -> None:
        """Keep one sound row after those that the header counts, if the format may have one."""

    def refuse_more_rows(self, promised: int) -> None:
        # Reading to the end also has the decompressor check its checksum.
        while True:
            self.drop(len(self.pending) - len(self.pending.lstrip()))
            if self.pending:
                raise self.error(
                    f"the file goes on after the {promised:,} words of vector size "
                    f"{self.vector_size} that its header promises. Correct the header, or pass "
                    "limit= to stop there."
                )
            if self.at_end:
                return
            self.fill()


class _TextReader(_Reader):
    unit, ending, number_bytes, parse = "line", b"\n", 2, staticmethod(parse_text)

    def read_uncounted_row(self) -> None:
        self.find_line()
        line = self.position
        if words := self.parse_pending(1):
            self.doubts.append(
                f"{self.path} has one row more than its header counts, {_show(words[0])} at line "
                f"{line}. It is kept, since GloVe adds '<unk>' so. To leave it out, pass "
                f"limit={self.n_rows - 1}."
            )

    def refuse_bad_row(self) -> None:
        line, whole, _ = self.pending.partition(b"\n")
        if not whole:
            return
        word, *fields = _fields(line)
        bad = next((field for field in fields if not NUMBER.fullmatch(field)), None)
        if len(fields) != self.vector_size:
            count = len(fields) if len(fields) <= MAX_VECTOR_SIZE else f"over {MAX_VECTOR_SIZE:,}"
            cause = f"expected {self.vector_size} numbers after {_show(word)}; got {count} fields."
        else:
            cause = f"{_show(bad or line)}, after {_show(word)}, is not a finite number."
        if self.at_end:
            cause += " The file may be truncated."
        if self.no_header and self.n_rows == 1 and self.header:
            cause += " The first line looks like a header; leave out no_header=True."
        elif self.no_header and self.n_rows == 1 and len(fields) != self.vector_size:
            cause += " The first line sets the vector size."
        if (
            bad
            and len(fields) > self.vector_size
            and all(map(NUMBER.fullmatch, fields[-self.vector_size :]))
        ):
            cause += " In this format, a word cannot hold a space."
        elif self.header and self.n_rows == int(self.no_header):
            is_binary = looks_binary(self.peek(SAMPLE_BYTES), self.encoding)
            cause += " If the file is binary, pass binary=True." * is_binary
        elif not self.n_rows and b"\0" in line:
            cause += " If the file is UTF-16, pass encoding=."
        raise self.error(cause)


class _BinaryReader(_Reader):
    unit, ending, number_bytes, parse = "byte", b"", 4, staticmethod(parse_binary)
    n_unended = 0  # The rows that the next one follows with no newline between.
    first_unended = 0  # Where the first of them starts.
    last_start = last_end = 0

    def read(self, limit: int | None) -> None:
        super().read(limit)
        # A row of the wrong length shows only in that its newline is out of place. The next word
        # would lose or gain some bytes, and the rest would be read as if nothing had happened.
        n_ended = self.n_rows - 1 - self.n_unended + (self.position > self.last_end)
        if 0 < self.n_unended < n_ended:
            raise self.error(
                f"this row does not end in a newline after {self.vector_size} numbers, as most "
                "rows do. It has the wrong length, or the file is damaged.",
                self.first_unended,
            )

    def start(self) -> int | None:
        promised = super().start()
        # Any bytes pass for floats, so these two would be misread without a word of complaint.
        size = 64 * self.vector_size + SAMPLE_BYTES
        sample = self.peek(size)
        room = np.empty(len(sample) // 2 + 1, np.float32)
        lines = sample + b"\n" * (len(sample) < size)
        words, _, used, _ = parse_text(lines, self.vector_size, len(lines), room, 0)
        if len(words) > 3 or (words and b"\n" not in lines[used:]):
            raise ValueError(f"{self.path} holds text; leave out binary=True.")
        if self.header.endswith(b"\r\n") and sample.count(b"\n") == sample.count(b"\r\n"):
            words, *_ = parse_binary(sample, self.vector_size, len(sample), room, 0)
            numbers = room[: len(words) * self.vector_size].tobytes()
            if b"\r\n" in numbers or any(b"\r" in word or b"\n" in word for word in words):
                raise converted_line_ends(self.path)
        return promised

    def keep(self, raw_words: list[bytes], positions: list[int], rows: NDArray) -> None:
        if not raw_words:
            return
        starts = np.array([self.last_start, *positions])
        sizes = np.fromiter(map(len, raw_words), np.int64) + (1 + 4 * self.vector_size)
        ends = np.append(self.last_end, starts[1:] + sizes)
        unended = starts[:-1][starts[1:] == ends[:-1]]
        self.n_unended += len(unended)
        self.first_unended = self.first_unended or (int(unended[0]) if len(unended) else 0)
        self.last_start, self.last_end = int(starts[-1]), int(ends[-1])
        super().keep(raw_words, positions, rows.view("<f4").astype(np.float32, copy=False))


def _fields(line: bytes) -> list[bytes]:
    """Split a line, stopping once it has too many fields for any vector size."""
    return [field[0] for field in islice(FIELD.finditer(line), MAX_VECTOR_SIZE + 2)]


def _show(raw: bytes) -> str:
    raw = raw.rstrip(b"\r\n")
    return repr(raw[:40].decode("utf-8", "replace")) + "..." * (len(raw) > 40)
