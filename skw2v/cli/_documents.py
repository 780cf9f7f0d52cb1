"""Reading documents, and turning them into rows for `skw2v map`."""

import argparse
import warnings
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v import DocumentPooler, Word2VecTransformer
from skw2v.cli import _files, _options
from skw2v.cli._table import clean, is_named
from skw2v.cli._table_files import open_table

TRAINING = {
    "vector_size": "the number of dimensions of a word vector",
    "window": "the context words on each side of a word",
    "min_count": "rarer words get no vector",
    "epochs": "passes over the documents",
}
#: The estimator's, but for two: a small file needs its rare words, and they tell its topics apart.
DEFAULTS = {"vector_size": 100, "window": 5, "min_count": 2, "epochs": "auto", "pooling": "idf"}
MIN_COVERAGE = 0.5
NEEDS_SPACES = "Text in a script without spaces must first be split into words."


class Documents(NamedTuple):
    texts: list[str]
    places: list[int]  # Each one's row or line in the file.
    columns: dict[str, list[str]]  # All of the file's, in its order.
    text_columns: list[str]
    label_column: str | None = None


def add_options(parser: Any) -> None:
    parser.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="map the documents in this column, by name or by number from 1; repeat it to join "
        "several, such as a title and a body",
    )
    parser.add_argument(
        "--vectors",
        type=Path,
        metavar="FILE",
        help="pool these word vectors (default: learn some from the documents)",
    )
    parser.add_argument(
        "--vectors-format",
        choices=_files.VECTOR_FORMATS,
        metavar="NAME",
        help=f"{', '.join(_files.VECTOR_FORMATS)} (default: by the suffix of --vectors)",
    )
    model = Word2VecTransformer().set_params(**DEFAULTS)
    _options.add_parameters(parser, model, {"pooling": "mean, idf or sif"} | TRAINING)
    parser.add_argument("--keep-case", action="store_true", help="don't lower-case the text")


def read_lines(options: argparse.Namespace) -> Documents:
    """Read a document from each line that is not blank."""
    lines = enumerate(map(str.strip, _files.read_lines(options.input, options.encoding)), 1)
    found = dict(islice(((number, line) for number, line in lines if line), options.limit))
    texts = list(found.values())
    return Documents(texts, list(found), {"line": list(map(str, found)), "text": texts}, ["text"])


def read_column(options: argparse.Namespace) -> Documents:
    """Read a document from each row of a table."""
    with open_table(options.input, options) as table:
        chosen, label = list(map(table.find, options.text_column)), table.label(options)
        frame = table.read((), ".").iloc[: options.limit]
        if table.delimiter and not options.header and not options.no_header:
            _check_numbered([table.names[n] for n in chosen], options.text_column)
        wanted = {*table.kept(options), *chosen, label}
    names: dict[int, str] = {}
    for n, name in enumerate(table.names):
        if n in wanted and (name or n in (*chosen, label) or frame[n].notna().any()):
            names[n] = unused_name(name or f"column {n + 1}", names.values())
    columns = {
        name: [cell.replace("\r\n", "\n").strip() for cell in frame[n].fillna("").tolist()]
        for n, name in names.items()
    }
    if label is not None and label not in chosen:
        columns[names[label]] = list(map(clean, columns[names[label]]))
    parts = zip(*(columns[names[n]] for n in chosen), strict=True)
    return Documents(
        ["\n".join(filter(None, cells)) for cells in parts],
        frame.index.tolist(),
        columns,
        [names[n] for n in chosen],
        None if label is None else names[label],
    )


def _check_numbered(names: list[str], given: list[str]) -> None:
    """A column that is chosen by its number may have no name, and would lose its first text."""
    for name, flag in zip(names, given, strict=True):
        if name and not is_named(name, flag):
            message = (
                f"{name[:40]!r} stands where the name of column {flag} should be. Pass --no-header "
                "if it is a document, or --header if it is a name."
            )
            if len(name.split()) > 2 or len(name) > 30:
                raise ValueError(message)
            warnings.warn(message, stacklevel=2)


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def embed(documents: Documents, options: argparse.Namespace) -> NDArray[np.float32]:
    """Give each document a row, which is zero if none of its words has a vector."""
    texts, source = documents.texts, options.input
    if (n_texts := sum(map(bool, texts))) < 2:
        raise ValueError(f"A map needs at least 2 documents; {source} has {n_texts}.")
    with warnings.catch_warnings():  # Rows of zeros are reported below, by their place in the file.
        warnings.filterwarnings("ignore", ".*(rows are|row is) zeros")
        rows = _pool(texts, options) if options.vectors else _train(texts, options)
    unknown = np.flatnonzero(~rows.any(axis=1))
    if len(rows) - len(unknown) < 2:
        raise ValueError(f"Fewer than 2 documents of {source} have a word with a vector.")
    if len(unknown):
        unit = "line" if options.format in ("lines", "jsonl") else "row"
        warnings.warn(
            f"{len(unknown):,} of the {len(rows):,} documents are empty or have no word with a "
            f"vector, and get no place on the map. The first is in {unit} "
            f"{documents.places[unknown[0]]}."
            + f" {NEEDS_SPACES}"
            * (10 * len(unknown) > len(rows)),
            stacklevel=2,
        )
    return rows


def _train(texts: list[str], options: argparse.Namespace) -> NDArray[np.float32]:
    model = Word2VecTransformer(
        lowercase=not options.keep_case,
        **{name: getattr(options, name) for name in DEFAULTS},
        **_options.run_parameters(options),
    )
    try:
        return model.fit_transform(texts)
    except ValueError as error:  # Its advice on token lists and tokenisers is for Python.
        message, is_cut, _ = str(error).partition("If the text is not split")
        message = message.replace("X has", f"{options.input} has")
        raise ValueError(message + NEEDS_SPACES * bool(is_cut)) from error


def _pool(texts: list[str], options: argparse.Namespace) -> NDArray[np.float32]:
    reading = argparse.Namespace(  # The other flags for files speak of the documents' file.
        format=options.vectors_format,
        no_header=False,
        encoding="utf-8",
        unicode_errors=options.unicode_errors,
    )
    _options.announce(options, f"Reading {options.vectors}")
    try:
        words = _files.read_vectors(options.vectors, reading, None)
    except ValueError as error:
        message = str(error).replace("--format", "--vectors-format")
        message = message.replace("pass encoding=", "convert it to UTF-8")
        raise ValueError(message.replace("no_header=True", "--vectors-format glove")) from error
    pooler = DocumentPooler(
        words, pooling=options.pooling, lowercase=not options.keep_case, n_jobs=options.n_jobs
    )
    rows = pooler.fit_transform(texts)
    if (share := pooler.vocabulary_coverage(texts).tokens) < MIN_COVERAGE:
        warnings.warn(
            f"Only {share:.0%} of the documents' words are in {options.vectors}. If it keeps "
            "capitals, pass --keep-case; or leave out --vectors to learn new ones.",
            stacklevel=2,
        )
    return rows
