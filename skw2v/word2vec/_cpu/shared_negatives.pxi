# Negative sampling on a block, in which a group of up to GROUP pairs shares its negatives.
#
# The update is then three small matrix products, and each negative's row is loaded once for the
# whole group. Negatives are taken a tile, of TILE, at a time. A group takes every n-th pair of its
# block, so that a burst of similar pairs is trained one after another.

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from skw2v._runtime.random_streams cimport draw
from skw2v._runtime.simd cimport (
    LANES, differs, inlined_void, load, load_once, muladd, prefetch, prefetch_to_write, splat,
    store, total, totals, vec, vlog,
)


cdef struct Group:
    float* inputs[GROUP]
    float* targets[GROUP]
    float* negatives[TILE]
    int32_t[GROUP] input_words
    int32_t[GROUP] target_words  # -1 pads a short group
    int32_t[TILE] negative_words
    int size
    bint trains_targets  # only beside the first tile

cdef struct Cursor:  # A block is run group by group, and a group tile by tile.
    Py_ssize_t index  # of the group
    Py_ssize_t n_groups
    int32_t first_negative
    uint64_t n_drawn
    int32_t[TILE] negatives  # -1 pads the last tile


cdef inline void draw_tile(
    Cursor* cursor, const Model* model, const SGD* sgd, int partition
) noexcept nogil:
    cdef int k
    for k in range(TILE):
        cursor.negatives[k] = -1
        if cursor.first_negative + k < model.n_negatives:
            cursor.negatives[k] = draw_noise(model, partition, draw(sgd.key, cursor.n_drawn))
            prefetch(noise_cell(model, partition, draw(sgd.key, cursor.n_drawn + TILE)))
            cursor.n_drawn += 1


cdef inline void move_on(
    Cursor* cursor, const Model* model, const SGD* sgd, int partition
) noexcept nogil:
    cursor.first_negative += TILE
    if cursor.first_negative >= model.n_negatives:
        cursor.first_negative = 0
        cursor.index += 1
    if cursor.index < cursor.n_groups:
        draw_tile(cursor, model, sgd, partition)


cdef inline void fill_group(
    Group* group, const Cursor* cursor, const Model* model, const Scratch* scratch,
    const SGD* sgd, const Pair* pairs, Py_ssize_t n_pairs,
) noexcept nogil:
    """Point `group` at the rows that `cursor` names."""
    cdef Py_ssize_t at = cursor.index if cursor.index < cursor.n_groups else n_pairs, i, k
    cdef int size = 0
    for i in range(GROUP):
        if at < n_pairs:
            group.input_words[i], group.target_words[i] = pairs[at].input_row, pairs[at].target
            group.inputs[i] = sgd.vectors + pairs[at].input_row * model.stride
            group.targets[i] = model.outputs + pairs[at].target * model.stride
            prefetch(pairs + at + 8)
            size += 1
            at += cursor.n_groups
        else:
            group.input_words[i] = group.target_words[i] = -1
            group.inputs[i] = group.targets[i] = scratch.blank
    for k in range(TILE):
        group.negative_words[k] = cursor.negatives[k]
        if cursor.negatives[k] >= 0:
            group.negatives[k] = model.outputs + cursor.negatives[k] * model.stride
        else:
            group.negatives[k] = scratch.blank
    group.size = size
    group.trains_targets = cursor.first_negative == 0


