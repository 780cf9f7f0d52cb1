# Training on a block: pairs whose targets all lie in one output part.
#
# With negative sampling, GROUP pairs share their negatives. The update is then three small matrix
# products, and each negative's row is loaded once for the whole group.

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from skw2v._runtime.simd cimport (
    LANES, load, muladd, prefetch, splat, store, total, totals, vec, vlog
)
from skw2v._runtime.streams cimport draw
from skw2v.word2vec.model cimport NEGATIVE, Model, Pair, Scratch
from skw2v.word2vec.updates cimport Step, draw_noise, odds_against, prefetch_row, update_paths


cdef enum:
    GROUP = 8
    TILE = 5  # negatives at a time: as many as sixteen registers hold, with their corrections
    SHARING = 2  # groups in a row that use the same negatives, which are then still in the cache

cdef struct Group:
    float* sources[GROUP]
    float* sinks[GROUP]
    float* targets[GROUP]
    float* negatives[TILE]
    float masks[1 + TILE][GROUP]  # 1 where the judgement counts; the targets' come first


cdef inline void fill_group(
    Group* group, const Model* model, const Scratch* scratch, const Step* step, int part,
    const Pair* pairs, Py_ssize_t n_pairs, Py_ssize_t index, int32_t first_negative,
) noexcept nogil:
    """Point `group` at the rows of the block's group `index`, with one tile of its negatives."""
    cdef int32_t[GROUP] words
    cdef int32_t word
    cdef Py_ssize_t size = min(<Py_ssize_t>GROUP, n_pairs - index * GROUP), i, k
    cdef uint64_t position = index // SHARING * model.n_negatives + first_negative
    pairs += index * GROUP
    for i in range(GROUP):
        if i < size:
            words[i] = pairs[i].target
            group.sources[i] = step.source + pairs[i].source * model.stride
            group.sinks[i] = step.sink + pairs[i].source * model.stride
            group.targets[i] = model.outputs + pairs[i].target * model.stride
        else:
            words[i] = -1
            group.sources[i] = group.sinks[i] = group.targets[i] = scratch.blank
    for i in range(GROUP):
        group.masks[0][i] = (words[i] >= 0) & (first_negative == 0)
    for k in range(TILE):
        if first_negative + k < model.n_negatives:
            word = draw_noise(model, part, draw(step.key, position + k))
            group.negatives[k] = model.outputs + word * model.stride
            for i in range(GROUP):
                group.masks[1 + k][i] = (words[i] >= 0) & (words[i] != word)
        else:
            group.negatives[k] = scratch.blank
            for i in range(GROUP):
                group.masks[1 + k][i] = 0


