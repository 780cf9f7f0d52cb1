"""The arrays in which a kernel collects each query's nearest rows (see candidates.pxi)."""

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors.ties import rows_at_ranks

BLOCK = 64
_NO_NEIGHBOR = np.uint64(0x7F800000 << 32)  # A key at an infinite distance.


def empty_keys(n_queries: int, k: int) -> NDArray:
    """Return room for each query's candidates, of which k will be kept."""
    return np.empty((n_queries, 2 * k + BLOCK + 2), np.uint64)


def skipped_rows(skipped: NDArray | None, n_queries: int) -> NDArray:
    return np.full(n_queries, -1, np.int32) if skipped is None else skipped.astype(np.int32)


def key_distances(keys: NDArray) -> NDArray:
    return (keys >> np.uint64(32)).astype(np.uint32).view(np.float32)


def read_keys(keys: NDArray, sizes: NDArray, tie_keys: NDArray | None) -> tuple[NDArray, NDArray]:
    """Return the rows and distances in keys[q, :sizes[q]], nearest first, padded by infinity."""
    is_found = np.arange(keys.shape[1]) < sizes[:, None]
    keys = np.where(is_found, keys, _NO_NEIGHBOR)
    keys.sort(axis=1)
    rows = rows_at_ranks(None if tie_keys is None else tie_keys[:, None], keys)
    return rows * is_found, key_distances(keys)
