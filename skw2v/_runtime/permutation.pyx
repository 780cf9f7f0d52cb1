"""Reordering of a matrix's rows without a second copy of them."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

import numpy as np


def permute_rows(float[:, ::1] rows, const int64_t[::1] order):
    """Make the rows rows[order], by going round each cycle of that permutation."""
    cdef Py_ssize_t first, at, size = rows.shape[1] * sizeof(float)
    cdef uint8_t[::1] is_done = np.zeros(rows.shape[0], np.uint8)
    cdef float[::1] spare = np.empty(rows.shape[1], np.float32)
    with nogil:
        for first in range(rows.shape[0]):
            if is_done[first]:
                continue
            memcpy(&spare[0], &rows[first, 0], size)
            at = first
            while order[at] != first:
                memcpy(&rows[at, 0], &rows[order[at], 0], size)
                at = order[at]
                is_done[at] = True
            memcpy(&rows[at, 0], &spare[0], size)
