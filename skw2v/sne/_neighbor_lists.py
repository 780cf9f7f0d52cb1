"""Each point's neighbours: the nearest and, for the wide ones of several perplexities, a sample.

Of the neighbours beyond the nearest, a point takes a random one in m, with m times the weight, so
each scale's expected pull is kept. The points are dealt into m groups and each is searched by
itself, which makes no point a neighbour more often than another.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors.index import NeighborIndex, index_among
from skw2v._runtime.threads import ThreadPool, spans
from skw2v._utils.progress import progress_bar

#: The neighbours in each sample, and the fewest that are taken in full.
SAMPLE_SIZE = 90


class NeighborCounts(NamedTuple):
    """A point's neighbours: the nearest, then for each stride m its nearest among one in m."""

    n_nearest: int
    strides: tuple[int, ...] = ()

    @property
    def n_neighbors(self) -> int:
        return self.n_nearest + SAMPLE_SIZE * len(self.strides)


class Neighbors(NamedTuple):
    """They depend only on the index's rows and search, and on `counts`."""

    counts: NeighborCounts
    points: NDArray  # (n_points, n_neighbors)
    distances: NDArray  # infinite where a point has no more neighbours

    def sample_weights(self, rows: slice) -> NDArray:
        """Return the number of points that each sampled neighbour of these rows stands for.

        That is none within the reach of the nearest neighbours, or within a denser sample's.
        """
        k, strides = self.counts
        radii, distances = self.distances[rows, k - 1 : k], self.distances[rows, k:]
        weights = np.empty(distances.shape, np.float32)
        for stride, span in zip(strides, spans(distances.shape[1], SAMPLE_SIZE), strict=True):
            sample = distances[:, slice(*span)]
            weights[:, slice(*span)] = stride * (sample > radii)
            radii = np.maximum(radii, sample[:, -1:])
        return weights


def count_neighbors(
    perplexities: NDArray, n_points: int, sample_wide: bool = False
) -> NeighborCounts:
    """Reach three times as far as each perplexity. The other points have almost no weight."""
    counts = np.ceil(3 * perplexities).clip(1, max(1, n_points - 1)).astype(int).tolist()
    least = max(min(counts), min(SAMPLE_SIZE, max(counts))) if sample_wide else max(counts)
    # A sample saves nothing on a scale that is hardly wider than the narrowest.
    n_nearest = max([least] + [count for count in counts if count <= least + SAMPLE_SIZE])
    strides: list[int] = []
    for count in sorted(counts, reverse=True):
        stride = -(-count // SAMPLE_SIZE)
        if count > n_nearest and (not strides or 3 * stride <= strides[0]):
            strides.insert(0, stride)
    return NeighborCounts(n_nearest, tuple(strides))


def find_neighbors(
    index: NeighborIndex, counts: NeighborCounts, threads: ThreadPool, verbose: int = 0
) -> Neighbors:
    """Search for the neighbours of every point."""
    n, rng = len(index.first_rows), np.random.default_rng(0)
    dtype = np.float64 if index.preprocessor.centre is None else np.float32
    points = np.zeros((n, counts.n_neighbors), np.int32)
    distances = np.empty(points.shape, dtype)
    distances[:, counts.n_nearest :] = np.inf

    def search_group(group: NeighborIndex, members: NDArray, first: int, k: int) -> None:
        search, columns = group.search(threads), slice(first, first + k)

        def fill(span: tuple[int, int]) -> None:
            batch, own = members[slice(*span)], np.arange(*span)
            found, distances[batch, columns] = search.nearest(
                group.rows[slice(*span)], k, own, index.tie_keys(batch)
            )
            points[batch, columns] = found if group is index else members[found]
            bar.update(len(batch) if group is index else 0)

        threads.map(fill, spans(len(members), search.batch_size))

    with progress_bar(verbose, "neighbors", n, "rows") as bar:
        for number, stride in enumerate(counts.strides):
            dealt, first = rng.permutation(n), counts.n_nearest + number * SAMPLE_SIZE
            for members in (np.sort(dealt[start::stride]) for start in range(stride)):
                k = min(SAMPLE_SIZE, len(members) - 1)
                group = index_among(index, members, k, threads)
                search_group(group, group.first_rows, first, k)
        search_group(index, np.arange(n), 0, counts.n_nearest)
    return Neighbors(counts, points, distances)