cdef inline void score_group(
    const Group* group, const Group* coming, Py_ssize_t dim, vec* sums
) noexcept nogil:
    """Set sums[k * GROUP + i] to a vector that adds up to pair i's score for its target (k = 0)
    or for its k-th negative.
    """
    cdef vec[1 + TILE] a, b
    cdef vec x, y, u
    cdef Py_ssize_t i, j, k
    for i from 0 <= i < group.size by 2:
        if i < 2 * TILE:
            prefetch_row(coming.negatives[i // 2], dim)
        for k in range(1 + TILE):
            a[k] = b[k] = splat(0)
        for j from 0 <= j < dim by LANES:
            # The coming rows are fetched a line at a time: a burst would fill the miss queue.
            prefetch_to_write(coming.targets[i] + j)
            prefetch_to_write(coming.targets[i + 1] + j)
            x = load(group.inputs[i] + j)
            y = load(group.inputs[i + 1] + j)
            a[0] = muladd(x, load(group.targets[i] + j), a[0])
            b[0] = muladd(y, load(group.targets[i + 1] + j), b[0])
            for k in range(TILE):
                u = load_once(group.negatives[k] + j)
                a[1 + k] = muladd(x, u, a[1 + k])
                b[1 + k] = muladd(y, u, b[1 + k])
        for k in range(1 + TILE):
            sums[k * GROUP + i] = a[k]
            sums[k * GROUP + i + 1] = b[k]


cdef inline float compute_gradients(
    const Group* group, Py_ssize_t first, const vec* sums, float rate, float noise_weight,
    float* gradients,
) noexcept nogil:
    """Turn the scores of LANES pairs into gradients, and give their loss."""
    cdef vec[1 + TILE] odds
    cdef vec product = splat(1), real = differs(&group.target_words[first], -1)
    cdef int32_t word
    cdef int k
    # Each stage runs over all scores before the next, so that their latencies overlap.
    for k in range(1 + TILE):
        odds[k] = totals(sums + k * GROUP + first)
    for k in range(1 + TILE):
        odds[k] = odds_against(-odds[k] if k else odds[k])
    odds[0] = odds[0] * real * splat(group.trains_targets)
    store(gradients + first, splat(rate) * odds[0] / (splat(1) + odds[0]))
    for k in range(1, 1 + TILE):
        # A negative that is the pair's own target is masked: a redraw might never end.
        word = group.negative_words[k - 1]
        odds[k] = odds[k] * (real * differs(&group.target_words[first], word) * splat(word >= 0))
        store(
            gradients + k * GROUP + first,
            splat(-rate * noise_weight) * odds[k] / (splat(1) + odds[k]),
        )
        product = product * (splat(1) + odds[k])  # One logarithm serves all the negatives.
    return total(muladd(splat(noise_weight), vlog(product), vlog(splat(1) + odds[0])))


cdef inline inlined_void update_negative_columns(
    const Group* group, const float* gradients, float* before, vec* squares, Py_ssize_t j,
    const int n_vectors,
) noexcept nogil:
    cdef vec deltas[TILE][2]
    cdef vec[2] h
    cdef vec g, u
    cdef float* rows[TILE]
    cdef int i, k, v
    for k in range(TILE):
        for v in range(n_vectors):
            deltas[k][v] = splat(0)
    for i in range(group.size):
        for v in range(n_vectors):
            h[v] = load_once(group.inputs[i] + j + v * LANES)
        for k in range(TILE):
            g = splat(gradients[(1 + k) * GROUP + i])
            for v in range(n_vectors):
                deltas[k][v] = muladd(g, h[v], deltas[k][v])
    # Many virtual machines let no load pass a store whose address is unknown, so addresses are
    # loaded ahead of the stores.
    for k in range(TILE):
        rows[k] = group.negatives[k] + j
    for k in range(TILE):
        for v in range(n_vectors):
            u = load(rows[k] + v * LANES)
            store(before + (j + v * LANES) * TILE + k * LANES, u)
            store(rows[k] + v * LANES, u + deltas[k][v])
            squares[k] = muladd(deltas[k][v], deltas[k][v], squares[k])


cdef inline void update_negatives(
    const Group* group, Py_ssize_t dim, float rate, const float* gradients, float* before
) noexcept nogil:
    """Update the negatives' rows, keeping their old values interleaved in `before`."""
    cdef vec[TILE] squares
    cdef vec u
    cdef float* row
    cdef float scale
    cdef Py_ssize_t j = 0, k
    for k in range(TILE):
        squares[k] = splat(0)
    while j + 2 * LANES <= dim:
        update_negative_columns(group, gradients, before, squares, j, 2)
        j += 2 * LANES
    if j < dim:
        update_negative_columns(group, gradients, before, squares, j, 1)
    # An update is seldom too large, so it is made first and then partly taken back.
    for k in range(TILE - 1, -1, -1):
        scale = negative_scale(
            group.negative_words, k, gradients + (1 + k) * GROUP, group.size, total(squares[k]),
            rate,
        )
        if scale < 1:
            row = group.negatives[k]
            for j from 0 <= j < dim by LANES:
                u = load(before + j * TILE + k * LANES)
                store(row + j, muladd(splat(scale), load(row + j) - u, u))


cdef inline inlined_void update_inputs_and_targets(
    const Model* model, const Scratch* scratch, const Group* group, const Group* coming,
    const float* gradients, const bint replaces,
) noexcept nogil:
    """Update the input and target rows, two pairs at a time, and fetch the coming group's.

    With `replaces`, the inputs' gradients wait in scratch.gradients until the group's last tile.
    """
    cdef vec g[2][1 + TILE]
    cdef vec[2] deltas
    cdef vec h, u
    cdef const float* negatives = scratch.negatives
    cdef float* inputs[2]
    cdef float* targets[2]
    cdef float* ahead[2]
    cdef float* earlier[2]
    cdef float* results[2]
    cdef Py_ssize_t dim = model.dim, first, i, j, k
    for first in range(0, group.size, 2):
        for i in range(2):
            inputs[i], targets[i] = group.inputs[first + i], group.targets[first + i]
            ahead[i] = coming.inputs[first + i]
            earlier[i] = results[i] = scratch.gradients + (first + i) * model.stride
            if group.trains_targets:
                earlier[i] = scratch.blank
            if coming.trains_targets or not replaces:
                results[i] = inputs[i]
            for k in range(1 + TILE):
                g[i][k] = splat(gradients[k * GROUP + first + i])
        for j from 0 <= j < dim by LANES:
            u = load_once(negatives + j * TILE)
            for i in range(2):
                deltas[i] = g[i][1] * u
            for k in range(1, TILE):
                u = load_once(negatives + j * TILE + k * LANES)
                for i in range(2):
                    deltas[i] = muladd(g[i][1 + k], u, deltas[i])
            for i in range(2):
                prefetch_to_write(ahead[i] + j)
                u = load_once(targets[i] + j)
                deltas[i] = muladd(g[i][0], u, deltas[i])
                h = load_once(inputs[i] + j)
                store(targets[i] + j, muladd(g[i][0], h, u))
                store(results[i] + j, (load(earlier[i] + j) if replaces else h) + deltas[i])


cdef inline double update_block(
    const Model* model, Scratch* scratch, const SGD* sgd, int partition, const Pair* pairs,
    Py_ssize_t n_pairs, bint replaces,
) noexcept nogil:
    """Train pairs whose targets are in `partition`, on its output rows, and give the loss.

    With `replaces`, each input row is replaced by its gradient, and so must be in one pair only.
    """
    cdef Group[2] groups
    cdef Group* group = &groups[0]
    cdef Group* coming = &groups[1]
    cdef vec[(1 + TILE) * GROUP] sums
    cdef float[(1 + TILE) * GROUP] gradients
    cdef float[GROUP] scales
    cdef Cursor cursor
    cdef Py_ssize_t i
    cdef double loss = 0
    memset(sums, 0, sizeof(sums))  # A short group leaves some unset, and 0 × NaN is not 0.
    cursor.index = cursor.first_negative = cursor.n_drawn = 0
    cursor.n_groups = (n_pairs + GROUP - 1) // GROUP
    for i in range(TILE):
        prefetch(noise_cell(model, partition, draw(sgd.key, i)))
    draw_tile(&cursor, model, sgd, partition)
    fill_group(group, &cursor, model, scratch, sgd, pairs, n_pairs)
    while cursor.index < cursor.n_groups:
        move_on(&cursor, model, sgd, partition)
        fill_group(coming, &cursor, model, scratch, sgd, pairs, n_pairs)
        score_group(group, coming, model.dim, sums)
        for i from 0 <= i < group.size by LANES:
            loss += compute_gradients(
                group, i, sums, sgd.rate, model.noise_weights[partition], gradients
            )
        clip_pairs(
            group.input_words, group.target_words, group.size, group.trains_targets, sgd.rate,
            scales, gradients,
        )
        update_negatives(group, model.dim, sgd.rate, gradients, scratch.negatives)
        if replaces:
            update_inputs_and_targets(model, scratch, group, coming, gradients, True)
        else:
            update_inputs_and_targets(model, scratch, group, coming, gradients, False)
        group, coming = coming, group
    return loss
