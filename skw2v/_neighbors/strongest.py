"""The nearest neighbours that precomputed similarities give: each row's strongest."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._neighbors.preprocessing import Rows
from skw2v._neighbors.search import row_of_entries
from skw2v._neighbors.ties import rank_rows


def strongest_similarities(
    rows: Rows, k: int, skipped: NDArray | None, tie_keys: NDArray
) -> tuple[NDArray, NDArray]:
    """Return the columns and values of each row's k largest entries, the largest first.

    Row q never gets column skipped[q]. Where it has fewer than k entries above 0, the rest are 0.
    """
    if not sp.issparse(rows) and k + 1 < rows.shape[1]:  # Spare the sort most of a dense row.
        rows = rows * (rows >= np.partition(rows, -k - 1, axis=1)[:, -k - 1, None])
    graph = sp.csr_array(rows.astype(np.float64))
    graph.sum_duplicates()
    row, column, value = row_of_entries(graph), graph.indices, graph.data
    if skipped is not None:
        value = np.where(column == skipped[row], 0, value)
    order = np.lexsort([rank_rows(tie_keys[row], column), -value, row])
    place = np.arange(len(row)) - graph.indptr[row]
    kept = place < k
    columns, values = np.zeros((graph.shape[0], k), np.int32), np.zeros((graph.shape[0], k))
    columns[row[kept], place[kept]] = column[order[kept]]
    values[row[kept], place[kept]] = value[order[kept]]
    return columns, values
