# Gradient clipping, for rows that take several updates computed from one stale value.
#
# Pair by pair, each update shrinks the next one's gradient. Computed together they add up
# unchecked, and where they agree, as in a run of one token, they overshoot and the norms explode.
# Each limit here looks only at the group or batch in hand, scales down and never up, and leaves a
# row at least what a single pair could give it. Gradients include the learning rate.

from libc.math cimport fabsf
from libc.stdint cimport int32_t

from skw2v._runtime.random_streams cimport below
from skw2v._runtime.simd cimport (
    LANES, load, splat, store, total, vec, vmax, vmin, where_equal,
)


cdef extern from *:
    """
    #define MAX_PAIR_GRADIENT 0.1f
    #define MAX_NODE_GRADIENT 0.25f
    #define MAX_TOP_STEP 4.0f
    #define MAX_SCORE_CHANGE 6.0f
    #define MAX_BATCH_RATE 0.5f
    #define MAX_REPEATED_RATE 0.1f
    """
    # The summed gradients of a group's pairs that share an input or a target. Both rows of a pair
    # move at once, and norms grow without bound if this is 0.3 for long.
    const float MAX_PAIR_GRADIENT
    # The summed gradients of a window's pairs at a node of the Huffman tree.
    const float MAX_NODE_GRADIENT
    # The learning rate times Σ|h|² at a top node. The loss's curvature is at most Σ|h|² / 4, so a
    # step within this cannot overshoot.
    const float MAX_TOP_STEP
    # How far a shared negative may move its scores. Any lower, and it is outweighed by the
    # positive pairs' updates to the same row.
    const float MAX_SCORE_CHANGE
    # The learning rate times a word's weight in a batch: its shares of means, or its pairs.
    const float MAX_BATCH_RATE
    # The same in skip-gram, for a word with more pairs than one token can have. A pair's score
    # follows the word's row in full, where a mean's follows only by the word's share.
    const float MAX_REPEATED_RATE


cdef inline void clip_pairs(
    const int32_t* inputs, const int32_t* targets, int size, bint is_first_tile, float rate,
    float* scales, float* gradients,
) noexcept nogil:
    """Scale down a group's pairs that share an input or a target, with their negatives.

    gradients[k * GROUP + i] is pair i's for its target (k = 0), and for each negative. A later
    tile of negatives keeps the pair's scale or lowers it, so that they don't outweigh its target.
    """
    cdef float[GROUP] largest
    cdef vec limit = splat(max(rate, MAX_PAIR_GRADIENT)), by_input, by_target, scale
    cdef Py_ssize_t first, i, k
    for first from 0 <= first < size by LANES:
        scale = load(gradients + first)
        for k in range(1, 1 + TILE):
            scale = vmax(scale, -load(gradients + k * GROUP + first))
        store(largest + first, scale)
    for first from 0 <= first < size by LANES:
        by_input = by_target = splat(0)
        for i in range(size):
            by_input = by_input + where_equal(inputs + first, inputs[i], splat(largest[i]))
            by_target = by_target + where_equal(targets + first, targets[i], splat(gradients[i]))
        scale = limit / vmax(limit, vmax(by_input, by_target))
        store(scales + first, scale if is_first_tile else vmin(scale, load(scales + first)))
    for first from 0 <= first < size by LANES:
        scale = load(scales + first)
        for k in range(1 + TILE):
            store(gradients + k * GROUP + first, scale * load(gradients + k * GROUP + first))


cdef inline float negative_scale(
    const int32_t* negatives, int k, const float* gradients, int size, float square, float rate
) noexcept nogil:
    """Give the share of its update d, with |d|² = `square`, that shared negative k may take.

    As d is the sum of g h over the pairs, |d|² / Σ|g| is the mean change in their scores, weighted
    by their gradients. It is large only where the pairs' input vectors agree.
    """
    cdef vec lanes = splat(0)
    cdef float summed
    cdef int n_draws = 0, i
    for i from 0 <= i < size by LANES:
        lanes = lanes - load(gradients + i)
    summed = total(lanes)
    if TILE * square <= MAX_SCORE_CHANGE * summed:
        return 1
    for i in range(TILE):
        n_draws += negatives[i] == negatives[k]
    return min(<float>1, max(MAX_SCORE_CHANGE * summed / square, rate / summed) / n_draws)


cdef inline void clip_nodes(
    float* gradients, Py_ssize_t n_nodes, Py_ssize_t m, float rate
) noexcept nogil:
    """Scale down each node's m gradients from one window. They all have the same label."""
    cdef float limit = max(rate, MAX_NODE_GRADIENT), summed
    cdef Py_ssize_t k, i
    if m * rate <= limit:
        return
    for k in range(n_nodes):
        summed = 0
        for i in range(k * m, (k + 1) * m):
            summed += fabsf(gradients[i])
        if summed > limit:
            for i in range(k * m, (k + 1) * m):
                gradients[i] *= limit / summed


cdef inline float top_scale(float squares, float rate) noexcept nogil:
    """Give the share of a batch's gradients that a top node may take, if Σ|h|² = `squares`."""
    return MAX_TOP_STEP / max(MAX_TOP_STEP, rate * squares)


cdef inline Py_ssize_t add_weight(
    WordWeight* table, Py_ssize_t size, WordWeight token
) noexcept nogil:
    """Add a token's weight to its word's in a hash table, and give the word's place there."""
    cdef Py_ssize_t at = below(token.word * 0x9E3779B97F4A7C15ULL, size)
    while (table[at].word != token.word) & (table[at].weight > 0):
        at = at + 1 if at + 1 < size else 0
    table[at] = WordWeight(token.word, table[at].weight + token.weight)
    return at


cdef inline float context_scale(const Model* model, float weight, float rate) noexcept nogil:
    """Give the share of its updates that a word of this weight in a batch may take."""
    cdef float limit = MAX_BATCH_RATE
    if not model.is_cbow:
        limit = min(limit, max(MAX_REPEATED_RATE, rate * 2 * model.reach))
    return min(<float>1, max(rate, limit) / (rate * weight))
