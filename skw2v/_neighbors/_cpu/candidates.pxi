# Selection of a query's k nearest rows from distances that arrive a block at a time.

cdef extern from "lane_mask.h" nogil:
    unsigned lanes_at_most(vec a, vec b)

cdef enum:
    BLOCK = 64  # distances that are compared with the bound at once


cdef struct Candidates:
    uint64_t* keys  # one per candidate neighbour: the distance's bits, then the row's rank
    Py_ssize_t capacity  # of `keys`: more than k + BLOCK
    Py_ssize_t k
    Py_ssize_t size
    float bound  # no greater distance can be among the k least
    int32_t skipped
    const uint32_t* tie_key  # NULL if ties go to the lower row


cdef inline uint32_t rank_row(const uint32_t* tie_key, uint32_t row) noexcept nogil:
    """Return a row's rank among those at the same distance; see ties.py."""
    if tie_key == NULL:
        return row
    row ^= tie_key[0]
    row = (row ^ row >> 16) * 0x85EBCA6BU
    row = (row ^ row >> 16) * 0xC2B2AE35U
    return row ^ row >> 16


cdef inline uint32_t row_at_rank(const uint32_t* tie_key, uint32_t rank) noexcept nogil:
    """Undo `rank_row`."""
    if tie_key == NULL:
        return rank
    rank = (rank ^ rank >> 16) * 0x7ED1B41DU
    rank = (rank ^ rank >> 16) * 0xA5CB9243U
    return rank ^ rank >> 16 ^ tie_key[0]


cdef inline uint64_t make_key(float distance, uint32_t low_half) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &distance, 4)
    return <uint64_t>bits << 32 | low_half


cdef inline void add_candidates(
    Candidates* found, const float* distances, const int32_t* rows, Py_ssize_t n
) noexcept nogil:
    """Offer n rows. Their distances are padded to a multiple of BLOCK, with any values."""
    cdef Py_ssize_t first, part, lane, size = found.size
    cdef uint64_t passed, key, limit
    cdef uint64_t* keys = found.keys
    cdef int32_t skipped = found.skipped
    cdef const uint32_t* tie_key = found.tie_key
    for first from 0 <= first < n by BLOCK:
        passed = 0
        for part from 0 <= part < BLOCK by LANES:
            passed |= (
                <uint64_t>lanes_at_most(load(distances + first + part), splat(found.bound)) << part
            )
        if n - first < BLOCK:
            passed &= (<uint64_t>1 << (n - first)) - 1
        if not passed:
            continue
        limit = keys[found.k - 1] if found.bound < FLT_MAX else <uint64_t>-1  # It settles ties.
        while passed:
            lane = first + lowest_bit(passed)
            passed &= passed - 1
            key = make_key(distances[lane], rank_row(tie_key, rows[lane]))
            keys[size] = key
            size += (rows[lane] != skipped) & (key < limit)
        if size + BLOCK > found.capacity:
            found.size = size
            keep_nearest(found)
            size = found.size
    found.size = size


cdef void keep_nearest(Candidates* found) noexcept nogil:
    """Drop all candidates but the k nearest, put the farthest last, and tighten the bound."""
    cdef uint64_t* keys = found.keys
    cdef uint64_t farthest = 0
    cdef uint32_t bits
    cdef Py_ssize_t i, at = 0
    if found.size <= found.k:
        return
    move_least_first(keys, found.size, found.k)
    for i in range(found.k):
        at = i if keys[i] > farthest else at
        farthest = max(farthest, keys[i])
    keys[at] = keys[found.k - 1]
    keys[found.k - 1] = farthest
    bits = <uint32_t>(farthest >> 32)
    memcpy(&found.bound, &bits, 4)
    found.size = found.k
