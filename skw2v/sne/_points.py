"""From any kind of input to what gradient descent needs: the points of the map, and their P."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors.index import NeighborIndex, build_approximate, build_index, calibrate
from skw2v._neighbors.preprocessing import Rows
from skw2v._neighbors.strongest import check_similarities
from skw2v._runtime.threads import ThreadPool
from skw2v._utils.cache import NO_CACHE, Cache
from skw2v.sne._affinities import Affinities, local_radii, sparse_affinities
from skw2v.sne._hubs import exclude_hubs
from skw2v.sne._labels import Labels
from skw2v.sne._methods import METHODS
from skw2v.sne._neighbor_lists import find_neighbors
from skw2v.sne._options import Options, Perplexity
from skw2v.sne._perplexity_search import all_pairs_affinities, conditional_graph
from skw2v.sne._plan import MAX_EXACT_ROWS, Plan, choose_solver, plan_affinities
from skw2v.sne._similarities import find_originals, hash_similarities, read_similarities


@dataclass(frozen=True)
class Points:
    """Equal rows are one point. A row that precomputed similarities link to no other is none."""

    affinities: Affinities
    first_rows: NDArray
    point_of_row: NDArray  # -1 for an isolated row
    solver: str
    perplexity: Perplexity
    index: NeighborIndex | None = None  # unless the similarities are precomputed
    row_hashes: NDArray | None = None  # if they are; by these `transform` knows the training rows
    charges: NDArray | None = None  # only if P lacks some rows, and so their degrees
    labels: Labels | None = None  # of the rows, once they have shaped P; see _supervision.py
    charge_factors: NDArray | None = None  # see _density.py

    def embedding(self, positions: NDArray) -> NDArray:
        """Return each row's position, from the points'."""
        embedding, is_isolated = positions[self.point_of_row], self.point_of_row < 0
        if is_isolated.any():
            embedding[is_isolated] = ring_around(positions, int(is_isolated.sum()))
        return embedding


def ring_around(positions: NDArray, n: int) -> NDArray:
    """Return n places just outside a map, where its repulsion would drive isolated rows."""
    centre = positions.mean(axis=0, dtype=np.float64)
    radius = 1.1 * np.linalg.norm(positions - centre, axis=1).max()
    turns, offsets = np.arange(n) / n, np.zeros((n, len(centre)))
    if len(centre) == 1:
        offsets[:, 0] = (-1) ** np.arange(n) * (1 + turns / 10)
    else:
        offsets[:, 0], offsets[:, 1] = np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)
    return centre + radius * offsets


def find_points(X: Rows, options: Options, threads: ThreadPool, cache: Cache = NO_CACHE) -> Points:
    """Compute P from validated input."""
    if options.affinity == "precomputed":
        return _points_of_similarities(X, options, threads)
    cache = cache.given(X, options.metric)
    # An index of precomputed distances holds X itself, which the user may change.
    index = _shared_index(
        NO_CACHE if options.metric == "precomputed" else cache,
        "index",
        lambda: build_index(X, options.metric, threads),
    )
    solver = choose_solver(options.solver, len(index.first_rows), options.n_components)
    plan = plan_affinities(index, solver, options)
    index = prepare_index(index, X.shape[1], plan, threads, cache, overwrite=cache.store is None)
    return points_of_index(index, plan, threads, options.verbose, cache)


def prepare_index(
    index: NeighborIndex,
    n_features: int,
    plan: Plan,
    threads: ThreadPool,
    cache: Cache = NO_CACHE,
    overwrite: bool = False,
) -> NeighborIndex:
    """Give an exact index the plan's search, and weigh its points. See `build_approximate`."""
    if plan.is_approximate:
        build = partial(build_approximate, index, threads, overwrite)
        index = _shared_index(cache, "approximate index", build, index)

    def fit_to_plan() -> NeighborIndex:
        tuned = calibrate(index, plan.counts.n_nearest, threads) if plan.is_approximate else index
        return exclude_hubs(tuned, n_features, plan.perplexities, threads)

    return _shared_index(cache.given(plan), "planned index", fit_to_plan, index)


def points_of_index(
    index: NeighborIndex, plan: Plan, threads: ThreadPool, verbose: int = 0, cache: Cache = NO_CACHE
) -> Points:
    """Find the neighbours, and from them the affinities."""

    def find_affinities() -> Affinities:
        if plan.solver == "exact":
            return all_pairs_affinities(index, plan.perplexities, threads, verbose)
        neighbors = find_neighbors(index, plan.counts, threads, verbose)
        graph, neg_entropy = conditional_graph(neighbors, index.weights, plan.perplexities, threads)
        radii = local_radii(neighbors.distances)
        del neighbors  # Symmetrisation needs their room.
        return sparse_affinities(*graph.symmetrize(threads), neg_entropy, threads)._replace(
            radii=radii
        )

    affinities = Affinities(*cache.given(plan).get("affinities", find_affinities))
    return Points(
        affinities, index.first_rows, index.point_of_row, plan.solver, plan.perplexity, index
    )


def _shared_index(
    cache: Cache, name: str, build: Callable[[], NeighborIndex], base: NeighborIndex | None = None
) -> NeighborIndex:
    """Find an index in the cache, or build it. The parts that it has of `base` are not stored."""
    kept = {} if base is None else base.to_builtins()

    def new_parts() -> dict[str, Any]:
        parts = build().to_builtins().items()
        return {field: part for field, part in parts if part is None or part is not kept.get(field)}

    return NeighborIndex.from_builtins(kept | cache.get(name, new_parts))


def _points_of_similarities(X: Rows, options: Options, threads: ThreadPool) -> Points:
    check_similarities(X, square=True)
    hashes = hash_similarities(X, threads)
    distinct, original_of_row = find_originals(X, hashes)
    n, n_rows = len(distinct), X.shape[0]
    solver = choose_solver(options.solver, n, options.n_components)
    similarities = read_similarities(X if n == n_rows else X[np.ix_(distinct, distinct)], threads)
    is_dense = similarities.conditional.nnz > n**2 / 4
    if options.solver == "auto" and is_dense and n <= MAX_EXACT_ROWS:
        solver = "exact"  # It takes no longer than the attraction along so many edges.
    connected, point_of_row = similarities.connected_rows(), np.full(n, -1)
    point_of_row[connected] = np.arange(len(connected))
    first_rows, point_of_row = distinct[connected], point_of_row[original_of_row]
    if n_isolated := np.count_nonzero(point_of_row < 0):
        warnings.warn(
            f"{n_isolated:,} of {n_rows:,} rows, such as row {point_of_row.argmin()}, have no "
            "similarity to any other row. They are placed on a ring around the map.",
            UserWarning,
            stacklevel=2,
        )
    similarities = similarities.among(connected)
    affinities = similarities.affinities(METHODS[options.method].by_row, solver == "fast", threads)
    perplexity = similarities.perplexity()
    return Points(affinities, first_rows, point_of_row, solver, perplexity, row_hashes=hashes)
