"""The input affinities P, from precomputed similarities."""

import warnings
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import reverse_cuthill_mckee

from skw2v._neighbors._cpu import hash_rows
from skw2v._neighbors.duplicates import number_points
from skw2v._neighbors.preprocessing import Rows
from skw2v._neighbors.search import row_of_entries
from skw2v._runtime.memory import aligned_zeros, round_up
from skw2v._runtime.threads import ThreadPool
from skw2v.sne._affinities import (
    Affinities,
    dense_affinities,
    pad_rows,
    row_spans,
    row_sums,
    sparse_affinities,
    sum_x_log_y,
)
from skw2v.sne._cpu import GROUP

#: This share of a row's weight, or of all weight, changes no map. A kernel's far pairs are dropped
#: by it, and the weakest rows are raised to it, which keeps them in the range of float32.
_NEGLIGIBLE = 1e-6
#: The map of this many rows fits in the cache, in any order.
_CACHED_ROWS = 20_000
_SAMPLE_ROWS = 128


class Similarities(NamedTuple):
    """A square matrix without its diagonal, as each row's distribution and each row's sum."""

    conditional: sp.csr_array
    sums: NDArray  # on any scale

    def connected_rows(self) -> NDArray:
        """Return the rows that have a similarity to another row, or another row to them.

        Those of a large graph are ordered so that neighbours lie near each other in memory.
        """
        has_link = np.diff(self.conditional.indptr) > 0
        has_link[self.conditional.indices] = True
        if len(has_link) <= _CACHED_ROWS or self.conditional.nnz > len(has_link) ** 2 / 16:
            return np.flatnonzero(has_link)
        order = reverse_cuthill_mckee(self.conditional, symmetric_mode=True)
        return order[has_link[order]]

    def among(self, rows: NDArray) -> "Similarities":
        """Keep these rows and columns, which must hold every entry, in this order."""
        if np.array_equal(rows, np.arange(len(self.sums))):
            return self
        return Similarities(self.conditional[rows][:, rows], self.sums[rows])

    def perplexity(self) -> float:
        """Return the median row's effective number of neighbours."""
        p, indptr = self.conditional.data, self.conditional.indptr
        entropies = -row_sums(p * np.log(p), indptr)
        return float(np.exp(np.median(entropies[np.diff(indptr) > 0])))

    def affinities(self, by_row: bool, is_fast: bool, threads: ThreadPool) -> Affinities:
        """Normalise by row or over all pairs, and symmetrise. Every row must be connected."""
        conditional, n = self.conditional, len(self.sums)
        counts, neg_entropy = np.diff(conditional.indptr), 0.0
        if by_row:
            if not counts.all():  # Each row needs a distribution: it follows its links backwards.
                backwards = sp.diags_array((counts == 0).astype(np.float32)) @ conditional.T
                conditional = conditional + _normalize_rows(sp.csr_array(backwards))[0]
            shares = np.full(n, 1 / n)
            neg_entropy = sum_x_log_y(conditional.data, conditional.data) / n
        else:
            shares = np.maximum(self.sums / self.sums.sum(), _NEGLIGIBLE / n)
        half = sp.diags_array((shares / 2).astype(np.float32)) @ conditional
        if is_fast:
            return sparse_affinities(*pad_rows(half + half.T), neg_entropy, threads)
        values = aligned_zeros((n, round_up(n, GROUP)))
        half.resize(values.shape)
        return dense_affinities(half.toarray(out=values), neg_entropy, threads)


