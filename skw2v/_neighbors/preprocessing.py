"""Preprocessing for a neighbour search: rows are checked, centred and scaled to suit the metric."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from skw2v._runtime.threads import ThreadPool, spans
from skw2v._utils.validation import check_choice

Metric = str | Callable[..., float]
#: A dense array or a CSR matrix.
Rows = Any

_EUCLIDEAN = ("euclidean", "l2", "minkowski", "nan_euclidean")
_ANGULAR = ("cosine", "correlation")
_BOOLEAN = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
_OTHERS = ("braycurtis", "canberra", "chebyshev", "hamming", "haversine", "mahalanobis")
_SPARSE = (*_EUCLIDEAN, "cityblock", "cosine", "l1", "manhattan", "sqeuclidean", "jaccard")
METRICS = sorted(
    {*_SPARSE, "precomputed", *_ANGULAR, *_BOOLEAN, *_OTHERS, "matching", "seuclidean"}
)

#: Scaled coordinates stop here, so that a sum of their squares fits in float32.
_MAX_COORDINATE = 1e15
#: The error of a distance computed in float32, as a fraction of the numbers that it came from.
_ROUNDING = 1e-5
#: Dense rows under Jaccard's distance are searched as sparse ones, up to this fraction of nonzeros.
_FEW_BITS = 0.125


def check_metric(metric: object) -> None:
    """Refuse a metric that is neither a function nor one of scikit-learn's names."""
    if not callable(metric):
        check_choice("metric", metric, METRICS)


