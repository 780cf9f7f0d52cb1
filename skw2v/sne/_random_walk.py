"""Estimates from the random walk on P, by which the schedule chooses the early exaggeration."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.linalg import eigvalsh_tridiagonal
from scipy.sparse.csgraph import connected_components
from scipy.special import entr

from skw2v._runtime.threads import ThreadPool
from skw2v.sne._affinities import Affinities, row_spans
from skw2v.sne._cpu import Edges, can_sparsify, sparsify
from skw2v.sne._cpu import affinities as kernels

#: Enough to resolve eigenvalues down to about 0.01. Lower ones come out as about that.
_LANCZOS_STEPS = 40
#: An eigenvalue under this stands for a separate cluster, and says nothing of the rows in it.
_SEPARATE = 1e-3
_N_STARTS = 32
#: A step with at least this probability joins two points into one component.
_LIKELY = 0.02


class RandomWalk:
    """The walk that steps from point i to point j with a probability in proportion to P[i, j]."""

    def __init__(
        self, affinities: Affinities, rng: np.random.Generator, threads: ThreadPool
    ) -> None:
        self._affinities, self._rng, self._threads = affinities, rng, threads
        self._spans = row_spans(len(affinities.degrees), affinities.values.size)

    def eigenvalue(self, index: int) -> float:
        """Estimate the normalised Laplacian's `index`-th smallest positive eigenvalue, from above.

        It is found by the Lanczos method, and is 1 if there are not so many distinct ones.
        """
        degrees, edges = self._affinities.degrees, None
        if len(degrees) <= index:
            return 1.0
        if can_sparsify(self._affinities):
            edges = sparsify(self._affinities, 0, self._threads)
            # A point can lose all its edges, and then only adds an eigenvalue of 1.
            degrees = np.maximum(self.multiply(np.ones(len(degrees), np.float32), edges), 1e-30)
        scale = (degrees**-0.5).astype(np.float32)
        current = self._rng.standard_normal(len(scale), np.float32)
        previous, lengths = np.zeros_like(current), [float(np.linalg.norm(current))]
        diagonal: list[float] = []
        while len(diagonal) < min(_LANCZOS_STEPS, len(current)) and lengths[-1] > 1e-4:
            current /= lengths[-1]
            product = scale * self.multiply(scale * current, edges) - lengths[-1] * previous
            diagonal.append(float(product @ current))
            previous, current = current, product - diagonal[-1] * current
            lengths.append(float(np.linalg.norm(current)))
        values = 1 - eigvalsh_tridiagonal(np.array(diagonal), np.array(lengths[1:-1]))[-2::-1]
        values = values[values > _SEPARATE]
        return float(values[index - 1]) if index <= len(values) else 1.0

    def dimension(self) -> float:
        """Estimate the data's intrinsic dimension, at the scale of a neighbourhood.

        A second step doubles the walk's variance, which adds half a bit of entropy per dimension.
        """
        matrix, degrees = self._affinities.matrix(), self._affinities.degrees
        starts = self._rng.integers(len(degrees), size=_N_STARTS)
        scale = (1 / degrees).astype(np.float32)
        one = sp.diags_array(scale[starts]) @ matrix[starts]
        if sp.issparse(matrix):
            two = one @ sp.diags_array(scale) @ matrix
        else:
            weights = (one * scale).T
            parts = self._threads.map(lambda span: matrix[slice(*span)] @ weights, self._spans)
            two = np.vstack(parts).T
        return float(2 * np.median(_entropy(two) - _entropy(one)))

    def largest_component(self) -> float:
        """Return the share of the points in the largest component of P's likely steps."""
        matrix, degrees = self._affinities.matrix(), self._affinities.degrees

        def keep_likely(span: tuple[int, int]) -> sp.csr_array:
            rows = slice(*span)
            return sp.csr_array(sp.diags_array(1 / degrees[rows]) @ matrix[rows] >= _LIKELY)

        graph = sp.vstack(self._threads.map(keep_likely, self._spans), "csr")
        return np.bincount(connected_components(graph, directed=False)[1]).max() / len(degrees)

    def multiply(self, vector: NDArray, edges: Edges | None = None) -> NDArray:
        """Return P, or a sample of its edges, times a float32 vector."""
        (values, indptr, neighbors), out = (edges or self._affinities)[:3], np.empty_like(vector)

        def fill(span: tuple[int, int]) -> None:
            rows = slice(*span)
            if indptr is None or neighbors is None:
                out[rows] = values[rows, : len(vector)] @ vector
            else:
                starts = indptr[span[0] : span[1] + 1]
                kernels.multiply(starts, neighbors, values, vector, out[rows])

        self._threads.map(fill, row_spans(len(out), values.size))
        return out


def _entropy(distributions: NDArray | sp.csr_array) -> NDArray:
    """Return each row's entropy in bits."""
    entries = sp.coo_array(distributions)
    return np.bincount(entries.row, entr(entries.data), entries.shape[0]) / np.log(2)
