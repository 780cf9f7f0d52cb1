# Hierarchical softmax: P(target) is the product of one binary classification at each inner node on
# its path from the root of the Huffman tree. An output row belongs to a node, and not to a word.
#
# On many threads, an output partition is a subtree. Every path also crosses the top of the tree,
# whose nodes no partition can own. They are frozen during a batch: each partition sums its
# gradients for them, and `update_top` applies those sums afterwards.

from libc.stdint cimport int32_t
from libc.string cimport memset

from skw2v._runtime.simd cimport LANES, load, muladd, prefetch, splat, store, vec


cdef struct Path:
    float** nodes
    const float* signs
    Py_ssize_t length
    Py_ssize_t n_top  # the first nodes, whose gradients go to scratch.top_sums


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
    const Model* model, const Scratch* scratch, const Py_ssize_t* bounds, int partition
) noexcept nogil:
    return Path(
        scratch.rows + bounds[0], scratch.signs + bounds[0], bounds[1] - bounds[0],
        model.top_depths[partition],
    )


cdef inline float update_mean(
    const Model* model, Scratch* scratch, float rate, Path path, float* mean
) noexcept nogil:
    """Train a path on one vector, which is replaced by its gradient. Give the loss."""
    score_vector(model.dim, scratch, mean, path.nodes, path.length)
    cdef float loss = logistic(scratch.values, path.signs, path.length, rate)
    multiply(REPLACE, model.dim, Operands(
        mean, path.nodes, path.length, scratch.values, scratch.top_sums, path.n_top, 0, 0, NULL
    ))
    return loss


cdef inline void weigh_chosen(
    float* gradients, Py_ssize_t n_nodes, Py_ssize_t m, Py_ssize_t chosen
) noexcept nogil:
    """After n_nodes × m gradients, put the weight of the `chosen` vector in each one's update.

    Pair by pair, a node has taken g h from the window's earlier vectors by the time that a later
    one takes g times the node. So vector i gains Σ g[k, i] g[k, j] h[j] from each j before it, or
    from half of the others on average. The chosen vector stands for them all. Without this term,
    large vectors answer fewer analogies. The top nodes are frozen, and must not count in it.
    """
    cdef Py_ssize_t i, k
    cdef vec products
    for i from 0 <= i < m by LANES:
        products = splat(0)
        for k in range(n_nodes):
            products = muladd(
                load(gradients + k * m + i), splat(gradients[k * m + chosen]), products
            )
        store(gradients + n_nodes * m + i, splat(<float>0.5 * m) * products)
    gradients[n_nodes * m + chosen] = 0


cdef inline float update_contexts(
    const Model* model, Scratch* scratch, float rate, Path path, float** contexts, Py_ssize_t m,
    Py_ssize_t chosen, float* gradients,
) noexcept nogil:
    """Train a path on m vectors at once, in three matrix products, and give the loss.

    The vectors' own gradients go in m consecutive rows. Those that follow them in `contexts` are
    prefetched. The top nodes average a whole batch's gradients, so a sample serves them: that of
    the `chosen` vector, times m.
    """
    cdef float* results[MAX_CONTEXTS]
    cdef Py_ssize_t n = path.length, i, k
    cdef float* following
    cdef float loss
    for i in range(m):
        results[i] = gradients + i * model.stride
    for k in range(n):
        for i from 0 <= i < MAX_CONTEXTS by LANES:
            store(scratch.score_signs + k * m + i, splat(path.signs[k]))
    score_vectors(model.dim, scratch, contexts, m, path.nodes, n, results)
    loss = logistic(scratch.values, scratch.score_signs, m * n, rate)
    clip_nodes(scratch.values, n, m, rate)
    weigh_chosen(scratch.values + path.n_top * m, n - path.n_top, m, chosen)
    following, path.nodes[n] = path.nodes[n], contexts[chosen]
    multiply(SET, model.dim, Operands(
        NULL, path.nodes, n + 1, scratch.values, &results[0], m, 1, m, contexts + MAX_CONTEXTS
    ))
    path.nodes[n] = following
    multiply(ADD, model.dim, Operands(
        NULL, contexts, m, scratch.values + path.n_top * m, path.nodes + path.n_top,
        n - path.n_top, m, 1, path.nodes + n + path.n_top,
    ))
    for k in range(path.n_top):
        add_row(
            model.dim, m * scratch.values[k * m + chosen], contexts[chosen], scratch.top_sums[k]
        )
    return loss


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
