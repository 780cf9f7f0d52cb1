"""The SNE estimator: it validates, and calls the stages in order."""

import warnings
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skw2v._neighbors.duplicates import count_graph_neighbors
from skw2v._neighbors.preprocessing import Metric, Rows
from skw2v._runtime.seeds import RandomStateLike
from skw2v._runtime.threads import ThreadPool, serial_blas
from skw2v._utils.cache import CacheMixin, MemoryLike
from skw2v._utils.callbacks import CallbackSupportMixin, FitCallbacks, with_callbacks
from skw2v._utils.fitted_state import VersionedPickleMixin, all_or_nothing, set_fitted
from skw2v._utils.progress import progress_bar
from skw2v._utils.validation import check_matrix, check_not_data, check_run_parameters
from skw2v.metrics._mnp_scorer import score_map
from skw2v.metrics._scored_map import checked_map
from skw2v.sne._density import weigh_by_density
from skw2v.sne._fitted_map import FittedMap
from skw2v.sne._growth import add_points, check_same_model, grown_map, plan_growth, whole_points
from skw2v.sne._initialization import check_init, initial_map
from skw2v.sne._labels import read_labels
from skw2v.sne._methods import METHODS
from skw2v.sne._new_rows import embed_rows
from skw2v.sne._optimizer import GradientDescent
from skw2v.sne._options import Options
from skw2v.sne._plan import check_row_count
from skw2v.sne._points import Points, find_points
from skw2v.sne._schedule import Schedule, plan_schedule
from skw2v.sne._solver import Solver, make_solver
from skw2v.sne._supervision import supervise


