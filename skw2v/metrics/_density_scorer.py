"""Density correlation as a scorer for searches."""

from functools import partial
from typing import Any

from skw2v._runtime.seeds import RandomStateLike
from skw2v.metrics._density_correlation import check_settings, correlate_radii
from skw2v.metrics._scored_map import check_reference, score_against
from skw2v.metrics._scorer import Scorer


def make_density_scorer(
    n_neighbors: int = 15,
    *,
    reference: Any = "auto",
    sample_size: int | str | None = "auto",
    random_state: RandomStateLike = 0,
) -> Scorer:
    """Make a scorer that gives a map's density correlation.

    The map is the output of the estimator, or of a Pipeline's last step. The score says nothing of
    which rows are neighbours, so weigh it against `make_mnp_scorer`'s.

    Parameters
    ----------
    n_neighbors : int, default=15
        The size of a neighbourhood.
    reference : {"auto", "step", "input"} or transformer, default="auto"
        What the map is compared with, as in `make_mnp_scorer`. It must have distances.
    sample_size : int, "auto" or None, default="auto"
        Correlate this many random rows; see `density_correlation`.
    random_state : int, RandomState instance or None, default=0
        Seeds that sample. An integer scores every candidate on the same rows.

    Returns
    -------
    callable
        `scorer(estimator, X, y=None)`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skw2v import SNE
    >>> from skw2v.metrics import make_density_scorer
    >>> X = load_iris().data
    >>> make_density_scorer()(SNE(density=1, random_state=0).fit(X), X) > 0.8
    True
    """
    check_settings(n_neighbors, sample_size)
    check_reference(reference)
    settings = {"reference": reference, "sample_size": sample_size, "random_state": random_state}
    return Scorer(make_density_scorer, _score, n_neighbors=n_neighbors, **settings)


def _score(estimator: Any, X: Any, y: Any, reference: Any, **settings: Any) -> float:
    return score_against(reference, estimator, X, y, partial(correlate_radii, **settings))
