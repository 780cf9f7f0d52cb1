# The gradient of the KL divergence for the four methods, and the divergence's terms.
#
# With Δ = yi - yj, the output kernel's w and slope, and the exaggeration e, point i's gradient is
#
#   tsne, ssne  4 Σj (e pij - wij / Z) slope Δ                       Z = Σkl wkl
#   wtsne       4 Σj (e pij - mi mj wij / Z) slope Δ                 Z = Σkl mk ml wkl
#   asne        2 Σj (e p(j|i) + e p(i|j) - wij / Zi - wij / Zj) Δ   Zi = Σk wik
#
# where m is a point's degree in P, which enters as its charge. The terms in p are the attraction,
# and those in w the repulsion. The divergence is Σ p log(p) - Σ p log(w) + log(Z); for wtsne, w
# there includes mi mj, and for asne it is summed over rows, each with its own Zi.

# Under this, a row's normaliser is lost in the error of the sum that gave it.
cdef float ISOLATED = 0.02
# The same for a sampled sum, which leaves out the point itself but clips each weight at exp(-50).
cdef float SAMPLED_ISOLATED = 1e-14


cdef void add_repulsion(
    State* s, const float* charges, Py_ssize_t start, Py_ssize_t stop, int32_t* scratch
) noexcept nogil:
    """Add to the repulsion of these slots, and write their densities."""
    cdef float targets[3 * GROUP]
    cdef float sums[4 * GROUP]
    cdef float* push = <float*>scratch
    cdef const float* leaves
    cdef Py_ssize_t slot, i, axis
    if s.sampler.n_sources:
        sample_forces(s, charges, start, stop, False, scratch)
        return
    if s.cells == NULL:
        for slot in range(start, stop):
            sum_pairs(s, s.points + slot * s.stride, charges, NULL, False, NULL, push)
            for axis in range(s.stride):
                s.repulsion[slot * s.stride + axis] += push[axis]
        return
    if s.grid.min_spacing > 0:
        interpolate(s, start, stop)
        return
    while start < stop:
        leaves = cell_at(s, 0, start)
        for axis in range(3):
            for i in range(GROUP // 4):
                memcpy(targets + GROUP * axis + 4 * i, leaves + BLOCK * i + 4 * axis, 16)
        repel(s, targets, scratch, sums)
        memcpy(s.densities + start, sums + 3 * GROUP, 4 * GROUP)
        for axis in range(min(s.stride, 3)):
            for i in range(GROUP):
                s.repulsion[(start + i) * s.stride + axis] += sums[GROUP * axis + i]
        start += GROUP


cdef void sum_forces(
    State* s, Descent* d, Py_ssize_t start, Py_ssize_t stop, int32_t* scratch, double* partials
) noexcept nogil:
    """Write a span's attraction, unnormalised repulsion and partial sums."""
    cdef Py_ssize_t slot, point, axis
    cdef double coordinates, kl_term = 0, normaliser = 0
    cdef Sums sums
    if s.sampler.n_sources:
        memset(s.repulsion + start * s.stride, 0, 4 * (stop - start) * s.stride)
        kl_term = sample_forces(s, s.charges, start, stop, d.with_kl, scratch)
    elif s.cells == NULL:
        for point in range(start, stop):
            sums = sum_pairs(
                s, s.points + point * s.stride, s.charges, s.affinities + point * s.padded,
                d.with_kl, s.attraction + point * s.stride, s.repulsion + point * s.stride,
            )
            s.densities[point] = sums.density
            kl_term += sums.kl_term
    else:
        kl_term = attract(s, start, stop, d.with_kl)
        if not d.reuses:
            memset(s.repulsion + start * s.stride, 0, 4 * (stop - start) * s.stride)
            add_repulsion(s, s.charges, start, stop, scratch)
    if s.by_row:
        normaliser = normalise_rows(s, start, stop, d.with_kl)
    else:
        for slot in range(start, stop):
            normaliser += s.densities[slot] * <double>s.charges[s.point_at[slot]]
    partials[<int>KL_TERM], partials[<int>NORMALISER] = kl_term, normaliser
    for axis in range(s.n_components if d.exaggeration > 1 else 0):
        coordinates = 0
        for point in range(start, stop):
            coordinates += s.points[point * s.stride + axis]
        partials[COORDINATES + axis] = coordinates


cdef double normalise_rows(
    State* s, Py_ssize_t start, Py_ssize_t stop, bint with_kl
) noexcept nogil:
    """Divide these slots' repulsion by their normalisers Zi. Return Σ log(Zi) if asked."""
    cdef Py_ssize_t slot, point, axis
    cdef float normaliser, inverse
    cdef float own = 0 if s.sampler.n_sources else 1
    cdef float least = SAMPLED_ISOLATED if s.sampler.n_sources else ISOLATED
    cdef double logs = 0
    for slot in range(start, stop):
        point = s.point_at[slot]
        normaliser = s.densities[slot] - own
        inverse = 0 if normaliser < least else 1 / normaliser
        s.row_charges[point] = inverse
        for axis in range(s.stride):
            s.repulsion[slot * s.stride + axis] *= inverse
        if with_kl and inverse != 0:
            logs += log(normaliser)
    return logs


cdef void reduce_partials(State* s, Descent* d, float* scratch) noexcept nogil:
    """Add up the tasks' partial sums, which gives Z or, for asne, Σ log(Zi)."""
    cdef double* totals = partials_of(s, d, d.n_spans)
    cdef Py_ssize_t span, column, point
    for column in range(COORDINATES + s.stride):
        totals[column] = 0
        for span in range(d.n_spans):
            totals[column] += partials_of(s, d, span)[column]
    if s.by_row:
        for point in range(s.n):
            if s.row_charges[point] == 0:
                totals[<int>NORMALISER] += repel_isolated(s, point, scratch)
    elif s.sampler.n_sources:
        totals[<int>NORMALISER] = max(1e-30, totals[<int>NORMALISER])
    else:
        # Each density was rounded next to the point's own charge, so less than this is noise.
        totals[<int>NORMALISER] = max(1e-7 * s.n, totals[<int>NORMALISER] - d.self_weight)


cdef void compute_gradient(State* s, Descent* d, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Write the gradient of each point, and centre the points if they are to move."""
    cdef const double* totals = partials_of(s, d, d.n_spans)
    cdef float pull = 4 * d.exaggeration * (s.n if s.by_row else 1)
    cdef float centre, push = 2 if s.by_row else 4 / totals[<int>NORMALISER]
    cdef Py_ssize_t axis, point
    for point in range(start, stop):  # Most of these were written by other threads.
        prefetch(s.repulsion + s.slot_of[point] * s.stride)
    if s.stride == 2:
        combine_forces(s, 2, start, stop, pull, push, d.gradient)
    elif s.stride == LANES:
        combine_forces(s, LANES, start, stop, pull, push, d.gradient)
    else:
        combine_forces(s, s.stride, start, stop, pull, push, d.gradient)
    # Exaggeration can shrink a map far below its offset, where float32 would lose it.
    if d.moves and d.recenters and d.exaggeration > 1:
        for axis in range(s.n_components):
            centre = totals[COORDINATES + axis] / s.n
            for point in range(start, stop):
                s.points[point * s.stride + axis] -= centre


cdef inline void combine_forces(
    State* s, int stride, Py_ssize_t start, Py_ssize_t stop, float pull, float push, float* out
) noexcept nogil:
    cdef Py_ssize_t point, axis
    cdef const float* repulsion
    cdef float charge
    for point in range(start, stop):
        repulsion = s.repulsion + <Py_ssize_t>s.slot_of[point] * stride
        charge = push * s.charges[point]
        for axis in range(stride):
            out[point * stride + axis] = (
                pull * s.attraction[point * stride + axis] - charge * repulsion[axis]
            )
