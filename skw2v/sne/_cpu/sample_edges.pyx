"""The kernel of sparsification.py."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from skw2v._runtime.simd cimport LANES, load, lowest_bit, prefetch, splat, store, vec, vmax, vmin


cdef extern from "gather.h" nogil:
    void gather_2d(const float* points, const int32_t* at, vec* axes)

cdef extern from "lane_mask.h" nogil:
    unsigned lanes_at_most(vec a, vec b)

cdef extern from * nogil:
    """
    typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));
    /* The top 24 bits of each product, as a fraction. The lanes of `keys` are integers' bits. */
    SIMD vec hash_to_uniform(vec keys, uint32_t key) {
        return __builtin_convertvector((ivec)((uvec)keys * key >> 8), vec) * (1.0f / 16777216);
    }
    """
    vec hash_to_uniform(vec keys, uint32_t key)

cdef enum:
    BLOCK = 64  # edges that are drawn before any is written


def sample_edges(
    const int64_t[::1] indptr,  # Rows are padded to a multiple of LANES.
    const int32_t[::1] neighbors,
    const float[::1] values,
    const float[:, ::1] ends,  # by point: its threshold, and the bits of an odd key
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
    cdef Py_ssize_t row, block, lane, start, end = 0
    cdef uint32_t own_key
    cdef uint64_t kept, dropped
    cdef float raised[BLOCK]
    cdef vec other[2]
    cdef vec threshold, value
    with nogil:
        for row in range(first, first + lengths.shape[0]):
            memcpy(&own_key, &ends[row, 1], 4)
            start = end
            for block from indptr[row] <= block < indptr[row + 1] by BLOCK:
                kept = 0
                for lane from 0 <= lane < min(<Py_ssize_t>BLOCK, indptr[row + 1] - block) by LANES:
                    prefetch(&neighbors[block + lane] + 256)
                    prefetch(&values[block + lane] + 256)
                    gather_2d(&ends[0, 0], &neighbors[block + lane], other)
                    threshold = vmin(splat(ends[row, 0]), other[0])
                    value = load(&values[block + lane])
                    store(raised + lane, vmax(value, threshold))
                    dropped = lanes_at_most(value, hash_to_uniform(other[1], own_key) * threshold)
                    kept |= (dropped ^ ((1 << LANES) - 1)) << lane
                while kept:
                    lane = lowest_bit(kept)
                    kept &= kept - 1
                    kept_neighbors[end], kept_values[end] = neighbors[block + lane], raised[lane]
                    end += 1
            while end & (run - 1):
                kept_neighbors[end], kept_values[end] = row, 0
                end += 1
            lengths[row - first] = end - start
    return end
