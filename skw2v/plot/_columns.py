"""Checking what the user gives for each point of a map."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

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
    items = np.asarray(given, dtype=object)
    if items.shape not in [(n_points,), (n_points, 1)]:
        got = short_repr(given) if isinstance(given, str) else f"shape {items.shape}"
        raise ValueError(f"{name} must have one entry for each of {n_points:,} points; got {got}.")
    return items.ravel()


def number_column(name: str, given: Any, n_points: int) -> NDArray[np.float64]:
    items = column(name, given, n_points)
    try:
        return np.array([np.nan if is_missing(item) else item for item in items], np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers ({error}). Pass names as classes.") from None


def text_column(name: str, given: Any, n_points: int) -> list[str]:
    items = column(name, given, n_points)
    if _is_float32(given):  # As a Python float, 0.1 would be 0.10000000149011612.
        items = items.astype(np.float32)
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


def text_table(given: Any, n_points: int) -> dict[str, list[str]]:
    """Give the cells of a data frame, or of a dict of columns, as text."""
    if hasattr(given, "items"):
        pairs = list(given.items())
    elif hasattr(given, "columns"):
        pairs = [(name, given[name]) for name in given.columns]
    else:
        raise ValueError(
            f"columns must be a data frame or a dict of columns; got {type(given).__name__}."
        )
    table: dict[str, list[str]] = {}
    for name, cells in pairs:
        if str(name) in table:
            raise ValueError(f"columns has two that are named {str(name)!r}. Rename one.")
        if isinstance(cells, list | tuple) or hasattr(cells, "to_list"):
            cells = cells if _is_float32(cells) else list(map(_cell, cells))
        table[str(name)] = text_column(f"The column {str(name)!r}", cells, n_points)
    return table


def category_order(given: Any) -> list[Any] | None:
    """Give the categories of a pandas Categorical or a Polars Enum, in their order."""
    if hasattr(given, "dtypes") and getattr(given, "ndim", 2) == 2:
        dtype = next(iter(given.dtypes), None)
    else:
        dtype = getattr(given, "dtype", None)
    # Those of a Polars Categorical are shared among columns, and have no order.
    categories: Any = getattr(dtype, "categories", None)
    return categories.to_list() if hasattr(categories, "to_list") else None


def _is_float32(given: Any) -> bool:
    return str(getattr(given, "dtype", "")) == "float32"


def _cell(item: Any) -> Any:
    """Write out a cell that holds several things, which NumPy would take for a dimension."""
    if hasattr(item, "to_list") or isinstance(item, np.ndarray):
        return str(np.asarray(item).tolist())
    return str(item) if isinstance(item, list | tuple) else item
