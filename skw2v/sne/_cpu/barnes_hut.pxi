# Repulsion in O(n log n): the Barnes-Hut approximation, laid out for SIMD.
#
# The slots are in k-d tree order, so a cell is a run of 4^level slots and the tree needs no
# pointers. The four children of a cell share a block, field by field, and are tested at once. The
# cells are numbered 4 × block + child, and the children of cell c are in block c + 1. GROUP
# adjacent points share one traversal, which lists cells. Each listed cell then repels those points
# in the lanes of a vector.

cdef enum:  # Where a block holds each field. The centre of charge comes first, axis by axis.
    CHARGE = 12
    RADIUS = 16  # of a ball about the centre that holds the cell's points; -1 with no charge
    VARIANCE = 20  # the mean squared distance of the charge from the centre
    NET_CHARGE = 24  # the charge, corrected for the variance
    SOFTENING = 28  # what replaces the output kernel's constant 1, to correct for the variance
    BLOCK = 32


cdef void split_slots(
    const float* points, int stride, uint64_t* keys, Py_ssize_t n, Py_ssize_t leaf
) noexcept nogil:
    """Halve keys (a point in each low half) along the widest axis, down to runs of `leaf`."""
    cdef Py_ssize_t i, left, step
    cdef int axis, widest
    cdef float low, high, value, extent
    cdef uint32_t bits, point
    while n > leaf:
        widest, extent, step = 0, -1, 1 + (n - 1) // 32
        for axis in range(stride):
            low, high, i = FLT_MAX, -FLT_MAX, 0
            while i < n:
                value = points[<Py_ssize_t><uint32_t>keys[i] * stride + axis]
                low, high, i = min(low, value), max(high, value), i + step
            widest = axis if high - low > extent else widest
            extent = max(extent, high - low)
        for i in range(n):
            point = <uint32_t>keys[i]
            memcpy(&bits, points + <Py_ssize_t>point * stride + widest, 4)
            bits ^= <uint32_t>(<int32_t>bits >> 31) | 0x80000000U  # Now they sort as the floats do.
            keys[i] = <uint64_t>bits << 32 | point
        left = leaf
        while 2 * left < n:
            left *= 2
        move_least_first(keys, n, left)
        split_slots(points, stride, keys, left, leaf)
        keys += left
        n -= left


cdef inline float* cell_at(State* s, int level, Py_ssize_t index) noexcept nogil:
    """Return the first field of a level's cell. Level 0 is the points."""
    cdef Py_ssize_t first_block = ((<Py_ssize_t>1 << 2 * (s.depth - 1 - level)) - 1) // 3
    return s.cells + BLOCK * (first_block + (index >> 2)) + (index & 3)


