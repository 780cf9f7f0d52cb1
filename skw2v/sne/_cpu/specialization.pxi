# Calls the version of each loop that is compiled for the map's dimensions and output kernel.

cdef double attract(State* s, Py_ssize_t start, Py_ssize_t stop, bint with_kl) noexcept nogil:
    if s.stride == 2:
        return attract_in(<TwoD*>NULL, s, start, stop, with_kl)
    return attract_in(<ThreeD*>NULL, s, start, stop, with_kl)


cdef double attract_in(
    LowDims* space, State* s, Py_ssize_t start, Py_ssize_t stop, bint with_kl
) noexcept nogil:
    if s.kernel == CAUCHY:
        return attract_edges(space, <Cauchy*>NULL, s, start, stop, with_kl)
    if s.kernel == STUDENT:
        return attract_edges(space, <Student*>NULL, s, start, stop, with_kl)
    return attract_edges(space, <Gaussian*>NULL, s, start, stop, with_kl)


cdef void repel(State* s, const float* targets, int32_t* scratch, float* sums) noexcept nogil:
    if s.stride == 2:
        repel_in(<TwoD*>NULL, s, targets, scratch, sums)
    else:
        repel_in(<ThreeD*>NULL, s, targets, scratch, sums)


cdef void repel_in(
    LowDims* space, State* s, const float* targets, int32_t* scratch, float* sums
) noexcept nogil:
    if s.kernel == CAUCHY:
        barnes_hut_repulsion(space, <Cauchy*>NULL, s, targets, scratch, sums)
    elif s.kernel == STUDENT:
        barnes_hut_repulsion(space, <Student*>NULL, s, targets, scratch, sums)
    else:
        barnes_hut_repulsion(space, <Gaussian*>NULL, s, targets, scratch, sums)


cdef double sample_forces(
    State* s, const float* charges, Py_ssize_t start, Py_ssize_t stop, bint with_kl,
    int32_t* scratch,
) noexcept nogil:
    if s.kernel == CAUCHY:
        return sum_sampled_forces(<Cauchy*>NULL, s, charges, start, stop, with_kl, scratch)
    if s.kernel == STUDENT:
        return sum_sampled_forces(<Student*>NULL, s, charges, start, stop, with_kl, scratch)
    return sum_sampled_forces(<Gaussian*>NULL, s, charges, start, stop, with_kl, scratch)


cdef Sums sum_pairs(
    State* s, const float* here, const float* charges, const float* affinities, bint with_kl,
    float* pull, float* push,
) noexcept nogil:
    if s.stride == 2:
        return sum_pairs_in(<TwoD*>NULL, s, here, charges, affinities, with_kl, pull, push)
    return sum_pairs_in(<AnyD*>NULL, s, here, charges, affinities, with_kl, pull, push)


cdef Sums sum_pairs_in(
    Dims* space, State* s, const float* here, const float* charges, const float* affinities,
    bint with_kl, float* pull, float* push,
) noexcept nogil:
    if s.kernel == CAUCHY:
        return sum_all_pairs(
            space, <Cauchy*>NULL, s, here, charges, affinities, with_kl, pull, push
        )
    if s.kernel == STUDENT:
        return sum_all_pairs(
            space, <Student*>NULL, s, here, charges, affinities, with_kl, pull, push
        )
    return sum_all_pairs(
        space, <Gaussian*>NULL, s, here, charges, affinities, with_kl, pull, push
    )
