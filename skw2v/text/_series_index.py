"""Keeps a Series' index under `set_output(transform="pandas")`.

scikit-learn 1.6 keeps only a DataFrame's. A ColumnTransformer hands a text column over as a Series,
and joins its steps' outputs by index, so their rows would be silently mismatched.
"""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

Transformer = TypeVar("Transformer", bound=type)


def keeps_series_index(cls: Transformer) -> Transformer:
    """Wrap the class's methods, outside the wrappers that scikit-learn has put on them."""
    for name in "fit_transform", "transform":
        setattr(cls, name, _with_index(getattr(cls, name)))
    return cls


def _with_index(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def indexed(estimator: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        rows, pandas = method(estimator, X, *args, **kwargs), sys.modules.get("pandas")
        if pandas and isinstance(X, pandas.Series) and isinstance(rows, pandas.DataFrame):
            rows.index = X.index
        return rows

    return indexed
