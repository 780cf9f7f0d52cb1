# A round in batches of windows: CBOW, and skip-gram with hierarchical softmax, on many threads.
#
# A window reads rows of many partitions, so the input rows are frozen during a batch. It has these
# phases, in each of which a row has at most one writer. A span is one task's consecutive windows.
#   PREPARE, by span: find the windows, and for CBOW their means;
#   TRAIN, by output partition: update its rows, and leave a gradient for each mean or pair;
#   SHARE, by span, and only in CBOW: sum the means' gradients for each token;
#   APPLY, by input partition: add the gradients to the input rows, clipped where a word has many.
#
# In CBOW, a span's part of `batch_rows` has a row for each token that its windows can reach, for
# the sums, and the means lie among them. In skip-gram it has a row for each pair, by token.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from skw2v._runtime.random_streams cimport draw
from skw2v._runtime.simd cimport (
    LANES, count_bits, equal_bytes, load, lowest_bit, muladd, prefetch, prefetch_to_write, splat,
    store, vec,
)
from skw2v._runtime.tasks cimport claim_turn


cdef enum:
    PREPARE, TRAIN, SHARE, APPLY

cdef enum:
    NO_PARTITION = 255
    CELLS_PER_TOKEN = 8  # of the hash table that sums a batch's weights by word


cdef inline Window span_of(
    const Model* model, const Round* this, Py_ssize_t batch, Py_ssize_t n_batches, int task
) noexcept nogil:
    """Each task goes through a shard of the round, so that a batch draws on distant places."""
    cdef Py_ssize_t size = this.stop - this.start, piece = task * n_batches + batch
    return Window(
        this.start + split_point(size, piece, n_batches * model.n_partitions),
        this.start + split_point(size, piece + 1, n_batches * model.n_partitions),
    )


cdef inline Window tokens_reached(const Window* windows, Window span) noexcept nogil:
    """In short documents these are far fewer than the longest document's reach allows."""
    cdef Window reached = span
    cdef Py_ssize_t at
    for at in range(span.start, span.stop):
        reached.start = min(reached.start, windows[at].start)
        reached.stop = max(reached.stop, windows[at].stop)
    return reached


cdef inline void weigh_tokens(
    const Model* model, const Window* windows, Window span, Window reached, float* weights
) noexcept nogil:
    """Set the weight of each token reached, and of one more: its pairs, or its shares of means."""
    cdef Py_ssize_t at
    cdef float share = 1, weight = 0
    for at in range(reached.start, reached.stop + 1):
        weights[at] = 0
    for at in range(span.start, span.stop):  # First as differences between neighbours.
        if model.is_cbow:
            share = <float>1 / max(1, context_size(windows[at]))
        weights[windows[at].start] += share
        weights[at] -= share
        weights[at + 1] += share
        weights[windows[at].stop] -= share
    for at in range(reached.start, reached.stop):
        weight += weights[at]
        weights[at] = weight


cdef inline void describe_tokens(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch, const Window* windows,
    Window span, int task,
) noexcept nogil:
    """Give a weight and rows to each token that the span's windows reach, also beyond its ends."""
    cdef Py_ssize_t n_slots = model.span + 2 * model.reach, first = span.start - model.reach, at
    cdef Py_ssize_t first_row = task * model.span_rows, row = first_row, slot
    cdef Window reached = tokens_reached(windows, span)
    cdef float* weights = scratch.token_weights - first
    cdef int32_t* next_rows = scratch.next_rows - first
    cdef float least = <float>0.25 / model.reach  # Half the least share: less is rounding error.
    memset(shared.sum_partitions + task * n_slots, NO_PARTITION, n_slots)
    weigh_tokens(model, windows, span, reached, weights)
    for at in range(reached.start, reached.stop):
        if weights[at] > least:
            slot = task * n_slots + at - first
            next_rows[at] = first_row + at - first if model.is_cbow else row
            shared.token_sums[slot] = TokenSum(
                WordWeight(this.tokens[at], weights[at]), next_rows[at]
            )
            shared.sum_partitions[slot] = model.input_partition[this.tokens[at]]
            row += <int>weights[at]
    if not model.is_cbow:
        place_gradients(windows, span, next_rows, shared.pair_rows + first_row)


cdef inline void prepare_span(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch, Window span,
    Window coming, int task,
) noexcept nogil:
    """Describe a span's centres and tokens, and give each its rows."""
    cdef Window* windows = shared.windows + task * MAX_SPAN - span.start
    cdef Py_ssize_t row = task * model.span_rows, n_pairs = 0, at, slot, n
    prefetch(this.tokens + coming.start)
    find_windows(model, this, span.start, span.stop, windows)
    describe_tokens(model, this, shared, scratch, windows, span, task)
    memset(shared.centre_partitions + task * MAX_SPAN, NO_PARTITION, MAX_SPAN)
    if model.is_cbow:
        row += 2 * model.reach
        average_windows(
            model, this, scratch, windows, span, coming, shared.batch_rows + row * model.stride
        )
    for at in range(span.start, span.stop):
        slot, n = task * MAX_SPAN + at - span.start, context_size(windows[at])
        shared.centres[slot] = Centre(at, windows[at], row)
        if n:
            shared.centre_partitions[slot] = model.output_partition[this.tokens[at]]
        row += 1 if model.is_cbow else n
        n_pairs += min(n, 1) if model.is_cbow else n
    shared.pair_counts[task * model.n_partitions] += n_pairs


