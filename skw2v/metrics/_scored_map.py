"""What the scorers of maps share: finding the map, and the data to compare it with."""

from collections.abc import Callable, Iterator
from statistics import harmonic_mean
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import check_array

from skw2v._neighbors.preprocessing import _SPARSE, Metric
from skw2v._utils.cache import Cache, cache_of
from skw2v._utils.pipelines import chain, transform_through
from skw2v._utils.validation import check_not_anndata, short_repr
from skw2v.metrics._documents import is_text, read_documents, words_of
from skw2v.metrics._reference import are_equal, find_reference


class ScoredMap(NamedTuple):
    data: Any
    positions: Any
    metric: Metric | None  # None if the data are precomputed similarities
    n_jobs: int | None
    cache: Cache


def check_reference(reference: Any) -> None:
    """Refuse a reference that is neither one of the names nor a transformer."""
    is_name = isinstance(reference, str) and reference in ("auto", "step", "input")
    if not is_name and (isinstance(reference, type) or not hasattr(reference, "fit_transform")):
        raise ValueError(
            "reference must be 'auto', 'step', 'input' or a transformer, such as "
            f"StandardScaler(); got {short_repr(reference)}."
        )


def score_against(
    reference: Any, estimator: Any, X: Any, y: Any, score: Callable[[ScoredMap], float]
) -> float:
    """Map X with a fitted estimator or Pipeline, and score the map against its reference."""
    X = list(X) if isinstance(X, Iterator) else X
    *earlier, last = chain(estimator)
    cache = cache_of([*earlier, last])
    data = step_input = transform_through(earlier, X)
    positions = last.transform(step_input)
    takes_similarities = getattr(last, "affinity", None) == "precomputed"
    metric = None if takes_similarities else getattr(last, "metric", "euclidean")

    if not isinstance(reference, str):
        data = check_array(clone(reference).fit_transform(X, y), "csr", input_name="reference")
        scored = checked_map(last, data, positions, "euclidean", cache)
        return score(_select(scored, _has_a_word(X)) if is_text(X) else scored)

    scores = []
    if reference == "input" and earlier:
        data = _numeric(X)
    elif reference == "auto" and (earlier or is_text(X)):
        data, tf_idf = find_reference(earlier, X, cache)
        if tf_idf is not None:
            scored = checked_map(last, tf_idf, positions, "cosine", cache)
            scores.append(score(_select(scored, _shares_a_word(tf_idf))))
            if tf_idf.shape == data.shape:
                return scores[0]
    takes_graph = metric in (None, "precomputed")
    if takes_graph and data is not step_input and not are_equal(data, step_input):
        metric = _metric_of_graph(earlier[-1])
    if sp.issparse(data) and not sp.issparse(step_input) and metric not in _SPARSE:
        metric = "cosine"  # The step's own metric cannot read the reference.
    # Beside text, a few columns of numbers are the easier part to map. Against the whole table
    # alone, a candidate would win by losing the text.
    scores.append(score(checked_map(last, data, positions, metric, cache)))
    return float(harmonic_mean(scores) if min(scores) > 0 else min(scores))  # It may be negative.


def checked_map(
    step: Any, X: Any, positions: Any, metric: Metric | None, cache: Cache
) -> ScoredMap:
    """Pair X with the positions that a fitted step gave to its rows, if they can be compared."""
    is_pairwise = metric in (None, "precomputed")
    if is_pairwise and not _is_fitted_map(np.asarray(positions), step.embedding_):
        raise ValueError(
            f"Precomputed {'distances' if metric else 'similarities'} of held-out rows lead to the "
            "training rows and not to each other, so their neighbors are unknown. Score the "
            "training rows, with cv=NoSplit()."
        )
    return ScoredMap(X, positions, metric, getattr(step, "n_jobs", None), cache)


def _metric_of_graph(step: Any) -> Metric:
    """Return the metric of the step that made a graph, which may be a FunctionTransformer."""
    options = getattr(step, "kw_args", None) or {}
    metric = getattr(step, "effective_metric_", None) or getattr(step, "metric", "euclidean")
    return options.get("metric", metric)


def _has_a_word(X: Any) -> NDArray[np.bool_]:
    return np.array([bool(words_of(document)) for document in read_documents(X)])


def _shares_a_word(tf_idf: Any) -> NDArray[np.bool_]:
    """Mark the documents that have neighbours. A blank one is equally far from all others."""
    is_shared = np.bincount(tf_idf.indices, minlength=tf_idf.shape[1]) > 1
    if not is_shared.any():
        raise ValueError(
            "No two documents share a word, so TF-IDF gives none a neighbor. Pass a transformer "
            "that suits them as reference, such as TfidfVectorizer(analyzer='char')."
        )
    return tf_idf @ is_shared > 0


def _select(scored: ScoredMap, rows: NDArray[np.bool_]) -> ScoredMap:
    return scored._replace(data=scored.data[rows], positions=np.asarray(scored.positions)[rows])


def _is_fitted_map(positions: Any, fitted: Any) -> bool:
    # A held-out fold can be square by chance, so its shape does not tell. Rows that differ only by
    # rounding may have taken each other's positions.
    return positions.shape == fitted.shape and np.isclose(positions, fitted).mean() > 0.5


def _numeric(X: Any) -> Any:
    check_not_anndata(X)
    try:
        return check_array(X, accept_sparse="csr", input_name="X")
    except (TypeError, ValueError) as error:
        raise ValueError(
            "reference='input' needs the Pipeline's input to be a table of finite numbers; text "
            "has no distances. Use reference='auto'."
        ) from error
