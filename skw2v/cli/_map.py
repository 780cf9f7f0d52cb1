"""`skw2v map`."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler

from skw2v import SNE
from skw2v._neighbors.nearest_rows import fitted_index, nearest_rows
from skw2v._utils.atomic_write import atomic_write
from skw2v._utils.optional import import_optional
from skw2v._utils.pipelines import neighbor_settings
from skw2v._utils.validation import check_integer, short_repr
from skw2v.cli import _documents, _files, _inputs, _options, _tables
from skw2v.cli._csv_output import axis_names, write_csv
from skw2v.cli._pictures import save_picture
from skw2v.cli._table import Rows, unused_name
from skw2v.cli._table_files import TABLE_FORMATS
from skw2v.metrics import mean_neighbor_preservation
from skw2v.plot import EmbeddingDisplay, name_clusters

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
FORMATS = {".html": None, ".png": "matplotlib", ".svg": "matplotlib", ".csv": None}
SCORED_ROWS = 2_000
#: More distinct labels are drawn as text, since `EmbeddingDisplay.plot` would give them no legend.
MAX_CLASSES = 40
MAX_LISTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        type=Path,
        metavar="INPUT",
        help="a table of documents, embeddings or numbers (.csv, .tsv, .xlsx, .json, .jsonl, "
        ".parquet), word vectors (.bin, .txt, .vec, .skw2v), an array (.npy), a sparse matrix "
        "(.npz, .mtx), or a graph's edges",
    )
    parser.add_argument(
        "--format",
        choices=_inputs.FORMATS,
        metavar="NAME",
        help=f"the input's: {', '.join(_inputs.FORMATS)}; lines is a document on each line "
        "(default: by its suffix)",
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
        "(default: cosine for documents, embeddings and words, else euclidean)",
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
        help=f"map only the first N rows (default: {_inputs.DEFAULT_WORDS:,} words, or all others)",
    )
    _files.add_vector_options(parser)
    _options.add_encoding(parser)
    _options.add_run_options(parser)
    _documents.add_options(parser.add_argument_group("documents"))
    _tables.add_options(parser.add_argument_group("tables"))


def run(arguments: argparse.Namespace) -> None:
    """Draw a map of documents, word vectors, an array, a table or a graph."""
    source, output, kind = arguments.input, arguments.output, _kind(arguments)
    source.stat()
    _files.check_output(output, FORMATS, source)
    if package := FORMATS[kind]:
        import_optional(package)
    if arguments.limit is not None:
        check_integer("limit", arguments.limit, 2)
    check_integer("n_components", arguments.n_components, 1)
    if kind != ".csv" and arguments.n_components not in (2, 3):
        raise ValueError(
            f"A page or picture has 2 or 3 dimensions, not {arguments.n_components}. Write a .csv."
        )
    _inputs.settle_format(arguments)
    if arguments.edges:
        arguments.affinity = "precomputed"
    if isinstance(arguments.perplexity, str) and "," in arguments.perplexity:
        arguments.perplexity = list(map(_options.number_or_word, arguments.perplexity.split(",")))
    if arguments.vectors:
        arguments.vectors.stat()
        _files.check_output(output, FORMATS, arguments.vectors)
    found = _inputs.read(arguments)
    if isinstance(found, Rows):
        _map_rows(found, arguments)
    else:
        _map_documents(found, arguments)


def _kind(arguments: argparse.Namespace) -> str:
    return _files.output_suffix(arguments.output, ".csv")


def _map_rows(found: Rows, arguments: argparse.Namespace) -> None:
    rows = found.numbers[: arguments.limit]
    labels = found.labels and found.labels[: arguments.limit]
    label = found.held[0] if labels and found.held else None
    is_square = "precomputed" in (arguments.affinity, arguments.metric)
    if is_square and rows.shape[0] == arguments.limit:
        rows = rows[:, : arguments.limit]
    if rows.shape[0] < 2:
        raise ValueError(f"A map needs at least 2 rows; {arguments.input} has {rows.shape[0]}.")
    if arguments.standardize and is_square:
        raise ValueError("--standardize is for columns of features, not for a graph.")
    are_words = arguments.format in _files.VECTOR_FORMATS
    sne, rows = _fit(rows, "cosine" if are_words else "euclidean", arguments)
    if _kind(arguments) == ".csv":
        _write(sne.embedding_, {} if labels is None else {"label": labels}, arguments)
    else:
        columns = {name: cells[: arguments.limit] for name, cells in (found.columns or {}).items()}
        if labels and label and len(set(labels)) <= len(labels) // 2:
            columns = {label: labels} | columns  # However many they are, a page can filter by them.
        _draw(sne, rows, labels, found.decimal, arguments, columns=columns, legend_title=label)
    what = "nodes" if is_square else f"rows of {rows.shape[1]:,} numbers"
    print(f"Mapped {rows.shape[0]:,} {what} to {arguments.output}{_score(sne, rows)}")
    _list_columns(found.held, found.left_out, label, arguments)


def _map_documents(documents: _documents.Documents, arguments: argparse.Namespace) -> None:
    if "precomputed" in (arguments.affinity, arguments.metric):
        raise ValueError("precomputed is for a square matrix, not for documents.")
    rows = _documents.embed(documents, arguments)
    mapped = np.flatnonzero(rows.any(axis=1))
    sne, rows = _fit(rows[mapped], "cosine", arguments)
    texts, levels = documents.texts and [documents.texts[row] for row in mapped], []
    if texts and arguments.n_components in (2, 3):
        _options.announce(arguments, "Naming the clusters")
        levels = name_clusters(sne.embedding_, texts=texts)
    _options.announce(arguments, f"Writing {arguments.output}")
    if _kind(arguments) == ".csv":
        _write(*_every_row(documents, mapped, sne.embedding_, levels), arguments)
    else:
        others = {
            name: [cells[row] for row in mapped]
            for name, cells in documents.columns.items()
            if name not in documents.text_columns or name == documents.label_column
        }
        if len(mapped) < len(documents.places) and arguments.format != "lines":
            # The page numbers only the rows that it shows.
            name = unused_name("row in the file", others)
            others[name] = [str(documents.places[row]) for row in mapped]
        label, clusters = documents.label_column, levels if texts else "auto"
        shown = {"texts": texts, "columns": others, "clusters": clusters, "legend_title": label}
        _draw(sne, rows, others.get(label or ""), documents.decimal, arguments, **shown)
    print(f"Mapped {len(rows):,} documents to {arguments.output}{_score(sne, rows)}")
    _list_columns(list(documents.columns), documents.left_out, documents.label_column, arguments)


def _list_columns(
    held: Sequence[str], others: Sequence[str], label: str | None, arguments: argparse.Namespace
) -> None:
    """Say what is passed on with a page, and what could be."""

    def listed(names: Sequence[str]) -> str:
        more = f" and {len(names) - MAX_LISTED:,} more" * (len(names) > MAX_LISTED)
        return ", ".join(map(short_repr, names[:MAX_LISTED])) + more

    if _kind(arguments) == ".html" and arguments.format in TABLE_FORMATS:
        advice = f" It leaves out {listed(others)}; pass --show-column NAME or --show-all-columns."
        print(f"The page holds {listed(held) or 'no column'}." + advice * bool(others))
        if label and label.lower() != "label" and arguments.label_column is None:
            print(
                f"Every cell of {label!r} is in the page, since that column labels the points. To "
                f"keep it out, pass --ignore-column {label!r}."
            )


def _fit(rows: Any, usual_metric: str, arguments: argparse.Namespace) -> tuple[SNE, Any]:
    """Give the fitted map, and the rows as they were mapped."""
    if arguments.standardize:
        # Centring would fill a sparse matrix, and changes no Euclidean distance.
        rows = StandardScaler(with_mean=not sp.issparse(rows)).fit_transform(rows)
    sne = SNE(
        arguments.n_components,
        metric=arguments.metric or usual_metric,
        **{name: getattr(arguments, name) for name in PARAMETERS},
        **_options.run_parameters(arguments),
    )
    return sne.fit(rows), rows


def _draw(
    sne: SNE,
    rows: Any,
    labels: list[str] | None,
    decimal: str,
    arguments: argparse.Namespace,
    **shown: Any,
) -> None:
    kind, title = _kind(arguments)[1:], arguments.input.name
    if kind == "html":
        shown["neighbors"] = nearest_rows(fitted_index(sne) or rows, **neighbor_settings(sne))
    display = EmbeddingDisplay(sne.embedding_, **_classes_or_labels(labels), **shown)
    if kind == "html":
        display._decimal = decimal
        display.to_html(arguments.output, title=title)
    else:
        has_names = display.texts is not None or display.classes is not None
        with atomic_write(arguments.output) as file:
            save_picture(display, file, kind, title, cluster_names=has_names)


def _write(points: NDArray, columns: dict[str, list[str]], arguments: argparse.Namespace) -> None:
    with atomic_write(arguments.output) as file:
        write_csv(file, points, columns)


def _every_row(
    documents: _documents.Documents, mapped: NDArray, points: NDArray, levels: list
) -> tuple[NDArray, dict[str, list[str]]]:
    """Give the place and cells of every row of the input, with its clusters if it has them."""
    places = np.full((len(documents.places), points.shape[1]), np.nan)
    places[mapped] = points
    clusters = {}
    for depth, level in enumerate(levels, 1):
        names = np.full(len(places), "", dtype=object)
        names[mapped] = [level.names[cluster] for cluster in level.assignments]
        clusters[f"cluster_{depth}"] = names.tolist()
    columns: dict[str, list[str]] = {}
    for name, cells in documents.columns.items():
        taken = {*columns, *clusters, *axis_names(points.shape[1])}
        columns[unused_name(name, taken)] = cells
    return places, columns | clusters


def _classes_or_labels(labels: list[str] | None) -> dict[str, Any]:
    """Show labels that repeat as colours, and others as text."""
    if labels and len(set(labels)) <= min(MAX_CLASSES, len(labels) // 2):
        are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}|", label) for label in labels)
        classes = [None if not text else int(text) if are_integers else text for text in labels]
        return {"classes": np.array(classes, dtype=object)}
    return {"labels": labels}


def _score(sne: SNE, rows: Any) -> str:
    if rows.shape[0] <= 80:
        return ""
    k, similarities = 40, sne.affinity == "precomputed"
    if sne.metric == "precomputed" and sp.issparse(rows) and not similarities:
        entries = rows.tocoo()
        k = min(k, int(np.bincount(entries.row[entries.row != entries.col]).min()))
    score = mean_neighbor_preservation(
        rows, sne.embedding_, k, sample_size=SCORED_ROWS, random_state=0, **neighbor_settings(sne)
    )
    return f" (mnp@{k} {score:.2f})"
