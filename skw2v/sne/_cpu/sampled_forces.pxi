# The fast solver's forces above three dimensions. A point's neighbours in P repel it exactly, in
# the pass that sums their attraction, and sampled sources stand for all other points.
#
# The sources are shared by a group, so some are neighbours of some of its points. An edge therefore
# repels by its end's charge less what that end has already given as a source.
#
# A density here leaves out the point's own charge, beside which a Gaussian's sum could be lost.

cdef enum:
    AHEAD = 6  # slots, for prefetching
    MAX_VECTORS = 13  # in a point, with four lanes each


cdef struct GroupForces:  # axis by axis, and slot by slot within each
    float positions[MAX_STRIDE * GROUP]
    float repulsion[MAX_STRIDE * GROUP]
    float densities[GROUP]


cdef double sum_sampled_forces(
    Kernel* kernel, State* s, const float* charges, Py_ssize_t start, Py_ssize_t stop,
    bint with_kl, int32_t* scratch,
) noexcept nogil:
    """Write these slots' attraction and densities, and add to their repulsion.

    Return Σ p × -log(w) if asked. The first `padded` floats of the scratch are, and stay, zero.
    """
    cdef float* sampled = <float*>scratch  # by point: the charge that it carries as a source
    cdef Source* sources = <Source*>(scratch + 2 * s.padded)
    cdef GroupForces group
    cdef float centre[MAX_STRIDE]
    cdef float variance, offset
    cdef Py_ssize_t first, end, slot, axis, i, n_sources
    cdef double kl_term = 0
    cdef double* kl_sum = &kl_term if with_kl else NULL
    for first from start <= first < stop by GROUP:
        end = min(first + GROUP, stop)
        for slot in range(first, end):
            prefetch(s.indptr + s.point_at[slot])
        variance = find_centre(s, first, end, centre)
        offset = uniform(s.sampler.key, first)
        n_sources = draw_sources(s, charges, centre, variance, offset, sampled + s.padded, sources)
        for i in range(n_sources):
            sampled[sources[i].point] += sources[i].charge
            prefetch(s.points + <Py_ssize_t>sources[i].point * s.stride)
        for i in range(4):
            sources[n_sources + i] = Source(0, 0)
        for slot in range(first, min(first + AHEAD, end)):
            prefetch_point(s, s.point_at[slot])
        repel_group(kernel, s, first, sources, n_sources, &group)
        for slot in range(first, end):
            s.densities[slot] = group.densities[slot - first]
            for axis in range(s.n_components):
                s.repulsion[slot * s.stride + axis] += group.repulsion[GROUP * axis + slot - first]
        for slot in range(first, end):
            if slot + AHEAD < end:
                prefetch_point(s, s.point_at[slot + AHEAD])
            if s.stride == LANES:
                follow_edges(kernel, s, LANES, charges, sampled, slot, kl_sum)
            else:
                follow_edges(kernel, s, s.stride, charges, sampled, slot, kl_sum)
        for i in range(n_sources):
            sampled[sources[i].point] = 0
    return kl_term


cdef void repel_group(
    Kernel* kernel, State* s, Py_ssize_t first, const Source* sources, Py_ssize_t n_sources,
    GroupForces* group,
) noexcept nogil:
    """Sum the repulsion of the sources, four at a time, on two vectors of slots at a time."""
    cdef Py_ssize_t lane, i, j, side, axis, at, dims = s.n_components
    cdef const float* there[4]
    cdef vec pairs[2][4]  # a pair's squared distance, and then its force over its distance
    cdef vec here, gap, push, sums
    cdef KernelValue value
    for lane in range(GROUP):
        for axis in range(dims):
            group.positions[GROUP * axis + lane] = point_in(s, first + lane)[axis]
    memset(group.repulsion, 0, 4 * GROUP * dims)
    memset(group.densities, 0, 4 * GROUP)
    for i from 0 <= i < n_sources by 4:
        for j in range(4):
            there[j] = s.points + <Py_ssize_t>sources[i + j].point * s.stride
        for lane from 0 <= lane < GROUP by 2 * LANES:
            for side in range(2):
                for j in range(4):
                    pairs[side][j] = splat(0)
            for axis in range(dims):
                for side in range(2):
                    here = load(group.positions + GROUP * axis + lane + LANES * side)
                    for j in range(4):
                        gap = here - splat(there[j][axis])
                        pairs[side][j] = muladd(gap, gap, pairs[side][j])
            for side in range(2):
                at = lane + LANES * side
                sums = load(group.densities + at)
                for j in range(4):
                    value = output_kernel(kernel, pairs[side][j], s.dof)
                    push = differs(s.point_at + first + at, sources[i + j].point)
                    push = push * splat(sources[i + j].charge) * value.weight
                    sums = sums + push
                    pairs[side][j] = push * value.slope
                store(group.densities + at, sums)
            for axis in range(dims):
                for side in range(2):
                    at = GROUP * axis + lane + LANES * side
                    here, sums = load(group.positions + at), load(group.repulsion + at)
                    for j in range(4):
                        sums = muladd(pairs[side][j], here - splat(there[j][axis]), sums)
                    store(group.repulsion + at, sums)


