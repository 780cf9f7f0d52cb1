# Attraction along the edges of a sparse P.

cdef double attract_edges(
    LowSpace* space, Kernel* kernel, State* s, Py_ssize_t start, Py_ssize_t stop, bint with_cost
) noexcept nogil:
    """Write Σ p × slope × Δ for each point. Give Σ p × -log(w) if asked."""
    cdef int axis, dims = 2 if LowSpace is Plane else 3
    cdef Py_ssize_t point, edge, end
    cdef const float* points = s.points
    cdef const float* affinities = s.affinities
    cdef const int32_t* neighbors = s.neighbors
    cdef float dof = s.dof
    cdef vec here[3]
    cdef vec gaps[3]
    cdef vec forces[3]
    cdef vec square, pull, costs
    cdef double cost = 0
    for point in range(start, stop):
        costs = splat(0)
        for axis in range(dims):
            here[axis] = splat(points[point * s.width + axis])
            forces[axis] = splat(0)
        edge, end = s.starts[point], s.starts[point + 1]
        while edge < end:
            if LowSpace is Plane:
                pick_plane(points, neighbors + edge, gaps)
            else:
                pick_volume(points, neighbors + edge, gaps)
            for axis in range(dims):
                gaps[axis] = here[axis] - gaps[axis]
                square = muladd(gaps[axis], gaps[axis], square) if axis else gaps[0] * gaps[0]
            pull = load(affinities + edge)
            if with_cost:
                costs = muladd(pull, surprise(kernel, square, dof), costs)
            pull = pull * evaluate(kernel, square, dof).slope
            for axis in range(dims):
                forces[axis] = muladd(pull, gaps[axis], forces[axis])
            edge += LANES
        for axis in range(dims):
            s.attraction[point * s.width + axis] = total(forces[axis])
        if with_cost:
            cost += total(costs)
    return cost
