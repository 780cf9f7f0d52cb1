"""Sampled neighbours, for the wide scales in a list of perplexities.

A point keeps all its nearest neighbours. Of those farther out it takes a random one in m, with m
times the weight, so each scale's expected pull is kept. The points are dealt into m groups and each
is searched by itself, which makes no point a neighbour more often than another.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors.index import NeighborIndex, search_among
from skw2v._runtime.threads import ThreadPool, spans

#: The neighbours in each sample, and the fewest that are taken in full.
SAMPLE_SIZE = 90


class NeighborPlan(NamedTuple):
    """A point's neighbours: the nearest, then for each stride m its nearest among one in m."""

    n_nearest: int
    strides: tuple[int, ...]

    @property
    def n_neighbors(self) -> int:
        return self.n_nearest + SAMPLE_SIZE * len(self.strides)


def plan_samples(counts: list[int]) -> NeighborPlan:
    """Plan to reach as far as each of these numbers of neighbours."""
    least = max(min(counts), min(SAMPLE_SIZE, max(counts)))
    # A sample saves nothing on a scale that is hardly wider than the narrowest.
    n_nearest = max([least] + [count for count in counts if count <= least + SAMPLE_SIZE])
    strides: list[int] = []
    for count in sorted(counts, reverse=True):
        stride = -(-count // SAMPLE_SIZE)
        if count > n_nearest and (not strides or 3 * stride <= strides[0]):
            strides.insert(0, stride)
    return NeighborPlan(n_nearest, tuple(strides))


def sample_far_neighbors(
    index: NeighborIndex, plan: NeighborPlan, neighbors: NDArray, threads: ThreadPool
) -> NDArray:
    """Write each point's sampled neighbours, stride after stride, and return their distances."""
    dtype = np.float64 if plan.strides and index.preprocessor.centre is None else np.float32
    distances = np.full(neighbors.shape, np.inf, dtype)
    neighbors[:] = 0
    rng = np.random.default_rng(index.tie_seed or 0)
    for number, stride in enumerate(plan.strides):
        dealt, first = rng.permutation(len(neighbors)), number * SAMPLE_SIZE
        out = neighbors[:, first:], distances[:, first:]
        for group in range(stride):
            _search_group(index, np.sort(dealt[group::stride]), *out, rng, threads)
    return distances


def sample_weights(plan: NeighborPlan, radii: NDArray, distances: NDArray) -> NDArray:
    """Return the number of points that each sampled neighbour stands for.

    That is none within `radii`, the reach of the nearest neighbours, or within a denser sample's.
    """
    weights = np.empty(distances.shape, np.float32)
    for stride, span in zip(plan.strides, spans(distances.shape[1], SAMPLE_SIZE), strict=True):
        sample = distances[:, slice(*span)]
        weights[:, slice(*span)] = stride * (sample > radii)
        radii = np.maximum(radii, sample[:, -1:])
    return weights


def _search_group(
    index: NeighborIndex,
    points: NDArray,
    neighbors: NDArray,
    distances: NDArray,
    rng: np.random.Generator,
    threads: ThreadPool,
) -> None:
    k = min(SAMPLE_SIZE, len(points) - 1)
    points, rows, search = search_among(index, points, k, rng, threads)

    def fill(span: tuple[int, int]) -> None:
        batch = points[slice(*span)]
        found, distances[batch, :k] = search.nearest(
            rows[slice(*span)], k, np.arange(*span), index.tie_keys(batch)
        )
        neighbors[batch, :k] = points[found]

    threads.map(fill, spans(len(points), search.batch_size))