cdef inlined_void follow_edges(
    Kernel* kernel, State* s, Py_ssize_t stride, const float* charges, const float* sampled,
    Py_ssize_t slot, double* kl_term,
) noexcept nogil:
    """Add the forces between a slot and its neighbours. A vector here holds one point's axes."""
    cdef Py_ssize_t edge, lane, axis, point = s.point_at[slot], end = s.indptr[point + 1]
    cdef const float* points = s.points
    cdef const float* here = points + point * stride
    cdef const int32_t* ends
    cdef float unsampled[LANES]
    cdef float pulls[LANES]
    cdef float pushes[LANES]
    cdef vec squares[LANES]
    cdef vec attraction[MAX_VECTORS]
    cdef vec repulsion[MAX_VECTORS]
    cdef vec gap, square, pull, push, densities, stiffness, kl_terms
    cdef KernelValue value
    densities = stiffness = kl_terms = splat(0)
    for axis in range(stride // LANES):
        attraction[axis] = splat(0)
        repulsion[axis] = load(s.repulsion + slot * stride + LANES * axis)
    for edge from s.indptr[point] <= edge < end by LANES:
        ends = s.neighbors + edge
        for lane in range(LANES):
            unsampled[lane], squares[lane] = charges[ends[lane]] - sampled[ends[lane]], splat(0)
        for axis from 0 <= axis < stride by LANES:
            for lane in range(LANES):
                gap = load(here + axis) - load(points + ends[lane] * stride + axis)
                squares[lane] = muladd(gap, gap, squares[lane])
        square = totals(squares)
        value, pull = output_kernel(kernel, square, s.dof), load(s.affinities + edge)
        if kl_term != NULL:
            kl_terms = muladd(pull, neg_log_kernel(kernel, square, s.dof), kl_terms)
        pull, push = pull * value.slope, differs(ends, point) * load(unsampled) * value.weight
        densities, stiffness = densities + push, stiffness + pull
        store(pulls, pull)
        store(pushes, push * value.slope)
        for axis in range(stride // LANES):
            pull, push = attraction[axis], repulsion[axis]
            for lane in range(LANES):
                gap = load(here + LANES * axis) - load(points + ends[lane] * stride + LANES * axis)
                pull = muladd(splat(settled(pulls)[lane]), gap, pull)
                push = muladd(splat(settled(pushes)[lane]), gap, push)
            attraction[axis], repulsion[axis] = pull, push
    for axis in range(stride // LANES):
        store(s.attraction + point * stride + LANES * axis, attraction[axis])
        store(s.repulsion + slot * stride + LANES * axis, repulsion[axis])
    s.stiffness[point] = total(stiffness)
    s.densities[slot] += total(densities) + charges[point] * (1 - 1 / s.copies[point])
    if kl_term != NULL:
        kl_term[0] += total(kl_terms)


cdef inlined_void prefetch_point(State* s, Py_ssize_t point) noexcept nogil:
    """Fetch what `follow_edges` starts with. In slot order, the hardware cannot foresee it."""
    cdef Py_ssize_t line
    for line in range(3):
        prefetch(s.neighbors + s.indptr[point] + 16 * line)
        prefetch(s.affinities + s.indptr[point] + 16 * line)
    prefetch_to_write(s.attraction + point * s.stride)
    prefetch_to_write(s.stiffness + point)
    prefetch(s.copies + point)
