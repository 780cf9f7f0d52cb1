"""The inputs of `skw2v map`: telling their format, and reading each as rows of numbers."""

import argparse
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.compression import open_to_read
from skw2v.cli import _documents, _files, _graphs, _tables
from skw2v.cli._table_files import TABLE_FORMATS

FORMATS = (*TABLE_FORMATS, "lines", *_files.VECTOR_FORMATS, "npy", "npz", "mtx")
BY_SUFFIX = _files.VECTOR_SUFFIXES | {
    **{f".{name}": name for name in (*TABLE_FORMATS, "npy", "npz", "mtx")},
    ".tsv": "csv",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
DEFAULT_WORDS = 5_000
COLUMN_FLAGS = ("text_column", "label_column", "ignore_column")
CSV_FLAGS = ("delimiter", "decimal", "no_quoting", "header", "skip_rows", "skip_footer")
AS_TABLE = r"If it is a table saved as text, pass --format csv or --delimiter '\t'."
AS_LINES = "If it has a document on each line, pass --format lines."


def settle_format(options: argparse.Namespace) -> None:
    """Set `options.format`, and refuse the flags that do not apply to it."""
    path, given = options.input, options.format
    found = given or BY_SUFFIX.get(_files.suffix_of(path))
    is_txt = _files.suffix_of(path) == ".txt"
    if options.edges:
        unused = ("format", "metric", *COLUMN_FLAGS, "decimal", "no_quoting", "skip_rows")
        _refuse(options, (*unused, "skip_footer"), "does not apply to --edges.")
        found = "edges"
    elif not given and (options.delimiter or (is_txt and options.text_column)):
        found = "csv"
    elif not given and is_txt and options.vectors:
        found = "lines"
    if found in ("jsonl", "parquet"):
        _refuse(options, (*CSV_FLAGS, "no_header"), f"is for delimited tables, not for {found}.")
    elif found not in ("csv", "edges"):
        reason = f"is for tables, and {path} is not named as one. {AS_TABLE}"
        _refuse(options, COLUMN_FLAGS + CSV_FLAGS, reason)
    if found is None:
        raise ValueError(
            f"{path} names no format that can be mapped. Save a table as .csv, or pass --format "
            f"with one of {', '.join(FORMATS)}. For a list of edges, pass --edges."
        )
    options.format = found

    changed = [
        name for name, value in _documents.DEFAULTS.items() if getattr(options, name) != value
    ]
    if not holds_documents(options):
        reason = "is for documents. Pass --text-column, or --format lines."
        _refuse(options, ("vectors", "vectors_format", "keep_case", *changed), reason)
    elif "precomputed" in (options.affinity, options.metric):
        raise ValueError("precomputed is for a square matrix, not for documents.")
    elif options.vectors:
        reason = "is for training, which --vectors replaces."
        _refuse(options, tuple(name for name in changed if name in _documents.TRAINING), reason)
    else:
        _refuse(options, ("vectors_format",), "needs --vectors.")


def holds_documents(options: argparse.Namespace) -> bool:
    return options.format == "lines" or bool(options.text_column)


def _refuse(options: argparse.Namespace, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if getattr(options, name):
            raise ValueError(f"--{name.replace('_', '-')} {reason}")


def read_rows(options: argparse.Namespace) -> tuple[Any, list[str] | None]:
    """Give the rows of any input but documents, and their labels if they have any."""
    path, limit = options.input, options.limit
    rows: Any
    labels: list[str] | None = None
    if options.format in _files.VECTOR_FORMATS:
        return _read_words(options)
    if options.format == "edges":
        rows, labels = _graphs.read_edges(path, options)
    elif options.format in TABLE_FORMATS:
        rows, labels = _tables.read_table(path, options)
    elif options.format == "npy":
        rows = _read_array(options)
    else:
        rows = _graphs.read_sparse(path, is_npz=options.format == "npz")
    return rows[:limit], labels and labels[:limit]


def _read_words(options: argparse.Namespace) -> tuple[NDArray, list[str]]:
    n_words = options.limit or DEFAULT_WORDS
    try:
        words = _files.read_vectors(options.input, options, n_words)
    except ValueError as error:
        if _files.suffix_of(options.input) != ".txt":
            raise
        # Excel gives this suffix to a table with tabs.
        raise ValueError(f"{error} {AS_TABLE} {AS_LINES}") from error
    if options.limit is None and len(words) >= n_words:
        print(f"Using the first {DEFAULT_WORDS:,} words; --limit changes that.")
    return words[words.words[:n_words]], [str(word) for word in words.words[:n_words]]


def _read_array(options: argparse.Namespace) -> NDArray:
    path = options.input
    with open_to_read(path) as file:
        try:
            # Not the file itself, whose descriptor NumPy would read past the decompressor.
            rows = np.lib.format.read_array(io.BytesIO(file.read()), allow_pickle=False)
        except ValueError as error:
            raise ValueError(f"{path} is not a .npy array of numbers: {error}") from None
    if rows.ndim != 2 or rows.dtype.kind not in "biuf":
        raise ValueError(f"{path} must hold a 2-D array of numbers; got {rows.dtype} {rows.shape}.")
    if len(bad := np.flatnonzero(~np.isfinite(rows[: options.limit]).all(axis=1))):
        raise ValueError(f"{path} has NaN or infinity in the row at index {bad[0]}.")
    return rows
