"""When FFT interpolation replaces Barnes-Hut, and how fine its grid is."""

import math

import numpy as np
from numpy.typing import NDArray

from skw2v.sne._methods import Method

#: From this many points, a map under Student's kernel is dense enough for interpolation to pay.
_LARGE = 20_000
#: The forces within a narrower map would be lost in the rounding of the nodes' charges.
_MIN_EXTENT = 0.05
#: Half the compiled solver's limits, so that a map can grow. Nodes are numbered in 32 bits.
_MAX_NODES, _MAX_AXIS = 2**28, 2**14


def max_nodes(method: Method, n_points: int, n_components: int) -> int:
    """Return the number of grid nodes up to which interpolation is faster than Barnes-Hut."""
    if method.gaussian:
        return min(32 * n_points, _MAX_NODES) if n_points >= 256 and n_components <= 3 else 0
    return 4 * n_points if n_points >= _LARGE and n_components <= 2 else 0


def choose_spacing(positions: NDArray, method: Method, dof: float, max_nodes: int) -> float:
    """Return the grid's spacing for this map, or 0 if Barnes-Hut suits it better."""
    extents = [float(np.ptp(axis)) for axis in positions.T]

    def count_nodes(spacing: float) -> float:
        return math.prod(extent / spacing + 5 for extent in extents)

    widest = 0.5 if len(extents) > 1 else 0.25  # On a line, fewer errors cancel.
    spacing = 0.35 if method.gaussian else widest * math.sqrt(min(1, dof))
    fits = count_nodes(spacing) <= max_nodes and max(extents) <= _MAX_AXIS * spacing
    if max(extents) < _MIN_EXTENT or not fits:
        return 0
    if not method.gaussian:  # Student's peak is sharp, so take more nodes where they cost little.
        for _ in range(4):
            finer = spacing / math.sqrt(2)
            if count_nodes(finer) <= max_nodes / 16 and max(extents) <= _MAX_AXIS * finer:
                spacing = finer
    return spacing
