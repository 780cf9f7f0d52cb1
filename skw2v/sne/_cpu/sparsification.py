"""Sparsification: a random graph with few edges, whose expectation is P.

Most of P's edges are weak, and cost as much to follow as the strong ones. Each is either dropped or
strengthened, which keeps every cut and the Laplacian's small eigenvalues about as they were.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.dispatch import instruction_set
from skw2v._runtime.threads import ThreadPool, spans
from skw2v.sne._affinities import Affinities, row_spans
from skw2v.sne._cpu import sample_edges

#: An edge of this fraction of a degree is always kept. That leaves about 30 edges a row.
THRESHOLD = 1 / 40
#: With fewer points, a fit is too quick to gain anything.
_MIN_POINTS = 2000
#: Tasks whose edges are held twice, until they are joined to the rest.
_TASKS_AT_ONCE = 64
_SPARE = 16  # The attraction reads this far ahead.


class Edges(NamedTuple):
    """A matrix in the CSR form of `Affinities`, but that rows are padded to fewer edges."""

    values: NDArray
    indptr: NDArray
    neighbors: NDArray


def can_sparsify(affinities: Affinities) -> bool:
    """Tell whether P is sparse, and yet has enough edges for sparsification to pay."""
    n = len(affinities.degrees)
    is_sparse = affinities.indptr is not None
    return is_sparse and n >= _MIN_POINTS and affinities.values.size * THRESHOLD > 1.5 * n


def sparsify(affinities: Affinities, seed: int, threads: ThreadPool) -> Edges:
    """Draw a symmetric sample of the edges of a sparse P."""
    values, indptr, neighbors = affinities[:3]
    assert indptr is not None
    assert neighbors is not None
    n, run = len(affinities.degrees), 16 if instruction_set() == "avx512" else 8
    thresholds = (THRESHOLD * affinities.degrees).astype(np.float32)
    keys = np.random.default_rng(seed).integers(2**32, size=n, dtype=np.uint32) | 1
    ends = np.column_stack([thresholds.view(np.uint32), keys]).view(np.float32)
    # Room for all edges. The pages that are never written take no memory.
    size, starts = values.size + run * n + _SPARE, np.zeros(n + 1, np.int64)
    edges = Edges(np.empty(size, np.float32), starts, np.empty(size, np.int32))

    def sample(span: tuple[int, int]) -> tuple[NDArray, NDArray]:
        start, stop = span
        room = indptr[stop] - indptr[start] + run * (stop - start)
        out = np.empty(room, np.int32), np.empty(room, np.float32)
        own_lengths = starts[start + 1 : stop + 1]
        size = sample_edges.sample_edges(
            indptr, neighbors, values, ends, start, run, own_lengths, *out
        )
        return out[0][:size].copy(), out[1][:size].copy()

    def join(task: tuple[tuple[int, int], tuple[NDArray, NDArray]]) -> None:
        kept = slice(*starts[list(task[0])])
        edges.neighbors[kept], edges.values[kept] = task[1]

    all_tasks = row_spans(n, values.size)
    for tasks in (all_tasks[slice(*span)] for span in spans(len(all_tasks), _TASKS_AT_ONCE)):
        parts, lengths = threads.map(sample, tasks), starts[tasks[0][0] : tasks[-1][1] + 1]
        np.cumsum(lengths, out=lengths)
        threads.map(join, zip(tasks, parts, strict=True))
    end = starts[-1]
    edges.neighbors[end : end + _SPARE] = 0
    return Edges(edges.values[:end], starts, edges.neighbors[: end + _SPARE])
