"""A matplotlib artist for labels that never overlap. Importing this imports matplotlib."""

import warnings
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform
from mpl_toolkits.mplot3d.proj3d import proj_transform
from numpy.typing import NDArray

from skw2v.plot._placement import NO_BOXES, place_labels


def to_pixels(ax: Any, points: NDArray) -> tuple[NDArray, NDArray[np.bool_]]:
    """Give where the points are drawn, and which of them are in view."""
    if points.shape[1] == 3:
        points = np.column_stack(proj_transform(*points.T, ax.get_proj())[:2])
    pixels, bounds = ax.transData.transform(points), ax.bbox.get_points()
    return pixels, ((pixels >= bounds[0]) & (pixels <= bounds[1])).all(axis=1)


class PlacedTexts(Artist):
    """Users' texts, placed at each drawing, so that they follow a zoom, a turn or a new size.

    Attributes
    ----------
    texts : list of Text
        Those that had room in the last drawing.
    boxes : ndarray of shape (n_boxes, 2, 2)
        The corners, in pixels, of what later texts must stay off.
    """

    axes: Any

    def __init__(self, points: NDArray, style: dict[str, Any]) -> None:
        super().__init__()
        self._points, self._style = points, style
        self.texts: list[Text] = []
        self.boxes = NO_BOXES
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        self.texts, self.boxes = [], NO_BOXES
        if not self.get_visible():
            return
        with warnings.catch_warnings():
            # Choosing the fonts gave one warning for all such characters.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            for text, centre in zip(*self._place(renderer), strict=True):
                if not np.isnan(centre[0]):
                    text.set_position(centre)
                    text.draw(renderer)
                    self.texts.append(text)
        self.stale = False

    def _place(self, renderer: Any) -> tuple[list[Text], NDArray]:
        """Give the texts, and each one's centre in pixels, or NaN where it has no room."""
        raise NotImplementedError

    def _text(self, text: str, **style: Any) -> Text:
        """Make a text that is drawn as it is written."""
        style |= self._style | {"parse_math": False, "usetex": False}
        style |= {"transform": IdentityTransform(), "ha": "center", "va": "center"}
        return Text(text=text, figure=self.figure, **style)


def sizes_of(texts: list[Text], renderer: Any) -> NDArray:
    return np.reshape([text.get_window_extent(renderer).size for text in texts], (-1, 2))


class Labels(PlacedTexts):
    """Labels the first `limit` points in view, off the `boxes` of any `avoided` artist.

    Texts would cover the map, so they are written only when no more than `limit` are in view.
    """

    zorder = 3
    avoided: PlacedTexts | None = None

    def __init__(
        self,
        points: NDArray,
        words: list[str],
        colors: NDArray,
        limit: int,
        are_texts: bool,
        style: dict[str, Any],
    ) -> None:
        super().__init__(points, style)
        self._words, self._colors, self._limit = words, colors, limit
        self._are_texts = are_texts

    def _place(self, renderer: Any) -> tuple[list[Text], NDArray]:
        pixels, in_view = to_pixels(self.axes, self._points)
        rows = np.flatnonzero(in_view)
        rows = rows[: 0 if self._are_texts and len(rows) > self._limit else self._limit]
        texts = [self._text(self._words[row], color=self._colors[row]) for row in rows]
        points, line_height = pixels[rows], renderer.points_to_pixels(self._style["fontsize"])
        sizes = sizes_of(texts, renderer) + line_height * np.array([0.3, 0.02])
        taken = NO_BOXES if self.avoided is None else self.avoided.boxes
        centres = place_labels(points, sizes, self.axes.bbox.get_points(), line_height, taken)

        edges = np.clip(points, centres - sizes / 2, centres + sizes / 2)
        is_far = np.hypot(*(edges - points).T) > line_height / 2
        LineCollection(
            list(np.stack([points, edges], axis=1)[is_far]),
            colors=self._colors[rows[is_far]],
            linewidths=0.4,
            alpha=0.45,
            transform=IdentityTransform(),
            figure=self.figure,
        ).draw(renderer)
        return texts, centres
