"""Neighbour preservation where a row's neighbours are its strongest similarities."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._neighbors.strongest import strongest_similarities
from skw2v._neighbors.ties import tie_keys
from skw2v._runtime.seeds import RandomStateLike, draw_seed
from skw2v._runtime.threads import ThreadPool, serial_blas, spans
from skw2v.metrics._neighbor_preservation import (
    _OTHER_TIE_SEED,
    _TIE_SEED,
    _build_search,
    _check_inputs,
)


def mean_graph_preservation(
    X: Any,
    Y: Any,
    n_neighbors: int,
    *,
    sample_size: int | None = None,
    random_state: RandomStateLike = None,
    n_jobs: int | None = None,
) -> float:
    """Return the mean fraction of a row's strongest similarities that are nearest in the map.

    A row with only k < n_neighbors similarities above 0 is judged by its k nearest in the map, and
    a row with none is left out.
    """
    X, Y = _check_inputs(X, Y, n_neighbors, "precomputed", False, n_jobs)
    if sp.issparse(X):
        X = sp.csr_array(X)
    queries = np.flatnonzero((X > 0).sum(axis=1) > (X.diagonal() > 0))
    if sample_size is not None and sample_size < len(queries):
        queries = np.random.default_rng(draw_seed(random_state)).choice(queries, sample_size, False)

    def fractions(span: tuple[int, int]) -> NDArray:
        batch = queries[slice(*span)]
        keys = tie_keys(_TIE_SEED, batch)
        in_data, strengths = strongest_similarities(X[batch], n_neighbors, batch, keys)
        # Other keys, so that a map that is a single point takes no credit for tied weights.
        in_map, _ = search.nearest(
            points[batch], n_neighbors, batch, tie_keys(_OTHER_TIE_SEED, batch)
        )
        counts = strengths > 0
        both = np.sort(np.where(np.tile(counts, 2), np.hstack([in_data, in_map]), -1), axis=1)
        shared = (both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0)
        return shared.sum(axis=1) / counts.sum(axis=1)

    with serial_blas(), ThreadPool(n_jobs) as threads:
        points, search = _build_search(Y, "euclidean")
        parts = threads.map(fractions, spans(len(queries), search.batch_size))
    return float(np.concatenate(parts).mean())
