"""Adding rows to a fitted map, for `partial_fit`."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.linalg import orthogonal_procrustes

from skw2v._neighbors.index import NeighborIndex, extend_index
from skw2v._neighbors.preprocessing import Rows
from skw2v._runtime.threads import ThreadPool
from skw2v.sne._affinities import Affinities, pad_rows, sparse_affinities
from skw2v.sne._density import weigh_by_density
from skw2v.sne._fitted_map import FittedMap
from skw2v.sne._initialization import initial_map
from skw2v.sne._labels import Labels, extend_labels, read_labels
from skw2v.sne._methods import METHODS, find_charges
from skw2v.sne._neighbor_lists import count_neighbors
from skw2v.sne._new_clusters import RowsOfP, start_new_points
from skw2v.sne._optimizer import GradientDescent
from skw2v.sne._options import Options, Perplexity
from skw2v.sne._perplexity_search import conditional_rows
from skw2v.sne._plan import Plan, choose_solver, plan_affinities
from skw2v.sne._points import Points, find_points, points_of_index, prepare_index
from skw2v.sne._schedule import Schedule, plan_resumption, plan_schedule
from skw2v.sne._similarities import read_similarities
from skw2v.sne._solver import make_solver
from skw2v.sne._supervision import supervise

#: The old rows stay fixed until this share of all rows has been added since they last moved.
MAX_ADDED_SHARE = 1 / 4
NEW_ROWS_ITER, ALL_ROWS_ITER, NEW_CLUSTERS_ITER = 40, 150, 150
#: When all rows move, this much exaggeration at first frees those that were added in a bad place.
ALL_ROWS_EXAGGERATION = 2


class Growth(NamedTuple):
    """The old points and the new, and which of them will move."""

    points: Points
    rows_of_p: RowsOfP
    is_new: NDArray
    is_free: NDArray | None  # None if the map is drawn afresh
    n_added: int  # see FittedMap


def check_same_model(options: Options, fitted: FittedMap, n_components: int) -> None:
    """Refuse a parameter that has changed since the fit, if the map's meaning depends on it."""
    model = {
        "n_components": n_components,
        "method": fitted.method,
        "dof": fitted.dof,
        "density": fitted.density,
        "supervision": fitted.supervision,
        "affinity": "precomputed" if fitted.index is None else "perplexity",
        "metric": options.metric if fitted.index is None else fitted.metric,
    }
    for name, before in model.items():
        now = getattr(options, name)
        if now != before and not (callable(now) and callable(before)):
            raise ValueError(
                f"partial_fit cannot change {name} from {before!r} to {now!r}. Set it back, or "
                "call fit with all rows."
            )


def add_points(
    fitted: FittedMap, n_old: int, X: Rows, y: Any, options: Options, threads: ThreadPool
) -> Growth:
    """Compute P for a map of `n_old` rows and X: the new rows, or the whole precomputed matrix."""
    if options.is_pairwise:
        _check_grown_matrix(X, n_old)
    labels = fitted.labels and _all_labels(fitted.labels, y, X.shape[0], options.is_pairwise)
    if options.is_pairwise:
        points, rows_of_p = find_points(X, options, threads), None
    else:
        points, rows_of_p = _extend_points(fitted, X, options, threads)
    points = weigh_by_density(supervise(points, labels, options, threads), options, threads)
    is_new = points.first_rows >= n_old
    if fitted.index is None:  # A row that was isolated has no position to keep.
        is_new = ~np.isin(points.first_rows, fitted.first_rows)
    # Copies don't count, but isolated rows do.
    distinct = np.append(points.first_rows, np.flatnonzero(points.point_of_row < 0))
    n_new = int(np.count_nonzero(distinct >= n_old))
    rows_of_p = rows_of_p or partial(_rows_of, points.affinities)
    if 2 * n_new > len(distinct) or np.count_nonzero(~is_new) < 2:
        return Growth(points, rows_of_p, is_new, None, 0)
    if _moves_all(fitted, n_new, len(distinct)):
        return Growth(points, rows_of_p, is_new, np.ones_like(is_new), 0)
    return Growth(points, rows_of_p, is_new, is_new, fitted.n_added + n_new)


