"""Lists of dense rows in the layouts that the compiled scans read, and the calls of those scans.

List i holds rows starts[i] to starts[i + 1], in panels of its own. A scan offers each query the
rows that it visits. A visit is a list, and a start and an end in `visitors`, which numbers queries.
"""

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors._cpu import distances, quantized_scan
from skw2v._neighbors._cpu.candidates import Candidates
from skw2v._runtime.memory import aligned_zeros
from skw2v._runtime.threads import spans

PANEL = 32


def _first_panels(starts: NDArray) -> NDArray:
    return np.append(0, np.cumsum(-(-np.diff(starts) // PANEL)))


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

    def squared_distances(self, queries: NDArray) -> NDArray:
        squares = np.empty((len(queries), self._panel_rows.size), np.float32)
        distances.squared_distances(queries, self._panels, squares)
        return squares.compress(self._panel_rows.ravel() >= 0, axis=1)

    def scan(self, queries: NDArray, visits: NDArray, visitors: NDArray, found: Candidates) -> None:
        ends = self._first_panels[visits[:, :1] + [0, 1]]
        visits = np.hstack([ends, visits[:, 1:]])
        distances.select_nearest(queries, self._panels, self._panel_rows, visits, visitors, found)


class QuantizedLists:
    """Panels of bytes, for rows that lie about their lists' centres (see quantized_scan.pyx)."""

    def __init__(self, rows: NDArray, centres: NDArray, starts: NDArray) -> None:
        rows, starts = np.ascontiguousarray(rows), starts.astype(np.int64)
        first_panels, self._n_features = _first_panels(starts), rows.shape[1]
        panels = aligned_zeros((first_panels[-1], (rows.shape[1] + 1) // 2, PANEL), np.uint16)
        terms = aligned_zeros((len(panels), 2, PANEL))
        for i, end in spans(len(centres), max(1, 2**24 * len(centres) // rows.size)):
            lists = centres[i:end], starts[i:], first_panels[i:]
            quantized_scan.quantize_lists(rows, *lists, panels, terms, *self._scratch())
        self._arrays = rows, centres, starts, first_panels, panels, terms
        # The order of a panel's rows depends on the build.
        self._select_nearest = quantized_scan.select_nearest

    def scan(self, queries: NDArray, visits: NDArray, visitors: NDArray, found: Candidates) -> None:
        self._select_nearest(queries, *self._arrays, visits, visitors, found, *self._scratch())

    def _scratch(self) -> tuple[NDArray, NDArray]:
        """Return room for one row less its centre, and for the codes of four."""
        size = self._n_features + PANEL
        return aligned_zeros(size), np.zeros((4, size), np.uint32)