class SNE(
    CacheMixin,
    VersionedPickleMixin,
    CallbackSupportMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    BaseEstimator,
):
    """Stochastic neighbour embedding: t-SNE and three of its relatives.

    It draws a map in which each row lies near the rows that are nearest to it in the data. For a
    given seed, the map is bit-identical on any number of threads.

    Parameters
    ----------
    n_components : int, default=2
        The map's dimensions. More than 50 need the exact solver. Above 3, ``dof=2`` keeps more
        neighbours.
    method : {"tsne", "wtsne", "asne", "ssne"}, default="tsne"
        "tsne" has a heavy-tailed output kernel, which opens gaps between clusters. "wtsne" also
        lets each point repel in proportion to its degree. "ssne" has a Gaussian kernel, and
        "asne", the original SNE, also normalises each row alone.
    perplexity : float or list of float, default=30
        The effective number of neighbours. A list mixes several scales, of which the wide ones
        take a sample of their far neighbours, unless `neighbors` is "exact". A value above a third
        of the other rows is lowered to that, with a warning.
    affinity : {"perplexity", "precomputed"}, default="perplexity"
        With "precomputed", X is a square matrix or sparse graph of similarities of at least 0,
        such as an adjacency matrix or the result of `skw2v.sne.perplexity_affinities`. Its
        diagonal is dropped, and it is normalised as the method needs. `perplexity`, `metric` and
        `neighbors` are then ignored.
    solver : {"auto", "exact", "fast"}, default="auto"
        "exact" sums over all pairs, for up to 40,000 rows. "fast" keeps 3 × perplexity neighbours
        per row and approximates the repulsion by Barnes-Hut or FFT interpolation or, above 3
        components, by sampling. "auto" is exact up to 300 rows (1,000 above 3 components), above
        50 components, or for precomputed similarities that fill over a quarter of their matrix.
    metric : str or callable, default="euclidean"
        One of scikit-learn's metrics, a function of two rows, or "precomputed" for a square matrix
        or sparse graph of distances. Distances are squared, whatever the metric. For a graph of
        weights, where more is nearer, use ``affinity="precomputed"`` instead.
    neighbors : {"auto", "exact", "approximate"}, default="auto"
        How the fast solver finds neighbours. "auto" is approximate above 12,000 rows. The
        Euclidean, cosine and correlation metrics have an approximate search, as has Jaccard's on
        sparse rows. Sparse rows get the exact one where that is as fast.
    init : {"pca", "spca", "random", "spectral"} or array-like, default="pca"
        The initialization. "spca" scales every principal component to the same variance. With
        precomputed input, "pca" and "spca" mean "spectral". An array of shape (n_samples,
        n_components) is used as it is.
    keep_layout : bool, default=True
        Whether a map that starts from "pca" is pulled towards the principal components while it
        forms, which keeps whole clusters where the data has them. It applies to "tsne" and
        "wtsne" in up to 3 dimensions, above 300 rows, unless they lie along one large path or
        sheet, which the components may fold.
    learning_rate : float or "auto", default="auto"
        On the same scale as scikit-learn's for t-SNE (a quarter of openTSNE's). "auto" is the
        highest stable rate for the method, the number of rows and `exaggeration`. Any rate is
        lowered while a stronger early exaggeration would make it unstable.
    max_iter : int or "auto", default="auto"
        The maximum number of iterations, the early phase included.
    early_iter : int or "auto", default="auto"
        The iterations of the early exaggeration phase. "auto" is longer for rows along paths or
        sheets, and shorter if `max_iter` leaves no room.
    early_exaggeration : float or "auto", default="auto"
        The factor on the attraction in the early phase, which lets clusters gather and keeps
        paths whole. "auto" is as strong as it can be without flattening the map, and at least
        `exaggeration`. After the early phase it decays to `exaggeration`.
    exaggeration : float, default=1
        The same factor after the early phase. Above 1 it gives tighter clusters.
    momentum : pair of float or "auto", default="auto"
        The momentum in the early phase, and after it.
    dof : float, default=1
        α in the output kernel (1 + d²/α)^−α, from 0.01 to 1000. Under 1 it splits clusters more
        finely. "asne" and "ssne" ignore it.
    density : float, default=0
        Above 0, a cluster's size in the map follows its spread in the data, in order but not to
        scale. 1 is the usual strength, and higher values approach twice that. It needs distances,
        and "tsne" or "wtsne".
    supervision : float, default=0
        From 0 to 1: how far the classes in y decide among a row's neighbours. At 1 it keeps only
        those of its class, if it has any. Even random labels then form clusters, so such a map is
        no evidence that classes differ.
    tol : float, default=1e-4
        Stop when the KL divergence changes by less than this fraction of itself in 50 late
        iterations. 0 runs every iteration.
    memory : "auto", None, path or joblib.Memory, default="auto"
        Where the neighbour index, P and the scorers' neighbours are kept, for other fits that need
        the same. "auto" shares them among clones in this process, as in a search. A path shares
        them on disk, across processes. None shares nothing. No result depends on it.
    n_jobs : int, default=None
        The number of threads. None is this process's share of the cores.
    random_state : int, RandomState instance or None, default=None
        Seeds the initialization and gradient descent. The neighbours and the principal components
        do not depend on it.
    verbose : int, default=0
        1 shows progress bars.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        The map: float32 for float32 input, else float64. Equal rows share a position, and
        count as one row in all that the fit does.
    loss_curve_ : list of float
        The KL divergence after each batch of at most 50 iterations. After a `partial_fit` that
        moved only the new rows, it lacks a constant: the terms among the earlier rows.
    n_iter_ : int
        The iterations run by the last call.
    learning_rate_ : float
        The learning rate used after the early phase. Passing it back gives the same map, as does
        passing `early_exaggeration_`, or `n_iter_` as `max_iter`.
    early_exaggeration_ : float
        The early exaggeration used. A map stored by skw2v 0.2.0 or earlier has the parameter's
        value, which may be "auto".
    perplexity_ : float or list of float
        The perplexity used or, for precomputed similarities, that of their median row.
    solver_ : str
        The solver used.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X has column names that are all strings.

    Notes
    -----
    A Gaussian kernel around row i gives the probability p(j|i) that it picks row j as a neighbour.
    Each row's bandwidth is searched for, so that this distribution has the given perplexity. In the
    map, an output kernel turns the distance d between two points into a weight, and the weights
    are normalised into probabilities Q. Gradient descent, with momentum, adaptive gains and early
    exaggeration, minimises the Kullback-Leibler divergence ``sum(P * log(P / Q))``.

    - Asymmetric SNE (Hinton and Roweis): the weights are ``exp(-d**2)``. P is p(j|i), and Q too is
      normalised per row.
    - Symmetric SNE: the same weights, normalised over all pairs. For n rows, P is
      ``(p(j|i) + p(i|j)) / (2 * n)``.
    - t-SNE (van der Maaten and Hinton): symmetric SNE with the weights ``1 / (1 + d**2)``, whose
      heavy tail relieves crowding. `dof` varies the tail (Kobak et al.).
    - Weighted t-SNE (Yang et al.): t-SNE with each weight multiplied by the degrees of its two
      points, which are their rows' sums in P.

    The exact solver takes O(n²) time per iteration. The fast one keeps P only between nearest
    neighbours, and approximates the gradient's repulsive term by Barnes-Hut, in O(n log n) (van der
    Maaten), or by interpolation on a grid, in about O(n) (Linderman et al.).

    References
    ----------
    G. Hinton and S. Roweis, "Stochastic Neighbor Embedding", NIPS, 2002.

    L. van der Maaten and G. Hinton, "Visualizing Data using t-SNE", JMLR 9, 2008.

    Z. Yang, J. Peltonen and S. Kaski, "Optimization Equivalence of Divergences Improves Neighbor
    Embedding", ICML, 2014.

    L. van der Maaten, "Accelerating t-SNE using Tree-Based Algorithms", JMLR 15, 2014.

    G. Linderman, M. Rachh, J. Hoskins, S. Steinerberger and Y. Kluger, "Efficient Algorithms for
    t-distributed Stochastic Neighborhood Embedding", arXiv:1712.09005, 2017.

    D. Kobak, G. Linderman, S. Steinerberger, Y. Kluger and P. Berens, "Heavy-tailed kernels reveal
    a finer cluster structure in t-SNE visualisations", arXiv:1902.05804, 2019.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skw2v import SNE
    >>> X = load_iris().data
    >>> sne = SNE(random_state=0).fit(X)
    >>> sne.embedding_.shape
    (150, 2)
    >>> sne.score(X) > 0.85
    True
    >>> sne.transform([[5.0, 3.0, 1.5, 0.3]]).shape
    (1, 2)
    """

    embedding_: NDArray
    early_exaggeration_: float
    perplexity_: float | list[float]
    n_features_in_: int
    _map: FittedMap
    _pickle_format = 4
    # With metadata routing, Pipeline.score offers sample_weight=None, and fails unless a step knows
    # the name. Real weights are still refused.
    __metadata_request__score: ClassVar = {"sample_weight": None}

    def __init__(
        self,
        n_components: int = 2,
        *,
        method: str = "tsne",
        perplexity: float | list[float] = 30,
        affinity: str = "perplexity",
        solver: str = "auto",
        metric: Metric = "euclidean",
        neighbors: str = "auto",
        init: str | ArrayLike = "pca",
        keep_layout: bool = True,
        learning_rate: float | str = "auto",
        max_iter: int | str = "auto",
        early_iter: int | str = "auto",
        early_exaggeration: float | str = "auto",
        exaggeration: float = 1,
        momentum: tuple[float, float] | str = "auto",
        dof: float = 1,
        density: float = 0.0,
        supervision: float = 0.0,
        tol: float = 1e-4,
        memory: MemoryLike = "auto",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.perplexity = perplexity
        self.affinity = affinity
        self.solver = solver
        self.metric = metric
        self.neighbors = neighbors
        self.init = init
        self.keep_layout = keep_layout
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.early_iter = early_iter
        self.early_exaggeration = early_exaggeration
        self.exaggeration = exaggeration
        self.momentum = momentum
        self.dof = dof
        self.density = density
        self.supervision = supervision
        self.tol = tol
        self.memory = memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Compute the map of X.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows; or their distances, if `metric` is "precomputed"; or their similarities, if
            `affinity` is.
        y : array-like of shape (n_samples,), default=None
            The rows' classes, with -1 or a missing value for no label. Equal rows take their
            commonest label. It is ignored unless `supervision` is above 0.

        Returns
        -------
        self
        """
        options, cache = self._options(X), self._cache()
        rows = validate_data(self, X, accept_sparse="csr", ensure_min_samples=2)
        check_row_count(rows.shape[0])
        check_init(self.init, rows.shape[0], self.n_components)
        labels = read_labels(y, rows.shape[0]) if options.supervision else None
        with serial_blas(), ThreadPool(self.n_jobs) as threads:
            points = find_points(rows, options, threads, cache)  # the neighbours, and P
            points = supervise(points, labels, options, threads)
            points = weigh_by_density(points, options, threads)
            initial = initial_map(points, options, threads)
            schedule = plan_schedule(points, initial, options, threads)
            solver = make_solver(points, initial, options.method, options.dof, threads)
            self._descend(X, _labels(y, rows), options, points, schedule, solver, _map_dtype(rows))
        return self

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows to the map. `embedding_` is then the earlier rows, followed by the new ones.

        Unlike in `transform`, the new rows attract each other, so those of a new kind form
        clusters of their own. On an unfitted estimator this is `fit`.

        The earlier rows stay where they are, until a quarter of all rows have been added since
        they last moved. Then all rows move, to make room. A call that more than doubles the rows
        draws the map afresh, turned to lie as the old one did.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The new rows. With precomputed distances or similarities, the square matrix of all
            rows, the earlier ones first.
        y : array-like of shape (n_rows,), default=None
            The classes of X's rows, as in `fit`. With None, the new rows have no labels.

        Returns
        -------
        self
        """
        if not hasattr(self, "embedding_"):
            return self.fit(X, y)
        options, old = self._options(X), self.embedding_
        check_same_model(options, self._map, old.shape[1])
        rows = validate_data(self, X, accept_sparse="csr", reset=options.is_pairwise)
        check_row_count(rows.shape[0] + (0 if options.is_pairwise else len(old)))
        # An array to start from has no place for the new rows, and each call needs its own seed.
        init = options.init if isinstance(options.init, str) else "pca"
        n_distinct = len(old if self._map.index is None else self._map.first_rows)
        options = replace(options, init=init, seed=options.seed + n_distinct)
        with serial_blas(), ThreadPool(self.n_jobs) as threads:
            growth = add_points(self._map, len(old), rows, y, options, threads)
            initial = grown_map(growth, old, options, threads)
            schedule = plan_growth(growth, initial, options, threads)
            points, is_free = growth.points, growth.is_free
            solver = make_solver(points, initial, options.method, options.dof, threads, is_free)
            dtype = np.result_type(old, _map_dtype(rows))
            self._descend(
                X, _labels(y, rows), options, points, schedule, solver, dtype, growth.n_added
            )
        return self

    @cached_property
    def kl_divergence_(self) -> float:
        """The final KL divergence, without exaggeration. For "asne" it is the sum over rows.

        `supervision` changes its P and `density` its Q, so compare it only where they are equal.

        After a `partial_fit` that moved only the new rows, it is computed when first read, which
        takes the neighbours of all rows.
        """
        check_is_fitted(self, "embedding_")
        fitted, sample_wide = self._map, self.neighbors != "exact"
        with serial_blas(), ThreadPool(self.n_jobs) as threads:
            points = whole_points(
                fitted, self.n_features_in_, self.perplexity_, sample_wide, threads
            )
            positions = self.embedding_[points.first_rows]
            solver = make_solver(points, positions, fitted.method, fitted.dof, threads)
            return _reported(solver.kl_divergence(precise=True), fitted)

    def fit_transform(self, X: Any, y: Any = None) -> NDArray:
        """Do what `fit` does, and return a copy of `embedding_`."""
        return self.fit(X, y).embedding_.copy()

    def transform(self, X: Any) -> NDArray:
        """Embed rows in the fitted map (out-of-sample), which does not move.

        Each row is embedded independently of the others. A row equal to a fitted row gets that
        row's position. The first call with a new row builds an index, which later calls reuse.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows or, for precomputed input, their distances or similarities to the fitted rows.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        check_is_fitted(self, "embedding_")
        check_matrix(X, is_pairwise=False)  # One row may be flat, and wants reshaping.
        rows = validate_data(self, X, accept_sparse="csr", reset=False)
        index = self._map.index
        # Limiting BLAS and counting the cores would take as long as embedding one row. Only the
        # searches that are not compiled use BLAS.
        limit = serial_blas() if index and index.preprocessor.centre is None else nullcontext()
        with limit, ThreadPool(self.n_jobs if rows.shape[0] > 1 else 1) as threads:
            positions = embed_rows(self._map, np.asarray(self.embedding_), rows, threads)
        return np.asarray(positions, _map_dtype(rows))

    def score(self, X: Any, y: Any = None) -> float:
        """Return mnp@40: the mean fraction of a row's 40 nearest rows that the map preserves.

        With 80 rows or fewer, it warns and uses just under half of them. Under precomputed
        similarities, a row's nearest rows are its strongest; if it has only k < 40, they are
        compared with its k nearest in the map. Above 10,000 rows it averages over a fixed sample,
        as `skw2v.metrics.make_mnp_scorer` does, with a standard error under 0.003.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The fitted rows, or new ones.
        y : Ignored

        Returns
        -------
        float
        """
        positions = self.transform(X)
        n_neighbors = min(40, max(1, (len(positions) - 1) // 2))
        metric, shortage = self._map.metric, f"{len(positions)} rows are"
        scored = checked_map(self, X, positions, metric, self._cache())
        is_graph = metric == "precomputed" and sp.issparse(X)
        if is_graph and 0 < (least := int(count_graph_neighbors(X).min())) < n_neighbors:
            n_neighbors, shortage = least, f"The graph's {least} neighbors a row are"
        if n_neighbors < 40:
            warnings.warn(
                f"{shortage} too few for mnp@40; using n_neighbors={n_neighbors}.",
                UserWarning,
                stacklevel=2,
            )
        return score_map(scored, n_neighbors, "auto", 0)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_map" in state:
            state["_state"] = state.pop("_map").to_builtins()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_state" in vars(self):
            self._map = FittedMap.from_builtins(self.__dict__.pop("_state"))

    def __dir__(self) -> list[str]:
        # BaseEstimator's, and so a notebook's display, would compute a pending kl_divergence_.
        pending = {"kl_divergence_"} - vars(self).keys()
        return [name for name in set(object.__dir__(self)) - pending if hasattr(self, name)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        is_pairwise = "precomputed" in (self.metric, self.affinity)
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_pairwise
        tags.target_tags.required = isinstance(self.supervision, Real) and bool(self.supervision)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def _options(self, X: Any) -> Options:
        check_not_data(self, "n_components")
        check_run_parameters(self)
        options = Options.from_parameters(vars(self))
        check_matrix(X, options.is_pairwise)
        return options

    @with_callbacks
    def _descend(
        self,
        X: Any,
        labels: Any,
        options: Options,
        points: Points,
        schedule: Schedule,
        solver: Solver,
        dtype: DTypeLike,
        n_added: int = 0,
    ) -> None:
        """Run gradient descent under the callbacks, and set the fitted attributes."""
        descent, has_whole_p = GradientDescent(solver, schedule), points.charges is None
        fitted = FittedMap.of(points, solver, options, n_added)

        def attributes() -> dict[str, Any]:
            kl_curve = [_reported(kl, fitted) for kl in descent.kl_curve]
            return {
                "embedding_": points.embedding(solver.positions).astype(dtype),
                "loss_curve_": kl_curve,
                "n_iter_": descent.n_done,
                "learning_rate_": schedule.learning_rate,
                "early_exaggeration_": schedule.early_exaggeration or self.early_exaggeration_,
                "perplexity_": points.perplexity,
                "solver_": points.solver,
                "_map": replace(fitted),  # Each snapshot has its own solver for new rows.
            } | ({"kl_divergence_": kl_curve[-1]} if has_whole_p else {})

        self.__dict__.pop("kl_divergence_", None)  # Neither a snapshot nor the result may keep it.
        callbacks = FitCallbacks(self, X, labels, "iterations", descent.n_batches)
        with progress_bar(options.verbose, options.method, descent.n_iter, "it") as bar:
            for phase, iterations in descent.batches():
                callbacks.begin_step()
                descent.run_batch(phase, iterations)
                bar.set_postfix(KL=f"{descent.kl_curve[-1]:.4f}", refresh=False)
                bar.update(len(iterations))
                if callbacks.end_step(attributes):
                    break
            if has_whole_p:
                descent.finish()
        set_fitted(self, attributes())
        callbacks.end_fit()

    @classmethod
    def _migrate(cls, state: dict[str, Any], found: int) -> None:
        if found < 2 and "_model" in state:
            old = state.pop("_catalog")
            index = {
                "preprocessor": old["frame"],
                "rows": old["rows"],
                "inverted_file": old["lists"],
                "first_rows": old["first_rows"],
                "point_of_row": old["point_of_row"],
                "hashes": old["prints"],
                "point_of_hash": old["point_of_print"],
                "tie_seed": None,  # Ties went to the lower row.
            }
            state["_state"] = {"index": index, **state.pop("_model")}
        if found < 3:
            state["affinity"] = "perplexity"
            if "_state" in state:
                state["_state"] = {**state["_state"], "graph": None, "n_added": 0}
        if found < 4:
            # A number for either turned the pull off. What "auto" chose was not stored.
            state["keep_layout"] = state["early_exaggeration"] == state["learning_rate"] == "auto"
            state["memory"] = "auto"
            unused = {"density": 0.0, "supervision": 0.0}
            state |= unused
            if "_state" in state:
                state["early_exaggeration_"] = state["early_exaggeration"]
                state["_state"] = state["_state"] | unused | {"labels": None}
        if found < 4 and "_state" in state and (index := state["_state"]["index"]):
            # A point counted as all its copies, and still does for this map's `transform`.
            weights = np.bincount(index["point_of_row"]).astype(np.float32)
            state["_state"] = {**state["_state"], "index": {**index, "weights": weights}}


def _labels(y: Any, rows: Rows) -> Any:
    # ScoringMonitor scores only if there is a y, so mark the rows as unlabelled.
    return np.full(rows.shape[0], -1) if y is None else y


def _reported(kl: float, fitted: FittedMap) -> float:
    """Return the KL divergence as its method defines it. A solver gives asne's mean over rows."""
    return max(0.0, kl) * (len(fitted.first_rows) if METHODS[fitted.method].by_row else 1)


def _map_dtype(rows: Rows) -> DTypeLike:
    return np.float32 if rows.dtype == np.float32 else np.float64
