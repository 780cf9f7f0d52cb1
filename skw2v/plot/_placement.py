"""Making labels fit: cutting them short, and finding room beside their points."""

import numpy as np
from numpy.typing import NDArray

MAX_LABEL_LENGTH = 40
#: How far from its point a label may stand, in line heights.
DISTANCES = np.array([0.25, 0.7, 1.2, 1.8, 2.5, 3.3, 4.2, 5.2, 6.4])
#: The directions to try at each distance, in degrees: beside the point, then above and below it.
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200, 68, 112, 292, 248])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
#: For each direction, where the label's centre is from its nearest edge, in half sizes.
_SIDES = _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True)
NO_BOXES = np.empty((0, 2, 2))


def place_labels(
    points: NDArray, sizes: NDArray, bounds: NDArray, line_height: float, taken: NDArray = NO_BOXES
) -> NDArray:
    """Return each label's centre, or NaN where it has no room. Earlier labels choose first.

    A label of the given (width, height) overlaps no other, covers none of the `points`, and lies
    within `bounds`, which holds the lower left and the upper right corner. It stays off the
    `taken` boxes, which have two such corners each. Lengths are in pixels.
    """
    n_labels = len(points)
    steps = (line_height * DISTANCES[:, None, None] * _DIRECTIONS).reshape(-1, 2)
    sides = np.tile(_SIDES, (len(DISTANCES), 1))
    # The obstacles are the points, the labels, then the boxes. One at NaN is in nobody's way.
    centres = np.vstack([points, np.full((n_labels, 2), np.nan), taken.mean(axis=1)])
    halves = np.vstack(
        [np.full((n_labels, 2), 0.15 * line_height), sizes / 2, np.ptp(taken, axis=1) / 2]
    )
    for index, (point, half) in enumerate(zip(points, sizes / 2, strict=True)):
        reach = 2 * half + line_height * DISTANCES[-1]
        near = (np.abs(centres - point) < halves + reach).all(axis=1)
        places = point + steps + sides * half
        clashes = (np.abs(places[:, None] - centres[near]) < half + halves[near]).all(axis=2)
        inside = ((places - half >= bounds[0]) & (places + half <= bounds[1])).all(axis=1)
        free = inside & ~clashes.any(axis=1)
        if free.any():
            centres[n_labels + index] = places[free.argmax()]
    return centres[n_labels : 2 * n_labels]


def place_names(centres: NDArray, sizes: NDArray, bounds: NDArray) -> NDArray:
    """Return the two corners of each cluster's name, or NaN where it has no room.

    A name is on its centre, or as near above or below it as the earlier names and `bounds` allow.
    """
    boxes = np.full((len(centres), 2, 2), np.nan)
    for index, (centre, size) in enumerate(zip(centres, sizes, strict=True)):
        for shift in (0, 0.5, -0.5, 1, -1):
            low = np.clip(centre - size * [0.5, 0.5 - shift], bounds[0], bounds[1] - size)
            clashes = ((low < boxes[:, 1]) & (low + size > boxes[:, 0])).all(axis=1)
            if (low >= bounds[0]).all() and not clashes.any():
                boxes[index] = low, low + size
                break
    return boxes


def shorten(text: str) -> str:
    """Make one short line of a text, which may be a whole document."""
    line = " ".join(text.split())
    return line if len(line) <= MAX_LABEL_LENGTH else line[: MAX_LABEL_LENGTH - 1] + "…"
