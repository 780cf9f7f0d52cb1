# Selection of a query's k nearest rows from distances that arrive a block at a time.

from libc.float cimport FLT_MAX
from libc.math cimport logf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from skw2v._runtime.selection cimport move_least_first
from skw2v._runtime.simd cimport LANES, load, lowest_bit, prefetch, splat, vec


cdef extern from "lane_mask.h" nogil:
    unsigned lanes_at_most(vec a, vec b)

cdef extern from *:
    # Inlined in a large function, a loop has its variables spilled from their registers.
    ctypedef void separate_void "__attribute__((noinline)) void"

cdef enum:
    BLOCK = 64  # distances that are compared with the bound at once


cdef struct Candidates:  # The arrays of the class in candidates.py, by query.
    uint64_t* keys  # one per candidate neighbour: the distance's bits, then the row's rank
    Py_ssize_t capacity  # of a query's keys: 2 k + BLOCK + 2. The last is the greatest wanted.
    Py_ssize_t k
    Py_ssize_t n_queries
    int32_t* sizes
    float* bounds  # no greater distance can be among the k least
    const int32_t* skipped
    const uint32_t* tie_keys  # NULL if ties go to the lower row


cdef Candidates view_of(candidates) except *:
    cdef uint64_t[:, ::1] keys = candidates.keys
    cdef int32_t[::1] sizes = candidates.sizes, skipped = candidates.skipped
    cdef float[::1] bounds = candidates.bounds
    cdef const uint32_t[::1] tie_keys = candidates.tie_keys
    cdef const uint32_t* first_key = NULL
    if tie_keys is not None:
        first_key = &tie_keys[0]
    return Candidates(
        &keys[0, 0], keys.shape[1], candidates.k, keys.shape[0], &sizes[0], &bounds[0],
        &skipped[0], first_key,
    )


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


cdef inline float key_distance(uint64_t key) noexcept nogil:
    cdef uint32_t bits = key >> 32
    cdef float distance
    memcpy(&distance, &bits, 4)
    return distance


cdef separate_void add_candidates(
    Candidates* found, Py_ssize_t q, const float* distances, const int32_t* rows, Py_ssize_t n
) noexcept nogil:
    """Offer n rows to query q. Any values may pad their distances to a multiple of BLOCK."""
    cdef Py_ssize_t first, part, lane, size = found.sizes[q]
    cdef uint64_t passed, key, limit
    cdef uint64_t* keys = found.keys + q * found.capacity
    cdef int32_t skipped = found.skipped[q]
    cdef const uint32_t* tie_key = found.tie_keys + q if found.tie_keys else NULL
    cdef vec bound = splat(found.bounds[q])
    for first from 0 <= first < n by BLOCK:
        passed = 0
        for part from 0 <= part < BLOCK by LANES:
            passed |= <uint64_t>lanes_at_most(load(distances + first + part), bound) << part
        if n - first < BLOCK:
            passed &= (<uint64_t>1 << (n - first)) - 1
        if not passed:
            continue
        limit = keys[found.capacity - 1] if found.bounds[q] < FLT_MAX else <uint64_t>-1
        while passed:
            lane = first + lowest_bit(passed)
            passed &= passed - 1
            key = make_key(distances[lane], rank_row(tie_key, rows[lane]))
            if rows[lane] != skipped and key < limit:  # Nearly always, so the branch is foreseen.
                keys[size] = key
                size += 1
        if size + BLOCK >= found.capacity:
            found.sizes[q] = size
            tighten_bound(found, q)
            size, bound = found.sizes[q], splat(found.bounds[q])
    found.sizes[q] = size


cdef separate_void tighten_bound(Candidates* found, Py_ssize_t q) noexcept nogil:
    """Drop most of the candidates beyond the k nearest.

    Counting the keys under a limit is far faster than partitioning them, so a limit that keeps
    about k is looked for first. The logarithm of that count is nearly linear in the key.
    """
    cdef int64_t* keys = <int64_t*>found.keys + q * found.capacity  # Vectors compare signed ones.
    cdef Py_ssize_t i, count, n = found.sizes[q], k = found.k, n_tries = 6 if k > 1 else 0
    cdef int64_t limit, low = keys[0], high = keys[0]
    cdef float log_low = 0, log_high = logf(n), log_wanted = logf(k + k // 16 + 0.5)
    for i in range(n):
        low, high = min(low, keys[i]), max(high, keys[i])
    limit, count = low, 1
    for _ in range(n_tries):
        limit = low + <int64_t>((high - low) * ((log_wanted - log_low) / (log_high - log_low)))
        count = 0
        for i in range(n):
            count += keys[i] <= limit
        if count < k:
            low, log_low = limit, logf(count)
        elif count > k + k // 8 + 1:
            high, log_high = limit, logf(count)
        else:
            break
    if k <= count <= k + k // 8 + 1:
        keep_up_to(keys, n, limit)
    else:
        move_least_first(<uint64_t*>keys, n, k)
        limit, count = 0, k
        for i in range(k):
            limit = max(limit, keys[i])
    found.sizes[q], keys[found.capacity - 1] = count, limit
    found.bounds[q] = key_distance(limit)


cdef inline void keep_up_to(int64_t* keys, Py_ssize_t n, int64_t limit) noexcept nogil:
    """Move the keys up to a limit first. A load may have to wait for each store's address."""
    cdef Py_ssize_t i, j, count = 0
    cdef int64_t block[8]
    for i from 0 <= i <= n - 8 by 8:
        for j in range(8):
            block[j] = keys[i + j]
        for j in range(8):
            keys[count] = block[j]
            count += block[j] <= limit
    for i in range(n - n % 8, n):
        block[0] = keys[i]
        keys[count] = block[0]
        count += block[0] <= limit


cdef separate_void keep_nearest(Candidates* found) noexcept nogil:
    """Drop all candidates but the k nearest, when no more will come."""
    cdef Py_ssize_t q
    for q in range(found.n_queries):
        if found.sizes[q] > found.k + found.k // 4 + 4:
            tighten_bound(found, q)
        move_least_first(found.keys + q * found.capacity, found.sizes[q], found.k)
        found.sizes[q] = min(found.sizes[q], found.k)
