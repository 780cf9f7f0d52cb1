# A round of CBOW: the mean of a window's vectors predicts its centre, and the window's words
# share equally what training adds to that mean.
#
# A window reads rows of many parts, so on many threads a batch of windows goes through four
# phases of P tasks, in each of which a row has at most one writer:
#   AVERAGE, by stretch of corpus: average each window's input rows;
#   TRAIN, by output part: train the means, as skip-gram trains input rows;
#   SHARE, by stretch: sum each token's shares of the changes in the means;
#   APPLY, by input part: add those sums to the input rows, in corpus order.

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memchr, memcpy

from skw2v._runtime.simd cimport LANES, load, muladd, splat, store, vec
from skw2v._runtime.streams cimport draw
from skw2v._runtime.tasks cimport claim_turn
from skw2v.word2vec.blocks cimport average_top, copy_top, update_block
from skw2v.word2vec.model cimport (
    HIERARCHICAL, Model, Pair, Round, Scratch, Shared, Window, cut, end_phase, find_windows,
    rate_at, task_in_order, turn_of,
)
from skw2v.word2vec.updates cimport (
    Step, prefetch_row, prefetch_row_to_read, update_pair, update_paths
)


cdef enum:
    AVERAGE, TRAIN, SHARE, APPLY, N_PHASES

cdef enum:
    AHEAD = 8  # rows between a prefetch and its use
    NO_PART = 255


cdef inline void sum_listed(
    const Model* model, Scratch* scratch, Py_ssize_t n, float weight, float* result
) noexcept nogil:
    """result = weight times the sum of n scratch.rows, taken four at a time."""
    cdef const float* start = scratch.blank
    cdef const float* rows[4]
    cdef vec summed
    cdef Py_ssize_t first, i, j
    for i in range(4):
        scratch.rows[n + i] = scratch.blank
    for first in range(0, max(1, n), 4):
        for i in range(4):
            rows[i] = scratch.rows[first + i]
        for j from 0 <= j < model.width by LANES:
            summed = (load(rows[0] + j) + load(rows[1] + j)) + (
                load(rows[2] + j) + load(rows[3] + j)
            )
            store(result + j, muladd(splat(weight), summed, load(start + j)))
        start = result


cdef inline Py_ssize_t average_window(
    const Model* model, const Round* this, Scratch* scratch, Window window, Py_ssize_t centre,
    float* mean, float* original,
) noexcept nogil:
    """Set the mean of a window's input rows and a copy of it, and give the number of rows."""
    cdef Py_ssize_t n = window.stop - window.start - 1, i
    cdef const int32_t* tokens = this.tokens + window.start
    cdef float** rows = scratch.rows
    for i in range(n):
        rows[i] = model.inputs + tokens[i + (window.start + i >= centre)] * model.stride
    sum_listed(model, scratch, n, <float>1 / max(1, n), original)
    memcpy(mean, original, model.width * sizeof(float))
    return n


cdef inline void find_share(
    Py_ssize_t width, const float* mean, float* original, Py_ssize_t n
) noexcept nogil:
    """Replace `original` by an n-th of the way from it to the trained mean."""
    cdef vec weight = splat(<float>1 / max(1, n))
    cdef Py_ssize_t j
    for j from 0 <= j < width by LANES:
        store(original + j, weight * (load(mean + j) - load(original + j)))


cdef inline void add_row(Py_ssize_t width, const float* change, float* row) noexcept nogil:
    cdef Py_ssize_t j
    for j from 0 <= j < width by LANES:
        store(row + j, load(row + j) + load(change + j))


