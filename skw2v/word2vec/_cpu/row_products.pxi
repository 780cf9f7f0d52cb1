# Products of a vector with rows that lie anywhere in memory. Each is taken a block of columns at a
# time, with as many SIMD vectors in a block as sixteen registers have room for.

from skw2v._runtime.simd cimport (
    LANES, inlined_void, load, load_once, muladd, prefetch, prefetch_to_write, settled, splat,
    store, vec,
)


cdef enum:
    MAX_VECTORS = 13  # in a block of columns
    ROWS_AHEAD = 32  # scores between the prefetch of a row and its use

cdef enum Product:
    SCORE  # values[i] = LANES numbers that add up to vector · rows[i]
    UPDATE  # vector += Σ values[i] rows[i], and rows[i] += values[i] vector

cdef struct Operands:
    float* vector
    float** rows
    Py_ssize_t n_rows
    float* values


cdef inline void prefetch_row(const float* row, Py_ssize_t dim) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(0, dim, 16):
        prefetch_to_write(row + j)


cdef inline inlined_void score_columns(
    const Operands* x, Py_ssize_t j, const int n_vectors
) noexcept nogil:
    cdef vec[MAX_VECTORS] h
    cdef vec[2] halves
    cdef const float* row
    cdef const float* coming
    cdef Py_ssize_t i
    cdef int k
    for k in range(n_vectors):
        h[k] = load_once(x.vector + j + k * LANES)
    for i in range(x.n_rows):
        halves[0] = load(x.values + i * LANES) if j else splat(0)
        halves[1] = splat(0)
        row, coming = settled(x.rows[i] + j), settled(x.rows[i + ROWS_AHEAD] + j)
        for k in range(n_vectors):
            if k * LANES % 16 == 0:
                prefetch(coming + k * LANES)
            halves[k % 2] = muladd(h[k], load(row + k * LANES), halves[k % 2])
        store(x.values + i * LANES, halves[0] + halves[1])


cdef inline inlined_void update_columns(
    const Operands* x, Py_ssize_t j, const int n_vectors
) noexcept nogil:
    cdef vec[MAX_VECTORS] delta
    cdef vec g, u
    cdef float* vector = settled(x.vector + j)
    cdef float* coming = x.rows[0]
    cdef float* row
    cdef Py_ssize_t i
    cdef int k
    for k in range(n_vectors):
        delta[k] = splat(0)
    for i in range(x.n_rows):
        row, coming = settled(coming + j), x.rows[i + 1]  # Addresses are loaded ahead of stores.
        g = splat(x.values[i])
        for k in range(n_vectors):
            u = load_once(row + k * LANES)
            delta[k] = muladd(g, u, delta[k])
            store(row + k * LANES, muladd(g, load(vector + k * LANES), u))
    for k in range(n_vectors):
        store(vector + k * LANES, load(vector + k * LANES) + delta[k])


cdef inline inlined_void take_columns(
    const Product product, const Operands* x, Py_ssize_t j, const int n_vectors
) noexcept nogil:
    if product == SCORE:
        score_columns(x, j, n_vectors)
    else:
        update_columns(x, j, n_vectors)


cdef inline inlined_void multiply(const Product product, Py_ssize_t dim, Operands x) noexcept nogil:
    """Take a product over all columns. Each size of block is compiled apart, to use registers."""
    cdef Py_ssize_t j = 0, n
    while j < dim:
        n = <size_t>(dim - j) // LANES
        if n > MAX_VECTORS:  # A narrow last block would wait on its few sums.
            n = min(<Py_ssize_t>MAX_VECTORS, (n + 1) >> 1)
        if n == 13:
            take_columns(product, &x, j, 13)
        elif n == 12:
            take_columns(product, &x, j, 12)
        elif n == 11:
            take_columns(product, &x, j, 11)
        elif n == 10:
            take_columns(product, &x, j, 10)
        elif n == 9:
            take_columns(product, &x, j, 9)
        elif n == 8:
            take_columns(product, &x, j, 8)
        elif n == 7:
            take_columns(product, &x, j, 7)
        elif n == 6:
            take_columns(product, &x, j, 6)
        elif n == 5:
            take_columns(product, &x, j, 5)
        elif n == 4:
            take_columns(product, &x, j, 4)
        elif n == 3:
            take_columns(product, &x, j, 3)
        elif n == 2:
            take_columns(product, &x, j, 2)
        else:
            take_columns(product, &x, j, 1)
        j += n * LANES


cdef inline void add_row(
    Py_ssize_t dim, float scale, const float* change, float* row
) noexcept nogil:
    cdef Py_ssize_t j
    for j from 0 <= j < dim by LANES:
        store(row + j, muladd(splat(scale), load(change + j), load(row + j)))
