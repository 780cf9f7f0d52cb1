"""From any kind of input to what gradient descent needs: the points of the map, and their P."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._neighbors.index import NeighborIndex, build_index
from skw2v._neighbors.preprocessing import Rows
from skw2v._runtime.threads import ThreadPool
from skw2v._utils.progress import progress_bar
from skw2v.sne._affinities import Affinities, dense_affinities, plan_neighbors, sparse_affinities
from skw2v.sne._fitted_state import FittedGraph
from skw2v.sne._methods import METHODS
from skw2v.sne._parameters import (
    MAX_EXACT_ROWS,
    check_graph_memory,
    choose_solver,
    clamp_perplexity,
    wants_approximate,
)
from skw2v.sne._similarities import hash_similarities, read_similarities

Perplexity = float | list[float]


@dataclass(frozen=True)
class Points:
    """Equal rows are one point. A row that precomputed similarities link to no other is none."""

    affinities: Affinities
    first_rows: NDArray
    point_of_row: NDArray  # -1 for an isolated row
    solver: str
    perplexity: Perplexity
    index: NeighborIndex | None = None  # unless the similarities are precomputed
    graph: FittedGraph | None = None  # if they are

    @property
    def copies(self) -> NDArray:
        return np.bincount(self.point_of_row + 1)[1:].astype(np.float32)

    @property
    def n_rows(self) -> int:
        """The rows that are not isolated."""
        return int(np.count_nonzero(self.point_of_row >= 0))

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


def find_points(sne: Any, X: Rows, rng: np.random.Generator, threads: ThreadPool) -> Points:
    """Compute P from validated input, as the estimator's parameters say."""
    if sne.affinity == "precomputed":
        return _points_of_similarities(sne, X, threads)
    return points_of_index(sne, *index_rows(sne, X, rng, threads), threads)


def index_rows(
    sne: Any, X: Rows, rng: np.random.Generator, threads: ThreadPool
) -> tuple[NeighborIndex, str, Perplexity]:
    """Return the index of the rows, the solver's name and the perplexity to use."""
    n_rows = X.shape[0]
    solver = choose_solver(sne.solver, n_rows, sne.n_components)
    perplexity = clamp_perplexity(sne.perplexity, n_rows)
    perplexities = np.atleast_1d(perplexity)
    approximate = wants_approximate(sne.neighbors, solver, n_rows)
    sample_wide = sne.neighbors != "exact"
    k = plan_neighbors(perplexities, n_rows, sample_wide).n_nearest
    check_size = partial(check_graph_memory, solver, perplexities, sample_wide=sample_wide)
    index = build_index(X, sne.metric, approximate, k, rng, threads, check_size)
    if index.is_precomputed and sp.issparse(X):
        perplexity = _lower_to_graph(perplexity, X)
    return index, solver, perplexity


def points_of_index(
    sne: Any, index: NeighborIndex, solver: str, perplexity: Perplexity, threads: ThreadPool
) -> Points:
    perplexities, sample_wide = np.atleast_1d(perplexity), sne.neighbors != "exact"
    with progress_bar(sne.verbose, "neighbors", len(index.first_rows), "rows") as bar:
        if solver == "fast":
            affinities = sparse_affinities(index, perplexities, threads, bar.update, sample_wide)
        else:
            affinities = dense_affinities(index, perplexities, threads, bar.update)
    return Points(affinities, index.first_rows, index.point_of_row, solver, perplexity, index)


def count_graph_neighbors(graph: Rows) -> NDArray:
    """Count each row's stored distances to other rows."""
    entries = sp.coo_array(graph)
    return np.bincount(entries.row[entries.row != entries.col], minlength=graph.shape[0])


def _lower_to_graph(perplexity: Perplexity, graph: Rows) -> Perplexity:
    """Lower a perplexity for which a sparse graph of distances has too few neighbours."""
    counts, highest = count_graph_neighbors(graph), np.max(perplexity)
    if counts.min() >= highest:
        return perplexity
    advice = f"Build it with n_neighbors={int(np.ceil(3 * highest))}, three times the perplexity"
    if not counts.all():
        raise ValueError(
            f"The precomputed graph has too few neighbors: row {counts.argmin()} has none. "
            f"{advice}."
        )
    typical = float(np.median(counts))
    if typical < highest:
        # The highest at which the distances still count. A third of it keeps fewer neighbours.
        limit = max(1.0, typical - 1)
        perplexity = np.minimum(perplexity, limit).tolist()
        outcome = f"its rows have about {typical:g}; using perplexity={limit:.4g}"
    else:  # The search gives a short row the highest perplexity that it can have.
        outcome = f"it is lower in {np.count_nonzero(counts < highest):,} short rows"
    warnings.warn(
        f"The precomputed graph has too few neighbors for perplexity={highest:g}: {outcome}. "
        f"{advice}, or lower the perplexity.",
        UserWarning,
        stacklevel=2,
    )
    return perplexity


def _points_of_similarities(sne: Any, X: Rows, threads: ThreadPool) -> Points:
    n_rows = X.shape[0]
    solver = choose_solver(sne.solver, n_rows, sne.n_components)
    similarities = read_similarities(X, threads)
    is_dense = similarities.conditional.nnz > n_rows**2 / 4
    if sne.solver == "auto" and is_dense and n_rows <= MAX_EXACT_ROWS:
        solver = "exact"  # It takes no longer than the attraction along so many edges.
    first_rows, point_of_row = similarities.connected_rows(), np.full(n_rows, -1)
    point_of_row[first_rows] = np.arange(len(first_rows))
    if n_isolated := n_rows - len(first_rows):
        warnings.warn(
            f"{n_isolated:,} of {n_rows:,} rows, such as row {point_of_row.argmin()}, have no "
            "similarity to any other row. They are placed on a ring around the map.",
            UserWarning,
            stacklevel=2,
        )
    similarities = similarities.among(first_rows)
    affinities = similarities.affinities(METHODS[sne.method].by_row, solver == "fast")
    graph = FittedGraph(hashes=hash_similarities(X, threads), first_rows=first_rows)
    perplexity = similarities.perplexity()
    return Points(affinities, first_rows, point_of_row, solver, perplexity, graph=graph)
