"""Tie breaking: the order in which a query takes rows that are equally far from it.

If every query preferred the same rows, such as the first, those would be everyone's neighbours,
and a map would draw them as a cluster. So each query has a 32-bit key, which picks a pseudorandom
permutation of the row numbers. A tie goes to the row of lower rank in it.
"""

import numpy as np
from numpy.typing import NDArray

#: Odd, so that products can be undone modulo 2³². `rank_row` in candidates.pxi has the same two.
_FACTORS = 0x85EBCA6B, 0xC2B2AE35
_INVERSES = pow(_FACTORS[1], -1, 2**32), pow(_FACTORS[0], -1, 2**32)


def tie_keys(seed: int, ids: NDArray) -> NDArray:
    """Return the keys of queries, from an integer that identifies each: its number or its hash."""
    return rank_rows(np.array(seed % 2**32, np.uint32), ids)


def rank_rows(keys: NDArray | None, rows: NDArray) -> NDArray:
    """Return the rows' ranks under keys that broadcast to them. With no keys, their numbers."""
    rows = rows.astype(np.uint32)
    return rows if keys is None else _mix(rows ^ keys, _FACTORS)


def rows_at_ranks(keys: NDArray | None, ranks: NDArray) -> NDArray:
    """Undo `rank_rows`."""
    ranks = ranks.astype(np.uint32)
    return (ranks if keys is None else _mix(ranks, _INVERSES) ^ keys).view(np.int32)


def _mix(bits: NDArray, factors: tuple[int, int]) -> NDArray:
    for factor in factors:
        bits ^= bits >> np.uint32(16)  # This step is its own inverse.
        bits *= np.uint32(factor)
    return bits ^ bits >> np.uint32(16)
