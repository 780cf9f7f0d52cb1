"""The compiled searches over dense rows."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors._cpu.candidates import Candidates
from skw2v._neighbors._cpu.lists import PANEL, FloatLists, QuantizedLists
from skw2v._neighbors.search import Search

#: With fewer features, a true distance costs no more than a bound on it.
_MIN_QUANTIZED_FEATURES = 16
#: From this many lists, a row of the index ranks only the centres around its own list's. They
#: hold this share of the lists that a sample of rows would probe.
_MANY_LISTS, _COVERED_PROBES = 1024, 0.99


class DenseSearch(Search):
    """Exact search over dense float32 rows."""

    def __init__(self, rows: NDArray, squared: bool) -> None:
        self._squared = squared
        self.batch_size = int(np.clip(2**31 // rows.size, 8, 128))
        # Lists that fit in the cache while a batch passes over them.
        firsts = np.arange(0, len(rows), PANEL * max(1, 2**11 // rows.shape[1]))
        self._lists, self._n_lists = FloatLists(rows, np.append(firsts, len(rows))), len(firsts)

    def distances(self, queries: NDArray) -> NDArray:
        return _from_squares(self._lists.squared_distances(queries), self._squared)

    def nearest(
        self,
        queries: NDArray,
        k: int,
        skipped: NDArray | None = None,
        tie_keys: NDArray | None = None,
    ) -> tuple[NDArray, NDArray]:
        visits = np.zeros((self._n_lists, 3), np.int64)
        visits[:, 0], visits[:, 2] = np.arange(self._n_lists), len(queries)
        found = Candidates(len(queries), k, skipped, tie_keys)
        self._lists.scan(queries, visits, np.arange(len(queries)), found)
        rows, squares = found.read()
        return rows, _from_squares(squares, self._squared)


class InvertedFileSearch(Search):
    """Approximate search: a query visits only the `n_probes` lists with the nearest centres."""

    def __init__(
        self, rows: NDArray, squared: bool, centres: NDArray, starts: NDArray, n_probes: int
    ) -> None:
        self._rows, self._centres, self._starts = rows, centres, starts
        self._squared, self._n_probes = squared, n_probes
        is_wide = rows.shape[1] >= _MIN_QUANTIZED_FEATURES
        self._lists = QuantizedLists(rows, centres, starts) if is_wide else FloatLists(rows, starts)
        self._centre_search = DenseSearch(centres, squared=True)
        # More queries share each list's loads, but a small index needs enough batches to go round.
        most = np.clip(len(rows) // 128, 512, 2048)
        self.batch_size = int(np.clip(2**17 // rows.shape[1], 8, most))

    def distances(self, queries: NDArray) -> NDArray:
        return DenseSearch(self._rows, self._squared).distances(queries)

    def nearest(
        self,
        queries: NDArray,
        k: int,
        skipped: NDArray | None = None,
        tie_keys: NDArray | None = None,
    ) -> tuple[NDArray, NDArray]:
        n, n_lists = len(queries), len(self._centres)
        probes = self._choose_probes(queries, skipped)
        # The nearest lists are visited first, so that the rest meet a tight bound.
        probes[:, 1:] += n_lists
        probes[:, 4:] += n_lists
        lists, visitors = np.divmod(np.sort(probes * np.int64(n) + np.arange(n)[:, None], None), n)
        visits = _runs(lists)
        visits[:, 0] %= n_lists
        self._lists.scan(queries, visits, visitors, found := Candidates(n, k, skipped, tie_keys))
        rows, squares = found.read()
        return rows, _from_squares(squares, self._squared)

    def _choose_probes(self, queries: NDArray, own_rows: NDArray | None) -> NDArray:
        """Return the lists that each query visits, nearest first."""
        if own_rows is None or self._near_centres is None:
            return self._centre_search.nearest(queries, self._n_probes)[0]
        probes, is_new = np.empty((len(queries), self._n_probes), np.int32), own_rows < 0
        if is_new.any():
            probes[is_new] = self._choose_probes(queries[is_new], None)
        own_lists = self._lists_of(own_rows)
        for own in np.unique(own_lists[~is_new]):
            near, members = self._near_centres[own], own_lists == own
            search = DenseSearch(self._centres[near], squared=True)
            probes[members] = near[search.nearest(queries[members], self._n_probes)[0]]
        return probes

    @cached_property
    def _near_centres(self) -> NDArray | None:
        """The centres around each centre, or None if they would save little."""
        if len(self._centres) < _MANY_LISTS:
            return None
        sample = np.linspace(0, len(self._rows) - 1, 256).astype(int)
        probes = self._choose_probes(self._rows[sample], None)
        distances = self._centre_search.distances(self._centres[self._lists_of(sample)])
        ranks = np.take_along_axis(distances.argsort(kind="stable").argsort(), probes, axis=1)
        size = max(int(np.quantile(ranks, _COVERED_PROBES)) + 1, 4 * self._n_probes)
        if size > len(self._centres) / 3:
            return None
        return self._centre_search.nearest(self._centres, size)[0]

    def _lists_of(self, rows: NDArray) -> NDArray:
        return np.searchsorted(self._starts, rows, side="right") - 1


def _runs(values: NDArray) -> NDArray:
    """Return the value, the start and the end of each run of equal values."""
    firsts = np.flatnonzero(np.diff(values, prepend=-1))
    return np.column_stack([values[firsts], firsts, np.append(firsts[1:], len(values))])


def _from_squares(squares: NDArray, squared: bool) -> NDArray:
    return squares if squared else np.sqrt(squares, out=squares)
