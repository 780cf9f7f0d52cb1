"""The classes of a map's points, and their colours."""

import colorsys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.validation import is_missing

#: Ten strong colours, then ten that differ from those in shade.
PALETTE = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#404040", "#b5b620", "#17becf"),
    *("#1b1b8f", "#f2c14e", "#7ddc6f", "#fa9a8e", "#5b0a73"),
    *("#0b5345", "#c2007a", "#8fb8f0", "#6b6b00", "#c9a27e"),
)
#: How much red, green and blue add to brightness.
LUMINANCE = np.array([0.299, 0.587, 0.114])
MISSING_COLOR = "#c4c4c4"
MISSING_NAME = "(missing)"
#: Nobody can match more colours than this to a legend.
MAX_LEGEND_CLASSES = 40


class Classes(NamedTuple):
    names: list[str]
    colors: list[str]
    codes: NDArray[np.intp]  # Each point's place in `names`.


def number_classes(classes: NDArray, order: list[Any] | None = None) -> Classes:
    """Sort the classes, or put them in `order`, and colour each. Missing ones are last, in grey."""
    items = [None if is_missing(item) else item for item in classes.tolist()]
    distinct = {item for item in items if item is not None}
    try:
        ordered = sorted(distinct) if order is None else [c for c in order if c in distinct]
    except TypeError:
        ordered = sorted(distinct, key=repr)
    names, colors = [str(item) for item in ordered], palette(len(ordered))
    if None in items:
        ordered, names, colors = [*ordered, None], [*names, MISSING_NAME], [*colors, MISSING_COLOR]
    code_of = {item: code for code, item in enumerate(ordered)}
    return Classes(names, colors, np.array([code_of[item] for item in items], np.intp))


def palette(n_colors: int) -> list[str]:
    colors = list(PALETTE[:n_colors])
    for index in range(len(colors), n_colors):
        # Steps of the golden angle keep each hue far from the recent ones.
        rgb = colorsys.hls_to_rgb(index * 0.381966 % 1, (0.32, 0.48, 0.64)[index % 3], 0.7)
        colors.append("#" + bytes(round(255 * channel) for channel in rgb).hex())
    return colors
