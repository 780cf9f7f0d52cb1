"""How well a map keeps each row's nearest neighbours."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from skw2v._neighbors.exact import exact_search
from skw2v._neighbors.preprocessing import Metric, Rows, check_metric, fit_preprocessor
from skw2v._neighbors.search import Search
from skw2v._neighbors.strongest import StrongestSearch, check_similarities
from skw2v._neighbors.ties import tie_keys
from skw2v._runtime.seeds import RandomStateLike, draw_seed
from skw2v._runtime.threads import ThreadPool, serial_blas, spans
from skw2v._utils.cache import NO_CACHE, Cache
from skw2v._utils.validation import check_flag, check_integer, check_matrix, check_n_jobs

#: Fixed, so that a score is a function of the data and the map.
_TIE_SEED, _OTHER_TIE_SEED = 0x9E3779B9, 0x7F4A7C15
#: For sample_size="auto". The error is aimed under 0.003, since it is itself an estimate.
_FEW_ROWS, _FIRST_SAMPLE, _SAMPLE_STEP, _STANDARD_ERROR = 10_000, 4_000, 1_000, 0.0027
#: Rows are scored in blocks with this many neighbours in all.
_BLOCK_NEIGHBORS = 2**22


def mean_neighbor_preservation(
    X: Any,
    Y: ArrayLike,
    n_neighbors: int = 40,
    *,
    metric: Metric = "euclidean",
    similarities: bool = False,
    include_self: bool = False,
    sample_size: int | str | None = None,
    random_state: RandomStateLike = None,
    n_jobs: int | None = None,
) -> float:
    """Return the mean fraction of a row's nearest neighbours that the map preserves (mnp@k).

    The neighbours are exact, and no n × n matrix is formed. Among equally distant rows, each row
    makes a fixed pseudorandom choice of its own, so the order of the rows favours none.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The data, or their distances if `metric` is "precomputed".
    Y : array-like of shape (n_samples, n_components)
        The map. Its distances are Euclidean.
    n_neighbors : int, default=40
        The size of a neighbourhood. There must be more than twice as many rows, or even a
        random map would score well.
    metric : str or callable, default="euclidean"
        The metric of X.
    similarities : bool, default=False
        X is a square matrix or graph of similarities, as for ``SNE(affinity="precomputed")``, and
        `metric` is ignored. A row's nearest are its strongest. If only k < `n_neighbors` are above
        0, they are compared with its k nearest in the map; if none is, the row is left out.
    include_self : bool, default=False
        Count a row as one of its own `n_neighbors`, as some published figures do.
    sample_size : int or "auto", default=None
        Average over this many random rows, whose neighbours are still sought among all rows.
        The time is then linear in n_samples. None takes every row. "auto" does too up to 10,000
        rows; above that it takes 4,000, and more if the standard error is not yet under 0.003.
    random_state : int, RandomState instance or None, default=None
        Seeds the sample.
    n_jobs : int, default=None
        The number of threads. None is this process's share of the cores.

    Returns
    -------
    float
        From 0 to 1. A random map scores about n_neighbors / n_samples.

    See Also
    --------
    neighbor_preservation : The same fraction for each row.

    Examples
    --------
    >>> import numpy as np
    >>> from skw2v.metrics import mean_neighbor_preservation
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> mean_neighbor_preservation(X, -2 * X, n_neighbors=10)
    1.0
    """
    check_integer("sample_size", sample_size, 1, also=["auto", None])
    preservation = Preservation(X, Y, n_neighbors, metric, similarities, include_self, n_jobs)
    return preservation.mean(sample_size, random_state)


def neighbor_preservation(
    X: Any,
    Y: ArrayLike,
    n_neighbors: int = 40,
    *,
    metric: Metric = "euclidean",
    similarities: bool = False,
    include_self: bool = False,
    n_jobs: int | None = None,
) -> NDArray:
    """Return, for each row, the fraction of its nearest neighbours that the map preserves.

    Colour a map by it to see where the map is faithful.

    Parameters
    ----------
    X, Y, n_neighbors, metric, similarities, include_self, n_jobs
        As in `mean_neighbor_preservation`.

    Returns
    -------
    ndarray of shape (n_samples,)
        NaN for a row that has no similarity to any other.

    Examples
    --------
    >>> from skw2v.metrics import neighbor_preservation
    >>> neighbor_preservation([[0], [1], [5], [6]], [[0], [1], [3], [9]], n_neighbors=1)
    array([1., 1., 0., 1.])
    """
    preservation = Preservation(X, Y, n_neighbors, metric, similarities, include_self, n_jobs)
    fractions = np.full(preservation.n_rows, np.nan)
    fractions[preservation.queries] = preservation.fractions(preservation.queries)
    return fractions


def check_data_and_map(X: Any, Y: Any, metric: Metric, similarities: bool) -> tuple[Rows, NDArray]:
    check_metric(metric)
    check_matrix(X, similarities or metric == "precomputed")
    X, Y = check_array(X, accept_sparse="csr", input_name="X"), check_array(Y, input_name="Y")
    if X.shape[0] != len(Y):
        raise ValueError(f"X has {X.shape[0]} rows, but the map Y has {len(Y)}.")
    return X, Y


class Preservation:
    """Compares rows' neighbours in the data, which a cache may know, with those in a map."""

    def __init__(
        self,
        X: Any,
        Y: Any,
        n_neighbors: int,
        metric: Metric,
        similarities: bool,
        include_self: bool,
        n_jobs: int | None,
        cache: Cache = NO_CACHE,
    ) -> None:
        check_flag("similarities", similarities)
        check_flag("include_self", include_self)
        check_integer("n_neighbors", n_neighbors, 2 if include_self else 1)
        check_n_jobs(n_jobs)
        X, Y = check_data_and_map(X, Y, metric, similarities)
        if len(Y) <= 2 * n_neighbors:
            raise ValueError(
                f"n_neighbors={n_neighbors} needs more than {2 * n_neighbors} rows, or any map "
                f"would score well; got {len(Y)}. Lower n_neighbors or, in a search, score all "
                "rows at once with cv=NoSplit()."
            )
        self.n_rows, self.queries = len(Y), np.arange(len(Y))  # those that have neighbours
        if similarities:
            check_similarities(X, square=True)
            self.queries = np.flatnonzero(np.ravel((X > 0).sum(axis=1)) > (X.diagonal() > 0))
        self._X, self._metric, self._n_jobs = X, None if similarities else metric, n_jobs
        self._k, self._include_self = int(n_neighbors) - include_self, include_self
        self._cache = cache.given(X, self._metric, self._k)
        self._points, self._map_search = _build_search(Y, "euclidean")

    def mean(self, sample_size: int | str | None, random_state: RandomStateLike) -> float:
        queries = self.queries
        if sample_size == "auto" and len(queries) > _FEW_ROWS:
            return self._sampled_mean(_rng(random_state).permutation(queries))
        if not isinstance(sample_size, str | None) and sample_size < len(queries):
            queries = _rng(random_state).choice(queries, sample_size, replace=False)
        return float(self.fractions(queries).mean())

    def fractions(self, queries: NDArray) -> NDArray:
        blocks = spans(len(queries), max(1, _BLOCK_NEIGHBORS // self._k))
        with serial_blas(), ThreadPool(self._n_jobs) as threads:
            return np.concatenate([self._compare(queries[a:b], threads) for a, b in blocks])

    def _sampled_mean(self, shuffled: NDArray) -> float:
        """Average over the first rows, whose spread says how many are needed (Stein's two stages).

        The others come in fixed steps, so that every map of these data asks for the same rows.
        """
        scores = [self.fractions(shuffled[:_FIRST_SAMPLE])]
        variance = scores[0].var()
        n_needed = int(variance / (_STANDARD_ERROR**2 + variance / len(shuffled)))
        for start in range(_FIRST_SAMPLE, n_needed, _SAMPLE_STEP):
            scores.append(self.fractions(shuffled[start : start + _SAMPLE_STEP]))
        return float(np.concatenate(scores).mean())

    @cached_property
    def _data(self) -> tuple[Rows, Search | StrongestSearch]:
        X, metric = self._X, self._metric
        return (X, StrongestSearch(X)) if metric is None else _build_search(X, metric)

    def _find_in_data(self, queries: NDArray, threads: ThreadPool) -> tuple[NDArray, NDArray]:
        """Give their neighbours, with -1 for an unknown one, and whether the last is no copy."""
        data, search = self._data

        def find(span: tuple[int, int]) -> tuple[NDArray, NDArray]:
            batch = queries[slice(*span)]
            keys = tie_keys(_TIE_SEED, batch)
            found, distances = search.nearest(data[batch], self._k, batch, keys)
            return np.where(np.isfinite(distances), found, -1), distances[:, -1] > 0

        parts = threads.map(find, spans(len(queries), search.batch_size))
        return np.vstack([part[0] for part in parts]), np.hstack([part[1] for part in parts])

    def _compare(self, queries: NDArray, threads: ThreadPool) -> NDArray:
        points, search, k = self._points, self._map_search, self._k
        find = partial(self._find_in_data, queries, threads)
        in_data, is_spread = self._cache.given(queries).get("exact neighbors", find)
        n_known = (in_data >= 0).sum(axis=1)
        if self._metric is not None and n_known.min() < k:
            raise ValueError(
                f"n_neighbors={k + self._include_self}, but the graph gives some rows only "
                f"{n_known.min()} neighbors."
            )

        def count_shared(span: tuple[int, int]) -> NDArray:
            batch, wanted = queries[slice(*span)], in_data[slice(*span)]
            keys = tie_keys(_TIE_SEED, batch)  # as in the data, so that a faithful map scores 1
            in_map, distances = search.nearest(points[batch], k, batch, keys)
            # Where the map puts unequal rows at one place, it has no order to take credit for.
            is_collapsed = (distances[:, -1] == 0) & is_spread[slice(*span)]
            if len(rows := batch[is_collapsed]):
                keys = tie_keys(_OTHER_TIE_SEED, rows)
                in_map[is_collapsed] = search.nearest(points[rows], k, rows, keys)[0]
            both = np.sort(np.hstack([wanted, np.where(wanted >= 0, in_map, -1)]), axis=1)
            return ((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0)).sum(axis=1)

        shared = np.concatenate(threads.map(count_shared, spans(len(queries), search.batch_size)))
        return (shared + self._include_self) / (n_known + self._include_self)


def _build_search(X: Rows, metric: Metric) -> tuple[Rows, Search]:
    preprocessor = fit_preprocessor(X, metric)
    rows = preprocessor.transform(X)
    return rows, exact_search(preprocessor, rows)


def _rng(random_state: RandomStateLike) -> np.random.Generator:
    return np.random.default_rng(draw_seed(random_state))
