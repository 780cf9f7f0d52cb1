"""The arrays in which a kernel collects each query's nearest rows (see candidates.pxi)."""

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors.ties import rows_at_ranks

BLOCK = 64
_NO_NEIGHBOR = np.uint64(0x7F800000 << 32)  # A key at an infinite distance.


class Candidates:
    """The k nearest rows that each query of a batch has met, as keys[q, :sizes[q]] in any order.

    `skipped` and `tie_keys` are as in `Search.nearest`.
    """

    def __init__(self, n: int, k: int, skipped: NDArray | None, tie_keys: NDArray | None) -> None:
        self.k, self.tie_keys = k, tie_keys
        self.skipped = np.full(n, -1, np.int32) if skipped is None else skipped.astype(np.int32)
        self.keys, self.sizes = np.empty((n, 2 * k + BLOCK + 2), np.uint64), np.zeros(n, np.int32)
        # Finite, since the rows that pad a panel are infinitely far.
        self.bounds = np.full(n, np.finfo(np.float32).max)

    def limit_distances(self, bounds: NDArray) -> None:
        """Have each query take no row that is farther than its bound."""
        self.bounds[:] = bounds
        self.keys[:, -1] = self.bounds.view(np.uint32).astype(np.uint64) + 1 << 32

    def read(self) -> tuple[NDArray, NDArray]:
        """Return the rows and their distances, nearest first, padded by infinity."""
        is_found = np.arange(self.k) < self.sizes[:, None]
        keys = np.where(is_found, self.keys[:, : self.k], _NO_NEIGHBOR)
        keys.sort(axis=1)
        rows = rows_at_ranks(None if self.tie_keys is None else self.tie_keys[:, None], keys)
        return rows * is_found, key_distances(keys)


def key_distances(keys: NDArray) -> NDArray:
    return (keys >> np.uint64(32)).astype(np.uint32).view(np.float32)
