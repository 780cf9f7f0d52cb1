"""Keeping the layout of the principal components while a map forms.

The KL divergence hardly depends on where whole clusters lie, so gradient descent lets them drift
from the initialization, and fills a disc with them. A smooth warp moves them back. It moves
neighbours alike, so it tears nothing, and the next iterations repair what it stretches.
"""

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import ThreadPool, spans
from skw2v.sne._cpu import warp

#: The squared width of the warp's Gaussians, relative to the map's mean squared radius.
_WIDTH = 0.2
_N_CENTRES, _SAMPLE_SIZE = 32, 2048
#: A map that correlates less with the layout has found another, as on data with no main axes. A
#: smooth warp cannot bring it back, and would only crush it.
_MIN_CORRELATION = 0.45


class Layout:
    """Positions that the map should follow on a large scale."""

    def __init__(self, positions: NDArray, rng: np.random.Generator, threads: ThreadPool) -> None:
        self._sample, self._threads = rng.permutation(len(positions))[:_SAMPLE_SIZE], threads
        target = positions[self._sample]
        low, high = np.quantile(target, [0.01, 0.99], axis=0)
        target = target.clip(low, high)
        stds = target.std(axis=0)
        # Ranks spread out tight clusters, which need room in a map in proportion to their rows.
        ranks = target.argsort(axis=0, kind="stable").argsort(axis=0)
        target = _standardize(target) + _standardize(ranks)
        target = (_standardize(target) * stds).T
        self._target = np.ascontiguousarray(target / (_radius(target) or 1), np.float32)

    def pull(self, positions: NDArray, fraction: float) -> None:
        """Warp a map of up to 3 dimensions, in place, this fraction of the way to the layout."""
        sample = positions[self._sample].T.copy()  # axis by axis, as the target is
        centre = sample.mean(axis=1, keepdims=True)
        sample -= centre
        radius = _radius(sample)
        covariance = (sample * self._target).sum(axis=0).mean()
        if not (radius > 1e-12 and covariance > _MIN_CORRELATION * radius):
            return
        # Kernel regression: from the sample to the centres here, and on to every point in `warp`.
        centres, width = sample.take(range(_N_CENTRES), axis=1, mode="wrap"), _WIDTH * radius**2
        squares = sum((a[:, None] - b) ** 2 for a, b in zip(centres, sample, strict=True))
        weights = np.exp(np.maximum(squares / -width, -50))
        shifts = fraction * (radius * self._target - sample) @ weights.T / weights.sum(axis=1)
        warp.warp(sample.T, centres, shifts, width)
        size = radius / _radius(sample)  # Averaging would shrink the map.
        centres += centre

        def move(span: tuple[int, int]) -> None:
            points = positions[slice(*span)]
            warp.warp(points, centres, shifts, width)
            points *= size

        self._threads.map(move, spans(len(positions), 4096))


def _standardize(values: NDArray) -> NDArray:
    stds = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(stds > 0, stds, 1)


def _radius(axes: NDArray) -> float:
    return float(np.sqrt(axes.var(axis=1).sum()))