def read_similarities(X: Rows, threads: ThreadPool) -> Similarities:
    """Read a matrix or graph that has passed `check_similarities`, and leave it as it is."""
    n = X.shape[0]
    if _looks_like_distances(X):
        warnings.warn(
            "The precomputed similarities look like distances: the diagonal is 0, and rows that "
            "are alike have the smallest values. If they are distances, pass them with "
            "metric='precomputed', and leave affinity at its default.",
            UserWarning,
            stacklevel=2,
        )

    def read(span: tuple[int, int]) -> tuple[sp.csr_array, NDArray]:
        block = _canonical(X[slice(*span)])
        block.data[block.indices == span[0] + row_of_entries(block)] = 0
        block.eliminate_zeros()
        if block.data.max(initial=0) > 1e280:
            raise ValueError(
                "Precomputed similarities above 1e280 cannot be summed; scale them down."
            )
        block, sums = _normalize_rows(block)
        block.data[block.data < _NEGLIGIBLE / n] = 0
        block.eliminate_zeros()
        return block, sums

    blocks, sums = zip(*threads.map(read, row_spans(n, X.size)), strict=True)
    return Similarities(sp.vstack(blocks, "csr"), np.concatenate(sums))


def hash_similarities(X: Rows, threads: ThreadPool) -> NDArray:
    """Hash each row, alike for a dense and a sparse matrix."""
    tasks = row_spans(X.shape[0], X.size)
    hashes = threads.map(lambda span: hash_rows(_canonical(X[slice(*span)]), threads), tasks)
    return np.concatenate(hashes)


def find_originals(X: Rows, hashes: NDArray) -> tuple[NDArray, NDArray]:
    """Return the rows that are no copies, and for each row its original's number among those.

    Equal rows are not enough, since a graph's nodes may have the same neighbours. Copies are also
    more like each other than like some other row, as under a kernel; or no row links to them, as
    in `perplexity_affinities`.
    """
    first_rows, group_of_row = number_points(hashes)
    own = np.arange(len(hashes))
    repeated = first_rows[np.bincount(group_of_row) > 1]
    if not len(repeated):
        return own, own
    rows, least = _canonical(X[repeated]), np.full(len(hashes), np.inf)
    np.minimum.at(least, repeated[row_of_entries(rows)], rows.data)
    least = least[first_rows][group_of_row]
    is_unlinked = np.ravel(X.sum(axis=0) == 0) & (least < np.inf)
    return number_points(
        np.where((X.diagonal() > least) | is_unlinked, first_rows[group_of_row], own)
    )


def _looks_like_distances(X: Rows) -> bool:
    """Tell a full matrix of distances from one of similarities whose diagonal was cleared.

    Two rows that are both like a third are like each other. So, once each row's and column's mean
    is taken out, the product around a triangle is mostly positive for similarities, and mostly
    negative for distances.
    """
    n = X.shape[0]
    rows = np.random.default_rng(0).permutation(n)[:_SAMPLE_ROWS]
    if n < 3 or (sp.issparse(X) and X.nnz < n * (n - 1) / 2):
        return False
    sample = X[np.ix_(rows, rows)]
    sample, m = (sample.toarray() if sp.issparse(X) else sample).astype(np.float64), len(rows)
    if sample.diagonal().max() > 1e-3 * sample.max() or np.count_nonzero(sample) < 0.75 * m**2:
        return False
    sample /= sample.max()
    sample += sample.T
    effects = (sample.sum(axis=1) - sample.sum() / (2 * m - 2)) / (m - 2)
    sample -= effects + effects[:, None]
    np.fill_diagonal(sample, 0)
    # Five standard errors of that sum among unrelated values.
    return bool(
        (sample @ sample * sample).sum() < -5 * np.sqrt(6 * (m * sample.var()) ** 3) - 1e-12
    )


def _canonical(block: Rows) -> sp.csr_array:
    """Copy rows into float64 CSR form, with sorted columns and no stored zeros."""
    graph = sp.csr_array(block.astype(np.float64))
    graph.sum_duplicates()
    graph.eliminate_zeros()
    graph.indices, graph.indptr = graph.indices.astype(np.int32), graph.indptr.astype(np.int32)
    return graph


def _normalize_rows(graph: sp.csr_array) -> tuple[sp.csr_array, NDArray]:
    sums = row_sums(graph.data, graph.indptr)
    values = (graph.data / np.repeat(sums, np.diff(graph.indptr))).astype(np.float32)
    return sp.csr_array((values, graph.indices, graph.indptr), shape=graph.shape), sums
