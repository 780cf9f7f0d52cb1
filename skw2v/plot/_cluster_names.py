"""A matplotlib artist for the names of clusters. Importing this imports matplotlib."""

from typing import Any

import numpy as np
from matplotlib.text import Text
from numpy.typing import NDArray

from skw2v.plot._cluster_tree import COARSEST_COUNTS
from skw2v.plot._labels import PlacedTexts, sizes_of, to_pixels
from skw2v.plot._placement import place_names, shorten
from skw2v.plot.clusters import ClusterLevel

#: The room that a name needs for the map to stay readable, as a square's side in font sizes.
ROOM = 10
LINE_LENGTH = 18


class ClusterNames(PlacedTexts):
    """Names the clusters of the finest level that has room, and those of the level above it."""

    zorder = 2.9

    def __init__(
        self, points: NDArray, levels: list[ClusterLevel], size: float, style: dict[str, Any]
    ) -> None:
        super().__init__(points, style)
        self._levels, self._size = levels, size

    def _place(self, renderer: Any) -> tuple[list[Text], NDArray]:
        texts, centres = self._in_view(renderer)
        margins = renderer.points_to_pixels(self._size) * np.array([1, 0.5])
        sizes = sizes_of(texts, renderer) + margins
        self.boxes = place_names(centres, sizes, self.axes.bbox.get_points())
        return texts, self.boxes.mean(axis=1)

    def _in_view(self, renderer: Any) -> tuple[list[Text], NDArray]:
        """Give the names to try, the coarser and larger first, and their centres in pixels."""
        ax = self.axes
        most = ax.bbox.size.prod() / renderer.points_to_pixels(ROOM * self._size) ** 2
        shown = to_pixels(ax, self._points)[1]
        counts = [len(np.unique(np.asarray(level.assignments)[shown])) for level in self._levels]
        finest = max([0, *np.flatnonzero(np.less_equal(counts, most))])
        texts, centres, coarser = [], [], set[str]()
        for place, level in enumerate(self._levels[max(0, finest - 1) : finest + 1]):
            pixels, in_view = to_pixels(ax, np.asarray(level.centers, np.float64))
            is_fine = place or (not finest and len(level.names) > COARSEST_COUNTS[-1])
            size, alpha = (0.95 * self._size, 0.8) if is_fine else (1.35 * self._size, 1)
            style = {"fontsize": size, "fontweight": "bold", "alpha": alpha}
            sizes = np.bincount(np.add(level.assignments, 1), minlength=len(pixels) + 1)[1:]
            for cluster in sorted(np.flatnonzero(in_view), key=lambda each: -sizes[each]):
                if (name := str(level.names[cluster])) and name not in coarser:
                    texts.append(self._text(_wrap(name), label=name, **style))
                    centres.append(pixels[cluster])
            coarser = {str(text.get_label()) for text in texts}
        return texts, np.reshape(centres, (-1, 2))


def _wrap(name: str) -> str:
    """Break a name into lines, between its phrases."""
    lines: list[str] = []
    for phrase in map(shorten, name.split(", ")):
        if lines and len(lines[-1]) + len(phrase) < LINE_LENGTH:
            lines[-1] += ", " + phrase
        else:
            lines.append(phrase)
    return ",\n".join(lines)
