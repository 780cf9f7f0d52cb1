"""The files that commands read and write. A suffix names the format."""

import argparse
import os
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from skw2v import LineCorpus, WordVectors
from skw2v._utils.atomic_write import check_replaceable, descriptor_of
from skw2v._utils.compression import OPENERS, is_compressed, open_file

VECTOR_FORMATS = ("word2vec", "word2vec-binary", "glove", "fasttext", "skw2v")
#: A fastText model ends in .bin too, and is told by its first bytes.
VECTOR_SUFFIXES = {
    ".bin": "word2vec-binary",
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".skw2v": "skw2v",
}


def suffix_of(path: Path) -> str:
    """Return the suffix that names the format, which comes before that of any compression."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in OPENERS else name.suffix


def output_suffix(path: Path, default: str) -> str:
    """Return the suffix that names the output's format. A stream such as /dev/stdout has none."""
    return suffix_of(path) or ("" if descriptor_of(path) is None else default)


def check_output(path: Path, suffixes: Collection[str], source: Path) -> None:
    """Refuse, before the work is done, an output that could not or should not be written."""
    if output_suffix(path, next(iter(suffixes))) not in suffixes:
        raise ValueError(f"{path} names no format. End it in one of {', '.join(suffixes)}.")
    if path.is_file() and path.samefile(source):
        raise ValueError(f"{path} is the input, and would be lost. Choose another --output.")
    if (descriptor := descriptor_of(path)) is not None:
        if not path.exists():
            raise ValueError(f"{path} cannot be written: descriptor {descriptor} is not open.")
        return
    if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"{path} is a folder or is read-only. Choose another --output.")
    try:
        check_replaceable(path)
    except OSError as error:
        raise ValueError(f"{path} cannot be written: {error.strerror}.") from None


def read_corpus(path: Path, encoding: str, pretokenized: bool = False) -> Iterator[str | list[str]]:
    """Yield the lines that are not blank, from a file or from a pipe such as /dev/stdin."""
    lines = filter(str.strip, read_lines(path, encoding))
    if (first := next(lines, None)) is None:
        raise ValueError(f"{path} is empty.")
    for line in chain([first], lines):
        yield line.split() if pretokenized else line


def read_lines(path: Path, encoding: str) -> Iterable[str]:
    read: Any = LineCorpus if path.is_file() else decoded_lines
    return read(path, encoding=encoding)


def decoded_lines(path: Path, encoding: str) -> Iterator[str]:
    with open_file(path, "rt", encoding=encoding) as lines:
        n_read = 0
        try:
            for line in lines:
                n_read += 1
                yield line.removesuffix("\n")
        except UnicodeDecodeError as error:  # It holds the block that was being decoded.
            before = error.object[: error.start].decode(error.encoding, "replace")
            line_number = n_read + 1 + len(re.findall("\r\n?|\n", before))
            raise wrong_encoding(f"Line {line_number} of {path}", encoding, error) from error
        except UnicodeError as error:
            raise wrong_encoding(path, encoding, error) from error


def wrong_encoding(place: Path | str, encoding: str, error: UnicodeError) -> ValueError:
    name, reason = encoding.removesuffix("-sig"), getattr(error, "reason", error)
    return ValueError(
        f"{place} is not {name} text ({reason}). Pass its encoding, "
        "such as --encoding cp1252 or --encoding utf-16."
    )


def add_vector_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-header",
        action="store_true",
        help="the first line is data, as in GloVe's files",
    )
    parser.add_argument(
        "--unicode-errors",
        choices=["strict", "replace", "ignore", "backslashreplace"],
        default="strict",
        help="what to do with a vector file's words that cannot be decoded (default: strict)",
    )


def add_vector_format(parser: argparse.ArgumentParser, flag: str) -> None:
    text = f"{', '.join(VECTOR_FORMATS)} (default: by the vector file's suffix)"
    parser.add_argument(flag, choices=VECTOR_FORMATS, metavar="NAME", help=text)


def read_vectors(path: Path, arguments: argparse.Namespace, limit: int | None) -> WordVectors:
    """Read a file's first `limit` words, or all if they have subwords.

    Without `arguments.format`, a file with an unknown suffix is taken for text.
    """
    kind = arguments.format or VECTOR_SUFFIXES.get(suffix_of(path))
    decoding = {
        "encoding": arguments.encoding.removesuffix("-sig"),  # The reader drops any such mark.
        "unicode_errors": arguments.unicode_errors,
    }
    if kind not in ("skw2v", "fasttext"):
        binary, no_header = kind == "word2vec-binary", arguments.no_header or kind == "glove"
        try:
            return WordVectors.load_word2vec_format(
                path, limit=limit, binary=binary, no_header=no_header, **decoding
            )
        except ValueError as error:
            if not str(error).endswith("WordVectors.load_fasttext_format."):  # It ends in .bin too.
                message = str(error).replace("pass binary=True", "pass --format word2vec-binary")
                message = message.replace("leave out binary=True", "pass --format word2vec")
                message = message.replace("open it with WordVectors.load", "pass --format skw2v")
                raise ValueError(message) from error
    if kind == "skw2v":
        whole = WordVectors.load(path)
    else:
        whole = WordVectors.load_fasttext_format(path, mmap=not is_compressed(path), **decoding)
    if limit is None or whole.subwords:
        return whole
    return WordVectors(whole.words[:limit], whole[whole.words[:limit]])


def write_vectors(words: WordVectors, path: Path) -> None:
    if suffix_of(path) == ".skw2v":
        words.save(path)
    elif suffix_of(path) == ".bin" and words.subwords:
        words.save_fasttext_format(path)
    else:
        words.save_word2vec_format(path, binary=suffix_of(path) == ".bin")
