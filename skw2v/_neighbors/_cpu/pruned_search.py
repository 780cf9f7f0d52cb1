"""The approximate search of sparse rows (see approximate_sparse.py)."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._neighbors._cpu import sparse_distances
from skw2v._neighbors._cpu.candidates import Candidates, key_distances
from skw2v._neighbors._cpu.sparse_search import SparseSearch, compressed
from skw2v._neighbors.preprocessing import Preprocessor
from skw2v._neighbors.search import row_of_entries
from skw2v._neighbors.ties import rank_rows

#: Rows whose dot products and summaries fit a second-level cache.
_STRIPE = 2**14
#: Estimates that say nothing would put half of the nearest rows in the less likely half.
_MOST_SURPRISES = 0.3


class PrunedSparseSearch(SparseSearch):
    """Approximate search: a query follows only its most telling features.

    Their lists, of about `n_postings` entries in all, give estimates of the distances, and the
    `n_candidates` rows that look nearest get exact ones. A query is searched exactly if the
    estimates prove poor, or if a row that shares no feature might be nearer than the rows found.
    """

    def __init__(
        self, preprocessor: Preprocessor, rows: sp.csr_array, n_postings: int, n_candidates: int
    ) -> None:
        super().__init__(preprocessor, rows)
        self.n_postings, self.n_candidates = n_postings, n_candidates
        self._rows, self._sorted_norms = compressed(rows), np.sort(self._norms)
        self.batch_size *= 4
        self._list_sizes = np.diff(self._lists[0])
        mean, squares = (
            np.bincount(rows.indices, values, rows.shape[1]) for values in (rows.data, rows.data**2)
        )
        self._mean = mean / max(float(np.sqrt((mean**2).sum())), 1e-300)
        self._summaries = np.stack([self._norms, rows @ self._mean], axis=1, dtype=np.float32)
        # A list tells more the greater its values are, and costs more the longer it is.
        self._merits = squares / np.maximum(self._list_sizes, 1) ** 1.5

    def nearest(
        self,
        queries: sp.csr_array,
        k: int,
        skipped: NDArray | None = None,
        tie_keys: NDArray | None = None,
    ) -> tuple[NDArray, NDArray]:
        rows, distances, is_unsure = self.nearest_candidates(queries, k, skipped, tie_keys)
        if len(unsure := np.flatnonzero(is_unsure)):
            options = (None if part is None else part[unsure] for part in (skipped, tie_keys))
            rows[unsure], distances[unsure] = super().nearest(queries[unsure], k, *options)
        return rows, distances

    def nearest_candidates(
        self, queries: sp.csr_array, k: int, skipped: NDArray | None, tie_keys: NDArray | None
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Return what the followed lists give, and which queries need the exact search."""
        norms, is_followed = self._square_norms(queries), self.choose_features(queries)
        is_complete = np.bincount(row_of_entries(queries), ~is_followed, len(norms)) == 0
        found = Candidates(len(norms), max(self.n_candidates, k), skipped, tie_keys)
        self._select_candidates(queries, is_followed, norms, found)
        if tie_keys is not None:
            self._add_random_rows(found, is_complete & (found.sizes < k), k, tie_keys)
        asked, known = (compressed(queries), norms), (self._rows, self._norms)
        scratch = np.zeros(queries.shape[1]), np.empty(found.k, np.int32)
        sparse_distances.rerank(*asked, *known, self._is_jaccard, *scratch, found)
        rows, distances = (part[:, :k] for part in found.read())
        excess = distances[:, -1] - self._distance_to_unrelated(norms, k).astype(np.float32)
        is_unsure = np.where(
            is_complete, excess > 0, (excess >= 0) | _is_surprising(found, distances)
        )
        return rows.copy(), self._to_metric(distances.copy()), is_unsure

    def choose_features(self, queries: sp.csr_array) -> NDArray:
        """Mark the entries whose lists are followed: the best, until `n_postings` is passed."""
        owners = row_of_entries(queries)
        merits = np.sqrt(np.abs(queries.data) * np.sqrt(self._merits[queries.indices]))
        keys = owners << 32 | ~merits.astype(np.float32).view(np.uint32)
        order = keys.argsort(kind="stable")
        before = np.append(0, self._list_sizes[queries.indices[order]].cumsum())
        is_followed = np.empty(len(order), bool)
        is_followed[order] = before[:-1] - before[queries.indptr[owners]] < self.n_postings
        return is_followed

    def _distance_to_unrelated(self, norms: NDArray, k: int) -> NDArray:
        """Return how near to each query the rows can be that share no feature with it."""
        if self._is_jaccard:
            return np.sign(norms + self._sorted_norms[0])
        # A few short rows may be missed, or one empty row would make every query unsure.
        return norms + self._sorted_norms[min(k // 16, len(self._norms) - 1)]

    def _select_candidates(
        self, queries: sp.csr_array, is_followed: NDArray, norms: NDArray, found: Candidates
    ) -> None:
        n = queries.shape[0]
        along_mean = queries.data * self._mean[queries.indices] * ~is_followed
        rests = np.bincount(row_of_entries(queries), along_mean, n).astype(np.float32)
        features = np.append(queries.indices[is_followed], 0)
        terms = (
            np.append(0, is_followed.cumsum())[queries.indptr],
            np.append(queries.data[is_followed], 0).astype(np.float32),
            self._lists[0][features + 1],
            self._lists[0][features],
        )
        known = self._lists, self._summaries, self._is_jaccard
        scratch = np.zeros(_STRIPE, np.float32), np.empty(_STRIPE + 1, np.int32)
        sparse_distances.select_candidates(*terms, norms, rests, *known, *scratch, found)

    def _add_random_rows(
        self, found: Candidates, is_short: NDArray, k: int, tie_keys: NDArray
    ) -> None:
        """Bring short lists of candidates up to k, from rows that share nothing with a query."""
        short, keys, sizes = np.flatnonzero(is_short), found.keys, found.sizes
        tie_keys, is_taken = tie_keys[short, None], np.arange(k) < sizes[short, None]
        draws = rank_rows(tie_keys, np.arange(k + 8)).astype(np.int64) * len(self._norms) >> 32
        own = rank_rows(tie_keys, found.skipped[short, None])
        taken = np.where(is_taken, keys[short, :k].astype(np.uint32), own)
        # The lowest bit marks a drawn row, so that a repeat sorts behind the row that was taken.
        pool = np.hstack(
            [taken.astype(np.uint64) << 1, rank_rows(tie_keys, draws).astype(np.uint64) << 1 | 1]
        )
        pool.sort(axis=1)
        ranks = pool >> 1
        is_spare = (np.diff(ranks, axis=1, prepend=own) == 0) | (ranks == own)
        marked = np.where(is_spare, 2, pool & 1).astype(np.uint64) << 32 | ranks
        chosen = np.sort(marked, axis=1)[:, :k]
        keys[short, :k], sizes[short] = chosen, (chosen >> 32 < 2).sum(axis=1)


def _is_surprising(found: Candidates, distances: NDArray) -> NDArray:
    """Whether many of the nearest rows were among the less likely half of the candidates.

    More of them are then likely to be among the rows that were left out.
    """
    n_nearest, places, sizes = -(-distances.shape[1] // 3), np.arange(found.k), found.sizes[:, None]
    is_unlikely = (places >= sizes // 2) & (places < sizes)
    is_near = key_distances(found.keys[:, : found.k]) < distances[:, n_nearest - 1, None]
    return (is_unlikely & is_near).sum(axis=1) > _MOST_SURPRISES * n_nearest
