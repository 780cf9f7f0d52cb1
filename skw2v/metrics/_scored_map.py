"""What the scorers of maps share: finding the map, and the data to compare it with."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from skw2v._neighbors.preprocessing import Metric
from skw2v._utils.pipelines import chain, transform_through


class ScoredMap(NamedTuple):
    data: Any
    positions: Any
    metric: Metric | None  # None if the data are precomputed similarities
    n_jobs: int | None


def find_map(estimator: Any, X: Any, reference: str) -> ScoredMap:
    """Map X with a fitted estimator or Pipeline. `reference` is "step" or "input"."""
    *earlier, last = chain(estimator)
    takes_similarities = getattr(last, "affinity", None) == "precomputed"
    metric = None if takes_similarities else getattr(last, "metric", "euclidean")
    data = step_input = transform_through(earlier, X)
    if reference == "input" and earlier:
        data = _numeric(X)
        if metric in (None, "precomputed"):
            metric = _metric_of_graph(earlier[-1])
    return checked_map(last, data, last.transform(step_input), metric)


def checked_map(step: Any, X: Any, positions: Any, metric: Metric | None) -> ScoredMap:
    """Pair X with the positions that a fitted step gave to its rows, if they can be compared."""
    is_pairwise = metric in (None, "precomputed")
    if is_pairwise and not _is_fitted_map(np.asarray(positions), step.embedding_):
        raise ValueError(
            f"Precomputed {'distances' if metric else 'similarities'} of held-out rows lead to the "
            "training rows and not to each other, so their neighbors are unknown. Score the "
            "training rows, with cv=NoSplit()."
        )
    return ScoredMap(X, positions, metric, getattr(step, "n_jobs", None))


def _metric_of_graph(step: Any) -> Metric:
    """Return the metric of the step that made a graph, which may be a FunctionTransformer."""
    options = getattr(step, "kw_args", None) or {}
    return options.get("metric", getattr(step, "metric", "euclidean"))


def _is_fitted_map(positions: Any, fitted: Any) -> bool:
    # A held-out fold can be square by chance, so its shape does not tell. Rows that differ only by
    # rounding may have taken each other's positions.
    return positions.shape == fitted.shape and np.isclose(positions, fitted).mean() > 0.5


def _numeric(X: Any) -> Any:
    try:
        return check_array(X, accept_sparse="csr", input_name="X")
    except (TypeError, ValueError) as error:
        raise ValueError(
            "reference='input' needs the Pipeline's input to be a table of finite numbers; text "
            "has no distances. Use reference='step'."
        ) from error
