"""The compiled searches over dense rows."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors._cpu.lists import PANEL, FloatLists, QuantizedLists
from skw2v._neighbors.search import Search
from skw2v._runtime.threads import ThreadPool

#: With fewer features, a true distance costs no more than an estimate.
_MIN_QUANTIZED_FEATURES = 16
#: From this many, it costs so much that centres are quantised too, and a projection may pay.
WIDE = 128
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
        self._lists = FloatLists(rows, np.append(firsts, len(rows)))

    def distances(self, queries: NDArray) -> NDArray:
        return _from_squares(self._lists.compare(queries), self._squared)

    def nearest(
        self,
        queries: NDArray,
        k: int,
        skipped: NDArray | None = None,
        tie_keys: NDArray | None = None,
    ) -> tuple[NDArray, NDArray]:
        rows, squares = self._lists.nearest(queries, None, k, skipped, tie_keys)
        return rows, _from_squares(squares, self._squared)


class InvertedFileSearch(Search):
    """Approximate search: a query visits only the `n_probes` lists with the nearest centres.

    With `axes`, the centres are those of `projected`, which is the rows on these axes.
    """

    def __init__(
        self,
        rows: NDArray,
        squared: bool,
        centres: NDArray,
        starts: NDArray,
        n_probes: int,
        axes: NDArray | None = None,
        projected: NDArray | None = None,
        threads: ThreadPool | None = None,
    ) -> None:
        self._rows, self._centres, self._starts = rows, centres, starts
        self._squared, self._n_probes = squared, n_probes
        self._projected = rows if projected is None else projected
        self._project = None if axes is None else projector(axes)
        self._lists = (
            QuantizedLists(rows, self._projected, centres, starts, threads or ThreadPool(1))
            if rows.shape[1] >= _MIN_QUANTIZED_FEATURES
            else FloatLists(rows, starts)
        )
        self._centre_search = centre_search(centres)
        # More queries share each list's loads, but a small index needs enough batches to go round.
        most = np.clip(len(rows) // 128, 512, 2048)
        self.batch_size = int(np.clip(2**19 // rows.shape[1], 8, most))

    def distances(self, queries: NDArray) -> NDArray:
        return DenseSearch(self._rows, self._squared).distances(queries)

    def nearest(
        self,
        queries: NDArray,
        k: int,
        skipped: NDArray | None = None,
        tie_keys: NDArray | None = None,
    ) -> tuple[NDArray, NDArray]:
        if self._project is None:
            projected = queries
        elif skipped is None or (skipped < 0).any():
            projected = self._project(queries)
        else:
            projected = self._projected[skipped]
        asked = self._choose_probes(projected, skipped), k, skipped, tie_keys
        if isinstance(self._lists, FloatLists):
            rows, squares = self._lists.nearest(queries, *asked)
        else:
            rows, squares = self._lists.nearest(queries, projected, *asked)
        return rows, _from_squares(squares, self._squared)

    def _choose_probes(self, queries: NDArray, own_rows: NDArray | None) -> NDArray:
        """Return the lists that each query visits, nearest first."""
        if len(self._centres) == 1:
            return np.zeros((len(queries), 1), np.int32)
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
        probes = self._choose_probes(self._projected[sample], None)
        distances = self._centre_search.distances(self._centres[self._lists_of(sample)])
        ranks = np.take_along_axis(distances.argsort(kind="stable").argsort(), probes, axis=1)
        size = max(int(np.quantile(ranks, _COVERED_PROBES)) + 1, 4 * self._n_probes)
        if size > len(self._centres) / 3:
            return None
        return self._centre_search.nearest(self._centres, size)[0]

    def _lists_of(self, rows: NDArray) -> NDArray:
        return np.searchsorted(self._starts, rows, side="right") - 1


def projector(axes: NDArray) -> Callable[[NDArray], NDArray]:
    """Return a function that puts rows on axes. Unlike BLAS, it rounds alike in any batch."""
    return partial(FloatLists(axes, np.array([0, len(axes)])).compare, as_products=True)


def centre_search(centres: NDArray) -> Search:
    """Return a search of centres, by squared distances. Wide ones are one list about the origin."""
    if centres.shape[1] < WIDE or len(centres) == 1:
        return DenseSearch(centres, True)
    origin, starts = np.zeros_like(centres[:1]), np.array([0, len(centres)])
    return InvertedFileSearch(centres, True, origin, starts, 1)


def _from_squares(squares: NDArray, squared: bool) -> NDArray:
    return squares if squared else np.sqrt(squares, out=squares)
