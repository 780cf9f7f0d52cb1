"""Checking what the user gives for each point of a map."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from skw2v._neighbors.nearest_rows import without_self
from skw2v._utils.cell_kinds import ISO_DATE, read_cells
from skw2v._utils.validation import is_missing, short_repr


def checked_map(embedding: ArrayLike) -> NDArray[np.float64]:
    points = check_array(embedding, dtype=np.float64, input_name="embedding")
    if points.shape[1] not in (2, 3):
        raise ValueError(
            f"A map must have 2 or 3 columns to be drawn; got {points.shape[1]}. "
            "Reduce it first, as with SNE(n_components=2)."
        )
    return points


def column(name: str, given: Any, n_points: int) -> NDArray[np.object_]:
    if str(getattr(given, "dtype", "")).lower().startswith("datetime"):
        # As objects, the nanoseconds of NumPy and Polars would be integers.
        given = given.astype("datetime64[us]") if isinstance(given, np.ndarray) else list(given)
    items = np.asarray(given, dtype=object)
    if items.shape not in [(n_points,), (n_points, 1)]:
        got = short_repr(given) if isinstance(given, str) else f"shape {items.shape}"
        raise ValueError(f"{name} must have one entry for each of {n_points:,} points; got {got}.")
    return items.ravel()


def value_column(name: str, given: Any, n_points: int) -> NDArray:
    """Give numbers as float64, and dates as datetime64, by the clocks of their own zones."""
    items = [None if is_missing(item) else item for item in column(name, given, n_points)]
    known = [item for item in items if item is not None]
    if known and all(isinstance(item, date | np.datetime64) for item in known):
        local = [x.replace(tzinfo=None) if isinstance(x, datetime) else x for x in items]
        return np.array(local, "datetime64[us]")
    try:
        return np.array([np.nan if item is None else item for item in items], np.float64)
    except (TypeError, ValueError) as error:
        reason = str(error)
    # A table that was read from a file has its dates, and its prices, as text.
    cells = ["" if item is None else str(item) for item in items]
    kind, plain = read_cells(list(set(cells)))
    if kind == "category":
        raise ValueError(f"{name} must be numbers or dates ({reason}). Pass names as classes.")
    if kind == "number":
        return np.array([plain.get(cell, "nan") for cell in cells], np.float64)
    return np.array([ISO_DATE.sub(r"\1", plain.get(c, "NaT")) for c in cells], "datetime64[us]")


def neighbor_lists(given: Any, n_points: int) -> NDArray[np.int32]:
    """Check each point's neighbours, and leave the point itself out of them."""
    wanted = f"neighbors must have a row of indices for each of {n_points:,} points"
    try:
        lists = np.asarray(given)
    except ValueError:
        raise ValueError(f"{wanted}, all of one length. Fill the short ones with -1.") from None
    if lists.ndim != 2 or len(lists) != n_points or lists.dtype.kind not in "iu":
        raise ValueError(
            f"{wanted}, as from kneighbors(return_distance=False); got {type(given).__name__} of "
            f"{lists.dtype} and shape {lists.shape}."
        )
    if len(wrong := lists[(lists < -1) | (lists >= n_points)]):
        raise ValueError(f"{wanted}, from 0 to {n_points - 1:,} or -1 for none; got {wrong[0]}.")
    lists = without_self(lists.astype(np.int32))
    return lists[:, (lists >= 0).any(axis=0)]


def text_column(name: str, given: Any, n_points: int) -> list[str]:
    items = column(name, given, n_points)
    if _is_float32(given):  # As a Python float, 0.1 would be 0.10000000149011612.
        return ["" if is_missing(item) else str(np.float32(item)) for item in items]
    return ["" if is_missing(item) else str(item) for item in items]


def document_column(name: str, given: Any, n_points: int) -> list[str]:
    """Give each document as one string. That of a list of tokens has spaces between them."""
    if isinstance(given, str | Mapping) or getattr(given, "ndim", 1) != 1:
        return text_column(name, given, n_points)
    items = np.fromiter(given, object) if np.iterable(given) else given
    for row, item in enumerate(items := column(name, items, n_points)):
        if isinstance(item, list | tuple | np.ndarray):
            items[row] = " ".join(map(str, item))
    return text_column(name, items, n_points)


def text_table(
    given: Any, n_points: int
) -> tuple[dict[str, list[str]], dict[str, tuple[list[str], bool]]]:
    """Give the cells of a data frame, or of a dict of columns, as text.

    Also give, for each column whose type has them, the categories and whether they are ordered.
    """
    if hasattr(given, "items"):
        pairs = list(given.items())
    elif hasattr(given, "columns"):
        pairs = [(name, given[name]) for name in given.columns]
    else:
        raise ValueError(
            f"columns must be a data frame or a dict of columns; got {type(given).__name__}."
        )
    table: dict[str, list[str]] = {}
    categories = {}
    for name, cells in pairs:
        if str(name) in table:
            raise ValueError(f"columns has two that are named {str(name)!r}. Rename one.")
        if (order := category_order(cells)) is not None:
            categories[str(name)] = list(map(str, order)), is_ordered(cells)
        if isinstance(cells, list | tuple) or hasattr(cells, "to_list"):
            cells = cells if _is_float32(cells) else list(map(_cell, cells))
        table[str(name)] = text_column(f"The column {str(name)!r}", cells, n_points)
    return table, categories


def category_order(given: Any) -> list[Any] | None:
    """Give the categories of a pandas Categorical or a Polars Enum, in their order."""
    # Those of a Polars Categorical are shared among columns, and have no order.
    categories: Any = getattr(_dtype(given), "categories", None)
    return categories.to_list() if hasattr(categories, "to_list") else None


def is_ordered(given: Any) -> bool:
    """Tell an ordered Categorical or an Enum, which always is, from other columns."""
    return category_order(given) is not None and getattr(_dtype(given), "ordered", True)


def _dtype(given: Any) -> Any:
    if hasattr(given, "dtypes") and getattr(given, "ndim", 2) == 2:
        return next(iter(given.dtypes), None)
    return getattr(given, "dtype", None)


def _is_float32(given: Any) -> bool:
    return str(getattr(given, "dtype", "")).lower() == "float32"


def _cell(item: Any) -> Any:
    """Write out a cell that holds several things, which NumPy would take for a dimension."""
    if hasattr(item, "to_list") or isinstance(item, np.ndarray):
        return str(np.asarray(item).tolist())
    return str(item) if isinstance(item, list | tuple) else item
