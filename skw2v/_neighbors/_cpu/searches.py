"""The compiled searches over dense rows, and the layout of the rows that each reads."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors._cpu.candidates import empty_keys, read_keys, skipped_rows
from skw2v._neighbors.search import Search
from skw2v._runtime.dispatch import Kernels
from skw2v._runtime.memory import aligned_zeros
from skw2v._runtime.threads import spans

if TYPE_CHECKING:
    from skw2v._neighbors._cpu import distances as _distances
else:
    _distances = Kernels("skw2v._neighbors._cpu.distances")

PANEL = 32


class DenseSearch(Search):
    """Exact search over dense float32 rows, stored as lists of panels (see distances.pyx)."""

    def __init__(self, rows: NDArray, squared: bool, list_starts: NDArray | None = None) -> None:
        self._n_rows, n_features = rows.shape
        self._squared = squared
        self.batch_size = int(np.clip(2**31 // rows.size, 8, 128))
        if list_starts is None:  # Lists that fit in the cache while a batch passes over them.
            size = PANEL * max(1, 2**11 // n_features)
            list_starts = np.append(np.arange(0, len(rows), size), len(rows))
        sizes = np.diff(list_starts)
        self._list_panels = np.append(0, np.cumsum(-(-sizes // PANEL)))
        slots = np.arange(len(rows))
        slots += np.repeat(PANEL * self._list_panels[:-1] - list_starts[:-1], sizes)
        self._panel_rows = np.full((self._list_panels[-1], PANEL), -1, np.int32)
        self._panel_rows.ravel()[slots] = np.arange(len(rows))
        self._panels = aligned_zeros((len(self._panel_rows), n_features, PANEL))
        for start, stop in spans(len(self._panels), max(1, 2**13 // n_features)):
            members = self._panel_rows[start:stop]
            block = rows[members]
            block[members < 0] = np.inf
            self._panels[start:stop] = block.transpose(0, 2, 1)

    def distances(self, queries: NDArray) -> NDArray:
        squares = np.empty((len(queries), self._panel_rows.size), np.float32)
        _distances.squared_distances(queries, self._panels, squares)
        return self._from_squares(squares.compress(self._panel_rows.ravel() >= 0, axis=1))

    def nearest(
        self,
        queries: NDArray,
        k: int,
        skipped: NDArray | None = None,
        tie_keys: NDArray | None = None,
    ) -> tuple[NDArray, NDArray]:
        n = len(queries)
        skipped = skipped_rows(skipped, n)
        lists, first_visitors, end_visitors, visitors = self._plan_visits(queries)
        ends = [self._list_panels[lists], self._list_panels[lists + 1]]
        visits = np.stack([*ends, first_visitors, end_visitors], axis=1, dtype=np.int32)
        keys = empty_keys(n, k)
        sizes, bounds = np.empty(n, np.int32), np.empty(n, np.float32)
        query_arrays, panels = (queries, skipped, tie_keys), (self._panels, self._panel_rows)
        _distances.select_nearest(*query_arrays, *panels, visits, visitors, k, keys, sizes, bounds)
        rows, squares = read_keys(keys[:, :k], sizes, tie_keys)
        return rows, self._from_squares(squares)

    def _plan_visits(self, queries: NDArray) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """Return the lists to visit, the start and end of each in `visitors`, and `visitors`.

        `visitors` holds the numbers of the queries that visit each list.
        """
        lists = np.arange(len(self._list_panels) - 1)
        all_queries = np.arange(len(queries), dtype=np.int32)
        return lists, np.zeros_like(lists), np.full_like(lists, len(queries)), all_queries

    def _from_squares(self, squares: NDArray) -> NDArray:
        return squares if self._squared else np.sqrt(squares, out=squares)


class InvertedFileSearch(DenseSearch):
    """Approximate search: a query visits only the `n_probes` lists with the nearest centres."""

    def __init__(
        self, rows: NDArray, squared: bool, centres: NDArray, starts: NDArray, n_probes: int
    ) -> None:
        super().__init__(rows, squared, starts)
        self._centres = DenseSearch(centres, squared=True)
        self._n_probes = n_probes
        self.batch_size = int(np.clip(2**17 // rows.shape[1], 8, 512))

    def _plan_visits(self, queries: NDArray) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        probes, _ = self._centres.nearest(queries, self._n_probes)
        # The nearest lists are visited first, so that the rest meet a tight bound.
        n_lists = len(self._list_panels) - 1
        probes[:, 3:] += n_lists
        keys = np.sort(probes * np.int64(len(queries)) + np.arange(len(queries))[:, None], None)
        visits, visitors = np.divmod(keys, len(queries))
        firsts = np.flatnonzero(np.diff(visits, prepend=-1))
        ends = np.append(firsts[1:], len(keys))
        return visits[firsts] % n_lists, firsts, ends, visitors.astype(np.int32)
