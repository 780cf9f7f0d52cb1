"""The input affinities as a public step, for use with `SNE(affinity="precomputed")`."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils import check_array

from skw2v._neighbors.preprocessing import Metric
from skw2v._runtime.seeds import RandomStateLike, draw_seed
from skw2v._runtime.threads import ThreadPool, serial_blas, spans
from skw2v.sne._affinities import conditional_probabilities
from skw2v.sne._parameters import check_parameters
from skw2v.sne._points import index_rows
from skw2v.sne.estimator import SNE

#: Up to this many equal rows are always neighbours together.
_FEW_COPIES = 4


def perplexity_affinities(
    X: Any,
    perplexity: float | list[float] = 30,
    *,
    metric: Metric = "euclidean",
    neighbors: str = "auto",
    n_jobs: int | None = None,
    random_state: RandomStateLike = None,
) -> sp.csr_array:
    """Return p(j|i), the probability that row i picks row j as a neighbour.

    These are the affinities from which `SNE` starts. Compute them once and pass them to
    ``SNE(affinity="precomputed")``, and a search over the other parameters skips this step.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows, or their distances if `metric` is "precomputed".
    perplexity, metric, neighbors, n_jobs, random_state
        As in `SNE`.

    Returns
    -------
    scipy.sparse.csr_array of shape (n_samples, n_samples)
        Each row sums to 1 over the neighbours that the fast solver keeps: about 3 × perplexity.
        The diagonal is empty, and the matrix is not symmetric. For a list of perplexities, a
        sampled far neighbour carries the weight of several, unless `neighbors` is "exact".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skw2v import SNE
    >>> from skw2v.sne import perplexity_affinities
    >>> P = perplexity_affinities(load_iris().data, 20, random_state=0)
    >>> P.shape, round(float(P.sum(axis=1)[0]), 5)
    ((150, 150), 1.0)
    >>> SNE(affinity="precomputed", random_state=0).fit_transform(P).shape
    (150, 2)
    """
    sne = SNE(
        perplexity=perplexity,
        solver="fast",
        metric=metric,
        neighbors=neighbors,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    check_parameters(sne)
    rows = check_array(X, accept_sparse="csr", ensure_min_samples=2, input_name="X")
    rng = np.random.default_rng(draw_seed(random_state))
    with serial_blas(), ThreadPool(n_jobs) as threads:
        index, _, perplexity = index_rows(sne, rows, rng, threads)
        perplexities = np.atleast_1d(perplexity)
        graph, _ = conditional_probabilities(
            index, perplexities, threads, lambda n: None, sample_wide=neighbors != "exact"
        )
        return _by_row(graph.neighbors, graph.weights, index.point_of_row, threads)


def _by_row(
    neighbors: NDArray, weights: NDArray, point_of_row: NDArray, threads: ThreadPool
) -> sp.csr_array:
    """Turn weights between points into p(j|i) between rows. Column 0 is the point itself."""
    copies, (n, k) = np.bincount(point_of_row), (len(point_of_row), neighbors.shape[1])
    members, starts = np.argsort(point_of_row, kind="stable"), np.cumsum(copies) - copies
    places = np.argsort(members) - starts[point_of_row]  # each row's among its point's copies

    def expand(span: tuple[int, int]) -> sp.csr_array:
        own = point_of_row[slice(*span)]
        points, shares = neighbors[own], weights[own].astype(np.float64)
        shares /= shares.sum(axis=1, keepdims=True)
        others = copies[points]
        others[:, 0] -= 1
        # A point with many copies is represented by as many as its share deserves.
        counts = np.minimum(others, np.ceil(shares * k).clip(min=_FEW_COPIES).astype(np.int64))
        counts[shares == 0] = 0
        indptr, counts = np.append(0, counts.sum(axis=1).cumsum()), counts.ravel()
        values = np.repeat(shares.ravel() / counts.clip(min=1), counts)
        # Each row starts at another copy, so that none is everyone's neighbour.
        firsts = np.repeat(np.arange(*span)[:, None], k, axis=1)
        firsts[:, 0] = places[slice(*span)] + 1
        turns = firsts.ravel() - (counts.cumsum() - counts)
        turns, points = np.repeat(turns, counts) + np.arange(len(values)), points.repeat(counts)
        columns = members[starts[points] + turns % copies[points]]
        structure = columns.astype(np.int32), indptr.astype(np.int32)
        block = sp.csr_array((values, *structure), shape=(len(own), n))
        block.sum_duplicates()
        return block

    return sp.vstack(threads.map(expand, spans(n, max(1, 2**16 // k))), "csr")
