"""Squared Euclidean distances from queries to panels of rows, and selection of the nearest.

A panel holds PANEL dense rows, feature by feature. Its distances sum squared differences, not
|x|² + |y|² - 2xy: they keep their digits far from the origin, and equal rows give exactly zero.
"""

from skw2v._runtime.simd cimport load_once, muladd, store

include "candidates.pxi"

cdef enum:
    PANEL = 32
    TILE = 4  # queries that share each load of a panel
    RUN = 8  # panels whose distances are stored before any is looked at


cdef separate_void tile_distances(
    const float** queries, const float* panels, Py_ssize_t n_panels, Py_ssize_t n_features,
    bint as_products, float** out, const char* ahead, Py_ssize_t pace,
) noexcept nogil:
    """Write the squared distances, or dot products, of TILE queries and the rows of some panels.

    Meanwhile fetch `pace` bytes from `ahead` on, for each feature of each 2 × LANES rows.
    """
    cdef Py_ssize_t first, feature, q
    cdef const float* column
    cdef const float* tile[TILE]
    cdef vec sums[2 * TILE]
    cdef vec left, right, x, gap
    for q in range(TILE):
        tile[q] = queries[q]
    for first from 0 <= first < PANEL * n_panels by 2 * LANES:
        column = panels + first // PANEL * PANEL * n_features + first % PANEL
        for q in range(2 * TILE):
            sums[q] = splat(0)
        for feature in range(n_features):
            left = load_once(column)
            right = load_once(column + LANES)
            column += PANEL
            prefetch(ahead)
            ahead += pace
            for q in range(TILE):
                x = splat(tile[q][feature])
                if as_products:
                    sums[2 * q] = muladd(x, left, sums[2 * q])
                    sums[2 * q + 1] = muladd(x, right, sums[2 * q + 1])
                    continue
                gap = x - left
                sums[2 * q] = muladd(gap, gap, sums[2 * q])
                gap = x - right
                sums[2 * q + 1] = muladd(gap, gap, sums[2 * q + 1])
        for q in range(TILE):
            store(out[q] + first, sums[2 * q])
            store(out[q] + first + LANES, sums[2 * q + 1])


def select_nearest(
    const float[:, ::1] queries,
    const float[:, :, ::1] panels,
    const int32_t[:, ::1] panel_rows,
    const int64_t[:, ::1] visits,
    const int64_t[::1] visitors,
    candidates,  # IN, OUT
):
    """Offer each query the rows that it visits.

    A visit is (first panel, end panel, first visitor, end visitor), and a visitor names a query.
    """
    cdef Py_ssize_t visit, first, n_members, member, q, panel, n_panels, n_steps, pace, following
    cdef const char* ahead
    cdef const float* tile[TILE]
    cdef float* out[TILE]
    cdef float distances[TILE][RUN * PANEL]
    cdef Candidates found = view_of(candidates)
    with nogil:
        for member in range(TILE):
            out[member] = distances[member]
            for q in range(RUN * PANEL):
                distances[member][q] = 0
        for visit in range(visits.shape[0]):
            for panel from visits[visit, 0] <= panel < visits[visit, 1] by RUN:
                n_panels = min(<Py_ssize_t>RUN, visits[visit, 1] - panel)
                # The next run comes from memory while this one's visitors pass.
                following = panel + RUN
                if following >= visits[visit, 1]:
                    following = visits[min(visit + 1, visits.shape[0] - 1), 0]
                ahead = <const char*>&panels[following, 0, 0]
                n_steps = n_panels * PANEL // (2 * LANES)
                pace = 4 * RUN * PANEL // n_steps // (
                    (visits[visit, 3] - visits[visit, 2] - 1) // TILE + 1
                ) + 1
                pace = min(pace, 64)
                for first from visits[visit, 2] <= first < visits[visit, 3] by TILE:
                    n_members = min(<Py_ssize_t>TILE, visits[visit, 3] - first)
                    for member in range(TILE):
                        tile[member] = &queries[visitors[first + min(member, n_members - 1)], 0]
                    tile_distances(
                        tile, &panels[panel, 0, 0], n_panels, panels.shape[1], False, out, ahead,
                        pace,
                    )
                    ahead += pace * n_steps * panels.shape[1]
                    for member in range(n_members):
                        q = visitors[first + member]
                        add_candidates(
                            &found, q, out[member], &panel_rows[panel, 0], PANEL * n_panels
                        )
        keep_nearest(&found)


def compare_all(
    const float[:, ::1] queries,
    const float[:, :, ::1] panels,
    bint as_products,
    float[:, ::1] out,  # OUT
):
    """Write the squared distance, or dot product, of each query and each row of each panel."""
    cdef Py_ssize_t first, member, q, panel, last = queries.shape[0] - 1
    cdef const float* tile[TILE]
    cdef float* targets[TILE]
    with nogil:
        for panel in range(panels.shape[0]):
            for first from 0 <= first <= last by TILE:
                for member in range(TILE):
                    q = min(first + member, last)
                    tile[member], targets[member] = &queries[q, 0], &out[q, PANEL * panel]
                tile_distances(
                    tile, &panels[panel, 0, 0], 1, panels.shape[1], as_products, targets,
                    <const char*>tile, 0,
                )
