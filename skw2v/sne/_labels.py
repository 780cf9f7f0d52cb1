"""Reading y: each row's class, if it has one."""

from collections.abc import Hashable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.validation import is_missing, short_repr

#: Besides a missing value. An array of strings stores -1 as text.
_NO_LABEL = -1, "-1", ""


class Labels(NamedTuple):
    classes: list[Any]
    codes: NDArray  # each row's place in `classes`, or -1


def read_labels(y: Any, n_rows: int) -> Labels:
    """Read the labels of a whole map."""
    if y is None:
        raise ValueError(
            "With supervision above 0, SNE requires y to be passed, but the target y is None."
        )
    labels = extend_labels(Labels([], np.empty(0, np.int32)), y, n_rows)
    if len(labels.classes) < 2:
        found = f"one class, {short_repr(labels.classes[0])}" if labels.classes else "no label"
        raise ValueError(
            f"supervision needs two classes or more, but y has {found}. A -1 or a missing value "
            "means that a row has no label."
        )
    return labels


def extend_labels(earlier: Labels, y: Any, n_rows: int) -> Labels:
    """Add the labels of more rows. With no y, they have none."""
    items: NDArray = np.ma.asarray([None] * n_rows if y is None else y, object)
    if items.shape not in [(n_rows,), (n_rows, 1)]:
        found = f"shape {items.shape}" if items.ndim else type(y).__name__
        raise ValueError(f"y must have one label for each of the {n_rows:,} rows; got {found}.")
    numbers = {label: code for code, label in enumerate(earlier.classes)}
    codes = np.full(n_rows, -1, np.int32)
    for row, label in enumerate(items.ravel().tolist()):
        if not isinstance(label, Hashable):
            raise ValueError(f"y must have one label for each row; got {short_repr(label)}.")
        if not (is_missing(label) or label in _NO_LABEL):
            codes[row] = numbers.setdefault(label, len(numbers))
    dtype = getattr(y, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind == "u" and np.iinfo(dtype).max in numbers:
        raise ValueError(
            f"y has {np.iinfo(dtype).max}, which may be a class, or a -1 that {dtype} could not "
            "hold. Convert the labels to signed integers, and then give -1 for no label."
        )
    for label in numbers:
        if isinstance(label, Real) and label % 1:
            raise ValueError(
                f"supervision needs classes, but y is continuous: it has {short_repr(label)}. Cut "
                "it into bins first, as with pandas.qcut."
            )
    return Labels(list(numbers), np.append(earlier.codes, codes))
