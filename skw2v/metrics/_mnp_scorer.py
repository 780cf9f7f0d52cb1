"""Neighbour preservation as a scorer for searches."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from skw2v._runtime.seeds import RandomStateLike
from skw2v._utils.validation import check_choice, check_integer
from skw2v.metrics._neighbor_preservation import mean_neighbor_preservation
from skw2v.metrics._scored_map import ScoredMap, find_map


def make_mnp_scorer(
    n_neighbors: int = 40,
    *,
    reference: str = "step",
    sample_size: int | None = None,
    random_state: RandomStateLike = 0,
) -> "_MnpScorer":
    """Make a scorer that gives a map's mean neighbour preservation.

    The map is the output of the estimator, or of a Pipeline's last step, whose `metric` is used.
    With ``affinity="precomputed"``, a row's neighbours are its strongest similarities. A row that
    has only k < `n_neighbors` above 0 is judged by its k nearest in the map.

    Parameters
    ----------
    n_neighbors : int, default=40
        The size of a neighbourhood. A fold must have more than twice as many rows.
    reference : {"step", "input"}, default="step"
        In a Pipeline, compare the map with the last step's input or with the Pipeline's. "step"
        cannot compare earlier steps, since one that leaves two columns would always win. "input"
        needs numbers, not text.
    sample_size : int, default=None
        Average over this many random rows; see `mean_neighbor_preservation`.
    random_state : int, RandomState instance or None, default=0
        Seeds that sample. An integer scores every candidate on the same rows.

    Returns
    -------
    callable
        `scorer(estimator, X, y=None)`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skw2v import SNE
    >>> from skw2v.metrics import make_mnp_scorer
    >>> from skw2v.model_selection import NoSplit
    >>> search = GridSearchCV(
    ...     SNE(random_state=0), {"perplexity": [2, 40]}, scoring=make_mnp_scorer(), cv=NoSplit()
    ... )
    >>> search.fit(load_iris().data).best_params_
    {'perplexity': 40}
    """
    check_integer("n_neighbors", n_neighbors, 1)
    check_choice("reference", reference, ["step", "input"])
    check_integer("sample_size", sample_size, 1, also=[None])
    return _MnpScorer(n_neighbors, reference, sample_size, random_state)


@dataclass(frozen=True)
class _MnpScorer:
    n_neighbors: int
    reference: str
    sample_size: int | None
    random_state: RandomStateLike

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled search then names no private class.
        return partial(make_mnp_scorer, **vars(self)), ()

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        sampling = {"sample_size": self.sample_size, "random_state": self.random_state}
        return score_map(find_map(estimator, X, self.reference), self.n_neighbors, **sampling)


def score_map(scored: ScoredMap, n_neighbors: int, **sampling: Any) -> float:
    """Return a map's mean neighbour preservation."""
    X, positions, metric, n_jobs = scored
    options: dict[str, Any] = {"similarities": True} if metric is None else {"metric": metric}
    return mean_neighbor_preservation(
        X, positions, n_neighbors, n_jobs=n_jobs, **options, **sampling
    )