cdef inline Py_ssize_t list_partition(
    const uint8_t* partitions, Py_ssize_t size, int partition, Pair* found
) noexcept nogil:
    """Put the indices of `partition` in found[:].input_row, and give their number.

    `partitions` is read in whole cache lines, and is NO_PARTITION past `size`. `found` has room
    for 8 more.
    """
    cdef Py_ssize_t n = 0, first, i, n_hits
    cdef uint64_t hits
    for first in range(0, size, 64):
        hits = equal_bytes(partitions + first, partition)
        n_hits = count_bits(hits)
        i = 0
        while True:  # Eight at a time, since a loop of varying length would be mispredicted.
            for _hit in range(8):
                found[n + i].input_row = first + lowest_bit(hits)
                hits &= hits - 1
                i += 1
            if i >= n_hits:
                break
        n += n_hits
    return n


cdef inline double train_partition(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch, const SGD* sgd,
    int partition,
) noexcept nogil:
    """Train the windows whose centres are in an output partition, and give the loss."""
    cdef Pair* pairs = scratch.pairs
    cdef Py_ssize_t size = model.n_partitions * MAX_SPAN, i
    cdef Py_ssize_t n = list_partition(shared.centre_partitions, size, partition, pairs)
    cdef const Centre* centre
    cdef double loss = 0
    for i in range(n):
        centre = shared.centres + pairs[i].input_row
        pairs[i].target = this.tokens[centre.position]
        if model.is_cbow:
            pairs[i].input_row = centre.row
    if model.objective == NEGATIVE:
        return update_block(model, scratch, sgd, partition, pairs, n, True)
    clear_top_sums(model, shared, scratch, partition)
    for i from 0 <= i < n by PATHS_LISTED:
        size = min(<Py_ssize_t>PATHS_LISTED, n - i)
        if model.is_cbow:
            loss += train_means(model, shared, scratch, sgd.rate, partition, pairs + i, size)
        else:
            loss += train_windows(model, this, shared, scratch, sgd, partition, pairs + i, size)
    return loss


cdef inline void apply_partition(
    const Model* model, Shared* shared, Scratch* scratch, float rate, int partition
) noexcept nogil:
    """Add the tokens' gradients to the rows of an input partition."""
    cdef Py_ssize_t size = model.n_partitions * (model.span + 2 * model.reach), i, j
    cdef Pair* listed = scratch.pairs
    cdef Py_ssize_t n = list_partition(shared.sum_partitions, size, partition, listed)
    cdef Pair* changes = scratch.changes
    cdef Py_ssize_t n_changes = 0, place, k
    cdef WordWeight* table = scratch.word_weights
    cdef WordWeight entry
    cdef TokenSum token
    cdef Pair ahead
    cdef float* row
    cdef float* coming_row
    cdef const float* change
    cdef const float* coming_change
    cdef vec scale
    memset(table, 0, CELLS_PER_TOKEN * n * sizeof(WordWeight))
    for i in range(n):
        prefetch(shared.token_sums + listed[i].input_row)
    for i in range(n):
        token = shared.token_sums[listed[i].input_row]
        place = add_weight(table, CELLS_PER_TOKEN * n, token.share)
        for k in range(1 if model.is_cbow else <int>token.share.weight):
            changes[n_changes] = Pair(token.row + k, place)
            n_changes += 1
        if i < AHEAD:
            prefetch_row(shared.batch_rows + token.row * model.stride, model.dim)
            prefetch_row(model.inputs + token.share.word * model.stride, model.dim)
    for i in range(n_changes):
        entry, ahead = table[changes[i].target], changes[min(i + AHEAD, n_changes - 1)]
        scale = splat(context_scale(model, entry.weight, rate))
        row = model.inputs + entry.word * model.stride
        change = shared.batch_rows + changes[i].input_row * model.stride
        coming_row = model.inputs + table[ahead.target].word * model.stride
        coming_change = shared.batch_rows + ahead.input_row * model.stride
        for j from 0 <= j < model.dim by LANES:
            prefetch_to_write(coming_row + j)
            prefetch(coming_change + j)
            store(row + j, muladd(scale, load(change + j), load(row + j)))


cdef inline void train_in_batches(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """Go through the round's phases with the other threads, taking what tasks are left."""
    cdef Py_ssize_t batch_size = model.n_partitions * model.span, batch
    cdef Py_ssize_t n_batches = (this.stop - this.start + batch_size - 1) // batch_size
    cdef uint64_t key = draw(this.noise_key, this.position + this.start)
    cdef SGD sgd = SGD(shared.batch_rows, 0, 0)
    cdef Window span, coming
    cdef int64_t phase
    cdef int n_steps = 4 if model.is_cbow else 3, i, task, step, n_done
    for phase in range(n_steps * n_batches):
        batch, step = phase // n_steps, phase % n_steps
        if step == n_steps - 1:
            step = APPLY
        sgd.rate = rate_at(this, (batch + 0.5) / n_batches)
        n_done = 0
        for i in range(model.n_partitions):
            task = task_in_order(model, scratch, i)
            if not claim_turn(turn_of(shared, task), phase):
                continue
            n_done += 1
            span = span_of(model, this, batch, n_batches, task)
            if step == PREPARE:
                coming = span_of(model, this, batch, n_batches, (task + 1) % model.n_partitions)
                prepare_span(model, this, shared, scratch, span, coming, task)
            elif step == TRAIN:
                sgd.key = draw(key, batch * model.n_partitions + task)
                shared.losses[8 * task] += train_partition(model, this, shared, scratch, &sgd, task)
            elif step == SHARE:
                share_means(
                    model, scratch, shared.windows + task * MAX_SPAN - span.start, span,
                    shared.batch_rows + task * model.span_rows * model.stride,
                )
            else:
                if model.objective == HIERARCHICAL and task:
                    update_top(model, shared, sgd.rate, task - 1)
                apply_partition(model, shared, scratch, sgd.rate, task)
        end_phase(model, shared, phase, n_done)
