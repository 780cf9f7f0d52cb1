# The one update behind every arrangement. A vector h is scored against output rows u, each score
# gets a gradient g from the objective, and then h gains the sum of g u while each u gains g h.
# In skip-gram h is a row of the input table, and in CBOW the mean of a window's rows.

from libc.math cimport logf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from skw2v._runtime.simd cimport (
    LANES, load, muladd, prefetch, prefetch_to_write, splat, store, total, totals, vabs, vec, vexp,
    vlog, vmax, vmin,
)
from skw2v._runtime.streams cimport below, draw
from skw2v.word2vec.model cimport HIERARCHICAL, NEGATIVE, Alias, Model, Pair, Scratch


cdef enum:
    MAX_REDRAWS = 64  # Then the negative is dropped: one word may be nearly all of the noise.
    TREE_GROUP = 4  # pairs scored together on a threaded tree, to hide the sigmoid's latency

cdef struct Step:
    float* vectors  # the table that pairs' sources are rows of
    float rate
    uint64_t key


cdef inline const Alias* noise_cell(const Model* model, int part, uint64_t bits) noexcept nogil:
    cdef int32_t first = model.noise_bounds[part]
    return model.noise + first + below(bits, model.noise_bounds[part + 1] - first)


cdef inline int32_t draw_noise(const Model* model, int part, uint64_t bits) noexcept nogil:
    cdef const Alias* cell = noise_cell(model, part, bits)
    return cell.words[<uint32_t>bits >= cell.threshold]


cdef inline vec odds_against(vec margin) noexcept nogil:
    """exp(-margin), bounded so that five factors of 1 + it fit a float and none is denormal."""
    return vexp(vmax(splat(-15), vmin(splat(15), -margin)))


cdef inline void prefetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(0, width, 16):
        prefetch_to_write(row + j)


