"""Principal axes that shorten wide rows, for the approximate search to estimate distances with.

The neighbours' true distances still come from the whole rows, as does the distance of any pair that
has much of it outside the axes (see _cpu/quantized_scan.pyx).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, qr

from skw2v._neighbors._cpu import PANEL, WIDE, DenseSearch

#: The most that the axes may leave out of the typical squared distance between neighbours.
MAX_RESIDUAL_SHARE = 1 / 8
_MAX_AXES = 512
_ROWS_PER_AXIS, _TEST_ROWS = 6, 128


def find_axes(rows: NDArray, rng: np.random.Generator) -> NDArray | None:
    """Return the fewest axes that will do, as rows, or None if half as many as features will not.

    The rows must lie about the origin.
    """
    n_axes = min(rows.shape[1] // 2, _MAX_AXES, len(rows) // 32) // PANEL * PANEL
    if rows.shape[1] < WIDE or not n_axes:
        return None
    sample = rows[rng.permutation(len(rows))[: _TEST_ROWS + _ROWS_PER_AXIS * n_axes]]
    tests, sample = sample[:_TEST_ROWS], sample[_TEST_ROWS:]
    nearest = DenseSearch(sample, True).nearest(tests, 1)[1].astype(np.float64)
    axes = _leading_axes(sample, n_axes)
    # A margin for rounding, which decides if the neighbours are far nearer than the origin.
    squares = (1 + 1e-5) * np.square(tests, dtype=np.float64).sum(axis=1, keepdims=True)
    residuals = squares - np.square(tests @ axes.T, dtype=np.float64).cumsum(axis=1)
    is_enough = np.mean(2 * residuals <= MAX_RESIDUAL_SHARE * nearest, axis=0) >= 0.5
    counts = PANEL * (1 + np.flatnonzero(is_enough[PANEL - 1 :: PANEL]))
    return axes[: counts[0]].copy() if len(counts) else None


def _leading_axes(sample: NDArray, n_axes: int) -> NDArray:
    """Take a step of subspace iteration from some of the rows, and order the axes by variance."""
    # Unit rows, so that outliers claim no axes.
    sample = sample / np.linalg.norm(sample, axis=1, keepdims=True).clip(min=1e-15)
    basis = qr(sample[:n_axes].T, mode="economic")[0]
    basis = qr(sample.T @ (sample @ basis), mode="economic")[0]
    scores = sample @ basis
    return (basis @ eigh(scores.T @ scores, driver="evd")[1][:, ::-1]).T
