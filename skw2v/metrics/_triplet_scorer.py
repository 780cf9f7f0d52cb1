"""Triplet accuracy as a scorer for searches."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._runtime.seeds import RandomStateLike
from skw2v._utils.validation import check_integer
from skw2v.metrics._scored_map import ScoredMap, check_reference, score_against
from skw2v.metrics._scorer import Scorer
from skw2v.metrics._triplet_accuracy import triplet_accuracy


def make_triplet_scorer(
    *, n_triplets: int = 100_000, reference: Any = "auto", random_state: RandomStateLike = 0
) -> Scorer:
    """Make a scorer that gives a map's triplet accuracy.

    The map is the output of the estimator, or of a Pipeline's last step.
    With ``affinity="precomputed"``, the more similar of two rows is the nearer. A sparse graph
    says nothing of far rows, so it must be made by a step of the Pipeline.

    Parameters
    ----------
    n_triplets : int, default=100_000
        The triplets to draw; see `triplet_accuracy`.
    reference : {"auto", "step", "input"} or transformer, default="auto"
        What the map is compared with, as in `make_mnp_scorer`.
    random_state : int, RandomState instance or None, default=0
        Seeds the triplets. An integer scores every candidate on the same ones.

    Returns
    -------
    callable
        `scorer(estimator, X, y=None)`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skw2v import SNE
    >>> from skw2v.metrics import make_triplet_scorer
    >>> X = load_iris().data
    >>> make_triplet_scorer()(SNE(random_state=0).fit(X), X) > 0.8
    True
    """
    check_integer("n_triplets", n_triplets, 1)
    check_reference(reference)
    settings = {"n_triplets": n_triplets, "reference": reference, "random_state": random_state}
    return Scorer(make_triplet_scorer, _score, **settings)


def _score(estimator: Any, X: Any, y: Any, reference: Any, **sampling: Any) -> float:
    def score_map(scored: ScoredMap) -> float:
        data, positions, metric, *_ = scored
        if metric is None:
            data, metric = _distances_in_order(data), "precomputed"
        return triplet_accuracy(data, positions, metric=metric, **sampling)

    return score_against(reference, estimator, X, y, score_map)


def _distances_in_order(similarities: Any) -> NDArray:
    """Return distances that order each row's others as the similarities do."""
    if sp.issparse(similarities):
        raise ValueError(
            "Triplet accuracy needs the similarities between far rows, which a sparse graph leaves "
            "out. Call triplet_accuracy with the rows that the graph was made from, or make it in "
            "a Pipeline and score with reference='auto'."
        )
    # Logarithms, since a subtraction would round a kernel's small values to one number.
    logs = np.log(np.asarray(similarities, np.float64).clip(min=np.finfo(np.float64).tiny))
    distances = np.subtract(logs.max(), logs, out=logs)
    np.fill_diagonal(distances, 0)
    return distances
