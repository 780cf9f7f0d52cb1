"""The neighbour index: the distinct training rows, and a search for neighbours among them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._neighbors._cpu import InvertedFileSearch, PrunedSparseSearch, hash_rows
from skw2v._neighbors.approximate import InvertedFile, build_inverted_file, set_probes
from skw2v._neighbors.approximate_sparse import Budget, find_budget
from skw2v._neighbors.duplicates import (
    distances_to_points,
    link_lone_points,
    number_points,
    zero_distance_labels,
)
from skw2v._neighbors.exact import PrecomputedSearch, exact_search
from skw2v._neighbors.preprocessing import Metric, Preprocessor, Rows, fit_preprocessor
from skw2v._neighbors.projection import project
from skw2v._neighbors.search import Search
from skw2v._neighbors.ties import tie_keys
from skw2v._runtime.permutation import permute_rows
from skw2v._runtime.threads import ThreadPool

#: Up to this many points, an exact search takes no longer than building an approximate one.
_FEW_POINTS = 4000
#: Any seed but those of the metrics, which would give a map credit for its arbitrary choices.
_TIE_SEED = 0x2545F491


@dataclass(frozen=True)
class NeighborIndex:
    """It depends on the rows and the metric, and on no seed. See duplicates.py for points."""

    preprocessor: Preprocessor
    rows: Rows  # one per point, preprocessed; a fitted map drops precomputed ones
    inverted_file: InvertedFile | None  # for an approximate search of dense rows
    first_rows: NDArray  # each point's first training row
    point_of_row: NDArray
    hashes: NDArray  # the training rows' hashes, sorted
    point_of_hash: NDArray
    weights: NDArray  # the points that each counts as, where it is a neighbour
    tie_seed: int | None = _TIE_SEED  # With None, as in maps of 0.1.0, ties go to the lower row.
    budget: Budget | None = None  # for an approximate search of sparse rows
    axes: NDArray | None = None  # of the inverted file, if fewer than the features will do
    projected: NDArray | None = None  # the rows on those axes

    @property
    def is_precomputed(self) -> bool:
        return self.preprocessor.metric == "precomputed"

    @property
    def is_approximate(self) -> bool:
        return self.inverted_file is not None or self.budget is not None

    def search(self, threads: ThreadPool | None = None) -> Search:
        """Lay the rows out for a search, with the help of any threads."""
        if self.is_precomputed:
            return PrecomputedSearch(len(self.first_rows))
        if self.budget is not None:
            return PrunedSparseSearch(self.preprocessor, self.rows, *self.budget)
        if self.inverted_file is None:
            return exact_search(self.preprocessor, self.rows)
        parts = *self.inverted_file, self.axes, self.projected
        return InvertedFileSearch(self.rows, self.preprocessor.is_squared, *parts, threads)

    def tie_keys(self, ids: NDArray) -> NDArray | None:
        """Return the keys that break ties for queries with these numbers or hashes."""
        return None if self.tie_seed is None else tie_keys(self.tie_seed, ids)

    def look_up(self, X: Rows, threads: ThreadPool) -> tuple[NDArray, Rows]:
        """Return the point that each row of X equals, or -1, and the queries for those with -1."""
        rows = self.preprocessor.transform(X, threads)
        hashes = hash_rows(rows, threads)
        at = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        points = np.where(self.hashes[at] == hashes, self.point_of_hash[at], -1)
        queries = rows[np.flatnonzero(points < 0)]
        if self.is_precomputed:
            queries = distances_to_points(queries, self.first_rows, self.point_of_row)
        return points, queries

    def to_builtins(self) -> dict[str, Any]:
        """Return the fields as builtins and arrays, so that a pickle names no private class."""
        return vars(self) | {
            "preprocessor": self.preprocessor._asdict(),
            "inverted_file": self.inverted_file and self.inverted_file._asdict(),
            "budget": self.budget and self.budget._asdict(),
        }

    @classmethod
    def from_builtins(cls, state: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            "preprocessor": Preprocessor(**state["preprocessor"]),
            "inverted_file": state["inverted_file"] and InvertedFile(**state["inverted_file"]),
            "budget": state.get("budget") and Budget(**state["budget"]),
        }
        return cls(**state | parts)


def build_index(X: Rows, metric: Metric, threads: ThreadPool) -> NeighborIndex:
    """Merge equal rows, for an exact search."""
    preprocessor = fit_preprocessor(
        X if metric == "precomputed" else _without_copies(X, threads), metric
    )
    rows = preprocessor.transform(X, threads)
    hashes = hash_rows(rows, threads)
    labels = zero_distance_labels(rows) if metric == "precomputed" else hashes
    first_rows, point_of_row = number_points(labels)
    if metric == "precomputed" and len(first_rows) == 1 and rows.max() > 0:
        raise ValueError(
            "Precomputed distances of 0 join all rows into one point, though others are not 0. If "
            "0 stands for an unknown distance, pass a sparse graph that leaves it out, or fill in "
            "both triangles of the matrix by adding its transpose."
        )
    is_view = metric != "precomputed" and not sp.issparse(rows) and np.may_share_memory(rows, X)
    if len(first_rows) < len(labels) or is_view:
        rows = rows[first_rows]  # A copy, so that the user may change X after the fit.
    if metric == "precomputed":
        rows = distances_to_points(rows, first_rows, point_of_row)
        if sp.issparse(rows) and len(first_rows) < len(labels):
            rows = link_lone_points(rows, np.bincount(point_of_row) > 1)
    return _new_index(preprocessor, rows, first_rows, point_of_row, hashes)


def extend_index(index: NeighborIndex, X: Rows, threads: ThreadPool) -> NeighborIndex:
    """Return an exact index of the training rows followed by X. Its points may be numbered anew.

    Building an approximate search afresh costs a small part of searching it, and serves rows in
    new regions as well as the others. Precomputed distances cannot be extended.
    """
    new_rows = index.preprocessor.transform(X, threads)
    point_hashes = np.empty(len(index.first_rows), np.uint64)
    point_hashes[index.point_of_hash] = index.hashes
    hashes = np.append(point_hashes[index.point_of_row], hash_rows(new_rows, threads))
    first_rows, point_of_row = number_points(hashes)
    is_old = first_rows < (n_old := len(index.point_of_row))
    parts = [
        index.rows[index.point_of_row[first_rows[is_old]]],
        new_rows[first_rows[~is_old] - n_old],
    ]
    rows = sp.vstack(parts, "csr") if sp.issparse(new_rows) else np.vstack(parts)
    return _new_index(index.preprocessor, rows, first_rows, point_of_row, hashes)


def index_among(
    index: NeighborIndex, points: NDArray, k: int, threads: ThreadPool
) -> NeighborIndex:
    """Return an index for k neighbours among some points, which are then its `first_rows`."""
    rows, own = index.rows[points], np.arange(len(points))
    if index.is_precomputed:
        rows = rows[:, points]
    part = _new_index(index.preprocessor, rows, points, own, own)
    if not index.is_approximate or len(points) <= _FEW_POINTS:
        return part
    return calibrate(build_approximate(part, threads, overwrite=True), k, threads)


def build_approximate(
    index: NeighborIndex, threads: ThreadPool, overwrite: bool = False
) -> NeighborIndex:
    """Do the part of an approximate search that serves any number of neighbours.

    With `overwrite`, it sorts the rows where they are, and `index` may not be used again.
    """
    if not index.preprocessor.is_dense_euclidean:
        return index
    rng, rows = np.random.default_rng(0), index.rows
    axes, projected = project(rows, rng, threads)
    order, inverted_file = build_inverted_file(
        rows if projected is None else projected, rng, threads
    )
    if overwrite:
        permute_rows(rows, order)
    if projected is not None:
        permute_rows(projected, order)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return replace(
        index,
        rows=rows if overwrite else rows[order],
        axes=axes,
        projected=projected,
        inverted_file=inverted_file,
        first_rows=index.first_rows[order],
        point_of_row=places[index.point_of_row],
        point_of_hash=places[index.point_of_hash],
        weights=index.weights[order],
    )


def calibrate(index: NeighborIndex, k: int, threads: ThreadPool) -> NeighborIndex:
    """Set the effort of the search that `build_approximate` began, if the metric has one."""
    rng, rows = np.random.default_rng(0), index.rows
    if index.inverted_file is not None:
        projected = rows if index.projected is None else index.projected
        known = index.inverted_file, index.search(threads), rows, projected
        return replace(index, inverted_file=set_probes(*known, k, rng, threads))
    if index.preprocessor.centre is None:
        return index
    return replace(index, budget=find_budget(index.preprocessor, rows, k, rng, threads))


def _new_index(
    preprocessor: Preprocessor,
    rows: Rows,
    first_rows: NDArray,
    point_of_row: NDArray,
    hashes: NDArray,
) -> NeighborIndex:
    order, weights = np.argsort(hashes, kind="stable"), np.ones(len(first_rows), np.float32)
    by_hash = hashes[order], point_of_row[order]
    return NeighborIndex(preprocessor, rows, None, first_rows, point_of_row, *by_hash, weights)


def _without_copies(X: Rows, threads: ThreadPool) -> Rows:
    """Drop the copies, which would decide the preprocessor's centre, scale and variances."""
    first_rows = np.sort(np.unique(hash_rows(X, threads), return_index=True)[1])
    return X[first_rows] if 1 < len(first_rows) < X.shape[0] else X
