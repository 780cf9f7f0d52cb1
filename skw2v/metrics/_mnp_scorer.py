"""Neighbour preservation as a scorer for searches."""

from functools import partial
from typing import Any

from skw2v._runtime.seeds import RandomStateLike
from skw2v._utils.validation import check_integer
from skw2v.metrics._neighbor_preservation import Preservation
from skw2v.metrics._scored_map import ScoredMap, check_reference, score_against
from skw2v.metrics._scorer import Scorer


def make_mnp_scorer(
    n_neighbors: int = 40,
    *,
    reference: Any = "auto",
    sample_size: int | str | None = "auto",
    random_state: RandomStateLike = 0,
) -> Scorer:
    """Make a scorer that gives a map's mean neighbour preservation.

    The map is the output of the estimator, or of a Pipeline's last step.
    With ``affinity="precomputed"``, a row's neighbours are its strongest similarities. A row that
    has only k < `n_neighbors` above 0 is judged by its k nearest in the map.

    Parameters
    ----------
    n_neighbors : int, default=40
        The size of a neighbourhood. A fold must have more than twice as many rows.
    reference : {"auto", "step", "input"} or transformer, default="auto"
        What the map is compared with.

        - "auto": something that no step of a Pipeline can change by losing information. Text
          becomes TF-IDF rows under the cosine, and a document that shares no word with another,
          such as a blank one, is left out. Numbers are the Pipeline's input after any leading
          steps that keep its columns, such as scalers and imputers. Each branch of a
          ColumnTransformer is treated likewise. A table of text and other columns gets the harmonic
          mean of two scores: against all of it, and against its text. Each scaler is judged
          against its own output, so to choose among scalers, pass one as the reference.
        - "step": the last step's input. It cannot compare earlier steps, since one that leaves two
          columns would always win.
        - "input": the Pipeline's input, which must be numbers.
        - A transformer: a clone's ``fit_transform`` of the input, under the Euclidean distance.

        Otherwise numbers are compared by the `metric` of the last step, or of the graph before it.
    sample_size : int, "auto" or None, default="auto"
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
    check_reference(reference)
    check_integer("sample_size", sample_size, 1, also=["auto", None])
    settings = {"reference": reference, "sample_size": sample_size, "random_state": random_state}
    return Scorer(make_mnp_scorer, _score, n_neighbors=n_neighbors, **settings)


def _score(estimator: Any, X: Any, y: Any, reference: Any, **settings: Any) -> float:
    return score_against(reference, estimator, X, y, partial(score_map, **settings))


def score_map(
    scored: ScoredMap,
    n_neighbors: int,
    sample_size: int | str | None,
    random_state: RandomStateLike,
) -> float:
    """Return a map's mean neighbour preservation."""
    X, positions, metric, n_jobs, cache = scored
    options = metric or "euclidean", metric is None, False, n_jobs, cache
    return Preservation(X, positions, n_neighbors, *options).mean(sample_size, random_state)