def grown_map(growth: Growth, embedding: NDArray, options: Options, threads: ThreadPool) -> NDArray:
    """Return the initial map: the old one and its new points, or a fresh one that lies like it."""
    points, is_new = growth.points, growth.is_new
    positions = embedding[np.where(is_new, 0, points.first_rows)].astype(np.float64)
    if growth.is_free is None:
        initial = initial_map(points, options, threads)
        if is_new.all():
            return initial
        old = positions[~is_new] - positions[~is_new].mean(axis=0)
        return initial @ orthogonal_procrustes(initial[~is_new], old)[0]
    if is_new.any():
        links = _rows_of(points.affinities, np.flatnonzero(is_new))
        draw_map = partial(_draw_map, points.index, options, threads)
        rng = options.rng("new points")
        start_new_points(positions, is_new, links, growth.rows_of_p, draw_map, rng)
    return positions


def plan_growth(
    growth: Growth, initial: NDArray, options: Options, threads: ThreadPool
) -> Schedule:
    if growth.is_free is None:
        return plan_schedule(growth.points, initial, options, threads)
    moves_all = growth.is_free.all()
    n_iter, extra = (ALL_ROWS_ITER, ALL_ROWS_EXAGGERATION) if moves_all else (NEW_ROWS_ITER, 1)
    return plan_resumption(growth.points, n_iter, extra, options)


def whole_points(
    fitted: FittedMap,
    n_features: int,
    perplexity: Perplexity,
    sample_wide: bool,
    threads: ThreadPool,
) -> Points:
    """Compute P for all rows of a map that has grown without it."""
    assert fitted.index is not None
    n = len(fitted.first_rows)
    plan = Plan("fast", perplexity, count_neighbors(np.atleast_1d(perplexity), n, sample_wide))
    # The stored weights may be those of pickle format 3, where a point counted as all its copies.
    index = replace(fitted.index, weights=np.ones(n, np.float32))
    return points_of_index(prepare_index(index, n_features, plan, threads), plan, threads)


def _check_grown_matrix(X: Rows, n_old: int) -> None:
    if X.shape[0] == X.shape[1] >= n_old:
        return
    message = (
        f"With precomputed input, partial_fit takes the square matrix of all rows, the {n_old:,} "
        f"fitted ones first; got shape {X.shape}."
    )
    if X.shape[1] < (least := max(n_old, X.shape[0])):  # scikit-learn's checks need these words.
        expected = f"X has {X.shape[1]} features, but SNE is expecting {least} features as input."
        message = f"{expected} {message}"
    raise ValueError(message)


def _all_labels(old: Labels, y: Any, n_rows: int, has_old_rows: bool) -> Labels:
    if has_old_rows and y is not None:
        return read_labels(y, n_rows)
    return extend_labels(old, y, n_rows - has_old_rows * len(old.codes))


def _moves_all(fitted: FittedMap, n_new: int, n_points: int) -> bool:
    return fitted.n_added + n_new > MAX_ADDED_SHARE * n_points


