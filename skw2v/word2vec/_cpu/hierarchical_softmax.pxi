# Hierarchical softmax: P(target) is the product of one binary classification at each inner node on
# its path from the root of the Huffman tree. An output row belongs to a node, and not to a word.
#
# On many threads, an output partition is a subtree. Every path also crosses the top of the tree,
# whose nodes no partition can own. They are frozen during a batch: each partition sums its
# gradients for them, and `update_top` applies those sums afterwards.

from libc.stdint cimport int32_t
from libc.string cimport memset

from skw2v._runtime.simd cimport LANES, inlined_void, load, muladd, prefetch, splat, store


cdef enum:
    PATHS_AHEAD = 2  # between the prefetch of a path's nodes and their use
    RESULTS_AHEAD = 4  # the same for the rows that take gradients


cdef inline Py_ssize_t list_path(
    const Model* model, Scratch* scratch, Py_ssize_t n, int32_t word
) noexcept nogil:
    """List a word's nodes and labels after the n listed rows, and give their new number."""
    cdef const int32_t* steps = model.paths + model.path_bounds[word]
    cdef Py_ssize_t length = model.path_bounds[word + 1] - model.path_bounds[word], i
    cdef float** rows = scratch.rows + n
    cdef float* signs = scratch.signs + n
    cdef float* nodes = model.outputs
    cdef Py_ssize_t stride = model.stride
    for i in range(length):
        rows[i] = nodes + (steps[i] >> 1) * stride
        signs[i] = 1 - 2 * (steps[i] & 1)
    return n + length


cdef inline void list_paths(
    const Model* model, Scratch* scratch, const Pair* pairs, Py_ssize_t n_pairs, Py_ssize_t* bounds
) noexcept nogil:
    """List pair i's nodes from bounds[i] on. Each loop fetches what the next one reads."""
    cdef Py_ssize_t i
    for i in range(n_pairs):
        prefetch(model.paths + model.path_bounds[pairs[i].target])
        prefetch(model.paths + model.path_bounds[pairs[i].target + 1] - 1)
    bounds[0] = 0
    for i in range(n_pairs):
        bounds[i + 1] = list_path(model, scratch, bounds[i], pairs[i].target)


cdef inline Path listed_path(
    const Model* model, const Scratch* scratch, const Py_ssize_t* bounds, Py_ssize_t i,
    Py_ssize_t n_paths, int partition,
) noexcept nogil:
    return Path(
        scratch.rows + bounds[i], scratch.signs + bounds[i], bounds[i + 1] - bounds[i],
        model.top_depths[partition], scratch.rows + bounds[min(i + 1 + PATHS_AHEAD, n_paths)],
    )


cdef inline inlined_void train_path(
    const Model* model, Scratch* scratch, float rate, Path path, float** vectors, float** results,
    Py_ssize_t m, double* loss, float* squares,
) noexcept nogil:
    """Train a path on m vectors, and put their gradients in `results`. Add to the `loss`.

    All are scored first, and then each updates the nodes in turn. The top nodes average a whole
    batch's gradients, so a sample serves them: that of the first vector, times m. `squares` gains
    its squared norm as often. The rows that follow in the two lists are prefetched.
    """
    cdef Py_ssize_t n = path.length, i, k
    cdef float[LANES] square
    cdef const float* signs = path.signs
    cdef PathUpdate x
    for i from 0 <= i < m - 1 by 2:
        score_path(model.dim, vectors + i, 2, &path, scratch.sums + i * LANES, m)
    if m % 2:
        score_path(model.dim, vectors + m - 1, 1, &path, scratch.sums + (m - 1) * LANES, m)
    finish_scores(scratch, m * n)
    if m > 1:
        signs = scratch.score_signs
        for k in range(n):
            for i from 0 <= i < MAX_CONTEXTS by LANES:
                store(scratch.score_signs + k * m + i, splat(path.signs[k]))
    loss[0] += logistic(scratch.values, signs, m * n, rate)
    clip_nodes(scratch.values, n, m, rate)
    store(square, splat(0))
    x.nodes, x.length, x.n_top, x.m, x.squares = path.nodes, n, path.n_top, m, square
    for i from 0 <= i < m by 2:
        x.gradients, x.top_sums = scratch.values + i, NULL if i else scratch.top_sums
        for k in range(2):
            x.vectors[k], x.results[k] = vectors[i + k], results[i + k]
            x.coming[2 * k] = vectors[i + k + AHEAD]
            x.coming[2 * k + 1] = results[i + k + RESULTS_AHEAD]
        if i + 1 < m:
            update_path(model.dim, x, 2)
        else:
            update_path(model.dim, x, 1)
    store(squares, muladd(splat(m), load(square), load(squares)))


cdef inline float* top_sum(
    const Model* model, const Shared* shared, int partition, Py_ssize_t depth
) noexcept nogil:
    """A partition's summed gradients for the top node that it has at `depth`."""
    return shared.top_sums + (partition * model.n_partitions + depth) * model.stride


cdef inline void clear_top_sums(
    const Model* model, Shared* shared, Scratch* scratch, int partition
) noexcept nogil:
    cdef Py_ssize_t depth
    shared.top_squares[16 * partition] = 0
    for depth in range(model.top_depths[partition]):
        scratch.top_sums[depth] = top_sum(model, shared, partition, depth)
        memset(scratch.top_sums[depth], 0, model.dim * sizeof(float))


cdef inline void update_top(
    const Model* model, const Shared* shared, float rate, int index
) noexcept nogil:
    """Apply a batch's gradients to one of the top's n_partitions - 1 nodes."""
    cdef Py_ssize_t node = model.top_nodes[index]
    cdef const float* sums[MAX_PARTITIONS]
    cdef Py_ssize_t n = 0, i
    cdef int partition, depth
    cdef float squares = 0
    for partition in range(model.n_partitions):
        depth = model.top_places[index * model.n_partitions + partition]
        if depth >= 0:
            sums[n] = top_sum(model, shared, partition, depth)
            squares += shared.top_squares[16 * partition]
            n += 1
    for i in range(n):
        add_row(model.dim, top_scale(squares, rate), sums[i], model.outputs + node * model.stride)
