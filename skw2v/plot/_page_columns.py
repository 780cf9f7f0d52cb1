"""What a page can colour and filter by: the user's columns, the clusters and the preservation."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from skw2v._utils.cell_kinds import read_cells
from skw2v.plot._colors import MISSING_COLOR
from skw2v.plot.clusters import ClusterLevel

MIDNIGHT = " 00:00:00"


class Column(NamedTuple):
    """A column, with each distinct cell once. page/columns.js reads it."""

    name: str
    kind: str  # "category", "ordered", "number" or "date"
    cells: list[str | None]  # None is missing.
    codes: NDArray  # Each point's place in `cells`.
    plain: list[str | None] | None = None  # The numbers or dates, if the cells are not plain ones.
    role: str = "given"  # Or "cluster" or "preservation", which are not the user's data.

    def values(self) -> list[Any]:
        """Give each point's cell, in a form that is equal for 3 and 3.0."""
        keys: list[Any] = self.plain or self.cells
        if self.kind == "number":
            keys = [float(key) if key and key[-1] in "0123456789." else None for key in keys]
        return [keys[code] for code in self.codes]


def page_columns(display: Any, levels: list[ClusterLevel]) -> tuple[list[Column], int | None]:
    """Give the columns of an EmbeddingDisplay, and the place of the one that colours it."""
    columns = [
        _of_cells(name, cells, (display._categories or {}).get(name), display._decimal)
        for name, cells in (display.columns or {}).items()
    ]
    first = 0 if (colors := _of_colors(display)) else None
    if colors:
        columns = [each for each in columns if not _are_twins(each, colors)]
        columns.insert(0, colors._replace(name=_unused(colors.name, columns)))
    elif display._colored_level() is not None:
        first = len(columns)
    for depth, level in enumerate(levels):
        name = _unused(f"cluster, level {depth + 1}" if depth else "cluster", columns)
        names: list[str | None] = [*map(str, level.names), None]
        codes = np.asarray(level.assignments) % len(names)
        columns.append(Column(name, "category", names, codes, role="cluster"))
    if display.neighbors is not None and display.neighbors.size:
        shares = _preservation(display.embedding, display.neighbors).round(2)
        kept = _of_values(_unused("neighbours kept", columns), shares)
        columns.append(kept._replace(role="preservation"))
    return columns, first


def _of_colors(display: Any) -> Column | None:
    title = str(display.legend_title or "")
    if classes := display._numbered_classes():
        names = zip(classes.names, classes.colors, strict=True)
        cells = [None if color == MISSING_COLOR else name for name, color in names]
        kind = "ordered" if display._classes_are_ordered else "category"
        return Column(title or "class", kind, cells, classes.codes)
    return None if display.values is None else _of_values(title or "value", display.values)


def _of_values(name: str, values: NDArray) -> Column:
    distinct, codes = np.unique(values, return_inverse=True)
    is_known = np.isfinite(distinct)
    known = distinct[is_known]
    if values.dtype.kind == "M":
        unit = next(u for u in ("D", "s", "us") if (known.astype(f"M8[{u}]") == known).all())
        kind, texts = "date", [str(day).replace("T", " ") for day in distinct.astype(f"M8[{unit}]")]
    else:
        # A value has the fewest digits that tell it from every other number of its precision.
        with np.errstate(over="ignore"):
            precision = np.float32 if (known.astype(np.float32) == known).all() else np.float64
        kind, texts = "number", [_spell(value, precision) for value in distinct.tolist()]
    cells = [text if has else None for text, has in zip(texts, is_known, strict=True)]
    return Column(name, kind, cells, codes)


def _spell(value: float, precision: type) -> str:
    return str(int(value) if value.is_integer() and abs(value) < 1e16 else precision(value))


def _of_cells(
    name: str, cells: list[str], categories: tuple[list[str], bool] | None, decimal: str
) -> Column:
    found = set(cells)
    order = sorted(found)
    if categories is None:
        kind, plain = read_cells(order, decimal)
    else:
        kind, plain = "ordered" if categories[1] else "category", {}
        order = [each for each in dict.fromkeys([*categories[0], *order]) if each in found]
    order.sort(key=lambda cell: not cell)
    code_of = {cell: code for code, cell in enumerate(order)}
    codes = np.array([code_of[cell] for cell in cells])
    if kind == "date" and all(cell.endswith(MIDNIGHT) for cell in plain):  # As pandas has days.
        order = [cell.removesuffix(MIDNIGHT) for cell in order]
        plain = {
            cell.removesuffix(MIDNIGHT): day.removesuffix(MIDNIGHT) for cell, day in plain.items()
        }
    is_plain = all(cell == form for cell, form in plain.items())
    forms = None if is_plain else list(map(plain.get, order))
    return Column(name, kind, [cell or None for cell in order], codes, forms)


def _are_twins(column: Column, colors: Column) -> bool:
    """Tell whether the classes or values are a column that was given under the same name too."""
    if column.name != colors.name:
        return False
    as_text = column._replace(kind="category", plain=None)
    return colors.values() in (column.values(), as_text.values())


def _unused(name: str, columns: list[Column]) -> str:
    while any(column.name == name for column in columns):
        name = f"map {name}"
    return name


def _preservation(points: NDArray, neighbors: NDArray) -> NDArray:
    """Give the share of each point's k neighbours that are as near as its k-th in the map."""
    is_known = neighbors >= 0
    counts = is_known.sum(axis=1)
    # A tree of many points at one place would take quadratic time.
    places, place_of, sizes = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    ranks = range(1, min(neighbors.shape[1] + 1, len(places)) + 1)
    radii, nearest = (part[place_of.ravel()] for part in KDTree(places).query(places, [*ranks]))
    last = (np.cumsum(sizes[nearest], axis=1) > counts[:, None]).argmax(axis=1)
    reach = radii[np.arange(len(points)), last, None] * (1 + 1e-9)
    is_kept = is_known & (np.linalg.norm(points[neighbors] - points[:, None], axis=2) <= reach)
    return np.where(counts > 0, is_kept.sum(axis=1) / np.maximum(counts, 1), np.nan)
