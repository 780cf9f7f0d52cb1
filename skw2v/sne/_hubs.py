"""Keeping a blank row from becoming everyone's neighbour.

Among rows of high dimension, one that says nothing lies at their centre, and is nearer to each than
they are to each other. It then takes much of every row's P, which ruins the map even though its
copies count as one point. A blank row is all zeros or, once transformed, is known by its copies.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors.index import NeighborIndex
from skw2v._runtime.threads import ThreadPool
from skw2v.sne._perplexity_search import conditional_rows

#: A hub takes this many times the mean point's share of P.
_HUB_FACTOR = 5
#: That is estimated from a sample of rows, and is mere chance unless this many of them have it.
_SAMPLE_SIZE, _MIN_ROWS = 128, 10


def exclude_hubs(
    index: NeighborIndex, n_features: int, perplexities: NDArray, threads: ThreadPool
) -> NeighborIndex:
    """Give a weight of 0 to each hub that may be blank. It still has its own neighbours."""
    copies, n = np.bincount(index.point_of_row), len(index.first_rows)
    may_be_blank = copies > np.median(copies)
    if not index.is_precomputed:
        zero = index.look_up(np.zeros((1, n_features)), threads)[0]
        may_be_blank[zero[zero >= 0]] = True
    if not may_be_blank.any():
        return index
    sample = np.random.default_rng(0).permutation(n)[:_SAMPLE_SIZE]
    rows = conditional_rows(index, index.search(threads), perplexities, threads, sample)
    shares = rows.sum(axis=0) / len(sample)
    # The data's own hubs hold its map together, so a blank row must outdo them.
    least = max(_HUB_FACTOR / n, shares.max(where=~may_be_blank, initial=0))
    is_hub = (shares > least) & ((rows > 0).sum(axis=0) >= _MIN_ROWS)
    return replace(index, weights=(~is_hub).astype(np.float32))
