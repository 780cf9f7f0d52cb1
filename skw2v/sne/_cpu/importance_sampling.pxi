# Above three dimensions, Barnes-Hut would open most of its cells. Instead, a few sampled points,
# the sources, stand for the whole map in the repulsion of GROUP adjacent slots.
#
# The slots are in k-d tree order, and are cut into strata of equal size. A stratum gives sources
# in proportion to its importance, which falls with its distance. Each carries the charge that it
# stands for, so every sum is unbiased, however well the strata fit the map.

cdef float UNIFORM_SHARE = 0.15  # of the sources, which go to all strata alike


cdef struct Source:
    int32_t point
    float charge


cdef inline float uniform(uint64_t key, uint64_t position) noexcept nogil:
    return (draw(key, position) >> 40) * <float>(1.0 / 16777216)


cdef inline float* strata_row(State* s, Py_ssize_t row) noexcept nogil:
    """Return one field of all strata: an axis of the centre, then the variance, then the charge."""
    return s.sampler.strata + row * s.sampler.padded_strata


cdef float find_centre(State* s, Py_ssize_t start, Py_ssize_t stop, float* centre) noexcept nogil:
    """Write the mean of these slots' points, and return their mean squared distance from it."""
    cdef Py_ssize_t slot, block
    cdef quad sums, gaps, squares = splat_quad(0)
    for block in range(s.stride // 4):
        sums = splat_quad(0)
        for slot in range(start, stop):
            sums = sums + load_quad(point_in(s, slot) + 4 * block)
        sums = sums * splat_quad(<float>1 / (stop - start))
        store_quad(centre + 4 * block, sums)
        for slot in range(start, stop):
            gaps = load_quad(point_in(s, slot) + 4 * block) - sums
            squares = squares + gaps * gaps
    return quad_total(squares) / (stop - start)


cdef inline const float* point_in(State* s, Py_ssize_t slot) noexcept nogil:
    return s.points + <Py_ssize_t>s.point_at[slot] * s.stride


cdef void load_strata(
    State* s, const float* charges, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Summarise the strata of these slots, and resample each by charge."""
    cdef Py_ssize_t stratum, first, end, slot, axis, size = s.sampler.stratum_size
    cdef float centre[MAX_STRIDE]
    cdef double charge
    for stratum in range(start // size, (min(stop, s.n) + size - 1) // size):
        first, end, charge = stratum * size, min((stratum + 1) * size, s.n), 0
        strata_row(s, s.stride)[stratum] = find_centre(s, first, end, centre)
        for axis in range(s.n_components):
            strata_row(s, axis)[stratum] = centre[axis]
        for slot in range(first, end):
            charge += charges[s.point_at[slot]]
        strata_row(s, s.stride + 1)[stratum] = charge
        resample(s, charges, first, end, charge / (end - first), uniform(~s.sampler.key, stratum))


cdef inline void resample(
    State* s, const float* charges, Py_ssize_t first, Py_ssize_t end, double step, float offset
) noexcept nogil:
    """List these slots' points in proportion to their charges, by systematic resampling."""
    cdef Py_ssize_t entry, slot = first
    cdef double passed = charges[s.point_at[slot]]
    for entry in range(first, end):
        while passed <= (entry - first + <double>offset) * step and slot < end - 1:
            slot += 1
            passed += charges[s.point_at[slot]]
        s.sampler.by_charge[entry] = s.point_at[slot]


cdef float weigh_strata(
    State* s, const float* centre, float variance, float* importances
) noexcept nogil:
    """Write each stratum's importance to a cloud of points, and return their sum."""
    cdef Py_ssize_t first, axis
    cdef vec square, gap, importance, sums = splat(0)
    for first from 0 <= first < s.sampler.padded_strata by LANES:
        square = load(strata_row(s, s.stride) + first) + splat(1 + variance)
        for axis in range(s.n_components):
            gap = load(strata_row(s, axis) + first) - splat(centre[axis])
            square = muladd(gap, gap, square)
        # It is charge / (1 + mean squared distance)², which serves the Gaussian kernel too.
        importance = load(strata_row(s, s.stride + 1) + first) / (square * square)
        store(importances + first, importance)
        sums = sums + importance
    return total(sums)


cdef Py_ssize_t draw_sources(
    State* s, const float* charges, const float* centre, float variance, float offset,
    float* importances,  # scratch
    Source* sources,  # OUT
) noexcept nogil:
    """Draw about `n_sources` for a cloud of points, by systematic sampling. Return their number."""
    cdef Py_ssize_t stratum, first, size, slot, count = 0, budget = s.sampler.n_sources
    cdef Py_ssize_t n_strata = (s.n - 1) // s.sampler.stratum_size + 1
    cdef float mass = weigh_strata(s, centre, variance, importances)
    cdef float factor = (1 - UNIFORM_SHARE) * budget / mass, expected, inverse
    cdef float least = s.n if s.n <= budget else UNIFORM_SHARE * budget / n_strata
    if not (0 < mass < FLT_MAX and factor < FLT_MAX):  # The map has run away.
        memset(importances, 0, 4 * n_strata)
        factor = 0
    for stratum in range(n_strata):
        expected = least + factor * importances[stratum]
        if offset >= expected and expected < 1:
            offset -= expected
            continue
        first = stratum * s.sampler.stratum_size
        size = min(s.sampler.stratum_size, s.n - first)
        if expected >= size:
            for slot in range(first, first + size):
                sources[count] = Source(s.point_at[slot], charges[s.point_at[slot]])
                count += 1
            continue
        inverse = 1 / expected
        while offset < expected:
            slot = first + min(size - 1, <Py_ssize_t>(offset * inverse * size))
            sources[count] = Source(
                s.sampler.by_charge[slot], inverse * strata_row(s, s.stride + 1)[stratum]
            )
            count += 1
            offset += 1
        offset -= expected
    return count
