# The update of stochastic gradient descent, which is the same for every architecture and objective.
# A vector h is scored against output embeddings u by the dot product, the objective gives each
# score a gradient g, and then h gains the sum of g u while each u gains g h. In skip-gram h is an
# input embedding, and in CBOW the mean of a window's. Gradients point downhill, and include the
# learning rate.

from libc.stdint cimport uint64_t

from skw2v._runtime.simd cimport LANES, splat, store, totals, vec


cdef struct SGD:  # what the next updates have in common
    float* vectors  # where pairs' input rows lie: the input embeddings, or CBOW's means
    float rate  # the learning rate
    uint64_t key  # of the random stream that negatives are drawn from


cdef inline void finish_scores(Scratch* scratch, Py_ssize_t n) noexcept nogil:
    """Add up n rows' sums into their scores. Those that pad the last vector are zero."""
    cdef Py_ssize_t i
    for i in range(LANES - 1):
        store(scratch.sums + (n + i) * LANES, splat(0))
    for i from 0 <= i < n by LANES:
        store(scratch.values + i, totals(<const vec*>(scratch.sums + i * LANES)))


cdef inline void score_vector(
    Py_ssize_t dim, Scratch* scratch, float* vector, float** rows, Py_ssize_t n
) noexcept nogil:
    """Set scratch.values to a vector's scores against n output rows."""
    multiply(SCORE, dim, Operands(vector, rows, n, scratch.sums))
    finish_scores(scratch, n)


cdef inline void update_vector(
    Py_ssize_t dim, Scratch* scratch, float* vector, float** rows, Py_ssize_t n
) noexcept nogil:
    """Apply the gradients in scratch.values to a vector and n output rows."""
    multiply(UPDATE, dim, Operands(vector, rows, n, scratch.values))