cdef inline void score_group(
    const Group* group, const Group* coming, Py_ssize_t width, vec* sums
) noexcept nogil:
    """Set sums[k * GROUP + i] to a vector whose total is judgement k's score for pair i."""
    cdef vec[1 + TILE] a, b
    cdef vec x, y, u
    cdef Py_ssize_t i, j, k
    prefetch_row(coming.negatives[TILE - 1], width)
    for i in range(0, GROUP, 2):
        prefetch_row(coming.negatives[i // 2], width)
        for k in range(1 + TILE):
            a[k] = b[k] = splat(0)
        for j from 0 <= j < width by LANES:
            x = load(group.sources[i] + j)
            y = load(group.sources[i + 1] + j)
            a[0] = muladd(x, load(group.targets[i] + j), a[0])
            b[0] = muladd(y, load(group.targets[i + 1] + j), b[0])
            for k in range(TILE):
                u = load(group.negatives[k] + j)
                a[1 + k] = muladd(x, u, a[1 + k])
                b[1 + k] = muladd(y, u, b[1 + k])
        for k in range(1 + TILE):
            sums[k * GROUP + i] = a[k]
            sums[k * GROUP + i + 1] = b[k]


cdef inline float judge_group(
    const Group* group, const vec* sums, float rate, float noise_weight, float* gradients
) noexcept nogil:
    """Turn scores into gradients, and give the group's loss."""
    cdef vec odds, product, loss = splat(0)
    cdef Py_ssize_t i, k
    for i from 0 <= i < GROUP by LANES:
        odds = odds_against(totals(sums + i)) * load(&group.masks[0][i])
        store(gradients + i, splat(rate) * odds / (splat(1) + odds))
        loss = loss + vlog(splat(1) + odds)
        product = splat(1)  # One logarithm serves all the negatives.
        for k in range(1, 1 + TILE):
            odds = odds_against(-totals(sums + k * GROUP + i)) * load(&group.masks[k][i])
            store(gradients + k * GROUP + i, splat(-rate * noise_weight) * odds / (splat(1) + odds))
            product = product * (splat(1) + odds)
        loss = muladd(splat(noise_weight), vlog(product), loss)
    return total(loss)


cdef inline void correct_group(
    const Group* group, const Group* coming, Py_ssize_t width, const float* gradients
) noexcept nogil:
    cdef vec[TILE] negatives, corrections
    cdef vec h, u, g, correction
    cdef float** ahead
    cdef Py_ssize_t i, j, k
    for j from 0 <= j < width by LANES:
        for k in range(TILE):
            negatives[k] = load(group.negatives[k] + j)
            corrections[k] = splat(0)
        # The coming rows are fetched a line at a time, since a burst would fill the miss queue.
        ahead = <float**>coming.targets if j & 8 else <float**>coming.sources
        for i in range(GROUP):
            prefetch(ahead[i] + j)
            h = load(group.sources[i] + j)
            u = load(group.targets[i] + j)
            g = splat(gradients[i])
            correction = g * u
            store(group.targets[i] + j, muladd(g, h, u))
            for k in range(TILE):
                g = splat(gradients[(1 + k) * GROUP + i])
                correction = muladd(g, negatives[k], correction)
                corrections[k] = muladd(g, h, corrections[k])
            store(group.sinks[i] + j, load(group.sinks[i] + j) + correction)
        for k in range(TILE):
            store(group.negatives[k] + j, load(group.negatives[k] + j) + corrections[k])
    for i in range(GROUP):
        prefetch(coming.targets[i] + width - 1)


cdef inline double update_block(
    const Model* model, Scratch* scratch, const Step* step, int part, const Pair* pairs,
    Py_ssize_t n_pairs,
) noexcept nogil:
    """Train pairs whose targets are in `part`, on that part's output rows, and give the loss."""
    cdef Group[2] groups
    cdef Group* group = &groups[0]
    cdef Group* coming = &groups[1]
    cdef vec[(1 + TILE) * GROUP] sums
    cdef float[(1 + TILE) * GROUP] gradients
    cdef Py_ssize_t index = 0
    cdef int32_t first_negative = 0
    cdef double loss = 0
    if model.objective != NEGATIVE:
        return update_paths(model, scratch, step, pairs, n_pairs, NULL)
    fill_group(group, model, scratch, step, part, pairs, n_pairs, 0, 0)
    while index * GROUP < n_pairs:
        first_negative += TILE
        if first_negative >= model.n_negatives:
            index, first_negative = index + 1, 0
        fill_group(coming, model, scratch, step, part, pairs, n_pairs, index, first_negative)
        score_group(group, coming, model.width, sums)
        loss += judge_group(group, sums, step.rate, model.noise_weights[part], gradients)
        correct_group(group, coming, model.width, gradients)
        group, coming = coming, group
    return loss


# Every path crosses the tree's top nodes, so no part can own them. They get a pass of their own,
# in which each task trains a private copy; then the copies are averaged.

cdef inline float* copy_top(const Model* model, float* copies, Py_ssize_t task) noexcept nogil:
    cdef Py_ssize_t size = (model.n_parts - 1) * model.stride
    cdef const float* top = model.outputs + (model.n_words - model.n_parts) * model.stride
    return <float*>memcpy(copies + task * size, top, size * sizeof(float))


cdef inline void average_top(const Model* model, const float* copies) noexcept nogil:
    cdef Py_ssize_t size = (model.n_parts - 1) * model.stride, task, j
    cdef float* top = model.outputs + (model.n_words - model.n_parts) * model.stride
    cdef vec summed
    for j from 0 <= j < size by LANES:
        summed = splat(0)
        for task in range(model.n_parts):
            summed = summed + load(copies + task * size + j)
        store(top + j, summed / splat(model.n_parts))
