"""The nearest other rows of every row, as a list to show to people."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from skw2v._neighbors.index import NeighborIndex, build_approximate, build_index, calibrate
from skw2v._neighbors.preprocessing import Metric, Rows, check_metric
from skw2v._neighbors.strongest import StrongestSearch
from skw2v._neighbors.ties import tie_keys
from skw2v._runtime.threads import ThreadPool, serial_blas, spans

N_LISTED = 10
#: Above this many distinct rows the search is approximate, as a fit's is.
MAX_EXACT_ROWS = 12_000


def fitted_index(step: Any) -> NeighborIndex | None:
    """Give the index of a fitted SNE's rows. One of a precomputed matrix has no rows."""
    index = getattr(getattr(step, "_map", None), "index", None)
    return index if isinstance(index, NeighborIndex) and not index.is_precomputed else None


def nearest_rows(
    source: Any, *, metric: Metric, similarities: bool, n_jobs: int | None
) -> NDArray[np.int32] | None:
    """List each row's nearest others, nearest first, and then -1 where it has too few.

    `source` is an index or a matrix. The result is None if its rows cannot be compared with each
    other: they are texts, have a foreign metric, or hold distances to other rows than these.
    """
    if not isinstance(source, NeighborIndex):
        try:
            check_metric(metric)
            source = check_array(source, accept_sparse="csr", ensure_min_samples=2)
        except (TypeError, ValueError):
            return None
        if (similarities or metric == "precomputed") and source.shape[0] != source.shape[1]:
            return None
    with serial_blas(), ThreadPool(n_jobs) as threads:
        if similarities:
            return _search(StrongestSearch(source), source, threads)
        if not isinstance(source, NeighborIndex):
            source = build_index(source, metric, threads)
            if len(source.first_rows) > MAX_EXACT_ROWS:
                source = build_approximate(source, threads, overwrite=True)
                source = calibrate(source, N_LISTED, threads)
        nearest = _search(source.search(threads), source.rows, threads)
        return _rows_of_points(nearest, source.point_of_row)


def _search(search: Any, rows: Rows, threads: ThreadPool) -> NDArray[np.int32]:
    n = rows.shape[0]
    nearest = np.full((n, min(N_LISTED, n - 1)), -1, np.int32)

    def fill(span: tuple[int, int]) -> None:
        own, batch = np.arange(*span), slice(*span)
        found, distances = search.nearest(rows[batch], nearest.shape[1], own, tie_keys(0, own))
        nearest[batch] = np.where(np.isfinite(distances), found, -1)

    if n > 1:
        threads.map(fill, spans(n, search.batch_size))
    return nearest


def _rows_of_points(nearest: NDArray[np.int32], point_of_row: NDArray) -> NDArray[np.int32]:
    """Equal rows are one point. So a row's nearest are its copies, then the next point's rows."""
    n_points, n_rows = len(nearest), len(point_of_row)
    k = min(N_LISTED, n_rows - 1)
    # The last point, which -1 stands for, has as many rows of -1 as any list can need.
    rows = np.append(np.argsort(point_of_row, kind="stable"), np.full(k + 1, -1))
    sizes = np.append(np.bincount(point_of_row), k + 1)
    starts, own = np.cumsum(sizes) - sizes, np.arange(n_points)
    points = np.column_stack([own, nearest, np.full(n_points, -1)])
    ends = np.cumsum(sizes[points], axis=1)
    lists = np.empty((n_points, k + 1), np.int32)
    for place in range(k + 1):
        at = (ends <= place).sum(axis=1)
        point = points[own, at]
        lists[:, place] = rows[starts[point] + sizes[point] + place - ends[own, at]]
    return without_self(lists[point_of_row])[:, :k]


def without_self(lists: NDArray) -> NDArray[np.int32]:
    """Take each row out of its own list, which then ends in -1."""
    others = np.where(lists == np.arange(len(lists))[:, None], -1, lists).astype(np.int32)
    return np.take_along_axis(others, np.argsort(others < 0, axis=1, kind="stable"), axis=1)