cdef void clear_cells(State* s) noexcept nogil:
    """Mark every cell as empty. Those beyond the last slot stay so."""
    cdef Py_ssize_t block
    for block in range((<Py_ssize_t>1 << 2 * s.depth) // 3):
        store_quad(s.cells + BLOCK * block + RADIUS, splat_quad(-1))


cdef void load_leaves(
    State* s, const float* charges, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t slot, point
    cdef float* leaves = cell_at(s, 0, 0)
    cdef float* cell
    for slot in range(start, stop):
        point = s.point_at[slot]
        prefetch(s.points + s.point_at[min(slot + 24, stop - 1)] * s.stride)
        cell = leaves + BLOCK * (slot >> 2) + (slot & 3)
        cell[0] = s.points[point * s.stride]
        cell[4] = s.points[point * s.stride + 1]
        if s.stride > 2:
            cell[8] = s.points[point * s.stride + 2]
        cell[CHARGE] = cell[NET_CHARGE] = charges[point] if slot < s.n else 0
        cell[RADIUS] = 0 if cell[CHARGE] > 0 else -1
        cell[SOFTENING] = 1


cdef void merge_levels(
    State* s, int first_level, int end_level, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Compute, from their children, the cells of these levels that cover slots start to stop."""
    cdef int level
    cdef Py_ssize_t index
    for level in range(first_level, min(end_level, s.depth)):
        for index in range(start >> 2 * level, ((stop - 1) >> 2 * level) + 1):
            merge_children(s, cell_at(s, level - 1, 4 * index), cell_at(s, level, index))


cdef inline void merge_children(State* s, const float* children, float* cell) noexcept nogil:
    cdef int axis
    cdef quad charges = load_quad(children + CHARGE), squares = splat_quad(0), gaps
    cdef float charge = quad_total(charges), variance, softening, typical
    cdef quad shares = charges * splat_quad(1 / max(charge, <float>1e-30))
    for axis in range(min(s.stride, 3)):
        gaps = load_quad(children + 4 * axis)
        cell[4 * axis] = quad_total(shares * gaps)
        gaps = gaps - splat_quad(cell[4 * axis])
        squares = squares + gaps * gaps
    variance = quad_total(shares * (squares + load_quad(children + VARIANCE)))
    cell[RADIUS] = greatest_where(root_quad(squares) + load_quad(children + RADIUS), charges)
    cell[VARIANCE] = variance
    cell[CHARGE] = cell[NET_CHARGE] = charge
    if s.kernel == GAUSSIAN:
        # A round Gaussian cloud of charge acts exactly as one point with a wider kernel.
        softening = s.n_components / (s.n_components + 2 * variance)
        cell[SOFTENING] = softening
        cell[NET_CHARGE] *= (
            softening if s.n_components == 2 else powf(softening, 0.5 * s.n_components)
        )
    else:
        # To second order, a round cloud acts as one point whose squared distance is shifted by
        # a multiple of the variance. Without this, every far cell would repel too weakly. The
        # multiple depends on the distance, so take the one at which such a cell is mostly used.
        typical = max(<float>0, (2 * cell[RADIUS] * cell[RADIUS] - s.tiny_radius_sq) / s.theta_sq)
        softening = 1 + 2 * (1 - (s.dof + 2) * typical / (s.dof + typical)) / s.n_components
        cell[SOFTENING] = 1 + max(softening, <float>-2) * variance / s.dof


cdef Py_ssize_t list_cells(
    LowDims* space, State* s, const float* targets, int32_t* opened, int32_t* listed
) noexcept nogil:
    """List the largest cells that count as points from anywhere in the box of the targets."""
    cdef int axis, i, n_blocks, n_vectors, dims = 2 if LowDims is TwoD else 3
    cdef vec middle[3]
    cdef vec half[3]
    cdef vec gap, square, radius, theta_sq = splat(s.theta_sq)
    cdef vec tiny_radius_sq = splat(s.tiny_radius_sq), cutoff = splat(s.cutoff)
    cdef bint has_cutoff = s.kernel == GAUSSIAN
    cdef float low, high
    cdef const float* cells = s.cells
    cdef const int32_t* blocks
    cdef int32_t* opened_end = opened + 1
    cdef int32_t* listed_end = listed
    cdef unsigned in_range, is_small, in_last
    cdef unsigned to_open[64]
    cdef unsigned to_list[64]
    for axis in range(dims):
        find_range(targets + GROUP * axis, &low, &high)
        middle[axis], half[axis] = splat((low + high) / 2), splat((high - low) / 2)
    opened[0] = 0
    while opened < opened_end:
        # Test first and append after, so that no test waits to learn where the last one wrote.
        n_blocks = min(opened_end - opened, 64)
        n_vectors = (n_blocks + QUADS - 1) // QUADS
        memset(opened_end, 0, 4 * QUADS)
        for i in range(n_vectors):
            blocks = opened + QUADS * i
            for axis in range(dims):
                gap = vabs(quads_at(cells + 4 * axis, BLOCK, blocks) - middle[axis])
                gap = vmax(gap - half[axis], splat(0))
                square = muladd(gap, gap, square) if axis else gap * gap
            radius = quads_at(cells + RADIUS, BLOCK, blocks)
            in_range = lanes_at_most(splat(0), radius)
            if has_cutoff:
                in_range &= lanes_at_most(square, (radius + cutoff) * (radius + cutoff))
            is_small = lanes_at_most(radius * radius, muladd(theta_sq, square, tiny_radius_sq))
            # A single point has no children to open, even at a distance that is NaN.
            to_open[i] = in_range & ~is_small & ~lanes_at_most(radius, splat(0))
            to_list[i] = in_range & is_small
        in_last = (1U << 4 * (n_blocks - QUADS * (n_vectors - 1))) - 1
        to_open[n_vectors - 1] &= in_last
        to_list[n_vectors - 1] &= in_last
        for i in range(n_vectors):
            opened_end = append_lanes(opened_end, opened + QUADS * i, 4, 1, to_open[i])
            listed_end = append_lanes(listed_end, opened + QUADS * i, BLOCK, 0, to_list[i])
        opened += n_blocks
    return listed_end - listed


cdef inline void find_range(const float* values, float* low, float* high) noexcept nogil:
    """Find the least and the greatest of GROUP values."""
    cdef quad lows = load_quad(values), highs = lows
    cdef int i
    for i in range(1, GROUP // 4):
        lows = least_quad(lows, load_quad(values + 4 * i))
        highs = greatest_quad(highs, load_quad(values + 4 * i))
    low[0], high[0] = -quad_max(-lows), quad_max(highs)


cdef void barnes_hut_repulsion(
    LowDims* space,
    Kernel* kernel,
    State* s,
    const float* targets,  # GROUP points, axis by axis
    int32_t* scratch,
    float* sums,  # OUT: Σ charge × w × slope × Δ axis by axis, then Σ charge × w
) noexcept nogil:
    cdef int axis, side, part, dims = 2 if LowDims is TwoD else 3
    cdef int32_t* listed = scratch + s.padded
    cdef Py_ssize_t entry, n_listed = list_cells(space, s, targets, scratch, listed)
    cdef const float* cells = s.cells
    cdef const float* cell
    cdef vec here[2][3]
    cdef vec forces[2][3]
    cdef vec densities[2]
    cdef vec gaps[3]
    cdef vec square, push, slope
    cdef float dof = s.dof
    for part in range(GROUP // (2 * LANES)):
        for side in range(2):
            densities[side] = splat(0)
            for axis in range(dims):
                here[side][axis] = load(targets + GROUP * axis + LANES * (2 * part + side))
                forces[side][axis] = splat(0)
        for entry in range(n_listed):
            cell = cells + listed[entry]
            for side in range(2):
                square = splat(cell[SOFTENING]) if Kernel is Cauchy else splat(0)
                for axis in range(dims):
                    gaps[axis] = here[side][axis] - splat(cell[4 * axis])
                    square = muladd(gaps[axis], gaps[axis], square)
                if Kernel is Cauchy:
                    push = slope = fast_reciprocal(square)
                elif Kernel is Student:
                    slope = splat(1) / muladd(square, splat(1 / dof), splat(cell[SOFTENING]))
                    push = student_weight(slope, dof)
                else:
                    slope = splat(cell[SOFTENING])
                    push = clipped_exp(-slope * square)
                push = push * splat(cell[NET_CHARGE])
                densities[side] = densities[side] + push
                push = push * slope
                for axis in range(dims):
                    forces[side][axis] = muladd(push, gaps[axis], forces[side][axis])
        for side in range(2):
            store(sums + GROUP * 3 + LANES * (2 * part + side), densities[side])
            for axis in range(dims):
                store(sums + GROUP * axis + LANES * (2 * part + side), forces[side][axis])
