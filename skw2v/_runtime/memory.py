"""Arrays laid out for vector loads."""

import math

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray:
    """Make a zeroed C-ordered array that starts on a cache line."""
    shape = (shape,) if isinstance(shape, int) else shape
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def round_up(n: int, multiple: int) -> int:
    """Give the least multiple of `multiple` that is at least `n`."""
    return -(-n // multiple) * multiple
