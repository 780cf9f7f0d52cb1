"""Making a cluster's size in the map follow its spread in the data.

The perplexity search gives each point its own bandwidth, so P knows nothing of density. It comes
back through the charges. In the Cauchy kernel's tail, a pair's weight is mi mj / d². So points
whose charges are s times higher match the same P at distances s times longer, with the same
neighbours. den-SNE instead adds a term to the loss, which competes with the neighbours.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from skw2v._runtime.threads import ThreadPool
from skw2v.sne._affinities import N_RADIUS_NEIGHBORS, local_radii
from skw2v.sne._methods import METHODS, find_charges
from skw2v.sne._neighbor_lists import NeighborCounts, find_neighbors
from skw2v.sne._options import Options
from skw2v.sne._points import Points

#: Log radii are standardised: a narrow range would be lost in the map's own unevenness, and a wide
#: one would crush the densest clusters. Under this deviation they are magnified no further, so that
#: even data get an even map.
_LEAST_STD = 0.25
#: The limit on a log radius's distance from the median, before it is standardised and after. So
#: outliers and near copies neither set the scale for all points, nor fly off the map.
_LIMIT = 3
#: The log charge for each standard deviation, at the usual strength. More costs neighbours.
_SLOPE = 0.5


def weigh_by_density(points: Points, options: Options, threads: ThreadPool) -> Points:
    """Give each point a factor on its charge, which grows with its local radius in the data."""
    if not options.density:
        return points
    radii, degrees = points.affinities.radii, points.affinities.degrees
    if radii is None:  # The exact solver lists no neighbours.
        assert points.index is not None
        counts = NeighborCounts(int(np.clip(len(degrees) - 1, 1, N_RADIUS_NEIGHBORS)))
        radii = local_radii(find_neighbors(points.index, counts, threads).distances)
    scores = _standardize(np.log(radii.clip(min=np.finfo(float).tiny)))
    # In wtsne the charges start higher where the data are dense, which has to be undone.
    own_logs = np.log(find_charges(METHODS[options.method], degrees))
    own_slope = np.mean(scores * own_logs)
    # It levels off, since at three times the usual strength the densest clusters collapse.
    strength = 2 - 2 / (1 + options.density)
    return replace(points, charge_factors=np.exp(strength * (_SLOPE - own_slope) * scores))


def _standardize(logs: NDArray) -> NDArray:
    """Return the mean of the log radii and of their ranks, each centred and of like deviation.

    Ranks alone would hardly tell apart the small clusters at either end. Without them, one very
    dense cluster would leave little range to all other points, and those beyond the limit would
    have no order.
    """
    limited = (logs - np.median(logs)).clip(-_LIMIT, _LIMIT)
    values = (limited / max(limited.std(), _LEAST_STD)).clip(-_LIMIT, _LIMIT)
    ranks = rankdata(logs) / len(logs) * np.sqrt(12) * values.std()
    return (values - values.mean() + ranks - ranks.mean()) / 2
