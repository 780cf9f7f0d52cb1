# The two matrix products that train a path of the Huffman tree on several vectors. Both take two
# vectors at a time, in tiles that fill sixteen registers. Each prefetches a few `coming` rows as it
# goes along its own: a burst of prefetches would wait for memory with nothing to compute meanwhile.

from skw2v._runtime.simd cimport (
    LANES, inlined_void, load, load_once, muladd, prefetch, prefetch_to_write, settled, splat,
    store, vec,
)


cdef enum:
    MAX_WIDTH = 7  # SIMD vectors of a row in a tile
    NODES_AT_ONCE = 6

cdef struct Path:
    float** nodes
    const float* signs
    Py_ssize_t length
    Py_ssize_t n_top  # the first nodes, which are frozen
    float** coming_end  # The nodes of a path that will be trained soon end here.

cdef struct PathUpdate:
    float* vectors[2]
    float* results[2]
    const float* coming[4]  # for each vector, a later one and a later result
    float** nodes
    Py_ssize_t length
    Py_ssize_t n_top
    const float* gradients  # [node, vector]
    Py_ssize_t m  # from a node's gradients to the next one's
    float** top_sums  # where the top nodes' updates go, if the first vector stands for all m
    float* squares  # LANES numbers, which then gain that vector's squared norm


cdef inline inlined_void score_tile(
    Py_ssize_t dim, float** vectors, float** nodes, float** coming, float* sums, Py_ssize_t m,
    const int n_vectors, const int n_nodes,
) noexcept nogil:
    cdef vec tile[NODES_AT_ONCE][2]
    cdef vec[2] h
    cdef vec u
    cdef const float* left[2]
    cdef const float* right[NODES_AT_ONCE]
    cdef const float* first = coming[0]
    cdef const float* second = coming[1]
    cdef Py_ssize_t j
    cdef int i, k
    for i in range(n_vectors):
        left[i] = vectors[i]
    for k in range(n_nodes):
        right[k] = nodes[k]
        tile[k][0] = tile[k][1] = splat(0)
    for j from 0 <= j < dim by LANES:
        prefetch_to_write(first + j)
        prefetch_to_write(second + j)
        for i in range(n_vectors):
            h[i] = load_once(left[i] + j)
        for k in range(n_nodes):
            u = load_once(right[k] + j) if n_vectors > 1 else load(right[k] + j)
            for i in range(n_vectors):
                tile[k][i] = muladd(h[i], u, tile[k][i])
    for k in range(n_nodes):
        for i in range(n_vectors):
            store(sums + (k * m + i) * LANES, tile[k][i])


cdef inline inlined_void score_path(
    Py_ssize_t dim, float** vectors, const int n_vectors, Path* path, float* sums, Py_ssize_t m
) noexcept nogil:
    """Set sums[k * m + i] to a vector that adds up to the score of vectors[i] at node k."""
    cdef float** nodes = path.nodes
    cdef Py_ssize_t n_left = path.length, n
    while n_left:
        n = n_left
        if n > NODES_AT_ONCE:  # A narrow last tile would wait on its few sums.
            n = min(<Py_ssize_t>NODES_AT_ONCE, (n + 1) >> 1)
        # The deepest nodes are the least likely to be in a cache.
        path.coming_end = max(path.coming_end - 2, path.nodes)
        if n == 6:
            score_tile(dim, vectors, nodes, path.coming_end, sums, m, n_vectors, 6)
        elif n == 5:
            score_tile(dim, vectors, nodes, path.coming_end, sums, m, n_vectors, 5)
        elif n == 4:
            score_tile(dim, vectors, nodes, path.coming_end, sums, m, n_vectors, 4)
        elif n == 3:
            score_tile(dim, vectors, nodes, path.coming_end, sums, m, n_vectors, 3)
        else:
            n = 1
            score_tile(dim, vectors, nodes, path.coming_end, sums, m, n_vectors, 1)
        nodes, sums, n_left = nodes + n, sums + n * m * LANES, n_left - n


cdef inline inlined_void update_tile(
    const PathUpdate* x, Py_ssize_t j, const int n_vectors, const int width
) noexcept nogil:
    cdef vec h[2][MAX_WIDTH]
    cdef vec deltas[2][MAX_WIDTH]
    cdef vec[2] g
    cdef vec u
    cdef const float* gradients = x.gradients
    cdef float* next_row = x.nodes[x.n_top]
    cdef float* row
    cdef Py_ssize_t k
    cdef int i, v
    for v from 0 <= v < width * LANES by 16:
        for i in range(n_vectors):
            prefetch(x.coming[2 * i] + j + v)
            prefetch_to_write(x.coming[2 * i + 1] + j + v)
    for i in range(n_vectors):
        for v in range(width):
            h[i][v], deltas[i][v] = load_once(x.vectors[i] + j + v * LANES), splat(0)
    for k in range(x.n_top):
        row = settled(x.nodes[k] + j)
        for i in range(n_vectors):
            g[i] = splat(gradients[i])
        for v in range(width):
            u = load_once(row + v * LANES) if n_vectors > 1 else load(row + v * LANES)
            for i in range(n_vectors):
                deltas[i][v] = muladd(g[i], u, deltas[i][v])
        gradients += x.m
    for k in range(x.n_top, x.length):
        row, next_row = settled(next_row + j), x.nodes[k + 1]  # Addresses are loaded before stores.
        for i in range(n_vectors):
            g[i] = splat(gradients[i])
        for v in range(width):
            u = load_once(row + v * LANES)
            for i in range(n_vectors):
                deltas[i][v] = muladd(g[i], u, deltas[i][v])
                u = muladd(g[i], h[i][v], u)
            store(row + v * LANES, u)
        gradients += x.m
    for i in range(n_vectors):
        for v in range(width):
            store(x.results[i] + j + v * LANES, deltas[i][v])
    if not x.top_sums:
        return
    u = load(x.squares)
    for v in range(width):
        u = muladd(h[0][v], h[0][v], u)
        if n_vectors > 1:
            h[0][v] = splat(x.m) * h[0][v]
    store(x.squares, u)
    next_row = x.top_sums[0]
    for k in range(x.n_top):
        row, next_row, g[0] = settled(next_row + j), x.top_sums[k + 1], splat(x.gradients[k * x.m])
        for v in range(width):
            store(row + v * LANES, muladd(g[0], h[0][v], load(row + v * LANES)))


cdef inline inlined_void update_path(
    Py_ssize_t dim, PathUpdate x, const int n_vectors
) noexcept nogil:
    """For each vector h in turn: its result is Σ g u, and then each node u gains g h."""
    cdef Py_ssize_t j = 0
    if n_vectors == 1:
        while j + MAX_WIDTH * LANES <= dim:
            update_tile(&x, j, 1, MAX_WIDTH)
            j += MAX_WIDTH * LANES
        if j + 6 * LANES == dim:
            update_tile(&x, j, 1, 6)
            return
    while j + 3 * LANES <= dim:
        update_tile(&x, j, n_vectors, 3)
        j += 3 * LANES
    if j + 2 * LANES == dim:
        update_tile(&x, j, n_vectors, 2)
    elif j < dim:
        update_tile(&x, j, n_vectors, 1)
