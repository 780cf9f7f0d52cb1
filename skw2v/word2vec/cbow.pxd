# A round of CBOW: the mean of a window's vectors predicts its centre, and the window's words
# share the correction equally.
#
# A window reads rows of many parts, so on many threads a batch of windows goes through three
# phases, in each of which a row has at most one writer:
#   1. by stretch of corpus, average each window's input rows;
#   2. by output part, update that part's rows and store each window's correction;
#   3. by owner of input rows, add the corrections in corpus order.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from skw2v._runtime.simd cimport LANES, load, muladd, splat, store, vec
from skw2v._runtime.streams cimport draw
from skw2v._runtime.tasks cimport advance, claim, wait_for
from skw2v.word2vec.blocks cimport average_top, copy_top, update_block
from skw2v.word2vec.model cimport (
    COUNTER_GAP, HIERARCHICAL, Model, Pair, Round, Scratch, Shared, Window, cut, find_windows,
    rate_at,
)
from skw2v.word2vec.updates cimport Step, prefetch_row, update_pair, update_paths


cdef enum:
    AHEAD = 8  # tokens between a row's prefetch and its use


cdef inline void add_listed(
    const Model* model, Scratch* scratch, Py_ssize_t n, const float* start, float* result
) noexcept nogil:
    """result = start + the sum of scratch.values[i] * scratch.rows[i], four rows at a time."""
    cdef const float* rows[4]
    cdef vec[4] weights
    cdef vec summed
    cdef Py_ssize_t first, i, j
    for i in range(3):
        scratch.rows[n + i] = scratch.blank
        scratch.values[n + i] = 0
    for first in range(0, n, 4):
        for i in range(4):
            rows[i] = scratch.rows[first + i]
            weights[i] = splat(scratch.values[first + i])
        for j from 0 <= j < model.width by LANES:
            summed = load(start + j)
            for i in range(4):
                summed = muladd(weights[i], load(rows[i] + j), summed)
            store(result + j, summed)
        start = result


cdef inline Py_ssize_t average_window(
    const Model* model, const Round* this, Scratch* scratch, Window window, Py_ssize_t centre,
    float* mean,
) noexcept nogil:
    """Set the mean of a window's input rows, unless it has none, and give their number."""
    cdef Py_ssize_t n = window.stop - window.start - 1, i
    for i in range(window.start, window.stop - 1):
        scratch.rows[i - window.start] = (
            model.inputs + this.tokens[i + (i >= centre)] * model.stride
        )
        scratch.values[i - window.start] = <float>1 / n
    add_listed(model, scratch, n, scratch.blank, mean)
    return n