def _extend_points(
    fitted: FittedMap, X: Rows, options: Options, threads: ThreadPool
) -> tuple[Points, RowsOfP | None]:
    """Return the points and, if their P has only the added rows, a way to find the others."""
    assert fitted.index is not None
    old, index = fitted.index, extend_index(fitted.index, X, threads)
    n, n_new = len(index.first_rows), len(index.first_rows) - len(old.first_rows)
    plan = plan_affinities(index, choose_solver(options.solver, n, options.n_components), options)
    in_full = count_neighbors(plan.perplexities, n)
    # A very wide scale costs less as a sample for all rows than in full for the new ones.
    is_cheaper = plan.solver == "fast" and n_new * in_full.n_nearest < n * plan.counts.n_neighbors
    reads_all = options.density or options.supervision  # Both need every point's neighbours.
    if reads_all or not is_cheaper or _moves_all(fitted, n_new, n) or len(old.first_rows) < 2:
        index = prepare_index(index, X.shape[1], plan, threads)
        return points_of_index(index, plan, threads, options.verbose), None
    index = prepare_index(index, X.shape[1], plan._replace(counts=in_full), threads)
    rows_of_p = partial(conditional_rows, index, index.search(threads), plan.perplexities, threads)
    affinities = _affinities_of_added_rows(index, len(old.point_of_row), rows_of_p, threads)
    charges = find_charges(METHODS[fitted.method], affinities.degrees)
    is_old = index.first_rows < len(old.point_of_row)
    # Up to pickle format 3, a point's charge and weight were those of all its copies.
    old_charges = fitted.charges / old.weights.clip(min=1)
    charges[is_old] = old_charges[old.point_of_row[index.first_rows[is_old]]]
    rows = index.first_rows, index.point_of_row
    return Points(affinities, *rows, "fast", plan.perplexity, index, charges=charges), rows_of_p


def _affinities_of_added_rows(
    index: NeighborIndex, n_old: int, rows_of_p: RowsOfP, threads: ThreadPool
) -> Affinities:
    """Compute only the added rows' part of P, which is all that moves them.

    The old rows are not searched, so their p(i|j) is taken to equal the added row's p(j|i).
    """
    added, n = np.flatnonzero(index.first_rows >= n_old), len(index.first_rows)
    if not len(added):  # Only copies came. Nothing will move, but P must not be empty.
        added = index.point_of_row[-1:]
    rows = rows_of_p(added)
    counts, is_added = np.zeros(n + 1, np.int64), np.zeros(n, bool)
    counts[added + 1], is_added[added] = np.diff(rows.indptr), True
    values = rows.data / (2 * n)
    is_mutual, structure = is_added[rows.indices], (rows.indices, counts.cumsum())
    forwards = sp.csr_array((np.where(is_mutual, values, 2 * values), *structure), shape=(n, n))
    backwards = sp.csr_array((values * is_mutual, *structure), shape=(n, n), copy=True)
    backwards.eliminate_zeros()
    return sparse_affinities(*pad_rows(forwards + backwards.T), 0, threads)


def _rows_of(affinities: Affinities, points: NDArray) -> sp.csr_array:
    rows = affinities.matrix()[points]
    if not sp.issparse(rows):  # Most of a dense row is next to nothing.
        rows *= rows >= 1e-4 * rows.max(axis=1, keepdims=True)
    rows = sp.csr_array(rows)
    rows.eliminate_zeros()
    return rows


def _draw_map(
    index: NeighborIndex | None,
    options: Options,
    threads: ThreadPool,
    chosen: NDArray,
    graph: sp.csr_array,
) -> NDArray:
    """Map the graph of some points quickly, by the same method."""
    similarities, own = read_similarities(graph, threads), np.arange(graph.shape[0])
    name = choose_solver("auto", len(own), options.n_components)
    affinities = similarities.affinities(True, name == "fast", threads)
    index = index and replace(index, rows=index.rows[chosen])  # for their principal components
    points = Points(affinities, own, own, name, similarities.perplexity(), index)
    automatic: dict[str, Any] = dict.fromkeys(
        ["learning_rate", "early_iter", "early_exaggeration", "momentum"], "auto"
    )
    options = replace(options, max_iter=NEW_CLUSTERS_ITER, **automatic)
    initial = initial_map(points, replace(options, init="pca"), threads)
    solver = make_solver(points, initial, options.method, options.dof, threads)
    descent = GradientDescent(solver, plan_schedule(points, initial, options, threads))
    for phase, iterations in descent.batches():
        descent.run_batch(phase, iterations)
    return solver.positions.copy()
