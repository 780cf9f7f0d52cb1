"""How well a map shows where the data are dense."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import spearmanr

from skw2v._neighbors.exact import exact_search
from skw2v._neighbors.index import build_index
from skw2v._neighbors.preprocessing import Metric, Rows, fit_preprocessor
from skw2v._neighbors.search import Search
from skw2v._runtime.seeds import RandomStateLike, draw_seed
from skw2v._runtime.threads import ThreadPool, serial_blas, spans
from skw2v._utils.cache import NO_CACHE
from skw2v._utils.validation import check_integer, check_n_jobs
from skw2v.metrics._neighbor_preservation import check_data_and_map
from skw2v.metrics._scored_map import ScoredMap

_AUTO_SAMPLE_SIZE = 10_000
#: Radii that differ by less than this fraction are equal, but for rounding.
_ROUNDING = 1e-5


def density_correlation(
    X: Any,
    Y: ArrayLike,
    n_neighbors: int = 15,
    *,
    metric: Metric = "euclidean",
    sample_size: int | str | None = None,
    random_state: RandomStateLike = None,
    n_jobs: int | None = None,
) -> float:
    """Return Spearman's correlation between the rows' local radii in the data and in the map.

    A row's local radius is the distance to the farthest of its `n_neighbors` nearest rows. Equal
    rows count once, as in `SNE`: their radii of 0 would earn any map a high score.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The data, or their distances if `metric` is "precomputed".
    Y : array-like of shape (n_samples, n_components)
        The map. Its distances are Euclidean.
    n_neighbors : int, default=15
        The size of a neighbourhood.
    metric : str or callable, default="euclidean"
        The metric of X.
    sample_size : int or "auto", default=None
        Correlate this many random rows, whose neighbours are still sought among all rows. None
        takes every row. "auto" takes up to 10,000, for a standard error of at most about 0.01.
    random_state : int, RandomState instance or None, default=None
        Seeds the sample.
    n_jobs : int, default=None
        The number of threads. None is this process's share of the cores.

    Returns
    -------
    float
        From -1 to 1. A random map scores about 0, as does one whose radii are all equal.

    References
    ----------
    A. Narayan, B. Berger and H. Cho, "Assessing single-cell transcriptomic variability through
    density-preserving data visualization", Nature Biotechnology 39, 2021.

    Examples
    --------
    >>> import numpy as np
    >>> from skw2v.metrics import density_correlation
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> round(density_correlation(X, -2 * X), 2)
    1.0
    """
    check_settings(n_neighbors, sample_size)
    check_n_jobs(n_jobs)
    scored = ScoredMap(X, Y, metric, n_jobs, NO_CACHE)
    return correlate_radii(scored, n_neighbors, sample_size, random_state)


def check_settings(n_neighbors: int, sample_size: int | str | None) -> None:
    check_integer("n_neighbors", n_neighbors, 1)
    check_integer("sample_size", sample_size, 3, also=["auto", None])


def correlate_radii(
    scored: ScoredMap,
    n_neighbors: int,
    sample_size: int | str | None,
    random_state: RandomStateLike,
) -> float:
    """Do `density_correlation`'s work. The cache may know the radii in the data."""
    metric, k = scored.metric, int(n_neighbors)
    if metric is None:
        raise ValueError(
            "Density is measured by distances, and precomputed similarities have none. Call "
            "density_correlation with the rows that the graph was made from, or make it in a "
            "Pipeline and score with reference='auto'."
        )
    X, Y = check_data_and_map(scored.data, scored.positions, metric, similarities=False)
    size = _AUTO_SAMPLE_SIZE if isinstance(sample_size, str) else int(sample_size or len(Y))
    seed = draw_seed(random_state) if size < len(Y) else 0
    with serial_blas(), ThreadPool(scored.n_jobs) as threads:
        first_rows, sample, in_data = scored.cache.given(X, metric, k, size, seed).get(
            "local radii", lambda: _radii_in_data(X, metric, k, size, seed, threads)
        )
        preprocessor = fit_preprocessor(Y[first_rows], "euclidean")
        points = preprocessor.transform(Y[first_rows])
        in_map = _radii(points, exact_search(preprocessor, points), sample, k, threads)
    return 0.0 if _are_equal(in_map) else float(spearmanr(in_data, in_map).statistic)


def _radii_in_data(
    X: Rows, metric: Metric, k: int, size: int, seed: int, threads: ThreadPool
) -> tuple[NDArray, NDArray, NDArray]:
    """Return the distinct rows, the numbers among them of a sample, and the sample's radii."""
    index = build_index(X, metric, threads)
    if (n := len(index.first_rows)) <= k:
        raise ValueError(f"n_neighbors={k} needs more than {k} distinct rows; got {n}.")
    sample = np.sort(np.random.default_rng(seed).permutation(n)[:size])
    radii = _radii(index.rows, index.search(threads), sample, k, threads)
    if np.isinf(radii).any():
        raise ValueError(f"n_neighbors={k}, but the graph gives some rows fewer neighbors.")
    if _are_equal(radii):
        raise ValueError(
            f"With n_neighbors={k}, all rows of X have the same local radius, so there is no "
            "difference in density for a map to show."
        )
    return index.first_rows, sample, radii


def _radii(rows: Rows, search: Search, sample: NDArray, k: int, threads: ThreadPool) -> NDArray:
    def find(span: tuple[int, int]) -> NDArray:
        batch = sample[slice(*span)]
        return search.nearest(rows[batch], k, batch)[1][:, -1]

    return np.concatenate(threads.map(find, spans(len(sample), search.batch_size)))


def _are_equal(radii: NDArray) -> bool:
    return bool(np.ptp(radii) <= _ROUNDING * radii.max())
