# Skip-gram: a word's input embedding predicts each word that shares a window with it.
#
# With negative sampling, many threads train it in blocks (blocks.pxi). With hierarchical softmax
# they train it in batches (batches.pxi), where the window's words predict the centre. Those are the
# same pairs the other way round, and they share one path.

from libc.stdint cimport int32_t, uint64_t

from skw2v._runtime.random_streams cimport below, draw
from skw2v._runtime.simd cimport LANES, load, splat, store, total


cdef inline void skipgram_in_order(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Train pair by pair in corpus order, each with negatives of its own."""
    cdef SGD sgd = SGD(model.inputs, 0, 0)
    cdef Py_ssize_t centre, i
    cdef uint64_t key
    find_windows(model, this, this.start, this.stop, shared.windows)
    for centre in range(this.start, this.stop):
        sgd.rate = rate_at(this, (centre - this.start) / <double>(this.stop - this.start))
        key = draw(this.noise_key, this.position + centre)
        for i in range(shared.windows[centre].start, shared.windows[centre].stop):
            if i != centre:
                sgd.key = draw(key, i - centre)
                shared.losses[0] += update_pair(
                    model, scratch, &sgd, Pair(this.tokens[centre], this.tokens[i])
                )
                shared.pair_counts[0] += 1


cdef inline double train_windows(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch, const SGD* sgd,
    int partition, const Pair* pairs, Py_ssize_t n_pairs,
) noexcept nogil:
    """Train windows of a batch, each on its centre's path, and give the loss."""
    cdef Py_ssize_t[PATHS_LISTED + 1] bounds
    cdef Py_ssize_t n_listed = 0, first, n, m, chosen, i, k
    cdef float** contexts = scratch.contexts
    cdef float** results = scratch.results
    cdef const Centre* centre
    cdef float[LANES] squares
    cdef double loss = 0
    cdef Path path
    store(squares, splat(0))
    list_paths(model, scratch, pairs, n_pairs, bounds)
    for i in range(n_pairs):
        centre = shared.centres + pairs[i].input_row
        n = list_context(model, this, centre.window, centre.position, contexts + n_listed)
        for k in range(n):
            results[n_listed + k] = (
                shared.batch_rows + shared.pair_rows[centre.row + k] * model.stride
            )
        for first from n_listed <= first < n_listed + n by MAX_CONTEXTS:
            m = min(<Py_ssize_t>MAX_CONTEXTS, n_listed + n - first)
            chosen = first + below(draw(sgd.key, centre.position), m)  # for the top nodes
            contexts[first], contexts[chosen] = contexts[chosen], contexts[first]
            results[first], results[chosen] = results[chosen], results[first]
        n_listed += n
    for i in range(n_pairs):
        path = listed_path(model, scratch, bounds, i, n_pairs, partition)
        n = context_size(shared.centres[pairs[i].input_row].window)
        for first from 0 <= first < n by MAX_CONTEXTS:
            m = min(<Py_ssize_t>MAX_CONTEXTS, n - first)
            train_path(
                model, scratch, sgd.rate, path, contexts + first, results + first, m, &loss, squares
            )
        contexts, results = contexts + n, results + n
    shared.top_squares[16 * partition] += total(load(squares))
    return loss


cdef inline void place_gradients(
    const Window* windows, Window span, int32_t* next_rows, int32_t* pair_rows
) noexcept nogil:
    """Give each pair of a span the next row of its context token, for its gradient."""
    cdef Py_ssize_t centre, at, token
    for centre in range(span.start, span.stop):
        for at in range(windows[centre].start, windows[centre].stop - 1):
            token = at + (at >= centre)
            pair_rows[0] = next_rows[token]
            next_rows[token] += 1
            pair_rows += 1
