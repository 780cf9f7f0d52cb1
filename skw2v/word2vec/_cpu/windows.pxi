# Context windows: the tokens on each side of a centre, within its document. With `shrink_window`,
# each centre draws its own window size from 1 to `window`, so that near words count more.

from libc.stdint cimport int32_t

from skw2v._runtime.random_streams cimport below, draw


cdef inline void find_windows(
    const Model* model, const Round* this, Py_ssize_t start, Py_ssize_t stop, Window* windows
) noexcept nogil:
    """Set windows[start:stop]. An end mark, or a margin's token, has only itself in its own."""
    cdef Py_ssize_t limit = min(this.n_tokens, stop + model.reach)
    cdef Py_ssize_t first = start, last = start, reach = model.window, centre
    while first > max(0, start - model.reach) and this.tokens[first - 1] >= 0:
        first -= 1
    for centre in range(start, stop):
        if this.tokens[centre] < 0:
            windows[centre].start, windows[centre].stop = centre, centre + 1
            first = last = centre + 1
            continue
        while last < limit and this.tokens[last] >= 0:
            last += 1
        if model.shrink_window:
            reach = 1 + below(draw(this.window_key, this.position + centre), model.window)
        if this.is_margin and this.is_margin[centre]:
            windows[centre] = Window(centre, centre + 1)
            continue
        windows[centre].start = max(first, centre - reach)
        windows[centre].stop = min(last, centre + reach + 1)


cdef inline Py_ssize_t context_size(Window window) noexcept nogil:
    return window.stop - window.start - 1


cdef inline Py_ssize_t list_context(
    const Model* model, const Round* this, Window window, Py_ssize_t centre, float** rows
) noexcept nogil:
    """List the input rows of a window's tokens other than its centre, and give their number."""
    cdef const int32_t* tokens = this.tokens
    cdef Py_ssize_t stride = model.stride, i
    cdef float* inputs = model.inputs
    for i in range(window.start, window.stop - 1):
        rows[i - window.start] = inputs + tokens[i + (i >= centre)] * stride
    return context_size(window)


cdef inline float* token_row(const Model* model, const Round* this, Py_ssize_t at) noexcept nogil:
    """Give a token's input row, or some other word's for an end mark or past the round's ends."""
    at = max(0, min(at, this.n_tokens - 1))
    return model.inputs + max(0, this.tokens[at]) * model.stride
