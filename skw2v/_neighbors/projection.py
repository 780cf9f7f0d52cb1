"""Principal axes that shorten wide rows, for the approximate search to estimate distances with.

The neighbours' true distances still come from the whole rows, as does the distance of any pair that
has much of it outside the axes (see _cpu/quantized_scan.pyx).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, qr, svd

from skw2v._neighbors._cpu import PANEL, WIDE, DenseSearch, projector
from skw2v._runtime.threads import ThreadPool, spans

#: The most that the axes may leave out of the typical squared distance between neighbours.
MAX_RESIDUAL_SHARE = 1 / 8
#: A margin on squared norms, which decides if the neighbours are far nearer than the origin.
_ROUNDING = 1e-5
_MAX_AXES = 512
_ROWS_PER_AXIS, _TEST_ROWS = 6, 128


def project(
    rows: NDArray, rng: np.random.Generator, threads: ThreadPool
) -> tuple[NDArray, NDArray] | tuple[None, None]:
    """Return the axes, as rows, and the rows on them; or None if half the features will not do.

    The rows must lie about the origin.
    """
    axes, nearest = _find_axes(rows, rng)
    if axes is None:
        return None, None
    projected, whole = _on_axes(rows, axes, threads), (1 - _ROUNDING) * _squares(rows)
    # A rare group that the sample missed may lie far outside its axes, and would be scattered.
    while len(far := np.flatnonzero(whole - _squares(projected) > nearest)):
        if len(axes) + PANEL > rows.shape[1] // 2:
            return None, None
        far = rng.permutation(far)[: _ROWS_PER_AXIS * PANEL]
        directions = svd(_unit(rows[far] - projected[far] @ axes), full_matrices=False)[2][:PANEL]
        more = qr(np.vstack([axes, directions]).T, mode="economic")[0].T[len(axes) :].copy()
        axes, projected = (
            np.vstack([axes, more]),
            np.hstack([projected, _on_axes(rows, more, threads)]),
        )
    return axes, projected


def _on_axes(rows: NDArray, axes: NDArray, threads: ThreadPool) -> NDArray:
    out, on_axes = np.empty((len(rows), len(axes)), np.float32), projector(axes)

    def fill(span: tuple[int, int]) -> None:
        out[slice(*span)] = on_axes(rows[slice(*span)])

    threads.map(fill, spans(len(rows), max(1, 2**15 // len(axes))))
    return out


def _squares(rows: NDArray) -> NDArray:
    return np.einsum("ij,ij->i", rows, rows)


def _unit(rows: NDArray) -> NDArray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-15)


def _find_axes(rows: NDArray, rng: np.random.Generator) -> tuple[NDArray | None, float]:
    """Return the fewest axes that do for a sample, and its median squared distance to a nearest."""
    n_axes = min(rows.shape[1] // 2, _MAX_AXES, len(rows) // 32) // PANEL * PANEL
    if rows.shape[1] < WIDE or not n_axes:
        return None, 0
    sample = rows[rng.permutation(len(rows))[: _TEST_ROWS + _ROWS_PER_AXIS * n_axes]]
    tests, sample = sample[:_TEST_ROWS], sample[_TEST_ROWS:]
    nearest = DenseSearch(sample, True).nearest(tests, 1)[1].astype(np.float64)
    axes = _leading_axes(sample, n_axes)
    squares = (1 + _ROUNDING) * np.square(tests, dtype=np.float64).sum(axis=1, keepdims=True)
    residuals = squares - np.square(tests @ axes.T, dtype=np.float64).cumsum(axis=1)
    is_enough = np.mean(2 * residuals <= MAX_RESIDUAL_SHARE * nearest, axis=0) >= 0.5
    counts = PANEL * (1 + np.flatnonzero(is_enough[PANEL - 1 :: PANEL]))
    return axes[: counts[0]].copy() if len(counts) else None, float(np.median(nearest))


def _leading_axes(sample: NDArray, n_axes: int) -> NDArray:
    """Take a step of subspace iteration from some of the rows, and order the axes by variance."""
    sample = _unit(sample)  # so that outliers claim no axes
    basis = qr(sample[:n_axes].T, mode="economic")[0]
    basis = qr(sample.T @ (sample @ basis), mode="economic")[0]
    scores = sample @ basis
    return (basis @ eigh(scores.T @ scores, driver="evd")[1][:, ::-1]).T