cdef inline void prefetch_row_to_read(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(0, width, 16):
        prefetch(row + j)


cdef inline void score(const Model* model, Scratch* scratch, Py_ssize_t n) noexcept nogil:
    """Score the n judgements listed in `scratch`, padding the lists to whole vectors."""
    cdef vec[LANES] sums
    cdef Py_ssize_t first, four, i, j
    for i in range(LANES - 1):
        scratch.rows[n + i] = scratch.vectors[n + i] = scratch.blank
        scratch.signs[n + i] = 0
    for first from 0 <= first < n by LANES:
        for four in range(0, LANES, 4):
            for i in range(4):
                sums[four + i] = splat(0)
            for j from 0 <= j < model.width by LANES:
                for i in range(4):
                    sums[four + i] = muladd(
                        load(scratch.vectors[first + four + i] + j),
                        load(scratch.rows[first + four + i] + j),
                        sums[four + i],
                    )
        store(scratch.values + first, totals(sums))


cdef inline float logistic(Scratch* scratch, Py_ssize_t n, float rate) noexcept nogil:
    """Turn scores into gradients of separate yes-or-no judgements, and give their loss."""
    cdef vec sign, odds, loss = splat(0)
    cdef Py_ssize_t i
    for i from 0 <= i < n by LANES:
        sign = load(scratch.signs + i)
        odds = odds_against(sign * load(scratch.values + i)) * vabs(sign)
        store(scratch.values + i, splat(rate) * sign * odds / (splat(1) + odds))
        loss = loss + vlog(splat(1) + odds)
    return total(loss)


cdef inline float softmax(float* values, Py_ssize_t n, int32_t target, float rate) noexcept nogil:
    """Turn scores into gradients of one choice among all words, and give its loss."""
    cdef float highest = values[0], margin = values[target]
    cdef double normalizer = 0
    cdef Py_ssize_t i
    for i in range(n):
        highest = max(highest, values[i])
    for i from 0 <= i < n by LANES:
        store(values + i, vexp(vmax(splat(-30), load(values + i) - splat(highest))))
    for i in range(n):
        normalizer += values[i]
    for i from 0 <= i < n by LANES:
        store(values + i, load(values + i) * splat(-rate / normalizer))
    values[target] += rate
    return logf(normalizer) + highest - margin


cdef inline void correct_columns(
    float* vector, float** rows, const float* gradients, Py_ssize_t n,
    Py_ssize_t j, const int n_vectors,
) noexcept nogil:
    cdef vec[4] h, correction
    cdef vec g, u
    cdef float* row
    cdef float* coming = rows[0]
    cdef Py_ssize_t i
    cdef int k
    for k in range(n_vectors):
        h[k] = load(vector + j + k * LANES)
        correction[k] = splat(0)
    for i in range(n):
        row, coming = coming + j, rows[i + 1]  # The address is loaded ahead of the stores.
        g = splat(gradients[i])
        for k in range(n_vectors):
            u = load(row + k * LANES)
            correction[k] = muladd(g, u, correction[k])
            store(row + k * LANES, muladd(g, h[k], u))
    for k in range(n_vectors):
        store(vector + j + k * LANES, h[k] + correction[k])


cdef inline void correct(
    const Model* model, const Step* step, int32_t source, float** rows, const float* gradients,
    Py_ssize_t n,
) noexcept nogil:
    """Apply n gradients of one vector, a few columns at a time so that it stays in registers."""
    cdef float* vector = step.vectors + source * model.stride
    cdef Py_ssize_t j = 0
    while j + 4 * LANES <= model.width:
        correct_columns(vector, rows, gradients, n, j, 4)
        j += 4 * LANES
    while j < model.width:
        correct_columns(vector, rows, gradients, n, j, 1)
        j += LANES


cdef inline Py_ssize_t list_path(
    const Model* model, Scratch* scratch, Py_ssize_t n, float* vector, float* nodes,
    int32_t first_node, int64_t start, int64_t stop,
) noexcept nogil:
    """List paths[start:stop] after the n judgements. `nodes` is the row of `first_node`."""
    cdef int64_t i
    for i in range(start, stop):
        scratch.rows[n] = nodes + ((model.paths[i] >> 1) - first_node) * model.stride
        scratch.vectors[n] = vector
        scratch.signs[n] = 1 - 2 * (model.paths[i] & 1)
        n += 1
    return n


cdef inline Py_ssize_t list_negatives(
    const Model* model, Scratch* scratch, float* vector, int32_t target, uint64_t key
) noexcept nogil:
    cdef Py_ssize_t n = 1, i
    cdef uint64_t n_drawn = 0
    cdef int32_t word
    scratch.rows[0] = model.outputs + target * model.stride
    for _negative in range(model.n_negatives):
        for _try in range(MAX_REDRAWS):
            word = draw_noise(model, 0, draw(key, n_drawn))
            n_drawn += 1
            if word != target:
                scratch.rows[n] = model.outputs + word * model.stride
                n += 1
                break
    for i in range(n):
        scratch.vectors[i] = vector
        scratch.signs[i] = -1
    scratch.signs[0] = 1
    return n


cdef inline float update_pair(
    const Model* model, Scratch* scratch, const Step* step, Pair pair
) noexcept nogil:
    """Train one pair by itself, under any objective, and give its loss."""
    cdef float* vector = step.vectors + pair.source * model.stride
    cdef Py_ssize_t n = model.n_words, i
    cdef float loss
    if model.objective == NEGATIVE:
        n = list_negatives(model, scratch, vector, pair.target, step.key)
    elif model.objective == HIERARCHICAL:
        n = list_path(
            model, scratch, 0, vector, model.outputs, 0,
            model.path_bounds[pair.target], model.path_bounds[pair.target + 1],
        )
    else:
        for i in range(n):
            scratch.rows[i] = model.outputs + i * model.stride
            scratch.vectors[i] = vector
    score(model, scratch, n)
    if model.objective == NEGATIVE or model.objective == HIERARCHICAL:
        loss = logistic(scratch, n, step.rate)
    else:
        loss = softmax(scratch.values, n, pair.target, step.rate)
    correct(model, step, pair.source, scratch.rows, scratch.values, n)
    return loss


cdef inline void prefetch_path(
    const Model* model, const Step* step, const Pair* pairs, Py_ssize_t n_left
) noexcept nogil:
    """Fetch, in three stages that each need the one before, what coming pairs will touch."""
    cdef int64_t stop
    cdef int back
    if n_left <= 3 * TREE_GROUP:
        return
    prefetch(model.path_bounds + pairs[3 * TREE_GROUP].target + 1)
    prefetch(model.paths + model.path_bounds[pairs[2 * TREE_GROUP].target + 1] - 1)
    prefetch_row(step.vectors + pairs[TREE_GROUP].source * model.stride, model.width)
    stop = model.path_bounds[pairs[TREE_GROUP].target + 1]
    for back in range(1, 3):  # Nodes further up are busy enough to be in the cache.
        prefetch_row(
            model.outputs + (model.paths[max(0, stop - back)] >> 1) * model.stride, model.width
        )


cdef inline double update_paths(
    const Model* model, Scratch* scratch, const Step* step, const Pair* pairs, Py_ssize_t n_pairs,
    float* top,
) noexcept nogil:
    """Train the paths below the tree's top or, given a copy `top` of its rows, those within it."""
    cdef Py_ssize_t[TREE_GROUP + 1] bounds
    cdef Py_ssize_t first, size, i
    cdef int64_t start, split
    cdef double loss = 0
    cdef float* vector
    cdef Pair pair
    bounds[0] = 0
    for first from 0 <= first < n_pairs by TREE_GROUP:
        size = min(<Py_ssize_t>TREE_GROUP, n_pairs - first)
        for i in range(size):
            pair = pairs[first + i]
            vector = step.vectors + pair.source * model.stride
            start = model.path_bounds[pair.target]
            split = start + model.top_depths[model.output_part[pair.target]]
            if top != NULL:
                bounds[i + 1] = list_path(
                    model, scratch, bounds[i], vector, top, model.n_words - model.n_parts,
                    start, split,
                )
            else:
                prefetch_path(model, step, pairs + first + i, n_pairs - first - i)
                bounds[i + 1] = list_path(
                    model, scratch, bounds[i], vector, model.outputs, 0,
                    split, model.path_bounds[pair.target + 1],
                )
        score(model, scratch, bounds[size])
        loss += logistic(scratch, bounds[size], step.rate)
        for i in range(size):
            correct(
                model, step, pairs[first + i].source, scratch.rows + bounds[i],
                scratch.values + bounds[i], bounds[i + 1] - bounds[i],
            )
    return loss
