"""`skw2v map`."""

import argparse
import csv
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler

from skw2v import SNE
from skw2v._utils.atomic_write import atomic_write
from skw2v._utils.compression import open_to_read
from skw2v._utils.optional import import_optional
from skw2v._utils.validation import check_integer
from skw2v.cli import _files, _graphs, _options, _tables
from skw2v.cli._pictures import save_picture
from skw2v.metrics import mean_neighbor_preservation
from skw2v.plot import EmbeddingDisplay

PARAMETERS = {
    "method": "tsne, wtsne, asne or ssne",
    "perplexity": "the effective number of neighbours, or several, such as 30,300",
    "affinity": "precomputed if the input is a square matrix of similarities",
    "neighbors": "how they are searched: exact or approximate",
    "max_iter": "the maximum number of iterations",
    "exaggeration": "multiplies the attraction; above 1 it gives tighter clusters",
    "dof": "the output kernel's degrees of freedom; above 3 dimensions, 2 keeps more neighbours",
}
#: Each format, and the package of the extra that it needs.
FORMATS = {".html": "plotly", ".png": "matplotlib", ".svg": "matplotlib", ".csv": None}
DEFAULT_WORDS = 5_000
SCORED_ROWS = 2_000
#: More distinct labels are drawn as text, since `EmbeddingDisplay.plot` would give them no legend.
MAX_CLASSES = 40
#: A spreadsheet runs a cell that starts so, unless the cell is a plain number.
FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)([\t\r\n]|\s*[-+=@－＋＝＠])")

Reader = Callable[[argparse.Namespace], tuple[Any, list[str] | None]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        type=Path,
        metavar="INPUT",
        help="word vectors (.bin, .txt, .vec, .skw2v), an array (.npy), a sparse matrix (.npz, "
        ".mtx), a table (.csv, .tsv), or a graph's edges",
    )
    _options.add_output(parser, ".html for a web page, .png or .svg for a picture, or .csv")
    _options.add_parameters(parser, SNE(), PARAMETERS)
    parser.add_argument(
        "--n-components",
        type=int,
        default=2,
        metavar="N",
        help="dimensions: 2 or 3 for a page or picture, any number for .csv (default: 2)",
    )
    parser.add_argument(
        "--metric",
        help="such as manhattan, jaccard, or precomputed for a square matrix of distances "
        "(default: cosine for word vectors, else euclidean)",
    )
    parser.add_argument(
        "--edges",
        action="store_true",
        help="the input is a graph: on each line two nodes and, optionally, a weight",
    )
    parser.add_argument(
        "--standardize",
        action="store_true",
        help="give each column mean 0 and variance 1, so that its unit does not matter",
    )
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help=f"map only the first N rows (default: {DEFAULT_WORDS:,} words, or all other rows)",
    )
    _files.add_vector_options(parser)
    _options.add_encoding(parser)
    _options.add_run_options(parser)
    _tables.add_options(parser.add_argument_group("tables"))


def run(arguments: argparse.Namespace) -> None:
    """Draw a map of word vectors, an array, a table or a graph."""
    source, output, kind = arguments.input, arguments.output, _files.suffix_of(arguments.output)
    source.stat()
    _files.check_output(output, FORMATS, source)
    if package := FORMATS[kind]:
        import_optional(package)
    if arguments.limit is not None:
        check_integer("limit", arguments.limit, 2)
    check_integer("n_components", arguments.n_components, 1)
    if package and arguments.n_components not in (2, 3):
        raise ValueError(
            f"A page or picture has 2 or 3 dimensions, not {arguments.n_components}. Write a .csv."
        )
    if arguments.edges:
        arguments.affinity = "precomputed"
    is_square = "precomputed" in (arguments.affinity, arguments.metric)
    read = _choose_reader(source, arguments)
    are_words = read is _read_words
    rows, labels = read(arguments)
    if is_square and rows.shape[0] == arguments.limit:
        rows = rows[:, : arguments.limit]
    if rows.shape[0] < 2:
        raise ValueError(f"A map needs at least 2 rows; {source} has {rows.shape[0]}.")
    if arguments.standardize:
        if is_square:
            raise ValueError("--standardize is for columns of features, not for a graph.")
        # Centring would fill a sparse matrix, and changes no Euclidean distance.
        rows = StandardScaler(with_mean=not sp.issparse(rows)).fit_transform(rows)
    if isinstance(arguments.perplexity, str) and "," in arguments.perplexity:
        arguments.perplexity = list(map(_options.number_or_word, arguments.perplexity.split(",")))

    sne = SNE(
        arguments.n_components,
        metric=arguments.metric or ("cosine" if are_words else "euclidean"),
        **{name: getattr(arguments, name) for name in PARAMETERS},
        **_options.run_parameters(arguments),
    ).fit(rows)
    with atomic_write(output) as file:
        if kind == ".csv":
            write_csv(file, sne.embedding_, labels)
        elif kind == ".html":
            file.write(_display(sne.embedding_, labels).to_html(title=source.name).encode())
        else:
            save_picture(_display(sne.embedding_, labels), file, kind[1:], source.name)
    what = "nodes" if is_square else f"rows of {rows.shape[1]:,} numbers"
    print(f"Mapped {rows.shape[0]:,} {what} to {output}{_score(sne, rows)}")


