"""Nested clusters of a map's points, by Ward's method on a sample of them."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

SAMPLE_SIZE = 4_000
#: The fewest points that a level's clusters have on average.
MIN_MEAN_SIZE = 15
COARSEST_COUNTS = range(6, 17)
FINEST_COUNT = 300
GROWTH = 4
N_TOUCHING = 8


class ClusterTree:
    """Ward's tree of a sample. Every other point goes with its nearest in the sample."""

    def __init__(self, points: NDArray[np.float64]) -> None:
        self.n_points = len(points)
        rows = np.sort(np.random.default_rng(0).permutation(len(points))[:SAMPLE_SIZE])
        centred = points - np.median(points, axis=0)
        centred /= np.abs(centred).max() or 1
        self._sample = centred[rows]
        self._search = KDTree(self._sample)
        self._nearest = self._search.query(centred)[1]
        self._rows = rows
        self._merges = ward(self._sample)

    def counts(self, n_levels: int) -> list[int]:
        """Choose how many clusters each level has. A small map has fewer levels."""
        most = min(self.n_points // MIN_MEAN_SIZE, FINEST_COUNT)
        costs = self._merges[::-1, 2]  # costs[k - 2] is that of going from k clusters to k - 1.
        allowed = [k for k in range(2, min(most, COARSEST_COUNTS[-1]) + 1) if costs[k - 2] > 0]
        if not allowed:
            return []
        # A cut is natural where the next merge costs much more than the last one did.
        gaps = {k: costs[k - 2] / max(costs[k - 1], 1e-9 * costs[0]) for k in allowed}
        first = max([k for k in allowed if k in COARSEST_COUNTS] or allowed, key=gaps.__getitem__)
        counts = [first]
        while len(counts) < n_levels and 2 * counts[-1] <= most:
            counts.append(min(GROWTH * counts[-1], most))
        return counts

    def cut(self, n_clusters: int) -> NDArray[np.intp]:
        """Give each point's cluster, of at most so many."""
        return by_size(fcluster(self._merges, n_clusters, "maxclust")[self._nearest])

    def join_touching(self, clusters: NDArray[np.intp], kinds: NDArray) -> NDArray[np.intp]:
        """Join the clusters that touch and are of one kind. `kinds` has an entry for each."""
        own = clusters[self._rows]
        nearest = self._search.query(self._sample, min(N_TOUCHING, len(own)))[1]
        first, second = np.repeat(own, nearest.shape[1]), own[nearest].ravel()
        alike = kinds[first] == kinds[second]
        graph = sparse.coo_array(
            (np.ones(alike.sum()), (first[alike], second[alike])), shape=(len(kinds),) * 2
        )
        return by_size(connected_components(graph, directed=False)[1][clusters])


def by_size(clusters: NDArray) -> NDArray[np.intp]:
    """Number the clusters from 0, the largest first."""
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[codes]


def middle(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give the point nearest to the median, which in a curved cluster may lie outside it."""
    return points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