cdef inline void cbow_in_order(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Train window by window in corpus order, each with negatives of its own."""
    cdef Step step = Step(shared.means, 0, 0)
    cdef Py_ssize_t centre, n, i
    cdef Window window
    find_windows(model, this, this.start, this.stop, shared.windows)
    for centre in range(this.start, this.stop):
        window = shared.windows[centre]
        n = average_window(model, this, scratch, window, centre, shared.means, shared.originals)
        if n == 0:
            continue
        step.rate = rate_at(this, (centre - this.start) / <double>(this.stop - this.start))
        step.key = draw(this.noise_key, this.position + centre)
        shared.losses[0] += update_pair(model, scratch, &step, Pair(0, this.tokens[centre]))
        shared.pair_counts[0] += 1
        find_share(model.width, shared.means, shared.originals, n)
        for i in range(window.start, window.stop - 1):
            add_row(
                model.width, shared.originals,
                model.inputs + this.tokens[i + (i >= centre)] * model.stride,
            )


cdef inline Window stretch_of(const Model* model, const Round* batch, int task) noexcept nogil:
    cdef Py_ssize_t size = batch.stop - batch.start
    return Window(
        batch.start + cut(size, task, model.n_parts),
        batch.start + cut(size, task + 1, model.n_parts),
    )


cdef inline void average_stretch(
    const Model* model, const Round* batch, Shared* shared, Scratch* scratch, const Step* step,
    int task,
) noexcept nogil:
    cdef Window stretch = stretch_of(model, batch, task)
    cdef Py_ssize_t n_pairs = 0, centre, slot, ahead
    find_windows(model, batch, stretch.start, stretch.stop, shared.windows)
    for centre in range(stretch.start, stretch.stop):
        ahead = min(centre + 2 * AHEAD, batch.n_tokens - 1)
        prefetch_row_to_read(model.inputs + max(0, batch.tokens[ahead]) * model.stride, model.width)
        slot = centre - batch.start
        shared.centre_parts[slot] = NO_PART
        if average_window(
            model, batch, scratch, shared.windows[centre], centre,
            shared.means + slot * model.stride, shared.originals + slot * model.stride,
        ):
            shared.centre_parts[slot] = model.output_part[batch.tokens[centre]]
            scratch.pairs[n_pairs] = Pair(slot, batch.tokens[centre])
            n_pairs += 1
    shared.pair_counts[task * model.n_parts] += n_pairs
    if model.objective == HIERARCHICAL:
        shared.losses[8 * task] += update_paths(
            model, scratch, step, scratch.pairs, n_pairs, copy_top(model, shared.top_copies, task)
        )


cdef inline Py_ssize_t list_part(
    const uint8_t* parts, Py_ssize_t size, int part, Pair* found
) noexcept nogil:
    """Put the places where `part` stands in found[:].source, and give their number."""
    cdef const uint8_t* at = <const uint8_t*>memchr(parts, part, size)
    cdef Py_ssize_t n = 0
    while at != NULL:
        found[n].source = at - parts
        n += 1
        at = <const uint8_t*>memchr(at + 1, part, parts + size - at - 1)
    return n


cdef inline void train_part(
    const Model* model, const Round* batch, Shared* shared, Scratch* scratch, const Step* step,
    int part,
) noexcept nogil:
    cdef Pair* pairs = scratch.pairs
    cdef Py_ssize_t n = list_part(shared.centre_parts, batch.stop - batch.start, part, pairs), i
    for i in range(n):
        pairs[i].target = batch.tokens[batch.start + pairs[i].source]
    shared.losses[8 * part] += update_block(model, scratch, step, part, pairs, n)
    if model.objective == HIERARCHICAL:
        average_top(model, shared.top_copies, part)


cdef inline void share_stretch(
    const Model* model, const Round* batch, Shared* shared, Scratch* scratch, int task
) noexcept nogil:
    """Sum the stretch's shares for each token that its windows reach, also beyond its ends."""
    cdef Window stretch = stretch_of(model, batch, task), window
    cdef Py_ssize_t stride = model.stride, reach = model.reach, n, centre, at, slot
    cdef float* means = shared.means - batch.start * stride
    cdef float* shares = shared.originals - batch.start * stride
    cdef float** rows = scratch.rows
    for centre in range(stretch.start, min(stretch.start + AHEAD, stretch.stop)):
        prefetch_row(means + centre * stride, model.width)
    for at in range(stretch.start - reach, stretch.stop + reach):
        slot = at - batch.start + (2 * task + 1) * reach
        if at + reach + AHEAD < stretch.stop:
            prefetch_row(means + (at + reach + AHEAD) * stride, model.width)
        if at + reach < stretch.stop:
            window = shared.windows[at + reach]
            find_share(
                model.width, means + (at + reach) * stride, shares + (at + reach) * stride,
                window.stop - window.start - 1,
            )
        if at + AHEAD < stretch.stop + reach:
            prefetch_row(shared.sums + (slot + AHEAD) * stride, model.width)
        n = 0
        for centre in range(max(stretch.start, at - reach), min(stretch.stop, at + reach + 1)):
            window = shared.windows[centre]
            rows[n] = shares + centre * stride
            n += (window.start <= at) & (at < window.stop) & (at != centre)
        shared.sum_parts[slot] = NO_PART
        if n:
            shared.sum_words[slot] = batch.tokens[at]
            shared.sum_parts[slot] = model.input_part[batch.tokens[at]]
            sum_listed(model, scratch, n, 1, shared.sums + slot * stride)


cdef inline void apply_part(
    const Model* model, const Round* batch, Shared* shared, Scratch* scratch, int part
) noexcept nogil:
    cdef Py_ssize_t size = batch.stop - batch.start + 2 * model.reach * model.n_parts
    cdef Py_ssize_t n = list_part(shared.sum_parts, size, part, scratch.pairs), i, slot
    for i in range(-AHEAD, n):
        if i + AHEAD < n:
            slot = scratch.pairs[i + AHEAD].source
            prefetch_row_to_read(shared.sums + slot * model.stride, model.width)
            prefetch_row(model.inputs + shared.sum_words[slot] * model.stride, model.width)
        if i >= 0:
            slot = scratch.pairs[i].source
            add_row(
                model.width, shared.sums + slot * model.stride,
                model.inputs + shared.sum_words[slot] * model.stride,
            )


cdef inline void cbow_in_batches(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Go through the round's phases with the other threads, taking what tasks are left."""
    cdef Py_ssize_t size = this.stop - this.start
    cdef Py_ssize_t n_batches = (size + shared.batch_size - 1) // shared.batch_size
    cdef Step step = Step(shared.means, 0, 0)
    cdef Round batch = this[0]
    cdef int64_t phase
    cdef int i, task, n_done
    for phase in range(N_PHASES * n_batches):
        batch.start = this.start + cut(size, phase // N_PHASES, n_batches)
        batch.stop = this.start + cut(size, phase // N_PHASES + 1, n_batches)
        step.rate = rate_at(this, (phase // N_PHASES + 0.5) / n_batches)
        n_done = 0
        for i in range(model.n_parts):
            task = task_in_order(model, scratch, i)
            if not claim_turn(turn_of(shared, task), phase):
                continue
            n_done += 1
            if phase % N_PHASES == AVERAGE:
                average_stretch(model, &batch, shared, scratch, &step, task)
            elif phase % N_PHASES == TRAIN:
                step.key = draw(draw(this.noise_key, this.position + batch.start), task)
                train_part(model, &batch, shared, scratch, &step, task)
            elif phase % N_PHASES == SHARE:
                share_stretch(model, &batch, shared, scratch, task)
            else:
                apply_part(model, &batch, shared, scratch, task)
        end_phase(model, shared, phase, n_done)
