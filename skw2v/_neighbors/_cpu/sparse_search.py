"""The exact search of sparse rows, which follows a query's features to the rows with them."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._neighbors._cpu import sparse_distances, sparse_scan
from skw2v._neighbors._cpu.candidates import BLOCK, Candidates
from skw2v._neighbors.preprocessing import Preprocessor
from skw2v._neighbors.search import Search, row_of_entries
from skw2v._runtime.memory import aligned_zeros, round_up
from skw2v._runtime.threads import spans

#: A feature is common if this fraction of the rows have it. A dense column is then faster.
COMMON = 1 / 12
#: Rows whose sums fit a first-level cache. A power of two would put all queries' in the same sets.
_STRIPE = 57 * 2 * BLOCK
#: A squared distance under this fraction of the query's squared norm has lost digits in float32.
_CANCELLATION = 2e-3


class SparseSearch(Search):
    """Exact search, by an inverted index whose commonest features are dense columns too."""

    def __init__(self, preprocessor: Preprocessor, rows: sp.csr_array) -> None:
        self._is_angular = preprocessor.metric == "cosine"
        self._is_jaccard = preprocessor.metric == "jaccard"
        self._takes_root = not (preprocessor.is_squared or self._is_jaccard)
        self._lists, self._norms = compressed(rows.tocsc()), self._square_norms(rows)
        self.batch_size = int(np.clip(2**32 // (rows.nnz + 4 * rows.shape[0]), 8, 64))
        self._precise_batch_size = max(1, min(2**19 // rows.shape[0], 2**28 // (rows.nnz + 1)))
        starts, list_rows, values = self._lists
        common = np.flatnonzero(np.diff(starts) >= COMMON * rows.shape[0])
        self._column_of_feature = np.full(rows.shape[1], -1, np.int32)
        self._column_of_feature[common] = np.arange(len(common))
        n_padded = round_up(rows.shape[0], BLOCK)
        self._panels = aligned_zeros((n_padded // BLOCK, max(1, len(common)), BLOCK))
        for column, feature in enumerate(common):
            listed, dense = slice(starts[feature], starts[feature + 1]), np.zeros(n_padded)
            dense[list_rows[listed]] = values[listed]
            self._panels[:, column] = dense.reshape(-1, BLOCK)
        self._padded_norms = np.pad(self._norms, (0, n_padded - rows.shape[0])).astype(np.float32)

    def distances(self, queries: sp.csr_array) -> NDArray:
        squares = np.empty(len(self._norms))
        out = np.empty((queries.shape[0], len(squares)), np.float32)
        asked = compressed(queries), self._square_norms(queries)
        arguments = *asked, self._lists, self._norms, self._is_jaccard, squares, out
        sparse_distances.all_distances(*arguments)
        return self._to_metric(out)

    def nearest(
        self,
        queries: sp.csr_array,
        k: int,
        skipped: NDArray | None = None,
        tie_keys: NDArray | None = None,
    ) -> tuple[NDArray, NDArray]:
        rows, distances = self._scan_rows(queries, k, skipped, tie_keys)
        least = -1 if self._is_jaccard else _CANCELLATION * self._square_norms(queries) + 1e-30
        imprecise = np.flatnonzero(distances[:, 0] <= least)  # Counts of members are exact.
        distances = self._to_metric(distances)
        for span in spans(len(imprecise), self._precise_batch_size):
            batch = imprecise[slice(*span)]
            options = (None if part is None else part[batch] for part in (skipped, tie_keys))
            rows[batch], distances[batch] = super().nearest(queries[batch], k, *options)
        return rows, distances

    def _scan_rows(
        self, queries: sp.csr_array, k: int, skipped: NDArray | None, tie_keys: NDArray | None
    ) -> tuple[NDArray, NDArray]:
        """Search in float32 (see sparse_scan.pyx)."""
        list_starts, list_rows, list_values = self._lists
        n, owners = queries.shape[0], row_of_entries(queries)
        is_rare = self._column_of_feature[queries.indices] < 0
        order = np.argsort(2 * owners + is_rare, kind="stable")
        features = np.append(queries.indices[order], 0)
        columns = self._column_of_feature[features]
        terms = (
            queries.indptr.astype(np.int64),
            np.bincount(owners[~is_rare], minlength=n),
            np.append(-2 * queries.data[order], 0).astype(np.float32),
            np.where(columns < 0, list_starts[features + 1], columns),
            list_starts[features],
        )
        norms = self._square_norms(queries).astype(np.float32)
        known = self._panels, list_rows, list_values, self._padded_norms, len(self._norms)
        sums, found = aligned_zeros((n, _STRIPE)), Candidates(n, k, skipped, tie_keys)
        sparse_scan.select_nearest(*terms, norms, *known, self._is_jaccard, sums, found)
        return found.read()

    def _square_norms(self, rows: sp.csr_array) -> NDArray:
        if self._is_angular:  # This puts a zero row at right angles to all others.
            return np.ones(rows.shape[0])
        return np.bincount(row_of_entries(rows), rows.data**2, rows.shape[0]).astype(np.float64)

    def _to_metric(self, distances: NDArray) -> NDArray:
        return np.sqrt(distances, out=distances) if self._takes_root else distances


def compressed(matrix: sp.csr_array | sp.csc_array) -> tuple[NDArray, NDArray, NDArray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
