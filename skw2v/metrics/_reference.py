"""reference="auto": a Pipeline's input as rows of numbers, before any step can lose information."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import OneHotEncoder, normalize
from sklearn.utils import _safe_indexing, check_array

from skw2v._runtime.threads import serial_blas
from skw2v._utils.cache import Cache
from skw2v._utils.pipelines import chain
from skw2v._utils.validation import check_not_anndata
from skw2v.metrics._documents import is_text, read_documents, words_of

#: A step is judged on up to this many rows and columns.
_SAMPLE = 500


class Reference(NamedTuple):
    rows: Any
    tf_idf: Any = None  # The columns of `rows` that stand for text, which may be all.


def find_reference(steps: list[Any], X: Any, cache: Cache) -> Reference:
    """Follow X through fitted steps, until it is text or the next step changes its columns."""
    for step in steps:
        if is_text(X) or hasattr(step, "build_analyzer"):
            # scikit-learn's vectorizers also take bytes and files.
            return _tf_idf(map(step.decode, X) if hasattr(step, "decode") else X, cache)
        if isinstance(step, OneHotEncoder):  # Its own columns may merge categories.
            return _one_hot(X)
        if isinstance(step, ClassNamePrefixFeaturesOutMixin | SelectorMixin):
            break  # PCA and the like, even with all columns kept: candidates need one reference.
        before, after = _numbers(X), step.transform(X)
        if isinstance(step, ColumnTransformer | FeatureUnion):
            joined = _join([find_reference(*branch, cache) for branch in _branches(step, X)])
            if joined.tf_idf is not None or not are_equal(joined.rows, after):
                return joined
        elif before is not None and not _keeps_columns(step, before, _numbers(after)):
            break
        X = after
    if is_text(X):
        return _tf_idf(X, cache)
    if (rows := _numbers(X)) is None:
        return _one_hot(X)
    has_gaps = np.isnan(rows.data if sp.issparse(rows) else rows).any()
    return Reference(_numbers(SimpleImputer().fit_transform(rows)) if has_gaps else rows)


def _tf_idf(X: Any, cache: Cache) -> Reference:
    documents = [d if isinstance(d, str) else words_of(d) for d in read_documents(X)]
    vectorizer = TfidfVectorizer(analyzer=words_of, sublinear_tf=True)
    rows = cache.given(documents).get("TF-IDF", lambda: vectorizer.fit_transform(documents))
    return Reference(rows, rows)


def _one_hot(X: Any) -> Reference:
    encoder = OneHotEncoder().set_output(transform="default")
    return Reference(encoder.fit_transform(np.asarray(X, str).reshape(len(X), -1)))


def _numbers(X: Any) -> Any:
    """Give X as a table of numbers, perhaps with NaN, or None if it is something else."""
    try:
        check_not_anndata(X)
        return check_array(X, "csr", ensure_all_finite=False)
    except (TypeError, ValueError):
        return None


def _keeps_columns(step: Any, before: Any, after: Any) -> bool:
    """Whether a step leaves each column in place, its different values different, and the rank."""
    if hasattr(step, "add_indicator"):  # An imputer, which may drop an empty column or add some.
        return True
    if after is None or after.shape != before.shape:
        return False
    (n_before, rank_before), (n_after, rank_after) = _measure(before), _measure(after)
    # Clipping outliers merges a few values, and normalising rows can cost one dimension.
    return n_after >= 0.9 * n_before and rank_after + 1 >= 0.9 * rank_before


def _measure(rows: Any) -> tuple[int, int]:
    """Count a sample's different values, and its independent columns whatever their scale."""
    sample = _sample(rows).astype(np.float64)
    n_values = np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0) > 0)
    sample = np.nan_to_num(sample, posinf=0, neginf=0)
    sample -= sample.mean(axis=0)
    with serial_blas():
        rank = np.linalg.matrix_rank(normalize(sample, axis=0), tol=1e-4)
    return int(n_values), int(rank)


def _sample(rows: Any) -> NDArray:
    sample = rows[:: 1 + rows.shape[0] // _SAMPLE][:, :: 1 + rows.shape[1] // _SAMPLE]
    return sample.toarray() if sp.issparse(sample) else sample


def are_equal(rows: Any, X: Any) -> bool:
    """Whether a reference's rows are the numbers in X, judging by a sample."""
    if (other := _numbers(X)) is None or rows.shape != other.shape:
        return False
    return np.allclose(_sample(rows), _sample(other))


def _branches(step: ColumnTransformer | FeatureUnion, X: Any) -> list[tuple[list[Any], Any]]:
    """List the steps and the input of each branch, without the columns that are not data."""
    if isinstance(step, FeatureUnion):
        return [(chain(branch), X) for _, branch in step.transformer_list if branch != "drop"]
    # Where unnamed columns are dropped anyway, "drop" is a candidate's choice to lose a branch.
    return [
        (chain(branch), part)
        for name, branch, columns in step.transformers_
        if branch != "drop" or (step.remainder == "drop" and name != "remainder")
        if 0 not in (part := _safe_indexing(X, columns, axis=1)).shape
    ]


def _join(parts: list[Reference]) -> Reference:
    texts = [part.tf_idf for part in parts if part.tf_idf is not None]
    return Reference(_hstack([part.rows for part in parts]), _hstack(texts) if texts else None)


def _hstack(blocks: list[Any]) -> Any:
    if any(map(sp.issparse, blocks)):
        return sp.hstack([sp.csr_array(block) for block in blocks], "csr")
    return np.hstack(blocks)
