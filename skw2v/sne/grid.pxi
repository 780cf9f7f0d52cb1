# Repulsion in a dense map, in O(n): charges are spread on a grid by cubic B-splines, convolved
# with the kernel, and read back. convolution.py takes the middle step for Student's kernel.

cdef enum:
    MOST_SHEETS = 8  # copies of the grid, each of which takes the charges of some points
    REACH = 9  # of the blur, in nodes


cdef struct Footing:  # The 4 nodes per axis that a point touches.
    Py_ssize_t first
    float weights[3][4]
    float slopes[3][4]  # of the weights, per node spacing


cdef void lay_grid(State* s, Py_ssize_t most_sheets) noexcept nogil:
    """Cover the points. If they have outgrown the grid's room, stretch its spacing."""
    cdef Grid* g = &s.grid
    cdef Py_ssize_t point, axis
    cdef float low, high
    cdef double n_nodes
    cdef float extents[3]
    for axis in range(s.n_components):
        low, high = 1e10, -1e10
        for point in range(s.n):
            low = min(low, s.points[point * s.width + axis])
            high = max(high, s.points[point * s.width + axis])
        g.origin[axis], extents[axis] = low, high - low if 0 < high - low < 1e10 else 0
    g.spacing = g.least_spacing
    while True:
        n_nodes = 1
        for axis in range(3):
            g.sizes[axis] = 1
            if axis < s.n_components:
                g.sizes[axis] = <Py_ssize_t>(extents[axis] / g.spacing) + 5
            n_nodes *= g.sizes[axis]
        if 2 * n_nodes <= g.room:
            break
        g.spacing *= 1.1
    g.n_nodes = <Py_ssize_t>n_nodes
    g.n_sheets = min(most_sheets, g.room // g.n_nodes, 2 + s.n // g.n_nodes)


cdef inline void find_footing(State* s, int dims, Py_ssize_t point, Footing* out) noexcept nogil:
    cdef Grid* g = &s.grid
    cdef Py_ssize_t axis, node, stride = 1
    cdef float place
    cdef quad t, cubes, squares, lines
    out.first = 0
    for axis in range(dims):
        place = (s.points[point * s.width + axis] - g.origin[axis]) / g.spacing
        place = place if 0 < place < g.sizes[axis] - 3 else 0  # NaN must stay on the grid too.
        node = <Py_ssize_t>place
        out.first += stride * node
        stride *= g.sizes[axis]
        t = splat_quad(place - node)
        cubes = quad_of(-1.0 / 6, 0.5, -0.5, 1.0 / 6) * t
        squares, lines = quad_of(0.5, -1, 0.5, 0), quad_of(-0.5, 0, 0.5, 0)
        store_quad(
            out.weights[axis],
            ((cubes + squares) * t + lines) * t + quad_of(1.0 / 6, 2.0 / 3, 1.0 / 6, 0),
        )
        store_quad(out.slopes[axis], (splat_quad(3) * cubes + squares + squares) * t + lines)
    for axis in range(dims, 3):
        out.weights[axis][0], out.slopes[axis][0] = 1, 0


cdef void spread_charges(State* s, const float* charges, Py_ssize_t sheet) noexcept nogil:
    cdef float* nodes = s.grid.nodes + sheet * s.grid.n_nodes
    cdef Py_ssize_t point
    memset(nodes, 0, 4 * s.grid.n_nodes)
    for point in range(s.n * sheet // s.grid.n_sheets, s.n * (sheet + 1) // s.grid.n_sheets):
        if s.n_components == 2:
            spread_charge(s, 2, point, charges[point], nodes)
        else:
            spread_charge(s, s.n_components, point, charges[point], nodes)


cdef inline void spread_charge(
    State* s, int dims, Py_ssize_t point, float charge, float* nodes
) noexcept nogil:
    cdef Footing footing
    cdef Py_ssize_t y, z
    cdef float* row
    cdef quad share
    find_footing(s, dims, point, &footing)
    for z in range(4 if dims > 2 else 1):
        share = load_quad(footing.weights[0]) * splat_quad(charge * footing.weights[2][z])
        for y in range(4 if dims > 1 else 1):
            row = nodes + footing.first + (z * s.grid.sizes[1] + y) * s.grid.sizes[0]
            store_quad(row, load_quad(row) + share * splat_quad(footing.weights[1][y]))


cdef void add_sheets(Grid* g) noexcept nogil:
    cdef Py_ssize_t sheet
    for sheet in range(1, g.n_sheets):
        add_multiple(g.nodes, g.nodes + sheet * g.n_nodes, 1, g.n_nodes)
    g.densities = g.nodes


cdef void blur_grid(State* s) noexcept nogil:
    """Convolve with the Gaussian kernel, one axis at a time.

    Its variance is 1/2, of which spreading and reading each supply spacing² / 3.
    """
    cdef Grid* g = &s.grid
    cdef float* source = g.nodes
    cdef float* target = g.nodes + g.n_nodes
    cdef float variance = max(0.1, 0.5 - 2 * g.spacing * g.spacing / 3)
    cdef float taps[REACH + 1]
    cdef Py_ssize_t axis, block, tap, length, gap, start, stride = 1
    for tap in range(REACH + 1):
        taps[tap] = expf(-(tap * g.spacing) ** 2 / (2 * variance)) / sqrtf(2 * variance)
    for axis in range(s.n_components):
        length = stride * g.sizes[axis]
        memset(target, 0, 4 * g.n_nodes)
        for block in range(g.n_nodes // length):
            start = block * length
            add_multiple(target + start, source + start, taps[0], length)
            for tap in range(1, REACH + 1):
                gap = min(tap * stride, length)
                add_multiple(target + start, source + start + gap, taps[tap], length - gap)
                add_multiple(target + start + gap, source + start, taps[tap], length - gap)
        source, target, stride = target, source, length
    g.densities = source


cdef inline void add_multiple(
    float* target, const float* source, float factor, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        target[i] += factor * source[i]


cdef void read_grid(State* s, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Add to the repulsion of these points, and write their densities."""
    cdef Py_ssize_t point
    for point in range(start, stop):
        if s.n_components == 2:
            read_point(s, 2, point)
        else:
            read_point(s, s.n_components, point)


cdef inline void read_point(State* s, int dims, Py_ssize_t point) noexcept nogil:
    cdef Grid* g = &s.grid
    cdef Footing f
    cdef Py_ssize_t y, z
    cdef quad row, level = splat_quad(0), along_y = level, along_z = level
    cdef float* push = s.repulsion + point * s.width
    cdef float factor = -0.5 / g.spacing  # The repulsion is -1/2 of the density's gradient.
    find_footing(s, dims, point, &f)
    for z in range(4 if dims > 2 else 1):
        for y in range(4 if dims > 1 else 1):
            row = load_quad(g.densities + f.first + (z * g.sizes[1] + y) * g.sizes[0])
            level = level + row * splat_quad(f.weights[1][y] * f.weights[2][z])
            along_y = along_y + row * splat_quad(f.slopes[1][y] * f.weights[2][z])
            along_z = along_z + row * splat_quad(f.weights[1][y] * f.slopes[2][z])
    s.densities[point] = quad_total(level * load_quad(f.weights[0]))
    push[0] += factor * quad_total(level * load_quad(f.slopes[0]))
    push[1] += factor * quad_total(along_y * load_quad(f.weights[0]))
    if dims > 2:
        push[2] += factor * quad_total(along_z * load_quad(f.weights[0]))