def write_csv(file: IO[bytes], points: NDArray, labels: list[str] | None) -> None:
    """Write the coordinates, after labels that a spreadsheet will take for text."""
    n_axes = points.shape[1]
    names = list("xyz"[:n_axes]) if n_axes <= 3 else [f"x{axis + 1}" for axis in range(n_axes)]
    rows = [names, *points.tolist()]
    if labels is not None:
        cells = ["label", *("'" + text if FORMULA.match(text) else text for text in labels)]
        rows = [[cell, *row] for cell, row in zip(cells, rows, strict=True)]
    text = io.StringIO()
    # Quotes keep a label in one cell, also where spreadsheets split at semicolons.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    # Excel reads UTF-8 only after a byte-order mark.
    file.write(text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig"))


def _choose_reader(source: Path, arguments: argparse.Namespace) -> Reader:
    if arguments.edges:
        return _read_edges
    if _tables.is_table(source, arguments):
        return _read_table
    if _files.suffix_of(source) in _graphs.SPARSE_SUFFIXES:
        return _read_sparse
    return _read_words if _files.suffix_of(source) in _files.VECTOR_SUFFIXES else _read_array


def _read_edges(arguments: argparse.Namespace) -> tuple[Any, list[str] | None]:
    for name in ("metric", "label_column", "ignore_column", "decimal", "skip_rows", "skip_footer"):
        if getattr(arguments, name):
            raise ValueError(f"--{name.replace('_', '-')} does not apply to --edges.")
    graph, names = _graphs.read_edges(arguments.input, arguments)
    return graph[: arguments.limit], names[: arguments.limit]


def _read_sparse(arguments: argparse.Namespace) -> tuple[Any, list[str] | None]:
    return _graphs.read_sparse(arguments.input)[: arguments.limit], None


def _read_table(arguments: argparse.Namespace) -> tuple[NDArray, list[str] | None]:
    rows, labels = _tables.read_table(arguments.input, arguments)
    return rows[: arguments.limit], labels and labels[: arguments.limit]


def _read_words(arguments: argparse.Namespace) -> tuple[NDArray, list[str] | None]:
    try:
        words = _files.read_vectors(arguments.input, arguments, arguments.limit or DEFAULT_WORDS)
    except ValueError as error:
        if _files.suffix_of(arguments.input) != ".txt":
            raise
        # Excel gives this suffix to a table with tabs.
        advice = f"{_tables.AS_TABLE} If it is a corpus, run skw2v train first."
        raise ValueError(f"{error} {advice}") from error
    n_words = arguments.limit or DEFAULT_WORDS
    if arguments.limit is None and len(words) >= n_words:
        print(f"Using the first {DEFAULT_WORDS:,} words; --limit changes that.")
    return words[words.words[:n_words]], [str(word) for word in words.words[:n_words]]


def _read_array(arguments: argparse.Namespace) -> tuple[NDArray, list[str] | None]:
    path, limit = arguments.input, arguments.limit
    if _files.suffix_of(path) != ".npy":
        raise ValueError(
            f"{path} names no format that can be mapped. Save a table as .csv, an array as .npy, "
            "a sparse matrix as .npz or .mtx, or word vectors as one of "
            f"{', '.join(_files.VECTOR_SUFFIXES)}. For a list of edges, pass --edges."
        )
    with open_to_read(path) as file:
        try:
            # Not the file itself, whose descriptor NumPy would read past the decompressor.
            rows = np.lib.format.read_array(io.BytesIO(file.read()), allow_pickle=False)
        except ValueError as error:
            raise ValueError(f"{path} is not a .npy array of numbers: {error}") from None
    if rows.ndim != 2 or rows.dtype.kind not in "biuf":
        raise ValueError(f"{path} must hold a 2-D array of numbers; got {rows.dtype} {rows.shape}.")
    if len(bad := np.flatnonzero(~np.isfinite(rows[:limit]).all(axis=1))):
        raise ValueError(f"{path} has NaN or infinity in the row at index {bad[0]}.")
    return rows[:limit], None


def _display(points: NDArray, labels: list[str] | None) -> EmbeddingDisplay:
    """Show labels that repeat as colours, and others as text."""
    if labels and len(set(labels)) <= min(MAX_CLASSES, len(labels) // 2):
        are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}|", label) for label in labels)
        classes = [None if not text else int(text) if are_integers else text for text in labels]
        return EmbeddingDisplay(points, classes=np.array(classes, dtype=object))
    return EmbeddingDisplay(points, labels=labels)


def _score(sne: SNE, rows: Any) -> str:
    if rows.shape[0] <= 80:
        return ""
    k, similarities = 40, sne.affinity == "precomputed"
    if sne.metric == "precomputed" and sp.issparse(rows) and not similarities:
        entries = rows.tocoo()
        k = min(k, int(np.bincount(entries.row[entries.row != entries.col]).min()))
    score = mean_neighbor_preservation(
        rows,
        sne.embedding_,
        k,
        metric=sne.metric,
        similarities=similarities,
        sample_size=SCORED_ROWS,
        random_state=0,
        n_jobs=sne.n_jobs,
    )
    return f" (mnp@{k} {score:.2f})"
