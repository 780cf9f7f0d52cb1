"""Lists of dense rows in the layouts that the compiled scans read, and the calls of those scans.

List i holds rows starts[i] to starts[i + 1], in panels of its own. Query q visits the lists in
probes[q], which has the nearest first. `nearest` is as in `Search`, and gives squared distances.
"""

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors._cpu import distances, quantized_scan
from skw2v._neighbors._cpu.candidates import Candidates
from skw2v._runtime.memory import aligned_zeros
from skw2v._runtime.threads import ThreadPool, spans

PANEL, _GROUP = 32, 32
#: No estimate tells apart squared distances that differ by this fraction.
_TIE = 1e-4


def _first_panels(starts: NDArray) -> NDArray:
    return np.append(0, np.cumsum(-(-np.diff(starts) // PANEL)))


def _plan_visits(probes: NDArray) -> tuple[NDArray, NDArray]:
    """Return the visits, each a list with a start and an end in the visitors, and the visitors."""
    n, places = len(probes), np.arange(probes.shape[1])
    # The nearest lists are visited first, so that the rest meet a tight bound.
    stages = np.searchsorted([1, 4], places, side="right").astype(np.int64) << 30
    lists, visitors = np.divmod(np.sort((stages + probes) * n + np.arange(n)[:, None], None), n)
    firsts = np.flatnonzero(np.diff(lists, prepend=-1))
    ends = np.append(firsts[1:], len(lists))
    return np.column_stack([lists[firsts] % 2**30, firsts, ends]), visitors


class FloatLists:
    """Panels of floats (see distances.pyx)."""

    def __init__(self, rows: NDArray, starts: NDArray) -> None:
        self._first_panels = _first_panels(starts)
        sizes, n_features = np.diff(starts), rows.shape[1]
        slots = np.arange(len(rows))
        slots += np.repeat(PANEL * self._first_panels[:-1] - starts[:-1], sizes)
        self._panel_rows = np.full((self._first_panels[-1], PANEL), -1, np.int32)
        self._panel_rows.ravel()[slots] = np.arange(len(rows))
        self._panels = aligned_zeros((len(self._panel_rows), n_features, PANEL))
        for start, stop in spans(len(self._panels), max(1, 2**13 // n_features)):
            members = self._panel_rows[start:stop]
            block = rows[members]
            block[members < 0] = np.inf
            self._panels[start:stop] = block.transpose(0, 2, 1)

    def compare(self, queries: NDArray, as_products: bool = False) -> NDArray:
        """Return the squared distance, or the dot product, of each query and each row."""
        out = np.empty((len(queries), self._panel_rows.size), np.float32)
        distances.compare_all(queries, self._panels, as_products, out)
        return out.compress(self._panel_rows.ravel() >= 0, axis=1)

    def nearest(
        self,
        queries: NDArray,
        probes: NDArray | None,
        k: int,
        skipped: NDArray | None,
        tie_keys: NDArray | None,
    ) -> tuple[NDArray, NDArray]:
        """With no probes, each query visits all lists."""
        n, found = len(queries), Candidates(len(queries), k, skipped, tie_keys)
        if probes is None:
            visits, visitors = np.tile([0, 0, n], (len(self._first_panels) - 1, 1)), np.arange(n)
            visits[:, 0] = np.arange(len(visits))
        else:
            visits, visitors = _plan_visits(probes)
        visits = np.hstack([self._first_panels[visits[:, :1] + [0, 1]], visits[:, 1:]])
        distances.select_nearest(queries, self._panels, self._panel_rows, visits, visitors, found)
        return found.read()


class QuantizedLists:
    """Panels of bytes, for rows that lie about their lists' centres (see quantized_scan.pyx)."""

    def __init__(
        self,
        rows: NDArray,
        projected: NDArray,
        centres: NDArray,
        starts: NDArray,
        threads: ThreadPool,
    ) -> None:
        """The centres are those of `projected`: the rows on fewer axes, or `rows` itself."""
        starts, first_panels = starts.astype(np.int64), _first_panels(starts)
        self._n_features = centres.shape[1]
        panels = aligned_zeros((first_panels[-1], (self._n_features + 1) // 2, PANEL), np.uint16)
        terms, residuals = aligned_zeros((len(panels), 4, PANEL)), np.empty(len(rows), np.float32)

        def quantize(span: tuple[int, int]) -> None:
            own = slice(*starts[list(span)])
            residuals[own] = _residuals(rows[own], projected[own])
            lists = centres[slice(*span)], starts[span[0] :], first_panels[span[0] :]
            outputs = panels, residuals, terms
            quantized_scan.quantize_lists(projected, *lists, *outputs, *self._scratch())

        threads.map(quantize, spans(len(centres), max(1, 2**21 * len(centres) // rows.size)))
        self._rows, self._arrays = rows, (rows, centres, starts, first_panels, panels, terms)
        # The order of a panel's rows depends on the build.
        self._select_nearest = quantized_scan.select_nearest

    def nearest(
        self,
        queries: NDArray,
        projected: NDArray,
        probes: NDArray,
        k: int,
        skipped: NDArray | None,
        tie_keys: NDArray | None,
    ) -> tuple[NDArray, NDArray]:
        """Take a few rows more than k by their estimates, and the k nearest of those."""
        found = Candidates(len(queries), k + k // 8 + 4, skipped, tie_keys)
        self._scan(queries, projected, probes, False, found)
        quantized_scan.rerank(queries, self._rows, found, errors := np.zeros_like(found.bounds))
        rows, squares = found.read()
        # Where the spare rows reach no farther than the estimates erred, as among ties, the errors
        # have chosen the neighbours. Such a query is searched again by true distances.
        is_unsure = squares[:, -1] <= (1 + _TIE) * squares[:, k - 1] + errors / found.k
        if len(unsure := np.flatnonzero(is_unsure & (found.sizes == found.k))):
            options = (None if part is None else part[unsure] for part in (skipped, tie_keys))
            found = Candidates(len(unsure), k, *options)
            found.limit_distances(squares[unsure, k - 1])
            self._scan(queries[unsure], projected[unsure], probes[unsure], True, found)
            rows[unsure, :k], squares[unsure, :k] = found.read()
        return rows[:, :k].copy(), squares[:, :k].copy()

    def _scan(
        self, queries: NDArray, projected: NDArray, probes: NDArray, exact: bool, found: Candidates
    ) -> None:
        asked, visits = (queries, projected, _residuals(queries, projected)), _plan_visits(probes)
        self._select_nearest(*asked, *self._arrays, *visits, exact, found, *self._scratch())

    def _scratch(self) -> tuple[NDArray, NDArray]:
        """Return room for one row less its centre, and for the codes of a group of queries."""
        size = self._n_features + PANEL
        return aligned_zeros(size), np.zeros((_GROUP, size), np.uint32)


def _residuals(rows: NDArray, projected: NDArray) -> NDArray:
    """Return the squared norm that each row lost by its projection, with a margin for rounding."""
    if rows.shape == projected.shape:
        return np.zeros(len(rows), np.float32)
    whole, kept = (np.einsum("ij,ij->i", part, part) for part in (rows, projected))
    return np.abs(np.float32(1 + 1e-5) * whole - kept)
