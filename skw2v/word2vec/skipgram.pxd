# A round of skip-gram: each centre predicts each word of its window.
#
# On many threads, the round's pairs are sorted into blocks by (centre's part, target's part).
# The blocks of one diagonal share no row, and each block waits only for the two of the diagonal
# before that do share its rows. So every row is updated in one order, whoever runs what.

from libc.stdint cimport int32_t, int64_t, uint64_t

from skw2v._runtime.streams cimport draw
from skw2v._runtime.tasks cimport advance, claim, wait_for
from skw2v.word2vec.blocks cimport average_top, copy_top, update_block
from skw2v.word2vec.model cimport (
    COUNTER_GAP, HIERARCHICAL, MAX_PARTS, Model, Pair, Round, Scratch, Shared, Window, cut,
    find_windows, rate_at,
)
from skw2v.word2vec.updates cimport Step, prefetch_row, update_pair, update_paths


cdef enum:
    TOP_CHUNK = 16
    PRIME = 2147483647  # Stepping by it visits every pair of a shorter list once.


cdef inline void skipgram_in_order(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Train pair by pair in corpus order, each with negatives of its own."""
    cdef Step step = Step(model.inputs, model.inputs, 0, 0)
    cdef Py_ssize_t centre, i
    cdef uint64_t key
    find_windows(model, this, this.start, this.stop, shared.windows)
    for centre in range(this.start, this.stop):
        step.rate = rate_at(this, (centre - this.start) / <double>(this.stop - this.start))
        key = draw(this.noise_key, this.position + centre)
        for i in range(shared.windows[centre].start, shared.windows[centre].stop):
            if i != centre:
                step.key = draw(key, i - centre)
                shared.losses[0] += update_pair(
                    model, scratch, &step, Pair(this.tokens[centre], this.tokens[i])
                )
                shared.pair_counts[0] += 1


cdef inline void count_stretch(
    const Model* model, const Round* this, Shared* shared, int stretch
) noexcept nogil:
    """Count a stretch's pairs by block, into its row of pair_counts."""
    cdef int n_parts = model.n_parts
    cdef Py_ssize_t start = this.start + cut(this.stop - this.start, stretch, n_parts)
    cdef Py_ssize_t stop = this.start + cut(this.stop - this.start, stretch + 1, n_parts)
    cdef Py_ssize_t centre, i
    cdef int64_t* counts
    cdef Window window
    find_windows(model, this, start, stop, shared.windows)
    for centre in range(start, stop):
        if this.tokens[centre] < 0:
            continue
        window = shared.windows[centre]
        counts = shared.pair_counts + n_parts * (
            stretch * n_parts + model.input_part[this.tokens[centre]]
        )
        for i in range(window.start, window.stop - 1):
            counts[model.output_part[this.tokens[i + (i >= centre)]]] += 1


cdef inline void find_blocks(
    const Model* model, const Shared* shared, int stretch, int64_t* starts
) noexcept nogil:
    """Set where each block's pairs from `stretch` start, and last the number of all pairs."""
    cdef int n_blocks = model.n_parts * model.n_parts, block, other
    cdef int64_t n_before = 0
    for block in range(n_blocks):
        for other in range(model.n_parts):
            if other == stretch:
                starts[block] = n_before
            n_before += shared.pair_counts[other * n_blocks + block]
    starts[n_blocks] = n_before


cdef inline void sort_stretch(
    const Model* model, const Round* this, Shared* shared, int stretch
) noexcept nogil:
    """Write a stretch's pairs into their blocks, which keep corpus order."""
    cdef int64_t[MAX_PARTS * MAX_PARTS + 1] starts
    cdef int n_parts = model.n_parts
    cdef Py_ssize_t start = this.start + cut(this.stop - this.start, stretch, n_parts)
    cdef Py_ssize_t stop = this.start + cut(this.stop - this.start, stretch + 1, n_parts)
    cdef Py_ssize_t centre, i
    cdef int64_t* cursors
    cdef int64_t* cursor
    cdef Window window
    cdef Pair pair
    find_blocks(model, shared, stretch, starts)
    for centre in range(start, stop):
        pair.source = this.tokens[centre]
        if pair.source < 0:
            continue
        window = shared.windows[centre]
        cursors = starts + n_parts * model.input_part[pair.source]
        for i in range(window.start, window.stop - 1):
            pair.target = this.tokens[i + (i >= centre)]
            cursor = cursors + model.output_part[pair.target]
            shared.pairs[cursor[0]] = pair
            cursor[0] += 1


cdef inline double train_top(
    const Model* model, Scratch* scratch, const Step* step, const Pair* pairs, int64_t n_pairs,
    float* top,
) noexcept nogil:
    """Train the tree's top on scrambled pairs: within a block, its answers are all the same."""
    cdef Pair[TOP_CHUNK] chunk
    cdef int64_t jump = PRIME % max(1, n_pairs), at = 0, first, size, i
    cdef double loss = 0
    for first from 0 <= first < n_pairs by TOP_CHUNK:
        size = min(<int64_t>TOP_CHUNK, n_pairs - first)
        for i in range(size):
            chunk[i] = pairs[at]
            prefetch_row(step.source + chunk[i].source * model.stride, model.width)
            at += jump - (n_pairs if at + jump >= n_pairs else 0)
        loss += update_paths(model, scratch, step, chunk, size, top)
    return loss


cdef inline void skipgram_in_blocks(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Take tasks until none is left: P to count, P to sort, P for a tree's top, and P² blocks."""
    cdef int64_t[MAX_PARTS * MAX_PARTS + 1] starts
    cdef int64_t* next_task = shared.counters
    cdef int64_t* n_sorted = shared.counters + COUNTER_GAP
    cdef int64_t* n_tops = shared.counters + 2 * COUNTER_GAP
    cdef int64_t* row_turns = shared.counters + 3 * COUNTER_GAP
    cdef int64_t* column_turns = row_turns + MAX_PARTS * COUNTER_GAP
    cdef int32_t n_parts = model.n_parts, phase, part, diagonal, column, block
    cdef int has_top = model.objective == HIERARCHICAL
    cdef bint found = False
    cdef Step step = Step(model.inputs, model.inputs, 0, 0)
    cdef uint64_t key = draw(this.noise_key, this.position + this.start)
    cdef int64_t task
    while True:
        task = claim(next_task)
        phase, part = task // n_parts, task % n_parts
        diagonal = phase - 2 - has_top
        if diagonal >= n_parts:
            return
        wait_for(n_sorted, min(phase, 2) * n_parts)
        if phase < 2:
            if phase == 0:
                count_stretch(model, this, shared, part)
            else:
                sort_stretch(model, this, shared, part)
            advance(n_sorted)
            continue
        if not found:
            find_blocks(model, shared, 0, starts)
            found = True
        step.rate = rate_at(this, (diagonal + 0.5) / n_parts if diagonal >= 0 else 0)
        if diagonal < 0:
            block = part * n_parts
            shared.losses[part] += train_top(
                model, scratch, &step, shared.pairs + starts[block],
                starts[block + n_parts] - starts[block], copy_top(model, shared.top_copies, part),
            )
            if advance(n_tops) == n_parts:
                average_top(model, shared.top_copies)
        else:
            # Each round starts on another diagonal, so that no part always has the last word.
            column = (part + diagonal + key % n_parts) % n_parts
            block = part * n_parts + column
            step.key = draw(key, block)
            wait_for(row_turns + part * COUNTER_GAP, has_top + diagonal)
            wait_for(column_turns + column * COUNTER_GAP, diagonal)
            shared.losses[part] += update_block(
                model, scratch, &step, column, shared.pairs + starts[block],
                starts[block + 1] - starts[block],
            )
            advance(column_turns + column * COUNTER_GAP)
        advance(row_turns + part * COUNTER_GAP)
