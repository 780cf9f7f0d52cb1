"""Out-of-sample embedding: the positions of new rows in a fitted map."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from skw2v._neighbors._cpu import hash_rows
from skw2v._neighbors.preprocessing import Rows
from skw2v._neighbors.strongest import check_similarities, strongest_similarities
from skw2v._neighbors.ties import tie_keys
from skw2v._runtime.threads import ThreadPool, spans
from skw2v.sne._cpu import search_perplexity
from skw2v.sne._fitted_map import FittedMap
from skw2v.sne._neighbor_lists import count_neighbors
from skw2v.sne._perplexity_search import weigh_neighbors
from skw2v.sne._points import ring_around
from skw2v.sne._similarities import hash_similarities

#: A new row cannot draw its neighbours together as a fitted row does, so it uses fewer.
MAX_PERPLEXITY = 5.0
#: Under supervision they also vote on its class, which takes up to this many more.
_VOTERS = 25
#: A distance under this fraction of the farthest neighbour's is a zero that rounding has moved, as
#: when an earlier step's `transform` and `fit_transform` differ in their last digits.
_ROUNDING = 1e-4
_BATCH = 128


def embed_rows(fitted: FittedMap, embedding: NDArray, X: Rows, threads: ThreadPool) -> NDArray:
    """Return each row's position: that of the training row that it equals, or a new one."""
    index, first_rows = fitted.index, fitted.first_rows
    if index is None:
        return _embed_similarities(fitted, embedding, X, threads)
    points, queries = index.look_up(X, threads)
    out = embedding[first_rows[points]]
    if not queries.shape[0]:
        return out
    search, solver = fitted.search, fitted.frozen_solver(embedding, threads)
    perplexities = np.array([min(fitted.perplexity, _max_perplexity(fitted))])
    k = count_neighbors(perplexities, len(first_rows) + 1).n_nearest
    hashes = hash_rows(queries, threads)  # Ties must not depend on a row's number in X.

    def embed(span: tuple[int, int]) -> NDArray:
        batch = slice(*span)
        neighbors, distances = search.nearest(
            queries[batch], k, None, index.tie_keys(hashes[batch])
        )
        if np.isinf(distances[:, 0]).any():
            raise ValueError(
                "A row of the precomputed graph has no neighbors, so it cannot be embedded."
            )
        counted = weigh_neighbors(index.weights[neighbors], distances)
        placed = solver.embed_new_rows(
            neighbors, search_perplexity(distances, counted, perplexities)
        )
        farthest = distances.max(axis=1, where=np.isfinite(distances), initial=0, keepdims=True)
        is_copy = distances[:, :1] <= _ROUNDING * farthest
        return np.where(is_copy, embedding[first_rows[neighbors[:, 0]]], placed)

    batches = spans(queries.shape[0], min(_BATCH, search.batch_size))
    out[points < 0] = np.vstack(threads.map(embed, batches))
    return out


def _embed_similarities(
    fitted: FittedMap, embedding: NDArray, X: Rows, threads: ThreadPool
) -> NDArray:
    check_similarities(X, square=False)
    hashes, known, by_hash = hash_similarities(X, threads), fitted.row_hashes, fitted.rows_by_hash
    assert known is not None
    # Nodes with the same neighbours have equal rows, which only their order tells apart.
    if np.array_equal(hashes, known):
        return np.array(embedding)
    rows = by_hash[np.searchsorted(known, hashes, sorter=by_hash).clip(max=len(known) - 1)]
    # An empty row may equal one that has only incoming links, and has nothing to do with it.
    is_new = (known[rows] != hashes) | np.ravel((X > 0).sum(axis=1) == 0)
    out, new = embedding[rows], np.flatnonzero(is_new)
    if not len(new):
        return out
    solver = fitted.frozen_solver(embedding, threads)
    perplexities = np.array([_max_perplexity(fitted)])
    k = count_neighbors(perplexities, len(fitted.first_rows) + 1).n_nearest

    def embed(span: tuple[int, int]) -> None:
        batch = new[slice(*span)]
        queries, keys = X[batch][:, fitted.first_rows], tie_keys(0, hashes[batch])
        neighbors, weights = strongest_similarities(queries, k, None, keys)
        is_linked = weights[:, 0] > 0
        if not is_linked.all():
            out[batch] = ring_around(embedding[fitted.first_rows], 1)
        if is_linked.any():
            narrowed = _narrow(weights[is_linked], perplexities)
            out[batch[is_linked]] = solver.embed_new_rows(neighbors[is_linked], narrowed)

    threads.map(embed, spans(len(new), _BATCH))
    return out


def _max_perplexity(fitted: FittedMap) -> float:
    return MAX_PERPLEXITY + _VOTERS * float(fitted.supervision)


def _narrow(weights: NDArray, perplexities: NDArray) -> NDArray:
    """Normalise rows of similarities, and narrow a broad one as if a Gaussian kernel gave it."""
    weights = weights / weights[:, :1]
    with np.errstate(divide="ignore"):
        distances = np.sqrt(-np.log(weights))
    narrowed = search_perplexity(distances, np.ones(distances.shape, np.float32), perplexities)
    weights /= weights.sum(axis=1, keepdims=True)
    is_broad = entr(weights).sum(axis=1, keepdims=True) > np.log(perplexities)
    return np.where(is_broad, narrowed, weights.astype(np.float32))
