# CBOW (continuous bag of words): the mean of a window's input embeddings predicts its centre, and
# the window's words share equally what training adds to that mean.
#
# Many threads train it in batches (batches.pxi). There the sums over windows are differences of
# running sums, so their cost does not depend on the window's size. A window's mean, and then its
# gradient, lies in the span's row for the last token in its reach.

from libc.string cimport memcpy, memset

from skw2v._runtime.random_streams cimport draw
from skw2v._runtime.simd cimport (
    LANES, load, load_once, muladd, prefetch, prefetch_to_write, splat, store, total, vec,
)


cdef inline void cbow_in_order(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Train window by window in corpus order, each with negatives of its own."""
    cdef float* mean = scratch.gradients
    cdef float* original = mean + model.stride
    cdef SGD sgd = SGD(mean, 0, 0)
    cdef Py_ssize_t centre, n, i
    find_windows(model, this, this.start, this.stop, shared.windows)
    for centre in range(this.start, this.stop):
        n = list_context(model, this, shared.windows[centre], centre, scratch.contexts)
        if n == 0:
            continue
        memset(mean, 0, model.dim * sizeof(float))
        for i in range(n):
            add_row(model.dim, <float>1 / n, scratch.contexts[i], mean)
        memcpy(original, mean, model.dim * sizeof(float))
        sgd.rate = rate_at(this, (centre - this.start) / <double>(this.stop - this.start))
        sgd.key = draw(this.noise_key, this.position + centre)
        shared.losses[0] += update_pair(model, scratch, &sgd, Pair(0, this.tokens[centre]))
        shared.pair_counts[0] += 1
        add_row(model.dim, -1, original, mean)
        for i in range(n):
            add_row(model.dim, <float>1 / n, mean, scratch.contexts[i])


cdef inline float* ring_row(
    const Model* model, const Scratch* scratch, Py_ssize_t at
) noexcept nogil:
    """A row for token `at`, which it shares only with tokens that are in no window with it."""
    return scratch.ring + (at & model.ring_mask) * model.stride


cdef inline void average_windows(
    const Model* model, const Round* this, Scratch* scratch, const Window* windows, Window span,
    Window coming, float* means,
) noexcept nogil:
    """Set the means of a span's windows, and fetch the first rows of the `coming` span."""
    cdef Py_ssize_t dim = model.dim, stride = model.stride, reach = model.reach, at, ahead, j
    cdef Py_ssize_t first = max(0, span.start - reach)
    cdef float* before
    cdef float* after
    cdef const float* row
    cdef const float* next_row
    cdef float* mean
    cdef vec share
    memset(ring_row(model, scratch, first), 0, dim * sizeof(float))
    for at in range(first, span.stop + reach):
        ahead = at + AHEAD
        if ahead >= span.stop + reach:
            ahead += coming.start - span.stop - 2 * reach
        row, next_row = token_row(model, this, at), token_row(model, this, ahead)
        before, after = ring_row(model, scratch, at), ring_row(model, scratch, at + 1)
        for j from 0 <= j < dim by LANES:
            prefetch(next_row + j)
            store(after + j, load(before + j) + load(row + j))
        if at - reach < span.start:
            continue
        before = ring_row(model, scratch, windows[at - reach].start)
        after = ring_row(model, scratch, windows[at - reach].stop)
        row, mean = token_row(model, this, at - reach), means + (at - reach - span.start) * stride
        share = splat(<float>1 / max(1, context_size(windows[at - reach])))
        for j from 0 <= j < dim by LANES:
            prefetch_to_write(mean + AHEAD * stride + j)
            store(mean + j, share * (load(after + j) - load(before + j) - load(row + j)))


cdef inline void share_means(
    const Model* model, Scratch* scratch, const Window* windows, Window span, float* sums
) noexcept nogil:
    """Set each token's row of `sums` to its shares of the gradients of the span's means.

    The ring holds the differences between neighbours' sums, each with its own window counted in.
    """
    cdef Py_ssize_t dim = model.dim, stride = model.stride, reach = model.reach, at, j
    cdef float* gradients = sums + (2 * reach - span.start) * stride
    cdef float* running = scratch.gradients
    cdef float* start
    cdef float* stop
    cdef const float* gradient
    cdef vec share, g
    prefetch_row(sums + 2 * reach * stride, AHEAD * stride)
    memset(scratch.ring, 0, (model.ring_mask + 1) * stride * sizeof(float))
    memset(running, 0, dim * sizeof(float))
    for at in range(span.start - reach, span.stop + reach):
        if at + reach < span.stop and context_size(windows[at + reach]):
            share = splat(<float>1 / context_size(windows[at + reach]))
            start = ring_row(model, scratch, windows[at + reach].start)
            stop = ring_row(model, scratch, windows[at + reach].stop)
            gradient = gradients + (at + reach) * stride
            for j from 0 <= j < dim by LANES:
                prefetch_to_write(gradient + AHEAD * stride + j)
                g = load_once(gradient + j)
                store(start + j, muladd(share, g, load(start + j)))
                store(stop + j, muladd(-share, g, load(stop + j)))
        share, gradient = splat(0), scratch.blank
        if span.start <= at < span.stop and context_size(windows[at]):
            share, gradient = splat(<float>-1 / context_size(windows[at])), gradients + at * stride
        start = ring_row(model, scratch, at)
        for j from 0 <= j < dim by LANES:
            g = load(running + j) + load(start + j)
            store(running + j, g)
            store(start + j, splat(0))
            store(sums + j, muladd(share, load(gradient + j), g))
        sums += stride


cdef inline double train_means(
    const Model* model, Shared* shared, Scratch* scratch, float rate, int partition,
    const Pair* pairs, Py_ssize_t n_pairs,
) noexcept nogil:
    """Train means of a batch, each on its centre's path, and give the loss."""
    cdef Py_ssize_t[PATHS_LISTED + 1] bounds
    cdef float** means = scratch.contexts
    cdef float[LANES] squares
    cdef double loss = 0
    cdef Path path
    cdef Py_ssize_t i
    store(squares, splat(0))
    list_paths(model, scratch, pairs, n_pairs, bounds)
    for i in range(n_pairs):
        means[i] = shared.batch_rows + pairs[i].input_row * model.stride
    for i in range(n_pairs):
        path = listed_path(model, scratch, bounds, i, n_pairs, partition)
        train_path(model, scratch, rate, path, means + i, means + i, 1, &loss, squares)
    shared.top_squares[16 * partition] += total(load(squares))
    return loss
