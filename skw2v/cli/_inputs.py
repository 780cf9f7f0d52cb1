"""The inputs of `skw2v map`: telling their format, and reading each as rows of numbers."""

import argparse
import inspect
import io
import zlib
from functools import partial
from typing import Any
from zipfile import BadZipFile

import numpy as np
import scipy.sparse as sp
from scipy.io import mmread

from skw2v._utils.compression import open_to_read
from skw2v.cli import _documents, _embeddings, _files, _graphs, _tables
from skw2v.cli._options import announce, refuse
from skw2v.cli._table import Rows
from skw2v.cli._table_files import TABLE_FORMATS, open_table

# The argument came with SciPy 1.15, and later versions warn without it.
_AS_ARRAY = {"spmatrix": False} if "spmatrix" in inspect.signature(mmread).parameters else {}
#: Each format's reader, which unpickles nothing, and what an error calls the format.
MATRICES: dict[str, tuple[Any, str]] = {
    "npy": (np.lib.format.read_array, "a .npy array of numbers"),
    "npz": (sp.load_npz, "a sparse matrix from scipy.sparse.save_npz"),
    "mtx": (partial(mmread, **_AS_ARRAY), "a sparse matrix in the Matrix Market format"),
}
_DAMAGED = BadZipFile, EOFError, KeyError, OverflowError, TypeError, ValueError, zlib.error
FORMATS = (*TABLE_FORMATS, "lines", *_files.VECTOR_FORMATS, *MATRICES)
BY_SUFFIX = _files.VECTOR_SUFFIXES | {
    **{f".{name}": name for name in (*TABLE_FORMATS, *MATRICES)},
    ".tsv": "csv",
    ".ndjson": "jsonl",
}
DEFAULT_WORDS = 5_000
PAGE_FLAGS = ("show_column", "show_all_columns")
COLUMN_FLAGS = ("text_column", "label_column", "ignore_column", "embedding_column", *PAGE_FLAGS)
CSV_FLAGS = ("delimiter", "decimal", "no_quoting", "header", "skip_rows", "skip_footer")
AS_TABLE = r"If it is a table saved as text, pass --format csv or --delimiter '\t'."
AS_LINES = "If it has a document on each line, pass --format lines."


def settle_format(options: argparse.Namespace) -> None:
    """Set `options.format`, and refuse the flags that do not apply to it."""
    path, given = options.input, options.format
    found = given or ("parquet" if path.is_dir() else BY_SUFFIX.get(_files.suffix_of(path)))
    is_txt = _files.suffix_of(path) == ".txt"
    if options.edges:
        unused = ("format", "metric", *COLUMN_FLAGS, "decimal", "skip_rows", "skip_footer")
        refuse(options, unused, "does not apply to --edges.")
        found = "edges"
    elif not given and found != "xlsx" and (options.delimiter or (is_txt and options.text_column)):
        found = "csv"
    elif not given and is_txt and options.vectors:
        found = "lines"
    if found != "xlsx":
        refuse(options, ("sheet",), "is for .xlsx workbooks.")
    if _files.suffix_of(options.output) != ".html":
        refuse(options, PAGE_FLAGS, "is for a page. End --output in .html.")
    if found == "xlsx":
        refuse(options, ("delimiter", "no_quoting"), "is for delimited tables, not for xlsx.")
    elif found in ("json", "jsonl", "parquet"):
        refuse(options, (*CSV_FLAGS, "no_header"), f"is for delimited tables, not for {found}.")
    elif found not in ("csv", "edges"):
        reason = f"is for tables, and {path} is not named as one. {AS_TABLE}"
        refuse(options, COLUMN_FLAGS + CSV_FLAGS, reason)
    if found is None:
        raise ValueError(
            f"{path} names no format that can be mapped. Save a table as .csv, or pass --format "
            f"with one of {', '.join(FORMATS)}. For a list of edges, pass --edges."
        )
    options.format = found

    flags = _documents.word_flags(options)
    if options.embedding_column:
        refuse(options, flags, "is for pooling words, which --embedding-column replaces.")
    elif found != "lines" and not options.text_column:
        refuse(options, flags, "is for documents. Pass --text-column, or --format lines.")
    elif options.vectors:
        reason = "is for training, which --vectors replaces."
        refuse(options, [name for name in flags if name in _documents.TRAINING], reason)
    else:
        refuse(options, ("vectors_format",), "needs --vectors.")


def read(options: argparse.Namespace) -> Rows | _documents.Documents:
    """Read the input, whose format is settled."""
    path = options.input
    if options.format == "lines" or options.text_column:
        announce(options, f"Reading {path}")
    if options.format == "lines":
        return _documents.read_lines(options)
    if options.format in _files.VECTOR_FORMATS:
        return _read_words(options)
    if options.format == "edges":
        return Rows(*_graphs.read_edges(path, options))
    if options.format in MATRICES:
        return Rows(_read_matrix(options))
    with open_table(path, options) as table:
        embedded = _embeddings.find_column(table, options, bool(_documents.word_flags(options)))
        if embedded is not None:
            print(f"Using the embeddings in {table.title(embedded)}.")
        if options.text_column or embedded is not None:
            return _documents.read_columns(table, embedded, options)
        return _tables.read_numbers(table, options)


def _read_words(options: argparse.Namespace) -> Rows:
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
    return Rows(words[words.words[:n_words]], [str(word) for word in words.words[:n_words]])


def _read_matrix(options: argparse.Namespace) -> Any:
    path, (load, kind) = options.input, MATRICES[options.format]
    with open_to_read(path) as file:
        # Not the file itself, whose descriptor NumPy would read past the decompressor.
        content = io.BytesIO(file.read())
    try:
        rows = load(content)
        if hasattr(rows, "check_format"):  # SciPy would follow a damaged index out of bounds.
            rows.check_format(full_check=True)
        rows = rows if options.format == "npy" else sp.csr_array(rows)
    except _DAMAGED as error:
        raise ValueError(f"{path} is not {kind}: {error}") from None
    if rows.ndim != 2 or rows.dtype.kind not in "biuf":
        raise ValueError(f"{path} must hold a 2-D array of numbers; got {rows.dtype} {rows.shape}.")
    if sp.issparse(rows):
        if not np.isfinite(rows.data).all():
            raise ValueError(f"{path} has NaN or infinity.")
    elif len(bad := np.flatnonzero(~np.isfinite(rows[: options.limit]).all(axis=1))):
        raise ValueError(f"{path} has NaN or infinity in the row at index {bad[0]}.")
    return rows