cdef inline void cbow_in_order(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Train window by window in corpus order, each with negatives of its own."""
    cdef Step step = Step(scratch.mean, scratch.correction, 0, 0)
    cdef Py_ssize_t centre, n, i, j
    cdef Window window
    cdef float* row
    cdef vec share
    find_windows(model, this, this.start, this.stop, shared.windows)
    for centre in range(this.start, this.stop):
        window = shared.windows[centre]
        n = average_window(model, this, scratch, window, centre, scratch.mean)
        if n == 0:
            continue
        step.rate = rate_at(this, (centre - this.start) / <double>(this.stop - this.start))
        step.key = draw(this.noise_key, this.position + centre)
        memset(scratch.correction, 0, model.width * sizeof(float))
        shared.losses[0] += update_pair(model, scratch, &step, Pair(0, this.tokens[centre]))
        shared.pair_counts[0] += 1
        share = splat(<float>1 / n)
        for i in range(window.start, window.stop - 1):
            row = model.inputs + this.tokens[i + (i >= centre)] * model.stride
            for j from 0 <= j < model.width by LANES:
                store(row + j, muladd(share, load(scratch.correction + j), load(row + j)))


cdef inline void average_stretch(
    const Model* model, const Round* batch, Shared* shared, Scratch* scratch, const Step* step,
    int stretch,
) noexcept nogil:
    cdef Py_ssize_t size = batch.stop - batch.start, n_pairs = 0, centre, slot, ahead
    cdef Py_ssize_t start = batch.start + cut(size, stretch, model.n_parts)
    cdef Py_ssize_t stop = batch.start + cut(size, stretch + 1, model.n_parts)
    find_windows(model, batch, start, stop, shared.windows)
    for centre in range(start, stop):
        ahead = min(centre + 2 * AHEAD, batch.n_tokens - 1)
        prefetch_row(model.inputs + max(0, batch.tokens[ahead]) * model.stride, model.width)
        slot = centre - batch.start
        shared.pairs[slot] = Pair(slot, -1)
        if average_window(
            model, batch, scratch, shared.windows[centre], centre,
            shared.means + slot * model.stride,
        ):
            memset(shared.corrections + slot * model.stride, 0, model.width * sizeof(float))
            shared.pairs[slot].target = batch.tokens[centre]
            scratch.pairs[n_pairs] = shared.pairs[slot]
            n_pairs += 1
    shared.pair_counts[stretch] += n_pairs
    if model.objective == HIERARCHICAL:
        shared.losses[stretch] += update_paths(
            model, scratch, step, scratch.pairs, n_pairs,
            copy_top(model, shared.top_copies, stretch),
        )


cdef inline void train_part(
    const Model* model, const Round* batch, Shared* shared, Scratch* scratch, const Step* step,
    int part,
) noexcept nogil:
    cdef Py_ssize_t n_pairs = 0, slot
    cdef Pair pair
    for slot in range(batch.stop - batch.start):
        pair = scratch.pairs[n_pairs] = shared.pairs[slot]
        n_pairs += (pair.target >= 0) & (model.output_part[max(0, pair.target)] == part)
    shared.losses[part] += update_block(model, scratch, step, part, scratch.pairs, n_pairs)


cdef inline void share_corrections(
    const Model* model, const Round* batch, Shared* shared, Scratch* scratch, int owner
) noexcept nogil:
    """Correct the owner's input rows. A row's order of updates is the same for any n_owners."""
    cdef Py_ssize_t first = max(0, batch.start - model.reach)
    cdef Py_ssize_t last = min(batch.n_tokens, batch.stop + model.reach)
    cdef Py_ssize_t n_owned = 0, n, owned, at, centre
    cdef int low = cut(model.n_parts, owner, shared.n_owners)
    cdef int high = cut(model.n_parts, owner + 1, shared.n_owners), part
    cdef int32_t word
    cdef Window window
    cdef float* row
    for at in range(first, last):
        word = batch.tokens[at]
        part = model.input_part[max(0, word)]
        scratch.pairs[n_owned] = Pair(word, at)
        n_owned += (word >= 0) & (part >= low) & (part < high)
    for owned in range(n_owned):
        word = scratch.pairs[min(owned + AHEAD, n_owned - 1)].source
        prefetch_row(model.inputs + word * model.stride, model.width)
        at = scratch.pairs[owned].target
        n = 0
        for centre in range(
            max(batch.start, at - model.reach), min(batch.stop, at + model.reach + 1)
        ):
            window = shared.windows[centre]
            scratch.rows[n] = shared.corrections + (centre - batch.start) * model.stride
            scratch.values[n] = <float>1 / max(1, window.stop - window.start - 1)
            n += (window.start <= at) & (at < window.stop) & (at != centre)
        row = model.inputs + scratch.pairs[owned].source * model.stride
        add_listed(model, scratch, n, row, row)


cdef inline void cbow_in_batches(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Take tasks until none is left. A batch has P stretches, P parts and n_owners owners."""
    cdef int64_t* next_task = shared.counters
    cdef int64_t* n_done = shared.counters + COUNTER_GAP
    cdef Py_ssize_t n_parts = model.n_parts, size = this.stop - this.start
    cdef Py_ssize_t n_batches = (size + shared.batch_size - 1) // shared.batch_size
    cdef Py_ssize_t per_batch = 2 * n_parts + shared.n_owners, index, phase, within
    cdef Step step = Step(shared.means, shared.corrections, 0, 0)
    cdef Round batch = this[0]
    cdef int64_t task
    while True:
        task = claim(next_task)
        index = task // per_batch
        if index >= n_batches:
            return
        phase = min(2, task % per_batch // n_parts)
        within = task % per_batch - phase * n_parts
        batch.start = this.start + cut(size, index, n_batches)
        batch.stop = this.start + cut(size, index + 1, n_batches)
        step.rate = rate_at(this, (index + 0.5) / n_batches)
        step.key = draw(draw(this.noise_key, this.position + batch.start), within)
        wait_for(n_done, task - within)
        if phase == 0:
            average_stretch(model, &batch, shared, scratch, &step, within)
        elif phase == 1:
            if within == 0 and model.objective == HIERARCHICAL:
                average_top(model, shared.top_copies)
            train_part(model, &batch, shared, scratch, &step, within)
        else:
            share_corrections(model, &batch, shared, scratch, within)
        advance(n_done)