class Preprocessor(NamedTuple):
    """Converts rows for a search. It is fitted once, so that later rows are treated alike.

    Rows under a Euclidean or angular metric are centred and scaled for the compiled searches,
    whose squared distance is the metric's distance or its square. Sparse rows under Jaccard's
    become ones and zeros. Other rows have no `centre`, and no compiled search.
    For precomputed distances, `scale` is the size that their rounding error is relative to.
    """

    metric: Metric
    sparse: bool
    options: dict[str, NDArray]
    centre: NDArray | None = None
    scale: float = 1.0

    @property
    def is_dense_euclidean(self) -> bool:
        """Whether the transformed rows are dense, float32 and Euclidean."""
        return self.centre is not None and not self.sparse

    @property
    def is_squared(self) -> bool:
        """Whether the metric's distance is a multiple of the squared Euclidean one."""
        return self.metric in (*_ANGULAR, "sqeuclidean")

    @np.errstate(over="ignore")  # What overflows is clipped.
    def transform(self, X: Rows, threads: ThreadPool | None = None) -> Rows:
        """Return the rows to search with, and leave X as it is."""
        if self.metric == "precomputed":
            return _checked_distances(X, self.scale)
        if self.sparse and self.metric == "jaccard":
            return _canonical((_canonical(X) if sp.issparse(X) else X) != 0)
        if self.sparse:
            return self._transform_sparse(_canonical(X))
        if self.centre is None:
            dtype = bool if self.metric in _BOOLEAN else np.float64
            return np.ascontiguousarray(_dense(X), dtype)
        return self._transform_dense(X, self.centre, threads or ThreadPool(1))

    def _transform_dense(self, X: Rows, centre: NDArray, threads: ThreadPool) -> NDArray:
        rows = np.empty((X.shape[0], len(centre)), np.float32)

        @np.errstate(over="ignore")  # A thread has a state of its own.
        def fill(span: tuple[int, int]) -> None:
            block = _euclidean_form(X[slice(*span)], self.metric)
            block -= centre
            block /= self.scale
            rows[slice(*span)] = block.clip(-_MAX_COORDINATE, _MAX_COORDINATE, out=block)

        threads.map(fill, spans(len(rows), max(1, 2**16 // len(centre))))
        return rows

    def _transform_sparse(self, rows: sp.csr_array) -> sp.csr_array:
        if self.centre is None:
            return rows
        if self.metric == "cosine":  # In two steps, so that no square overflows or vanishes.
            rows.data /= np.repeat(_max_abs_by_row(rows).clip(min=1e-300), np.diff(rows.indptr))
            return normalize(rows, copy=False)
        if self.centre.any():
            rows = rows - sp.csr_array(np.ones((rows.shape[0], 1))) @ sp.csr_array([self.centre])
            rows.sort_indices()
        rows.data = (rows.data / self.scale).clip(-_MAX_COORDINATE, _MAX_COORDINATE)
        return rows


def fit_preprocessor(X: Rows, metric: Metric) -> Preprocessor:
    """Fit the preprocessor to X, which holds finite numbers."""
    if metric == "precomputed":
        if X.shape[0] != X.shape[1]:
            raise ValueError(f"Precomputed distances must be square; got shape {X.shape}.")
        _refuse_similarities(X)
        _refuse_triangle(X)
        return Preprocessor(metric, sp.issparse(X), {}, scale=_rounding_scale(X))
    if sp.issparse(X) and not callable(metric) and metric not in _SPARSE:
        raise ValueError(f"metric={metric!r} needs dense input; sparse takes {_SPARSE}.")
    if metric == "jaccard" and (sp.issparse(X) or np.count_nonzero(X) <= _FEW_BITS * X.size):
        return Preprocessor(metric, True, {}, np.zeros(X.shape[1]))
    if metric not in (*_EUCLIDEAN, *_ANGULAR, "sqeuclidean"):
        return Preprocessor(metric, sp.issparse(X), _fit_metric_options(X, metric))
    if sp.issparse(X):
        return _fit_sparse(_canonical(X), metric)
    # Medians, because a mean would follow one far outlier and cost the others their digits.
    sample = _euclidean_form(X[:: -(-len(X) // 128)], metric)
    centre = np.sort(sample, axis=0)[len(sample) // 2].copy()
    magnitudes = np.abs(sample - centre).max(axis=1)
    if not magnitudes.any() and metric not in _ANGULAR:
        magnitudes = (X.max(axis=0) - X.min(axis=0).astype(float)).max(keepdims=True)
    return Preprocessor(metric, False, {}, centre, _typical_scale(magnitudes))


def _typical_scale(magnitudes: NDArray) -> float:
    """Round the median of those above 0 down to a power of two, by which division is exact."""
    sizes = np.sort(magnitudes[magnitudes > 0])
    return 2.0 ** int(np.frexp(sizes[(len(sizes) - 1) // 2])[1] - 1) if len(sizes) else 1.0


def _refuse_similarities(X: Rows) -> None:
    own = X.diagonal().mean(dtype=np.float64)
    if own > 0 and own > 1.001 * (X.data if sp.issparse(X) else X).mean(dtype=np.float64):
        raise ValueError(
            f"Precomputed distances put a row farther from itself ({own:.3g} on average) than from "
            "the others. If they are similarities s, pass them to SNE(affinity='precomputed'), or "
            "pass distances such as 1 - s; else set the diagonal to 0."
        )


def _refuse_triangle(X: Rows) -> None:
    # Such a graph's first or last row is empty, which spares any other the pass over its entries.
    if not sp.issparse(X) or (X[:1, 1:].nnz and X[-1:, :-1].nnz):
        return
    if bool(sp.triu(X, 1).nnz) != bool(sp.tril(X, -1).nnz):
        raise ValueError(
            "The precomputed graph holds only one triangle of the distances. Add its transpose: "
            "X + X.T."
        )


def _rounding_scale(X: Rows) -> float:
    """Return a typical distance or, since 1 - cosine errs as 1 does, up to 1 if they are small."""
    values = X.data[:: 1 + X.nnz // 2**18] if sp.issparse(X) else X[:: -(-len(X) // 64)]
    values = values[values > 0]
    typical = float(np.median(values.astype(np.float64))) if len(values) else 1.0
    return max(typical, min(1.0, 1e3 * typical))


def _fit_sparse(rows: sp.csr_array, metric: Metric) -> Preprocessor:
    """Centre only the columns that are mostly filled, which at most doubles the entries."""
    (n, n_features), centre = rows.shape, np.zeros(rows.shape[1])
    if metric == "cosine":
        return Preprocessor(metric, True, {}, centre)
    filled = np.flatnonzero(2 * np.bincount(rows.indices, minlength=n_features) > n)
    sample = rows[:: -(-n // 128)][:, filled].toarray()
    centre[filled] = np.sort(sample, axis=0)[len(sample) // 2]
    return Preprocessor(metric, True, {}, centre, _typical_scale(_max_abs_by_row(rows)))


def _max_abs_by_row(rows: sp.csr_array) -> NDArray:
    return abs(rows).max(axis=1).toarray().ravel()


def _dense(X: Rows) -> NDArray:
    return X.toarray() if sp.issparse(X) else X


def _euclidean_form(X: Rows, metric: Metric) -> NDArray:
    """Return a float64 copy whose Euclidean distances rank pairs as the metric does."""
    rows = np.array(_dense(X), np.float64, order="C")
    if metric not in _ANGULAR:
        return rows
    if metric == "correlation":
        rows -= rows.mean(axis=1, keepdims=True)
    magnitudes = np.abs(rows).max(axis=1, keepdims=True)
    # A zero row gets an axis of its own, which puts it at cosine 0 to all others.
    rows = np.hstack([rows / np.where(magnitudes > 0, magnitudes, 1), magnitudes == 0])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _fit_metric_options(X: NDArray, metric: Metric) -> dict[str, NDArray]:
    if metric == "seuclidean":
        variances = X.var(axis=0, ddof=1, dtype=np.float64)
        return {"V": np.where(variances > 0, variances, 1)}
    if metric == "mahalanobis":
        return {"VI": np.linalg.pinv(np.atleast_2d(np.cov(X.T)), hermitian=True)}
    return {}


def _canonical(X: Rows) -> sp.csr_array:
    """Copy X into float64 CSR form with sorted columns. Stored zeros stay."""
    rows = sp.csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    if max(rows.nnz, *rows.shape) < 2**31:  # scikit-learn's Manhattan distance takes no others.
        rows.indices = rows.indices.astype(np.int32, copy=False)
        rows.indptr = rows.indptr.astype(np.int32, copy=False)
    return rows


def _checked_distances(X: Rows, scale: float) -> Rows:
    """Refuse negative distances, and turn those that only rounding made so into zeros."""
    distances = _canonical(X) if sp.issparse(X) else X
    if (least := float(distances.min())) >= 0:
        return distances
    rounding = max(_ROUNDING, 4 * float(np.finfo(X.dtype).eps)) if X.dtype.kind == "f" else 0
    if least < -rounding * scale:
        raise ValueError(
            f"Negative values in data passed as precomputed distances: {least:g}, which is more "
            "than rounding error. Pass distances of at least 0, and leave unknown ones out of a "
            "sparse graph."
        )
    if not sp.issparse(distances):
        return np.maximum(distances, 0)
    distances.data = np.maximum(distances.data, 0)  # A stored zero is still a neighbour.
    return distances
