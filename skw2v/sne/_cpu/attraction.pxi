# The attractive term of the gradient, summed along the edges of a sparse P.

cdef inline void gather(
    LowDims* space, const float* points, const int32_t* at, vec* axes
) noexcept nogil:
    if LowDims is TwoD:
        gather_2d(points, at, axes)
    else:
        gather_3d(points, at, axes)


cdef double attract_edges(
    LowDims* space, Kernel* kernel, State* s, Py_ssize_t start, Py_ssize_t stop, bint with_kl
) noexcept nogil:
    """Write Σ p × slope × Δ and Σ p × slope for each point. Return Σ p × -log(w) if asked."""
    cdef int axis, dims = 2 if LowDims is TwoD else 3
    cdef Py_ssize_t point, end, edge = s.indptr[start]
    cdef const float* points = s.points
    cdef const float* affinities = s.affinities
    cdef const int32_t* neighbors = s.neighbors
    cdef float dof = s.dof
    cdef vec here[3]
    cdef vec there[3]
    cdef vec gaps[3]
    cdef vec forces[3]
    cdef vec square, pull, stiffness, kl_terms
    cdef double kl_term = 0
    # The neighbours are fetched one vector ahead, so P ends with a spare run of edges.
    gather(space, points, neighbors + edge, there)
    for point in range(start, stop):
        stiffness = kl_terms = splat(0)
        for axis in range(dims):
            here[axis] = splat(points[point * s.stride + axis])
            forces[axis] = splat(0)
        end = s.indptr[point + 1]
        while edge < end:
            for axis in range(dims):
                gaps[axis] = here[axis] - there[axis]
                square = muladd(gaps[axis], gaps[axis], square) if axis else gaps[0] * gaps[0]
            pull = load(affinities + edge)
            if with_kl:
                kl_terms = muladd(pull, neg_log_kernel(kernel, square, dof), kl_terms)
            if Kernel is Cauchy:
                pull = pull * fast_reciprocal(square + splat(1))
            else:
                pull = pull * output_kernel(kernel, square, dof).slope
            stiffness = stiffness + pull
            edge += LANES
            prefetch(neighbors + edge + 256)
            prefetch(affinities + edge + 256)
            gather(space, points, neighbors + edge, there)
            for axis in range(dims):
                forces[axis] = muladd(pull, gaps[axis], forces[axis])
        for axis in range(dims):
            s.attraction[point * s.stride + axis] = total(forces[axis])
        s.stiffness[point] = total(stiffness)
        if with_kl:
            kl_term += total(kl_terms)
    return kl_term
