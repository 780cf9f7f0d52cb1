"""Distances from sparse queries to sparse rows, by way of their dot products.

A feature's posting list names the rows that have it, and their values. A norm here is a squared
one. Distances are squared Euclidean or Jaccard's, computed in float64 to keep enough digits.
"""

from libc.string cimport memset

from skw2v._runtime.simd cimport inlined_void

include "candidates.pxi"

cdef enum:
    RUN = 256  # distances that are stored before any is looked at
    AHEAD = 8  # candidates whose entries are on their way from memory


cdef struct Compressed:  # CSR for rows and queries, CSC for posting lists
    const int64_t* starts
    const int32_t* indices
    const double* values


cdef Compressed compressed(
    const int64_t[::1] starts, const int32_t[::1] indices, const double[::1] values
) noexcept:
    if values.shape[0] == 0:
        return Compressed(&starts[0], NULL, NULL)
    return Compressed(&starts[0], &indices[0], &values[0])


cdef inline float to_distance(double square, double norms, bint is_jaccard) noexcept nogil:
    """Between sets, `square` counts the members of just one, and `norms` sums the two sizes."""
    if is_jaccard:
        return <float>(2 * square / (norms + square + 1e-30))
    return max(<float>0, <float>square)


cdef void sum_squares(
    Compressed queries, Py_ssize_t q, double norm, Compressed lists, const double* norms,
    Py_ssize_t n_rows, double* squares,
) noexcept nogil:
    """Write |x|² + |y|² - 2xy, for query q and every row."""
    cdef Py_ssize_t row, entry, feature, stored
    cdef double factor
    for row in range(n_rows):
        squares[row] = norm + norms[row]
    for entry in range(queries.starts[q], queries.starts[q + 1]):
        feature, factor = queries.indices[entry], 2 * queries.values[entry]
        for stored in range(lists.starts[feature], lists.starts[feature + 1]):
            squares[lists.indices[stored]] -= factor * lists.values[stored]


def all_distances(
    tuple query_arrays,
    const double[::1] query_norms,
    tuple list_arrays,
    const double[::1] norms,
    bint is_jaccard,
    double[::1] squares,  # scratch
    float[:, ::1] out,  # OUT
):
    """Write the distance from each query to each row."""
    cdef Compressed queries = compressed(query_arrays[0], query_arrays[1], query_arrays[2])
    cdef Compressed lists = compressed(list_arrays[0], list_arrays[1], list_arrays[2])
    cdef Py_ssize_t q, row
    with nogil:
        for q in range(out.shape[0]):
            sum_squares(queries, q, query_norms[q], lists, &norms[0], out.shape[1], &squares[0])
            for row in range(out.shape[1]):
                out[q, row] = to_distance(squares[row], query_norms[q] + norms[row], is_jaccard)


cdef Py_ssize_t follow_lists(
    const float* factors, int64_t* cursors, const int64_t* ends, Py_ssize_t n_lists,
    Compressed lists, Py_ssize_t first, Py_ssize_t stop, float* dots, int32_t* met,
) noexcept nogil:
    """Add up a query's dot products with rows first to stop. List the rows met, and count them."""
    cdef Py_ssize_t term, stored, end, n_met = 0
    cdef int32_t row
    cdef uint32_t bits
    cdef float factor, dot
    for term in range(n_lists):
        stored, end, factor = cursors[term], ends[term], factors[term]
        while stored < end and lists.indices[stored] < stop:
            prefetch(lists.indices + stored + 64)
            prefetch(lists.values + stored + 64)
            row = lists.indices[stored]
            dot = dots[row - first]
            memcpy(&bits, &dot, 4)
            met[n_met] = row
            n_met += bits == 0
            dot += factor * <float>lists.values[stored]
            memcpy(&bits, &dot, 4)
            bits |= 1  # A row stays met even if its sum comes to zero.
            memcpy(&dots[row - first], &bits, 4)
            stored += 1
        cursors[term] = stored
    return n_met


cdef void estimate_distances(
    Candidates* found, Py_ssize_t q, const int32_t* met, Py_ssize_t n_met, Py_ssize_t offset,
    float* dots, const float* summaries, float norm, float rest, bint is_jaccard, float* scratch,
) noexcept nogil:
    """Offer the rows met at their estimated distances, and clear their dot products.

    A summary holds a row's norm and its component along the mean row. `rest` is that component of
    the query's features that were not followed, and the product of the two estimates their part.
    """
    cdef Py_ssize_t first, n, i, row
    cdef float* estimates = scratch
    cdef float* norms = scratch + RUN
    for first from 0 <= first < n_met by RUN:
        n = min(<Py_ssize_t>RUN, n_met - first)
        for i in range(n):
            row = met[first + i]
            estimates[i] = dots[row - offset] + rest * summaries[2 * row + 1]
            norms[i] = summaries[2 * row]
            dots[row - offset] = 0
        # These rank rows as the distance does, and are offset so that an overestimate seldom ties.
        if is_jaccard:
            for i in range(n):
                estimates[i] = max(<float>0, 1 - estimates[i] / (norm + norms[i]))
        else:
            for i in range(n):
                estimates[i] = max(<float>0, 2 * (norm - estimates[i]) + norms[i])
        add_candidates(found, q, estimates, met + first, n)


