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

from skw2v._utils.validation import short_repr
from skw2v.cli._csv_rows import NO_QUOTING
from skw2v.cli._csv_tables import read_head
from skw2v.cli._files import read_lines
from skw2v.cli._table import clean, n_cells_used

HEADERS = (["source", "target"], ["from", "to"])
GEPHI_COLUMNS = ("type", "id", "label")
#: networkx's `write_edgelist` ends each line with a dictionary of the edge's attributes.
_ATTRIBUTES = re.compile(r"[\s,;|]\{('.*)?\}\s*\Z")
_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?([^,)}]+)")


def read_edges(path: Path, options: argparse.Namespace) -> tuple[sp.csr_array, list[str]]:
    """Return an undirected graph's weights, and its nodes' names in the order of first mention."""
    rows = _read_rows(path, options)
    places, width = (0, 1, 2), 3
    if rows and not options.no_header and (options.header or _has_header(list(rows.values()))):
        names = [name.lower() for name in rows.pop(min(rows))]
        places, width = _places(names), max(3, len(names))
    numbers: dict[str, int] = {}
    ends: list[list[int]] = []
    weights = []
    for number, cells in rows.items():
        nodes = [cells[n] if n < len(cells) else "" for n in places[:2]]
        weight = _number(cells[places[2]]) if places[2] < len(cells) else 1
        are_nodes = all(nodes) and "\n" not in "".join(nodes)
        if n_cells_used(cells) > width or not are_nodes or not 0 <= weight < math.inf:
            advice = " If this row names the columns, pass --header." * (not ends)
            raise ValueError(
                f"An edge is two nodes and, optionally, a weight of at least 0, but row {number} "
                f"of {path} has {short_repr(cells)}."
                + (f" {NO_QUOTING}" if "\n" in "".join(cells) else advice)
            )
        ends.append([numbers.setdefault(name, len(numbers)) for name in nodes])
        weights.append(weight)
    if not ends:
        raise ValueError(f"{path} has no edges.")
    graph = sp.csr_array((weights, tuple(np.transpose(ends))), shape=(len(numbers),) * 2)
    return graph + graph.T, list(numbers)


def _read_rows(path: Path, options: argparse.Namespace) -> dict[int, list[str]]:
    """Give each row that is not blank by its number."""
    text = dedent("\n".join(map(_without_extras, read_lines(path, options.encoding))))
    try:
        if "\0" in text:
            raise ValueError("it holds NUL characters. Pass its --encoding, such as utf-16.")
        no_titles = argparse.Namespace(**vars(options) | {"no_header": True})
        file, parser, head = read_head(io.StringIO(text.lstrip("\n")), no_titles)
        file.seek(0)
        rows = parser.rows(file.read(), max(map(len, head), default=0))
    except ValueError as error:
        raise ValueError(f"{path} is not a list of edges: {error}") from None
    numbered = enumerate(rows, 1 + len(text) - len(text.lstrip("\n")))
    width = max(map(n_cells_used, rows))  # A spreadsheet pads its rows.
    return {n: list(map(clean, row[:width])) for n, row in numbered if n_cells_used(row)}


def _without_extras(line: str) -> str:
    """Blank a comment, and leave only the weight of networkx's attributes."""
    if line.startswith(("# ", "% ")) or line.strip() in ("#", "%"):  # "#tag" is a node.
        return ""
    if line.rstrip().endswith("}") and (attributes := _ATTRIBUTES.search(line)):
        weights = _WEIGHT.findall(attributes[0])
        return line[: attributes.start() + 1] + (weights[0] if weights else "1")
    return line


def _has_header(rows: list[list[str]]) -> bool:
    names = [cell.lower() for cell in rows[0]]
    if any({*pair} <= {*names} for pair in HEADERS) or names[2:3] == ["weight"]:
        return True
    nodes = {node for row in rows[1:] for node in row[:2]}
    if len(rows) < 3 or nodes & {*rows[0][:2]} or not all(map(math.isnan, map(_number, names))):
        return False
    if not any(map(math.isnan, map(_number, nodes))):
        return True
    if len(names) == 2:
        warnings.warn(
            f"The first row, {short_repr(rows[0])}, is taken for an edge, though no other has its "
            "nodes. Pass --header if it names the columns, or else --no-header.",
            stacklevel=2,
        )
    return False


def _places(names: list[str]) -> tuple[int, int, int]:
    """Give the columns of an edge's two nodes and its weight. The last may be beyond the row."""
    pair = next((pair for pair in HEADERS if {*pair} <= {*names}), None)
    source, target = map(names.index, pair) if pair else (0, 1)
    if "weight" in names:
        return source, target, names.index("weight")
    others = [name for name in names[2:] if name not in GEPHI_COLUMNS]
    if {source, target} == {0, 1} and names[2:] == others and len(others) <= 1:
        return source, target, 2
    warnings.warn("No column is named weight, so each edge counts as 1.", stacklevel=2)
    return source, target, max(3, len(names))


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan
