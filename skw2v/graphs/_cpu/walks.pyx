"""node2vec's walks, with no table for the pairs of consecutive edges.

A step is drawn by rejection: an edge is proposed by its weight, and accepted by its bias. That can
fail again and again when p or q is extreme. So once the trials have cost as much as summing the
biased weights would, those are summed instead. Either way gives the exact probabilities, and
therefore so does the mixture.

A node with d edges keeps their weights as a binary tree in 2d numbers: the edges are d ... 2d - 1,
and each i below d is the sum of 2i and 2i + 1. Cumulative sums would lose a light edge beside a
heavy one, though an extreme bias can make it the likeliest.
"""

from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int32_t, int64_t, uint64_t

from skw2v._runtime.random_streams cimport draw


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) nogil

cdef enum:
    EDGES_PER_TRIAL = 4  # A trial takes about as long as summing this many edges.
    GROUP = 32  # Walks that take each step together, so that their cache misses overlap.
    LINES = 8

cdef struct Edges:  # those that leave one node
    const int32_t* targets  # ascending
    const double* tree  # NULL if all weigh 1
    int64_t degree

cdef struct Biases:
    double back  # to the previous node: 1 / p
    double far  # to a node that the previous one has no edge to: 1 / q

cdef struct Stream:
    uint64_t key
    uint64_t position

cdef struct Choice:  # the edges start ... stop - 1, chosen among ranges that weigh `total` in all
    int64_t start
    int64_t stop
    double total


cdef inline double uniform(Stream* stream) noexcept nogil:
    stream.position += 1
    return <int64_t>(draw(stream.key, stream.position - 1) >> 11) * (1.0 / (1ULL << 53))


cdef inline int64_t bisect(
    const Edges* edges, int64_t at, int64_t n, int32_t target
) noexcept nogil:
    """Of the `n` edges from `at` on, give the last that ends at or below `target`, or else `at`."""
    while n > 1:  # Without a branch, which would be mispredicted half the time.
        at += (n >> 1) * (edges.targets[at + (n >> 1)] <= target)
        n -= n >> 1
    return at


cdef inline int64_t find(const Edges* edges, int32_t target) noexcept nogil:
    """Give the position of the edge to `target`, or -1."""
    cdef int64_t at = bisect(edges, 0, edges.degree, target)
    return at if edges.targets[at] == target else -1


cdef inline int64_t gallop(const Edges* edges, int64_t at, int32_t target) noexcept nogil:
    """Pass the edge `at` and all others that end below `target`, in strides that double."""
    cdef int64_t stride = 1
    while at + stride < edges.degree and edges.targets[at + stride] < target:
        at += stride
        stride *= 2
    return bisect(edges, at, min(stride, edges.degree - at), target - 1) + 1


cdef inline int64_t descend(const Edges* edges, int64_t at, double share) noexcept nogil:
    """Give the edge that lies at `share` of the weight below a place in the tree."""
    cdef double rest = share * edges.tree[at]
    cdef bint is_right
    while at < edges.degree:
        is_right = rest >= edges.tree[2 * at]
        rest -= is_right * edges.tree[2 * at]
        at = 2 * at + is_right
    return at - edges.degree


cdef inline int64_t propose(const Edges* edges, Stream* stream) noexcept nogil:
    """Draw an edge by its weight alone."""
    if edges.tree == NULL:
        return <int64_t>(uniform(stream) * edges.degree)
    return descend(edges, 1, uniform(stream))


cdef inline void offer(
    Choice* choice, int64_t start, int64_t stop, double weight, Stream* stream
) noexcept nogil:
    """Of all that are offered, each ends up chosen in proportion to its weight."""
    choice.total += weight
    if uniform(stream) * choice.total < weight:
        choice.start, choice.stop = start, stop


cdef inline void offer_edges(
    Choice* choice, const Edges* edges, int64_t start, int64_t stop, double bias, Stream* stream
) noexcept nogil:
    """Offer a range of edges: whole, or as the few places in the tree that cover it."""
    if edges.tree == NULL:
        if start < stop:
            offer(choice, start, stop, bias * (stop - start), stream)
        return
    start, stop = start + edges.degree, stop + edges.degree
    while start < stop:
        if start & 1:
            offer(choice, start, start + 1, bias * edges.tree[start], stream)
        if stop & 1:
            offer(choice, stop - 1, stop, bias * edges.tree[stop - 1], stream)
        start, stop = (start + 1) >> 1, stop >> 1


cdef void offer_onward(
    Choice* choice, const Edges* edges, int64_t start, int64_t stop, const Edges* before,
    double far, Stream* stream,
) noexcept nogil:
    """Offer each edge that ends where one of `before` does, and the far ones between as ranges."""
    cdef int64_t at = start, other = 0
    while at < stop and other < before.degree:
        if edges.targets[at] < before.targets[other]:
            at = gallop(edges, at, before.targets[other])
        elif edges.targets[at] > before.targets[other]:
            other = gallop(before, other, edges.targets[at])
        else:
            offer_edges(choice, edges, start, at, far, stream)
            offer_edges(choice, edges, at, at + 1, 1, stream)
            at += 1
            start, other = at, other + 1
    offer_edges(choice, edges, start, stop, far, stream)


cdef int64_t draw_by_sums(
    const Edges* edges, const Edges* before, int32_t previous, Biases biases, Stream* stream
) noexcept nogil:
    """Draw an edge in a time that follows the smaller of the two degrees, so hubs cost little."""
    cdef Choice choice = Choice(0, 0, 0)
    cdef int64_t back = find(edges, previous)
    if back >= 0:
        offer_onward(&choice, edges, 0, back, before, biases.far, stream)
        offer_edges(&choice, edges, back, back + 1, biases.back, stream)
    offer_onward(&choice, edges, back + 1, edges.degree, before, biases.far, stream)
    if edges.tree == NULL:
        return choice.start + <int64_t>(uniform(stream) * (choice.stop - choice.start))
    return descend(edges, choice.start, uniform(stream))


cdef inline int64_t draw_biased(
    const Edges* edges, const Edges* before, int32_t previous, Biases biases, Stream* stream
) noexcept nogil:
    cdef double high = max(1.0, biases.far), low = min(1.0, biases.far), excess = 0, level, bias
    cdef double total = high * (edges.degree if edges.tree == NULL else edges.tree[1])
    # What the way back has above `high` is drawn apart, so that a small p causes no rejections.
    cdef int64_t back = find(edges, previous) if biases.back > high else -1, at, _
    if back >= 0:
        excess = biases.back - high
        excess *= 1 if edges.tree == NULL else edges.tree[edges.degree + back]
    for _ in range(1 + min(edges.degree, before.degree) // EDGES_PER_TRIAL):
        if back >= 0 and uniform(stream) * (excess + total) < excess:
            return back
        at = propose(edges, stream)
        level = uniform(stream) * high
        if edges.targets[at] == previous:
            bias = biases.back
        elif level < low:  # It is accepted whether or not it is far.
            return at
        else:
            bias = 1 if find(before, edges.targets[at]) >= 0 else biases.far
        if level < bias:
            return at
    return draw_by_sums(edges, before, previous, biases, stream)


cdef inline void prefetch_edges(const Edges* edges) noexcept nogil:
    """Ask for the first few cache lines: all the targets of most nodes, and the top of the tree."""
    cdef int64_t line
    for line in range(min(<int64_t>LINES, 1 + edges.degree // 16)):
        prefetch(edges.targets + 16 * line)
    if edges.tree != NULL:
        for line in range(min(<int64_t>LINES, 1 + edges.degree // 4)):
            prefetch(edges.tree + 8 * line)


def build_trees(const int64_t[::1] bounds, const double[::1] weights, double[::1] trees):
    """Fill each node's tree. Its heaviest edge gets the weight 1, so that no sum overflows."""
    cdef int64_t node, degree, i
    cdef double heaviest
    cdef double* tree
    with nogil:
        for node in range(bounds.shape[0] - 1):
            degree, heaviest = bounds[node + 1] - bounds[node], 0
            tree = &trees[0] + 2 * bounds[node]
            for i in range(bounds[node], bounds[node + 1]):
                heaviest = max(heaviest, weights[i])
            for i in range(degree):
                tree[degree + i] = weights[bounds[node] + i] / heaviest
            for i in range(degree - 1, 0, -1):
                tree[i] = tree[2 * i] + tree[2 * i + 1]


def walk(
    const int64_t[::1] bounds,  # IN: a node's edges are bounds[node] ... bounds[node + 1] - 1
    const int32_t[::1] targets,  # IN
    const double[::1] trees,  # IN: from `build_trees`, or empty if all edges weigh the same
    const int32_t[::1] starts,  # IN: walk number n starts at starts[n % len(starts)]
    double p,
    double q,
    uint64_t key,
    const int64_t[::1] numbers,  # IN: the walks to take; each has a random stream of its own
    int32_t[:, ::1] walks,  # OUT: a row for each, filled up with -1 if it ends early
):
    cdef Biases biases = Biases(1 / p, 1 / q)
    cdef Stream[GROUP] streams
    cdef Edges[GROUP] edges, before
    cdef int64_t[GROUP] chosen
    cdef int64_t first = 0, step, i, size
    cdef int32_t node
    with nogil:
        while (size := min(<int64_t>GROUP, walks.shape[0] - first)) > 0:
            for i in range(size):
                streams[i] = Stream(draw(key, numbers[first + i]), 0)
                walks[first + i, 0] = starts[numbers[first + i] % starts.shape[0]]
            for step in range(1, walks.shape[1]):
                for i in range(size):
                    node, before[i] = walks[first + i, step - 1], edges[i]
                    edges[i].degree = bounds[node + 1] - bounds[node] if node >= 0 else 0
                    if edges[i].degree:
                        edges[i].targets = &targets[bounds[node]]
                        edges[i].tree = &trees[2 * bounds[node]] if trees.shape[0] else NULL
                        prefetch_edges(&edges[i])
                for i in range(size):
                    if not edges[i].degree:
                        continue
                    if step == 1 or (p == 1 and q == 1):
                        chosen[i] = propose(&edges[i], &streams[i])
                    else:
                        node = walks[first + i, step - 2]
                        chosen[i] = draw_biased(&edges[i], &before[i], node, biases, &streams[i])
                for i in range(size):
                    walks[first + i, step] = edges[i].targets[chosen[i]] if edges[i].degree else -1
            first += size


def as_lists(const int32_t[:, ::1] walks, tuple tokens):
    """Yield each walk as a list of its nodes' tokens."""
    cdef Py_ssize_t row, step, length
    for row in range(walks.shape[0]):
        length = walks.shape[1]
        while walks[row, length - 1] < 0:
            length -= 1
        document = PyList_New(length)
        for step in range(length):
            token = tokens[walks[row, step]]
            Py_INCREF(token)
            PyList_SET_ITEM(document, step, token)
        yield document