cdef inline double dot_product(Compressed rows, Py_ssize_t row, const double* dense) noexcept nogil:
    cdef Py_ssize_t entry = rows.starts[row], end = rows.starts[row + 1]
    cdef double even = 0, odd = 0
    while entry + 1 < end:
        even += rows.values[entry] * dense[rows.indices[entry]]
        odd += rows.values[entry + 1] * dense[rows.indices[entry + 1]]
        entry += 2
    if entry < end:
        even += rows.values[entry] * dense[rows.indices[entry]]
    return even + odd


# Unless it is inlined, a compiler drops a function that only prefetches.
cdef inline inlined_void prefetch_row(Compressed rows, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t entry, start = rows.starts[row]
    for entry from start <= entry < min(rows.starts[row + 1], start + 128) by 16:
        prefetch(rows.indices + entry)
        prefetch(rows.values + entry)
        prefetch(rows.values + entry + 8)


def select_candidates(
    const int64_t[::1] starts,  # of each query's followed features
    const float[::1] factors,  # the queries' values there
    const int64_t[::1] ends,  # of their lists
    int64_t[::1] cursors,  # IN: the start of each list. These three have a spare entry at the end.
    const double[::1] query_norms,
    const float[::1] rests,
    tuple list_arrays,
    const float[:, ::1] summaries,
    bint is_jaccard,
    float[::1] dots,  # scratch: zeros, for the stripe of rows that all queries take in turn
    int32_t[::1] met,  # scratch: one longer
    candidates,  # IN, OUT
):
    """Offer each query the rows on its lists, at their estimated distances."""
    cdef Compressed lists = compressed(list_arrays[0], list_arrays[1], list_arrays[2])
    cdef Py_ssize_t first, q, i, n_met, stripe = dots.shape[0], last = query_norms.shape[0] - 1
    cdef Candidates found = view_of(candidates)
    cdef float scratch[2 * RUN]
    with nogil:
        memset(scratch, 0, sizeof(scratch))
        for first from 0 <= first < summaries.shape[0] by stripe:
            for q in range(found.n_queries):
                for i in range(starts[min(q + 1, last)], starts[min(q + 1, last) + 1]):
                    prefetch(lists.indices + cursors[i])
                    prefetch(lists.values + cursors[i])
                i = starts[q]
                n_met = follow_lists(
                    &factors[i], &cursors[i], &ends[i], starts[q + 1] - i, lists, first,
                    first + stripe, &dots[0], &met[0],
                )
                estimate_distances(
                    &found, q, &met[0], n_met, first, &dots[0], &summaries[0, 0],
                    <float>query_norms[q], rests[q], is_jaccard, scratch,
                )
        keep_nearest(&found)


def rerank(
    tuple query_arrays,
    const double[::1] query_norms,
    tuple row_arrays,
    const double[::1] norms,
    bint is_jaccard,
    double[::1] dense,  # scratch: zeros, one per feature
    int32_t[::1] members,  # scratch: one per candidate
    candidates,  # IN, OUT
):
    """Give each query's candidates their true distances, with the likelier half first."""
    cdef Compressed queries = compressed(query_arrays[0], query_arrays[1], query_arrays[2])
    cdef Compressed rows = compressed(row_arrays[0], row_arrays[1], row_arrays[2])
    cdef Candidates found = view_of(candidates)
    cdef const uint32_t* tie_key
    cdef uint64_t* keys
    cdef Py_ssize_t q, n, i, entry
    cdef double both, square
    with nogil:
        for q in range(found.n_queries):
            keys, n = found.keys + q * found.capacity, found.sizes[q]
            tie_key = found.tie_keys + q if found.tie_keys else NULL
            move_least_first(keys, n, n // 2)
            for i in range(n):
                members[i] = row_at_rank(tie_key, <uint32_t>keys[i])
                prefetch(rows.starts + members[i])
                prefetch(&norms[members[i]])
            for entry in range(queries.starts[q], queries.starts[q + 1]):
                dense[queries.indices[entry]] = queries.values[entry]
            for i in range(n):
                prefetch_row(rows, members[min(i + AHEAD, n - 1)])
                both = query_norms[q] + norms[members[i]]
                square = both - 2 * dot_product(rows, members[i], &dense[0])
                keys[i] = make_key(to_distance(square, both, is_jaccard), <uint32_t>keys[i])
            for entry in range(queries.starts[q], queries.starts[q + 1]):
                dense[queries.indices[entry]] = 0
