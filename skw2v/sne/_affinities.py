"""The input affinities P, in the layouts that a solver reads.

P is symmetric and sums to 1 for every method: even asne's attraction needs no more.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._runtime.threads import ThreadPool, spans

#: The rows of a sparse P are padded to a multiple of this, as in _cpu/affinities.pyx.
EDGE_RUN = 16
#: A point's local radius is its mean distance to this many neighbours.
N_RADIUS_NEIGHBORS = 15


class Affinities(NamedTuple):
    """P: dense and padded if `indptr` is None, else CSR with rows padded by zeros."""

    values: NDArray
    indptr: NDArray | None
    neighbors: NDArray | None
    degrees: NDArray
    #: Σ p log p over pairs of rows, for the symmetric P and for the mean row of p(j|i).
    joint_neg_entropy: float
    conditional_neg_entropy: float
    #: The local radii, which the perplexity search hides. Only lists of neighbours give them.
    radii: NDArray | None = None

    def entries(self, span: tuple[int, int]) -> tuple[slice, NDArray, NDArray]:
        """Return where some rows lie in the flattened values, and each one's row and column."""
        (start, stop), n = span, len(self.degrees)
        if self.indptr is None or self.neighbors is None:
            width = self.values.shape[1]
            rows, columns = np.divmod(np.arange(start * width, stop * width), width)
            return slice(start * width, stop * width), rows, columns.clip(max=n - 1)
        starts = self.indptr[start : stop + 1]
        edges = slice(starts[0], starts[-1])
        return edges, np.arange(start, stop).repeat(np.diff(starts)), self.neighbors[edges]

    def matrix(self) -> NDArray | sp.csr_array:
        n = len(self.degrees)
        if self.indptr is None or self.neighbors is None:
            return self.values[:, :n]
        indptr = self.indptr.astype(np.int32) if self.indptr[-1] < 2**31 else self.indptr
        return sp.csr_array((self.values, self.neighbors[: indptr[-1]], indptr), shape=(n, n))


def dense_affinities(
    half: NDArray, conditional_neg_entropy: float, threads: ThreadPool
) -> Affinities:
    """Return W + Wᵀ for a dense W with padded rows, and take its place."""

    def symmetrize(rows: tuple[int, int]) -> None:
        for columns in spans(rows[1], 256):
            lower, upper = (slice(*rows), slice(*columns)), (slice(*columns), slice(*rows))
            half[lower] += half[upper].T
            half[upper] = half[lower].T

    def summarize(span: tuple[int, int]) -> tuple[NDArray, float]:
        block = half[slice(*span)]
        return block.sum(axis=1), sum_x_log_y(block, block)

    threads.map(symmetrize, spans(len(half), 256))
    degrees, sums = zip(*threads.map(summarize, spans(len(half), 64)), strict=True)
    summary = np.concatenate(degrees, dtype=np.float64), sum(sums), conditional_neg_entropy
    return Affinities(half, None, None, *summary)


def sparse_affinities(
    values: NDArray,
    indptr: NDArray,
    neighbors: NDArray,
    conditional_neg_entropy: float,
    threads: ThreadPool,
) -> Affinities:
    """Return the P that has these padded rows."""

    def summarize(span: tuple[int, int]) -> tuple[NDArray, float]:
        starts = indptr[span[0] : span[1] + 1]
        block = values[starts[0] : starts[-1]]
        return row_sums(block, starts - starts[0]), sum_x_log_y(block, block)

    parts = threads.map(summarize, row_spans(len(indptr) - 1, len(values), 2**17))
    degrees, sums = zip(*parts, strict=True)
    summary = np.concatenate(degrees, dtype=np.float64), sum(sums), conditional_neg_entropy
    return Affinities(values, indptr, neighbors, *summary)


def with_values(
    old: Affinities, values: NDArray, conditional_neg_entropy: float, threads: ThreadPool
) -> Affinities:
    """Return the P that has the same edges and these symmetric values, and take their place."""
    if old.indptr is None or old.neighbors is None:
        values /= 2
        return dense_affinities(values.reshape(old.values.shape), conditional_neg_entropy, threads)
    new = sparse_affinities(values, old.indptr, old.neighbors, conditional_neg_entropy, threads)
    return new._replace(radii=old.radii)


def local_radii(distances: NDArray) -> NDArray:
    """Average the first of each point's sorted distances. An infinite one is no neighbour's."""
    nearest = distances[:, :N_RADIUS_NEIGHBORS]
    is_known = np.isfinite(nearest)
    return nearest.sum(axis=1, where=is_known) / is_known.sum(axis=1).clip(min=1)


def pad_rows(matrix: sp.csr_array) -> tuple[NDArray, NDArray, NDArray]:
    """Return a matrix's values, indptr and columns, its rows padded by self-loops of weight 0."""
    counts = np.diff(matrix.indptr)
    padded = -(-counts // EDGE_RUN) * EDGE_RUN
    indptr = np.append(0, np.cumsum(padded, dtype=np.int64))
    owners = np.append(np.arange(len(counts)), 0).astype(np.int32)
    neighbors = np.repeat(owners, np.append(padded, EDGE_RUN))
    is_edge = np.repeat(
        np.tile([True, False], len(counts)), np.column_stack([counts, padded - counts]).ravel()
    )
    values = np.zeros(indptr[-1], np.float32)
    values[is_edge], neighbors[:-EDGE_RUN][is_edge] = matrix.data, matrix.indices
    return values, indptr, neighbors


def row_spans(n_rows: int, n_entries: int, per_task: int = 2**18) -> list[tuple[int, int]]:
    """Cut a matrix's rows into tasks of about so many entries."""
    return spans(n_rows, max(1, per_task * n_rows // max(1, n_entries)))


def row_sums(values: NDArray, indptr: NDArray) -> NDArray:
    sums, filled = np.zeros(len(indptr) - 1), np.diff(indptr) > 0
    sums[filled] = np.add.reduceat(values, indptr[:-1][filled])
    return sums


def sum_x_log_y(x: NDArray, y: NDArray) -> float:
    """It is several times faster than `scipy.special.xlogy`."""
    return float((x * np.log(np.maximum(y, 1e-30))).sum(dtype=np.float64))
