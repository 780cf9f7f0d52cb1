# The types that the training kernels share, and the windows that they all start from.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from skw2v._runtime.streams cimport below, draw


cdef enum:
    MAX_PARTS = 32
    COUNTER_GAP = 16  # int64s between counters, so that each has its own cache lines

cdef enum Objective:
    NEGATIVE
    HIERARCHICAL
    SOFTMAX

cdef struct Alias:  # a cell of Walker's alias table
    uint32_t threshold
    int32_t word
    int32_t other

cdef struct Model:
    float* inputs
    float* outputs
    Py_ssize_t stride  # floats from a row to the next: whole cache lines
    Py_ssize_t width  # floats worked on: a multiple of 8; those past vector_size stay zero
    int32_t n_words
    int32_t window
    int32_t reach  # the window, or the longest document if that is shorter
    bint shrink_window
    Objective objective
    # Threads never share a row, because they work on different parts of the vocabulary.
    int n_parts
    const uint8_t* input_part
    const uint8_t* output_part
    # Negative sampling: part p draws from noise[noise_bounds[p]:noise_bounds[p + 1]].
    int32_t n_negatives
    const Alias* noise
    const int32_t* noise_bounds
    const float* noise_weights
    # The tree: word w's path is paths[path_bounds[w]:path_bounds[w + 1]], root first, each step
    # as 2 * node + branch. The last n_parts - 1 nodes are the top; part p lies top_depths[p] down.
    const int32_t* paths
    const int64_t* path_bounds
    const int32_t* top_depths

cdef struct Round:
    const int32_t* tokens  # rows after thinning, with -1 after each document
    Py_ssize_t n_tokens
    Py_ssize_t start  # The centres are tokens[start:stop]. The rest is context only.
    Py_ssize_t stop
    int64_t position  # of tokens[0] in the epoch
    uint64_t window_key
    uint64_t noise_key
    double first_rate
    double last_rate

cdef struct Pair:
    int32_t source  # the row that predicts
    int32_t target  # the word to predict

cdef struct Window:  # tokens[start:stop], less the centre
    int32_t start
    int32_t stop

cdef struct Shared:  # what the threads of one round share
    int64_t* counters  # zero at first
    double* losses  # one sum per series of tasks that run in a fixed order
    int64_t* pair_counts
    Window* windows
    Pair* pairs
    float* top_copies
    float* means  # CBOW
    float* corrections  # CBOW
    Py_ssize_t batch_size  # CBOW
    int n_owners  # CBOW

cdef struct Scratch:  # one per thread
    float* blank  # a row of zeros to pad a short group with; masked updates add zero to it
    float* mean
    float* correction
    # Lists of judgements: an output row, the vector scored against it, and the right answer.
    float** rows
    float** vectors
    float* signs
    float* values
    Pair* pairs


cdef inline float rate_at(const Round* this, double fraction) noexcept nogil:
    return this.first_rate + (this.last_rate - this.first_rate) * fraction


cdef inline Py_ssize_t cut(Py_ssize_t n, Py_ssize_t piece, Py_ssize_t n_pieces) noexcept nogil:
    """Where a piece starts, when n things are cut into equal pieces."""
    return n * piece // n_pieces


cdef inline void find_windows(
    const Model* model, const Round* this, Py_ssize_t start, Py_ssize_t stop, Window* windows
) noexcept nogil:
    """Set windows[start:stop]. A document's end mark gets a window with only itself in it."""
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
        windows[centre].start = max(first, centre - reach)
        windows[centre].stop = min(last, centre + reach + 1)
