"""Reading a list of edges."""

import argparse
import io
import math
import re
import warnings
from pathlib import Path
from textwrap import dedent

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._utils.optional import import_optional
from skw2v._utils.validation import short_repr
from skw2v.cli._csv_rows import END, NO_QUOTING
from skw2v.cli._csv_tables import read_head
from skw2v.cli._files import read_lines
from skw2v.cli._table import clean

HEADERS = (["source", "target"], ["from", "to"])
GEPHI_COLUMNS = ("type", "id", "label")
#: networkx's `write_edgelist` ends each line with a dictionary of the edge's attributes.
_ATTRIBUTES = re.compile(r"[\s,;|]\{('.*)?\}\s*\Z")
_MAY_HAVE_EXTRAS = re.compile(r"^[^#%}\n]*+.+", re.MULTILINE)
_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?([^,)}]+)")


def read_edges(
    path: Path, options: argparse.Namespace, is_directed: bool = False
) -> tuple[sp.csr_array, list[str]]:
    """Return a graph's weights, and its nodes' names in the order of first mention."""
    numbers, cells = _read_rows(path, options)
    places, width, header = (0, 1, 2), 3, list[str]()
    if len(cells) and not options.no_header and (options.header or _has_header(cells)):
        header, cells = _without_row_names(_listed(cells[0]), cells[1:])
        numbers, header = numbers[1:], [name.lower() for name in header]
        places, width = _places(header, cells), max(3, len(header))
    if not len(cells):
        raise ValueError(f"{path} has no edges.")
    ends, names = import_optional("pandas").factorize(cells[:, places[:2]].ravel())
    ends, weights = ends.reshape(-1, 2), np.ones(len(cells))
    if places[2] < cells.shape[1]:
        weights[:] = [1 if cell is None else _number(cell) for cell in cells[:, places[2]]]
    is_node = np.array([name != "" and "\n" not in name for name in [*names, ""]])  # None is -1.
    is_edge = is_node[ends].all(axis=1) & ~cells[:, width:].astype(bool).any(axis=1)
    if len(bad := np.flatnonzero(~(is_edge & np.isfinite(weights) & (weights >= 0)))):
        row = _listed(cells[bad[0]])
        advice = " If this row names the columns, pass --header." * (not (bad[0] or header))
        raise ValueError(
            "An edge is two nodes and, optionally, a weight of at least 0, but row "
            f"{numbers[bad[0]]} of {path} has {short_repr(row)}."
            + (f" {NO_QUOTING}" if "\n" in "".join(row) else advice)
        )
    graph = sp.csr_array((weights, tuple(ends.T)), shape=(len(names),) * 2)
    if not is_directed:  # A self-loop counts once, as in networkx.
        graph += (graph - sp.diags_array(graph.diagonal())).T
    return graph, names.tolist()


def _read_rows(path: Path, options: argparse.Namespace) -> tuple[NDArray, NDArray[np.object_]]:
    """Give the numbers of the rows that are not blank, and their cells, with None past the last."""
    pandas, text = import_optional("pandas"), "\n".join(read_lines(path, options.encoding))
    text = dedent(_MAY_HAVE_EXTRAS.sub(lambda line: _without_extras(line[0]), text))
    try:
        if "\0" in text:
            raise ValueError("it holds NUL characters. Pass its --encoding, such as utf-16.")
        no_titles = {"no_header": True, "skip_rows": 0, "text_column": []}
        settings = argparse.Namespace(**vars(options) | no_titles)
        file, parser, head = read_head(io.StringIO(text.lstrip("\n")), settings)
        file.seek(0)
        rows = parser.marked_rows(file.read(), max(map(len, head), default=0))
    except ValueError as error:
        raise ValueError(f"{path} is not a list of edges: {error}") from None
    # A node is named in many rows, but is cleaned once.
    codes, texts = pandas.factorize(rows.ravel())
    codes = codes.reshape(rows.shape)
    codes[np.logical_or.accumulate((texts == END)[codes], axis=1)] = -1
    texts = np.array([*map(clean, texts), None], object)
    is_filled = texts.astype(bool)[codes]
    used = np.flatnonzero(is_filled.any(axis=1))
    width = 1 + np.flatnonzero(is_filled.any(axis=0)).max(initial=1)  # A spreadsheet pads its rows.
    return used + 1 + len(text) - len(text.lstrip("\n")), texts[codes[used, :width]]


def _listed(row: NDArray[np.object_]) -> list[str]:
    return [cell for cell in row if cell is not None]


def _without_extras(line: str) -> str:
    """Blank a comment, and leave only the weight of networkx's attributes."""
    if line.startswith(("# ", "% ")) or line.strip() in ("#", "%"):  # "#tag" is a node.
        return ""
    if line.rstrip().endswith("}") and (attributes := _ATTRIBUTES.search(line)):
        weights = _WEIGHT.findall(attributes[0])
        return line[: attributes.start() + 1] + (weights[0] if weights else "1")
    return line


def _has_header(rows: NDArray) -> bool:
    first = _listed(rows[0])
    names = [cell.lower() for cell in first]
    if any({*pair} <= {*names} for pair in HEADERS) or names[2:3] == ["weight"]:
        return True
    if len(first) > 2 and not first[0]:  # No edge starts so, but names above pandas' index do.
        return True
    nodes = set(rows[1:, :2].flat) - {None}
    if len(rows) < 3 or nodes & {*first[:2]} or not all(map(math.isnan, map(_number, names))):
        return False
    if not any(map(math.isnan, map(_number, nodes))):
        return True
    if len(names) == 2:
        warnings.warn(
            f"The first row, {short_repr(first)}, is taken for an edge, though no other has its "
            "nodes. Pass --header if it names the columns, or else --no-header.",
            stacklevel=2,
        )
    return False


def _without_row_names(names: list[str], rows: NDArray) -> tuple[list[str], NDArray]:
    """pandas and R save the rows' numbers in a first column, whose name is empty or left out."""
    if len(names) > 2 and not names[0]:
        return names[1:], rows[:, 1:]
    if 2 <= len(names) == rows.shape[1] - 1 and rows[:, -1].astype(bool).all():
        firsts = rows[:, 0].tolist()
        if "".join(firsts).isdecimal() and len(set(firsts)) == len(firsts):
            return names, rows[:, 1:]
    return names, rows


def _places(names: list[str], rows: NDArray) -> tuple[int, int, int]:
    """Give the columns of an edge's two nodes and its weight. The last may be beyond the row."""
    pair = next((pair for pair in HEADERS if {*pair} <= {*names}), None)
    source, target = map(names.index, pair) if pair else (0, 1)
    if "weight" in names:
        return source, target, names.index("weight")
    others = [name for name in names[2:] if name not in GEPHI_COLUMNS]
    if {source, target} == {0, 1} and names[2:] == others and len(others) <= 1:
        if not others:
            return source, target, 2
        if not all(math.isnan(_number(cell or "")) for cell in rows[:, 2]):
            warnings.warn(f"Column {short_repr(others[0])} is taken for the weight.", stacklevel=2)
            return source, target, 2
    warnings.warn("No column is named weight, so each edge counts as 1.", stacklevel=2)
    return source, target, max(3, len(names))


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan
