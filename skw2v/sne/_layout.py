"""Keeping the layout of the principal components while a map forms.

The KL divergence hardly depends on where whole clusters lie, so gradient descent lets them drift
from the initialization, and fills a disc with them. A smooth warp moves them back. It moves
neighbours alike, so it tears nothing, and the next iterations repair what it stretches.
"""

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import ThreadPool, spans

#: The squared width of the warp's Gaussians, relative to the map's mean squared radius.
_WIDTH = 0.2
_N_CENTRES, _SAMPLE_SIZE = 32, 2048
#: No axis of the layout is shorter than this fraction of the longest, or it would flatten the map.
_MIN_ASPECT = 0.5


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
        self._target = _standardize(target) * np.maximum(stds, _MIN_ASPECT * stds.max())

    def pull(self, positions: NDArray, fraction: float) -> None:
        """Warp the map, in place, by this fraction of the way to the layout."""
        centre = positions[self._sample].mean(axis=0)
        sample = positions[self._sample] - centre
        radius, target_radius = _radius(sample), _radius(self._target)
        if not (radius > 0 and target_radius > 0):
            return
        sample /= radius
        centres = sample[:_N_CENTRES]
        # Kernel regression, from the sample to the centres and from those to every point.
        weights = _weigh(sample, centres)
        shifts = weights @ (self._target / target_radius - sample) / weights.sum(axis=1)[:, None]
        shifts = (fraction * shifts).astype(np.float32)

        def warp(points: NDArray) -> NDArray:
            weights = _weigh(points, centres)
            return points + (shifts.T @ weights / weights.sum(axis=0)).T

        size = radius / _radius(warp(sample))  # Averaging would shrink the map.

        def move(span: tuple[int, int]) -> None:
            points = positions[slice(*span)]
            points[:] = size * warp((points - centre) / radius)

        self._threads.map(move, spans(len(positions), 4096))


def _standardize(values: NDArray) -> NDArray:
    stds = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(stds > 0, stds, 1)


def _radius(points: NDArray) -> float:
    return float(np.sqrt(points.var(axis=0).sum()))


def _weigh(points: NDArray, centres: NDArray) -> NDArray:
    """Return a Gaussian weight for each centre and point. Far from all centres, they are equal."""
    exponents = (2 / _WIDTH * centres) @ points.T
    exponents -= np.einsum("ij,ij->i", points, points) / _WIDTH
    exponents -= np.einsum("ij,ij->i", centres, centres)[:, None] / _WIDTH
    return np.exp(np.maximum(exponents, -60, out=exponents), out=exponents)
