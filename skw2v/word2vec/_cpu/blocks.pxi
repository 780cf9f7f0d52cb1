# A round of skip-gram with negative sampling, on many threads.
#
# The round's pairs are sorted into blocks by (centre's partition, target's partition). Diagonal d
# holds the blocks (p, p xor d), which share no row, and a block waits only for the two of the
# diagonal before that share its rows. So every row is updated in one order, whichever thread runs
# what. With xor, the partitions fall into halves, quarters and eighths that need nothing from
# outside for a while, and their rows stay in one thread's caches for that long.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from skw2v._runtime.random_streams cimport draw
from skw2v._runtime.simd cimport inlined_void, prefetch_to_write
from skw2v._runtime.tasks cimport advance, claim_turn, peek, wait_for


cdef enum:
    COUNT, SORT, N_SORTING_PHASES


cdef inline void find_blocks(
    const Model* model, const Shared* shared, int span, int64_t* starts
) noexcept nogil:
    """Set where each block's pairs from `span` start, and last the number of all pairs."""
    cdef Py_ssize_t n_blocks = model.n_partitions * model.n_partitions, block, other
    cdef int64_t[MAX_PARTITIONS * MAX_PARTITIONS] sizes
    cdef int64_t n_before = 0
    memset(sizes, 0, n_blocks * sizeof(int64_t))
    for other in range(model.n_partitions):
        if other == span:
            memcpy(starts, sizes, n_blocks * sizeof(int64_t))
        for block in range(n_blocks):
            sizes[block] += shared.pair_counts[other * n_blocks + block]
    for block in range(n_blocks):
        starts[block] += n_before
        n_before += sizes[block]
    starts[n_blocks] = n_before


cdef inline inlined_void place_pairs(
    const Model* model, const Round* this, Shared* shared, int span, int64_t* counts,
    const bint writes,
) noexcept nogil:
    """Count a span's pairs by block. If it `writes`, each goes to the place of its count so far."""
    cdef int n_partitions = model.n_partitions
    cdef Py_ssize_t start = this.start + split_point(this.stop - this.start, span, n_partitions)
    cdef Py_ssize_t stop = this.start + split_point(this.stop - this.start, span + 1, n_partitions)
    cdef Py_ssize_t centre, i
    cdef int64_t* row
    cdef int64_t* count
    cdef Window window
    cdef Pair pair
    if not writes:
        find_windows(model, this, start, stop, shared.windows)
    for centre in range(start, stop):
        pair.input_row = this.tokens[centre]
        if pair.input_row < 0:
            continue
        window = shared.windows[centre]
        row = counts + n_partitions * model.input_partition[pair.input_row]
        for i in range(window.start, window.stop - 1):
            pair.target = this.tokens[i + (i >= centre)]
            count = row + model.output_partition[pair.target]
            if writes:
                shared.pairs[count[0]] = pair
                prefetch_to_write(shared.pairs + count[0] + 8)
            count[0] += 1


cdef inline int block_order(int partition, int diagonal) noexcept nogil:
    """Interleave the bits. Blocks taken in this order finish each half before the next."""
    cdef int order = 0, bit
    for bit in range(5):
        order |= ((diagonal >> bit & 1) * 2 + (partition >> bit & 1)) << 2 * bit
    return order


cdef inline void train_blocks(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch, const int64_t* starts
) noexcept nogil:
    """Take blocks as they become ready: those of the thread's own partitions first."""
    cdef int n_partitions = model.n_partitions, partition, diagonal, column, block, order
    cdef int best, best_order, best_diagonal = 0
    cdef int64_t* n_finished = turn_of(shared, MAX_PARTITIONS)
    # These three count diagonals, by partition.
    cdef int64_t* claimed = turn_of(shared, MAX_PARTITIONS + 1)
    cdef int64_t* rows_done = claimed + MAX_PARTITIONS
    cdef int64_t* columns_done = rows_done + MAX_PARTITIONS
    cdef uint64_t key = draw(this.noise_key, this.position + this.start)
    cdef int shift = key % n_partitions  # Varies which blocks are trained last.
    cdef SGD sgd = SGD(model.inputs, 0, 0)
    cdef int64_t seen
    while True:
        seen = peek(n_finished)
        if seen == n_partitions * n_partitions:
            return
        best, best_order = -1, 1 << 30
        for partition in range(n_partitions):
            diagonal = peek(rows_done + partition)
            if diagonal == n_partitions or peek(claimed + partition) != diagonal:
                continue
            order = block_order(partition, diagonal)
            if not scratch.first_own <= partition < scratch.last_own:
                order = (1 << 20) + diagonal * n_partitions - partition
            if order < best_order and (
                peek(columns_done + (partition ^ diagonal ^ shift)) == diagonal
            ):
                best, best_order, best_diagonal = partition, order, diagonal
        if best < 0:
            wait_for(n_finished, seen + 1)
        elif claim_turn(claimed + best, best_diagonal):
            column = best ^ best_diagonal ^ shift
            block = best * n_partitions + column
            sgd.rate = rate_at(this, (best_diagonal + 0.5) / n_partitions)
            sgd.key = draw(key, block)
            shared.losses[8 * best] += update_block(
                model, scratch, &sgd, column, shared.pairs + starts[block],
                starts[block + 1] - starts[block], False,
            )
            advance(columns_done + column)
            advance(rows_done + best)
            advance(n_finished)


cdef inline void train_in_blocks(
    const Model* model, const Round* this, Shared* shared, Scratch* scratch
) noexcept nogil:
    """With the other threads: count and sort the pairs, then train the blocks."""
    cdef int64_t[MAX_PARTITIONS * MAX_PARTITIONS + 1] starts
    cdef int n_blocks = model.n_partitions * model.n_partitions, phase, i, task, n_done
    for phase in range(N_SORTING_PHASES):
        n_done = 0
        for i in range(model.n_partitions):
            task = task_in_order(model, scratch, i)
            if not claim_turn(turn_of(shared, task), phase):
                continue
            n_done += 1
            if phase == COUNT:
                place_pairs(model, this, shared, task, shared.pair_counts + task * n_blocks, False)
            else:
                find_blocks(model, shared, task, starts)
                place_pairs(model, this, shared, task, starts, True)
        end_phase(model, shared, phase, n_done)
    find_blocks(model, shared, 0, starts)
    train_blocks(model, this, shared, scratch, starts)
