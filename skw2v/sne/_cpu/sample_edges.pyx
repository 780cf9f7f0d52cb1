"""The kernel of sparsification.py."""

from libc.stdint cimport int32_t, int64_t, uint32_t


def sample_edges(
    const int64_t[::1] indptr,
    const int32_t[::1] neighbors,
    const float[::1] values,
    const float[::1] thresholds,
    const uint32_t[::1] keys,  # odd
    Py_ssize_t first,
    uint32_t run,  # a power of two
    int64_t[::1] lengths,  # OUT, for the rows from `first` on
    int32_t[::1] kept_neighbors,  # OUT: room for all of those rows' edges, each padded to `run`
    float[::1] kept_values,  # OUT
):
    """Keep each edge with probability value / threshold, and raise it to the threshold.

    An edge has the lower of its ends' thresholds, and its draw is a hash of their keys, so both of
    its directions fare alike. Rows are padded with self-loops of weight 0. Return the total length.
    """
    cdef Py_ssize_t row, edge, start, end = 0
    cdef float threshold, own_threshold, value, uniform
    cdef uint32_t own_key
    cdef int32_t other
    with nogil:
        for row in range(first, first + lengths.shape[0]):
            own_threshold, own_key, start = thresholds[row], keys[row], end
            for edge in range(indptr[row], indptr[row + 1]):
                other, value = neighbors[edge], values[edge]
                threshold = min(own_threshold, thresholds[other])
                uniform = <float><int32_t>(own_key * keys[other] >> 8) * <float>(1.0 / 16777216)
                kept_neighbors[end], kept_values[end] = other, max(value, threshold)
                end += uniform * threshold < value
            while end & (run - 1):
                kept_neighbors[end], kept_values[end] = row, 0
                end += 1
            lengths[row - first] = end - start
    return end
