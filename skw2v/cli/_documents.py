"""Reading documents, and turning them into rows for `skw2v map`."""

import argparse
import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from skw2v import DocumentPooler, Word2VecTransformer
from skw2v.cli import _embeddings, _files, _options
from skw2v.cli._shown_numbers import shown_decimal
from skw2v.cli._table import Table, are_sentences, clean, is_name, is_named, is_text
from skw2v.cli._train import PARAMETERS

TRAINING = {name: PARAMETERS[name] for name in ("vector_size", "window", "min_count", "epochs")}
#: The estimator's, but for two: a small file needs its rare words, and they tell its topics apart.
DEFAULTS = {"vector_size": 100, "window": 5, "min_count": 2, "epochs": "auto", "pooling": "idf"}
MIN_COVERAGE = 0.5


class Documents(NamedTuple):
    texts: list[str] | None  # Only a table of embeddings may have none.
    places: list[int]  # Each one's row or line in the file.
    columns: dict[str, list[str]]  # Those for the output, in the file's order.
    text_columns: list[str]
    label_column: str | None = None
    left_out: Sequence[str] = ()
    embeddings: NDArray[np.float32] | None = None
    decimal: str = "."  # The sign in `columns`, where 1.234 may be read in two ways.


def add_options(parser: Any) -> None:
    _options.add_columns(
        parser,
        "--text-column",
        "map the documents in this column, by name or by number from 1; repeat it to join "
        "several, such as a title and a body",
    )
    parser.add_argument(
        "--vectors",
        type=Path,
        metavar="FILE",
        help="pool these word vectors (default: learn some from the documents)",
    )
    _files.add_vector_format(parser, "--vectors-format")
    model = Word2VecTransformer().set_params(**DEFAULTS)
    _options.add_parameters(parser, model, {"pooling": "mean, idf or sif"} | TRAINING)
    parser.add_argument("--keep-case", action="store_true", help="don't lower-case the text")


def read_lines(options: argparse.Namespace) -> Documents:
    """Read a document from each line that is not blank."""
    lines = enumerate(map(str.strip, _files.read_lines(options.input, options.encoding)), 1)
    found = dict(islice(((number, line) for number, line in lines if line), options.limit))
    texts = list(found.values())
    return Documents(texts, list(found), {"line": list(map(str, found)), "text": texts}, ["text"])


def read_columns(table: Table, embedded: int | None, options: argparse.Namespace) -> Documents:
    """Read a document from each row of a table, with its vector if `embedded` is a column."""
    chosen, label = list(map(table.find, options.text_column)), table.label(options)
    kept = [n for n in table.kept(options) if n != embedded]
    if not chosen:
        chosen, label = _text_and_label(table, kept, label)
    elif table.delimiter and not options.header and not options.no_header:
        _check_numbered([table.names[n] for n in chosen], options.text_column)
    is_unchecked = table.delimiter and not options.text_column and not options.no_header
    if is_unchecked and _embeddings.LIST_OF_NUMBERS.fullmatch(table.names[cast(int, embedded)]):
        raise ValueError(f"row {table.header_row} holds numbers, not names. Pass --no-header.")
    is_csv = _files.output_suffix(options.output, ".csv") == ".csv"
    wanted = {*(kept if is_csv else table.shown(options)), *chosen, label} - {None, embedded}
    frame = table.read(set(range(len(table.names))) - wanted, ".").iloc[: options.limit]
    cells, names = table.texts(frame, cast(set[int], wanted)), table.unique_names()
    for n in (*chosen, label):
        if n is not None and n not in cells:
            raise ValueError(f"{table.title(n)} has no text.")
    if label is not None and label not in chosen:
        cells[label] = list(map(clean, cells[label]))
    parts = zip(*(cells[n] for n in chosen), strict=True)
    return Documents(
        ["\n".join(filter(None, texts)) for texts in parts] if chosen else None,
        frame.index.tolist(),
        {names[n]: column for n, column in cells.items()},
        [names[n] for n in chosen],
        None if label is None else names[label],
        table.others({*wanted, embedded, *map(table.find, options.ignore_column)}),
        None if embedded is None else _embeddings.stack(frame[embedded], table.title(embedded)),
        shown_decimal(table, cells, options),
    )


def _text_and_label(
    table: Table, kept: list[int], label: int | None
) -> tuple[list[int], int | None]:
    """Beside embeddings, find the one column of documents, or else the one of names."""
    texts = [n for n in kept if n != label and is_text(table.samples[n])]
    named = [n for n in texts if is_named(table.names[n], "text")]
    if len(found := named or [n for n in texts if are_sentences(table.samples[n])]) == 1:
        return found, label
    return [], texts[0] if label is None and len(texts) == 1 else label


def _check_numbered(names: list[str], given: list[str]) -> None:
    """A column that is chosen by its number may have no name, and would lose its first text."""
    for name, flag in zip(names, given, strict=True):
        if name and not is_named(name, flag):
            message = (
                f"{name[:40]!r} stands where the name of column {flag} should be. Pass --no-header "
                "if it is a document, or --header if it is a name."
            )
            if not is_name(name):
                raise ValueError(message)
            warnings.warn(message, stacklevel=2)


def embed(documents: Documents, options: argparse.Namespace) -> NDArray[np.float32]:
    """Give each document a row, which is zero if it has no embedding or no word with a vector."""
    rows, texts, source = documents.embeddings, documents.texts or [], options.input
    lack = "no word with a vector" if rows is None else "no embedding"
    if rows is None:
        if (n_texts := sum(map(bool, texts))) < 2:
            raise ValueError(f"A map needs at least 2 documents; {source} has {n_texts}.")
        with warnings.catch_warnings():  # Rows of zeros are reported below, by their place.
            warnings.filterwarnings("ignore", ".*(rows are|row is) zeros")
            rows = _pool(texts, options) if options.vectors else _train(texts, options)
    unknown = np.flatnonzero(~rows.any(axis=1))
    if len(rows) - len(unknown) < 2:
        raise ValueError(f"A map needs at least 2 documents, but those of {source} have {lack}.")
    if len(unknown):
        unit = "line" if options.format in ("lines", "jsonl") else "row"
        warnings.warn(
            f"{len(unknown):,} of the {len(rows):,} documents are empty or have {lack}, and get "
            f"no place on the map. The first is in {unit} {documents.places[unknown[0]]}.",
            stacklevel=2,
        )
    return rows


def word_flags(options: argparse.Namespace) -> list[str]:
    """Name the flags given that ask for vectors to be made from the words."""
    changed = [name for name, value in DEFAULTS.items() if getattr(options, name) != value]
    given = [name for name in ("vectors", "vectors_format", "keep_case") if vars(options)[name]]
    return given + changed


def _train(texts: list[str], options: argparse.Namespace) -> NDArray[np.float32]:
    model = Word2VecTransformer(
        lowercase=not options.keep_case,
        **{name: getattr(options, name) for name in DEFAULTS},
        **_options.run_parameters(options),
    )
    try:
        return model.fit_transform(texts)
    except ValueError as error:  # Its advice on token lists and tokenisers is for Python.
        message = str(error).partition("If the text is not split")[0]
        raise ValueError(message.replace("X has", f"{options.input} has")) from error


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
