"""The interface of a nearest neighbour search, and the selection of the k nearest rows."""

from abc import ABC, abstractmethod

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._neighbors.preprocessing import Rows
from skw2v._neighbors.ties import rank_rows


class Search(ABC):
    """Finds neighbours among fixed rows, for a batch of queries at a time.

    A query's result never depends on the others in its batch. Distances are the metric's, times a
    constant of the search.
    """

    #: Queries per call that take a fraction of a second and little memory.
    batch_size: int

    @abstractmethod
    def distances(self, queries: Rows) -> NDArray:
        """Return a new array of the distance from each query to each row."""

    def nearest(
        self, queries: Rows, k: int, skipped: NDArray | None = None, tie_keys: NDArray | None = None
    ) -> tuple[NDArray, NDArray]:
        """Return each query's k nearest rows and their distances, nearest first.

        skipped[q] is query q's own row, which it never gets, or -1. Where fewer than k rows are
        known, the rest of the distances are infinite. Ties go by the query's key (see ties.py), or
        else to the lower row.
        """
        distances = self.distances(queries)
        if skipped is not None:
            queries_that_skip = np.flatnonzero(skipped >= 0)
            distances[queries_that_skip, skipped[queries_that_skip]] = np.inf
        return k_nearest(distances, k, tie_keys)


def row_of_entries(graph: sp.csr_array) -> NDArray:
    return np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))


def k_nearest(
    distances: NDArray, k: int, tie_keys: NDArray | None, rows: NDArray | None = None
) -> tuple[NDArray, NDArray]:
    """Return each query's k nearest rows and their distances. `rows` defaults to the columns."""
    if rows is None:
        rows = np.broadcast_to(np.arange(distances.shape[1], dtype=np.int32), distances.shape)
    keys = None if tie_keys is None else tie_keys[:, None]
    bounds = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
    taken = distances <= bounds
    for query, row in enumerate(taken):
        if n_extra := np.count_nonzero(row) - k:
            tied = np.flatnonzero(distances[query] == bounds[query])
            ranks = rank_rows(None if keys is None else keys[query], rows[query, tied])
            row[tied[ranks.argpartition(-n_extra)[-n_extra:]]] = False
    columns = np.flatnonzero(taken).reshape(-1, k) % distances.shape[1]
    found, values = (np.take_along_axis(part, columns, axis=1) for part in (rows, distances))
    order = np.lexsort([rank_rows(keys, found), values])
    return np.take_along_axis(found, order, axis=1), np.take_along_axis(values, order, axis=1)
