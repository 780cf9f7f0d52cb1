"""The nearest sparse rows, by float32 dot products with every row.

A rare feature has a posting list, which names the rows that have it and their values. A common one
is a dense column, which is summed by vectors. A batch of queries takes a stripe of rows at a time:
first each query's lists, then the columns, in runs of rows that stay in the cache while all the
queries pass. A norm here is a squared one.
"""

from libc.string cimport memset

from skw2v._runtime.simd cimport muladd, store, vmax

include "candidates.pxi"

cdef enum:
    VECTORS = 8  # sums that are held in registers
    RUN = 2 * BLOCK


cdef void add_lists(
    const float* factors, int64_t* cursors, const int64_t* ends, Py_ssize_t n_lists,
    const int32_t* list_rows, const double* list_values, Py_ssize_t first, Py_ssize_t stop,
    float* sums,
) noexcept nogil:
    """Write the sums of a query's rare features for rows first to stop, and advance the cursors."""
    cdef Py_ssize_t term, stored, end
    cdef float factor
    for term in range(n_lists):
        prefetch(list_rows + cursors[term])
        prefetch(list_values + cursors[term])
    memset(sums, 0, 4 * (stop - first))
    for term in range(n_lists):
        stored, end, factor = cursors[term], ends[term], factors[term]
        while stored < end and list_rows[stored] < stop:
            prefetch(list_rows + stored + 128)
            prefetch(list_values + stored + 96)
            sums[list_rows[stored] - first] += factor * <float>list_values[stored]
            stored += 1
        cursors[term] = stored


cdef inline void add_columns(
    const float* factors, const int64_t* columns, Py_ssize_t n_terms, const float* panels,
    Py_ssize_t n_columns, Py_ssize_t n_rows, float norm, const float* norms, bint is_jaccard,
    const float* sums, const float* next_sums, float* distances,
) noexcept nogil:
    """Add a query's common features and the norms to its sums, to write distances."""
    cdef Py_ssize_t first, term, v
    cdef const float* panel
    cdef const float* column
    cdef vec totals[VECTORS]
    cdef vec factor, both, square
    for first from 0 <= first < n_rows by VECTORS * LANES:
        panel = panels + first // BLOCK * BLOCK * n_columns + first % BLOCK
        for v in range(VECTORS):
            totals[v] = load(sums + first + LANES * v)
            if LANES * v % 16 == 0:
                prefetch(next_sums + first + LANES * v)
        for term in range(n_terms):
            factor, column = splat(factors[term]), panel + BLOCK * columns[term]
            for v in range(VECTORS):
                totals[v] = muladd(factor, load(column + LANES * v), totals[v])
        for v in range(VECTORS):
            both = splat(norm) + load(norms + first + LANES * v)
            square = vmax(both + totals[v], splat(0))
            if is_jaccard:  # The square counts the members of just one set.
                square = (square + square) / vmax(both + square, splat(1))
            store(distances + first + LANES * v, square)


def select_nearest(
    const int64_t[::1] starts,  # of each query's terms, which have its common features first
    const int64_t[::1] n_common,
    const float[::1] factors,  # -2 × the queries' values
    const int64_t[::1] ends,  # a common feature's column, or the end of a rare one's list
    int64_t[::1] cursors,  # IN: the start of each list. These three have a spare entry at the end.
    const float[::1] query_norms,
    const float[:, :, ::1] panels,  # BLOCK rows each, column by column
    const int32_t[::1] list_rows,
    const double[::1] list_values,
    const float[::1] norms,  # padded as the panels are
    Py_ssize_t n_rows,
    bint is_jaccard,
    float[:, ::1] sums,  # scratch: a stripe for each query, whose length is a multiple of RUN
    candidates,  # IN, OUT
):
    """Offer each query all rows."""
    cdef Py_ssize_t start, stop, first, n, q, i, stripe = sums.shape[1]
    cdef const int32_t* listed = &list_rows[0] if list_rows.shape[0] else NULL
    cdef const double* values = &list_values[0] if list_rows.shape[0] else NULL
    cdef Candidates found = view_of(candidates)
    cdef Py_ssize_t n_lines = min(16, RUN * panels.shape[1] // (16 * found.n_queries) + 1)
    cdef const float* ahead
    cdef float distances[RUN]
    cdef int32_t rows[RUN]
    with nogil:
        memset(distances, 0, 4 * RUN)
        for start from 0 <= start < n_rows by stripe:
            stop = min(start + stripe, n_rows)
            for q in range(found.n_queries):
                i = starts[q] + n_common[q]
                add_lists(
                    &factors[i], &cursors[i], &ends[i], starts[q + 1] - i, listed, values, start,
                    min(start + stripe, norms.shape[0]), &sums[q, 0],
                )
            for first from start <= first < stop by RUN:
                n = min(<Py_ssize_t>RUN, stop - first)
                for i in range(RUN):
                    rows[i] = first + i
                ahead = &panels[first // BLOCK, 0, 0] + RUN * panels.shape[1]
                for q in range(found.n_queries):
                    for i in range(n_lines):  # Each query fetches its share of the next run.
                        prefetch(ahead + 16 * (q * n_lines + i))
                    add_columns(
                        &factors[starts[q]], &ends[starts[q]], n_common[q],
                        &panels[first // BLOCK, 0, 0], panels.shape[1], n, query_norms[q],
                        &norms[first], is_jaccard, &sums[q, first - start],
                        &sums[min(q + 2, found.n_queries - 1), first - start], distances,
                    )
                    add_candidates(&found, q, distances, rows, n)
        keep_nearest(&found)
