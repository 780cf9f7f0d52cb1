# Out-of-sample embedding: gradient descent on one new row, in a map that stays fixed. It minimises
# the KL divergence between its own rows of P and Q, so it is independent of other new rows.

cdef enum:
    NEW_ROW_ITERATIONS = 40


cdef inline float square_between(State* s, const float* here, Py_ssize_t point) noexcept nogil:
    cdef float gap, square = 0
    cdef int axis
    for axis in range(s.stride):
        gap = here[axis] - s.points[point * s.stride + axis]
        square += gap * gap
    return square


cdef inline float slope_at(State* s, float square) noexcept nogil:
    return 1 if s.kernel == GAUSSIAN else 1 / (1 + square / s.dof)


cdef Py_ssize_t initial_point(
    State* s, const int32_t* neighbors, const float* weights, Py_ssize_t k
) noexcept nogil:
    """Choose the neighbour with the most weight near it. A mean could fall between clusters."""
    cdef Py_ssize_t i, j, best = 0
    cdef float support, most = -1
    for i in range(k):
        support = 0
        for j in range(k):
            support += weights[j] / sqrtf(
                1 + square_between(s, s.points + neighbors[i] * s.stride, neighbors[j])
            )
        if weights[i] > 0 and support > most:
            best, most = i, support
    return neighbors[best]


cdef float repel_one(State* s, const float* here, int32_t* scratch, float* push) noexcept nogil:
    cdef float targets[3 * GROUP]
    cdef float sums[4 * GROUP]
    cdef int axis, i
    if s.cells == NULL:
        return sum_pairs(s, here, s.charges, NULL, False, NULL, push).density
    for axis in range(s.stride - (s.stride > 2)):
        for i in range(GROUP):
            targets[GROUP * axis + i] = here[axis]
    repel(s, targets, scratch, sums)
    for axis in range(s.n_components):
        push[axis] = sums[GROUP * axis]
    return sums[3 * GROUP]


cdef float* sample_map(
    State* s, const float* here, Py_ssize_t start, const int32_t* neighbors, Py_ssize_t k,
    int32_t* scratch, State* sample,
) noexcept nogil:
    """Make `sample` a small map that repels as the whole does near `here`. Return its end.

    It has the row's neighbours with their own charges, and sources that stand for the other points.
    """
    cdef Source* sources = <Source*>(scratch + 2 * s.padded)
    cdef float offset = uniform(s.sampler.key, start)
    cdef Py_ssize_t i, j, axis
    cdef Py_ssize_t n = draw_sources(s, s.charges, here, 0, offset, <float*>scratch, sources)
    cdef float* charges
    for j in range(k):
        sources[n] = Source(neighbors[j], s.charges[neighbors[j]])
        for i in range(n):
            if sources[i].point == neighbors[j]:
                sources[i].charge = 0
        n += 1
    sample.padded = (n + GROUP - 1) // GROUP * GROUP
    sample.charges = charges = <float*>(sources + n)
    sample.columns = charges + sample.padded
    memset(charges, 0, 4 * sample.padded * (1 + s.stride))
    for i in range(n):
        charges[i] = sources[i].charge
        for axis in range(s.n_components):
            sample.columns[axis * sample.padded + i] = s.points[
                <Py_ssize_t>sources[i].point * s.stride + axis
            ]
    return sample.columns + sample.padded * s.stride


cdef void embed_new_row(
    State* s, const int32_t* neighbors, const float* weights, Py_ssize_t k, int32_t* scratch,
    float* here,  # OUT
) noexcept nogil:
    cdef float* pull = <float*>scratch + 2 * s.padded + GROUP
    cdef float* push
    cdef float density, stiffness, force, step
    cdef Py_ssize_t j, axis, start = initial_point(s, neighbors, weights, k)
    cdef State repelling = s[0]
    memcpy(here, s.points + start * s.stride, 4 * s.stride)
    if s.sampler.n_sources:
        pull = sample_map(s, here, start, neighbors, k, scratch, &repelling)
    push = pull + s.stride
    for _ in range(NEW_ROW_ITERATIONS):
        # The floor lets the repulsion fade outside the map, where it could drive a row for ever.
        density = repel_one(&repelling, here, scratch, push) + <float>1e-3
        memset(pull, 0, 4 * s.stride)
        stiffness = 0
        for j in range(k):
            force = weights[j] * slope_at(s, square_between(s, here, neighbors[j]))
            stiffness += force
            for axis in range(s.stride):
                pull[axis] += force * (here[axis] - s.points[neighbors[j] * s.stride + axis])
        for axis in range(s.n_components):
            # The attraction acts as springs. Dividing by their stiffness gives the step that
            # would relax them.
            step = (pull[axis] - push[axis] / density) / stiffness
            here[axis] -= max(<float>-0.5, min(<float>0.5, step))
