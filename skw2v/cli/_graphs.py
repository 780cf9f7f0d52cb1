"""Reading sparse matrices and edge lists."""

import argparse
import csv
import inspect
import io
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import scipy.sparse as sp
from scipy.io import mmread

from skw2v._utils.compression import open_to_read
from skw2v._utils.validation import short_repr
from skw2v.cli._csv_tables import RUNS
from skw2v.cli._files import read_corpus
from skw2v.cli._table import clean

HEADERS = (["source", "target"], ["from", "to"])
#: networkx's `write_edgelist` ends each line with a dictionary of the edge's attributes.
_ATTRIBUTES = re.compile(r"[\s,;|]\{('.*)?\}\s*\Z")
_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?([^,)}]+)")
# The argument came with SciPy 1.15, and later versions warn without it.
_AS_ARRAY = {"spmatrix": False} if "spmatrix" in inspect.signature(mmread).parameters else {}


def read_sparse(path: Path, is_npz: bool) -> sp.csr_array:
    """Read a file of `scipy.sparse.save_npz`, or one in the Matrix Market format."""
    with open_to_read(path) as file:
        content = io.BytesIO(file.read())
    try:
        matrix = sp.load_npz(content) if is_npz else mmread(content, **_AS_ARRAY)
        if hasattr(matrix, "check_format"):  # SciPy would follow a damaged index out of bounds.
            matrix.check_format(full_check=True)
        matrix = sp.csr_array(matrix)
    except (
        BadZipFile,
        EOFError,
        KeyError,
        OverflowError,
        TypeError,
        ValueError,
        zlib.error,
    ) as error:
        kind = "from scipy.sparse.save_npz" if is_npz else "in the Matrix Market format"
        raise ValueError(f"{path} is not a sparse matrix {kind}: {error}") from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not np.isfinite(matrix.data).all():
        raise ValueError(f"{path} must hold a 2-D matrix of finite, real numbers.")
    return matrix


def read_edges(path: Path, options: argparse.Namespace) -> tuple[sp.csr_array, list[str]]:
    """Return an undirected graph's weights, and its nodes' names in the order of first mention."""
    numbers: dict[str, int] = {}
    ends, weights = [], []
    for count, cells in enumerate(_split_lines(path, options)):
        is_named = [cell.lower() for cell in cells[:2]] in HEADERS
        if count == 0 and not options.no_header and (options.header or is_named):
            continue
        try:
            weight = float(cells[2]) if len(cells) > 2 else 1.0
        except ValueError:
            weight = math.nan
        if len(cells) not in (2, 3) or not all(cells) or not 0 <= weight < math.inf:
            advice = " If this row names the columns, pass --header." if count == 0 else ""
            raise ValueError(
                f"An edge is two nodes and, optionally, a weight of at least 0, but {path} has "
                f"{short_repr(cells)}.{advice}"
            )
        ends.append([numbers.setdefault(name, len(numbers)) for name in cells[:2]])
        weights.append(weight)
    if not ends:
        raise ValueError(f"{path} has no edges.")
    graph = sp.csr_array((weights, tuple(np.transpose(ends))), shape=(len(numbers),) * 2)
    return graph + graph.T, list(numbers)


def _split_lines(path: Path, options: argparse.Namespace) -> Iterator[list[str]]:
    run, delimiter = RUNS.get(options.delimiter, (None, options.delimiter))
    for line in map(str, read_corpus(path, options.encoding)):
        if line.startswith(("# ", "% ")) or line.strip() in ("#", "%"):  # "#tag" is a node.
            continue
        weight = []
        if line.rstrip().endswith("}") and (attributes := _ATTRIBUTES.search(line)):
            line, weight = line[: attributes.start()], _WEIGHT.findall(attributes[0])[:1]
        line = re.sub(run, delimiter, line) if run else line
        delimiter = delimiter or next((sign for sign in "\t;," if sign in line), " ")
        try:
            cells = next(csv.reader([line.strip()], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"{path} is not a list of edges: {error}.") from None
        while len(cells) > 3 and not cells[-1].strip():  # A spreadsheet pads its rows.
            cells.pop()
        if any(cells := list(map(clean, cells))):
            yield cells + weight
