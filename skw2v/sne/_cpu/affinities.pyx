"""Kernels for P: the perplexity search, symmetrisation, and the product with a vector."""

from libc.math cimport INFINITY, exp, fabs, log, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memmove

from skw2v._runtime.simd cimport LANES, load, muladd, splat, store, total, vec, vexp, where_less

ctypedef fused real:
    float
    double

cdef enum:
    EDGE_RUN = 16  # A row's edges are padded to a multiple of this, so vectors need no tail.


cdef double search_bandwidth(
    const float* gaps, const float* copies, Py_ssize_t n, double entropy, double beta,
    float* weights,
) noexcept nogil:
    """Write copies × exp(-beta × gap) for the beta that gives this entropy, and return their sum.

    Newton's method in log(beta), inside a bracket: the entropy's slope there is -Var(beta × gap).
    """
    cdef double low = 0, high = INFINITY, mass = 1, mean, variance, excess
    cdef vec energy, weight, masses, first_moments, second_moments
    cdef Py_ssize_t j
    for _ in range(100):
        masses = first_moments = second_moments = splat(0)
        for j in range(n // LANES):
            energy = load(gaps + LANES * j) * splat(<float>beta)
            energy = where_less(energy, splat(40), energy, splat(40))
            weight = load(copies + LANES * j) * vexp(-energy)
            weight = where_less(energy, splat(40), weight, splat(0))
            store(weights + LANES * j, weight)
            masses = masses + weight
            first_moments = muladd(weight, energy, first_moments)
            second_moments = muladd(weight * energy, energy, second_moments)
        mass = total(masses)
        mean = total(first_moments) / mass
        variance = total(second_moments) / mass - mean * mean
        excess = log(mass) + mean - entropy
        # Ties for nearest put a floor under the entropy, and a short row a ceiling over it.
        if fabs(excess) < 1e-5 or beta > 1e36 or beta < 1e-6 or (excess > 0 and mean == 0):
            break
        if excess > 0:
            low = beta
        else:
            high = beta
        beta *= exp(max(-3.0, min(3.0, excess / max(variance, 1e-9))))
        if not low < beta < high:
            beta = sqrt(low * high)
    return mass


def search_perplexity(
    const real[:, ::1] distances,
    const float[:, ::1] copies,
    const double[::1] perplexities,
    float[:, ::1] out,  # OUT
    float[:, ::1] scratch,  # 3 zeroed rows, padded to a multiple of EDGE_RUN
):
    """Write p(j|i) for each row: the mean of Gaussian distributions, one per perplexity.

    A neighbour stands for `copies` equal rows, and gets their joint probability. One with no
    copies, or at an infinite distance, gets none.
    """
    cdef Py_ssize_t row, j, scale, k = distances.shape[1]
    cdef double nearest, farthest, distance, mean_gap
    cdef float factor
    cdef float* gaps = &scratch[0, 0]
    cdef float* counted = &scratch[1, 0]
    cdef float* weights = &scratch[2, 0]
    with nogil:
        for row in range(distances.shape[0]):
            nearest, farthest = INFINITY, 1e-300
            for j in range(k):
                out[row, j] = 0
                counted[j] = copies[row, j] if distances[row, j] < INFINITY else 0
                if counted[j] > 0:
                    nearest = min(nearest, distances[row, j])
                    farthest = max(farthest, distances[row, j])
            if nearest == INFINITY:
                continue
            # Squared distances beyond the nearest, in units of the farthest, fit in float32.
            farthest = 1 / farthest
            nearest *= farthest
            mean_gap = 1e-30
            for j in range(k):
                distance = distances[row, j] * farthest if counted[j] > 0 else nearest
                gaps[j] = (distance - nearest) * (distance + nearest)
                mean_gap += gaps[j] * (1.0 / k)
            for scale in range(perplexities.shape[0]):
                factor = 1.0 / perplexities.shape[0] / search_bandwidth(
                    gaps, counted, scratch.shape[1], log(perplexities[scale]), 5 / mean_gap, weights
                )
                for j in range(k):
                    out[row, j] += factor * weights[j]


def count_incoming(
    const int32_t[:, ::1] neighbors, const float[:, ::1] weights, int64_t[::1] counts
):
    """Add one to counts[j] for each edge of positive weight that ends at j."""
    cdef Py_ssize_t row, j
    with nogil:
        for row in range(neighbors.shape[0]):
            for j in range(neighbors.shape[1]):
                counts[neighbors[row, j]] += weights[row, j] > 0


def move_rows(
    int32_t[::1] columns,
    float[::1] values,
    const int64_t[:] sources,
    const int64_t[:] targets,
    const int64_t[:] sizes,
):
    """Move runs of edges within the arrays, in the order given."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(sizes.shape[0]):
            memmove(&columns[targets[i]], &columns[sources[i]], 4 * sizes[i])
            memmove(&values[targets[i]], &values[sources[i]], 4 * sizes[i])


def reverse_edges(
    int32_t[::1] columns,
    float[::1] values,
    const int64_t[::1] starts,
    Py_ssize_t k,
    Py_ssize_t start,
    Py_ssize_t stop,
    int64_t[::1] cursors,  # IN, OUT
):
    """Copy the first k edges of rows start to stop, reversed, to the rows where they end."""
    cdef Py_ssize_t row, edge, position
    with nogil:
        for row in range(start, stop):
            for edge in range(starts[row], starts[row] + k):
                if values[edge] > 0:
                    position = cursors[columns[edge]]
                    cursors[columns[edge]] = position + 1
                    columns[position] = row
                    values[position] = values[edge]


def merge_edges(
    int32_t[::1] columns,
    float[::1] values,
    const int64_t[::1] starts,
    Py_ssize_t start,
    Py_ssize_t stop,
    int64_t[::1] sizes,  # IN, OUT
    float[::1] sums,  # scratch: zeros, one per row
):
    """In rows start to stop, sum the edges with one end, and pad with self-loops of weight 0."""
    cdef Py_ssize_t row, edge, end
    cdef int32_t column
    cdef float before
    with nogil:
        for row in range(start, stop):
            end = starts[row]
            for edge in range(starts[row], starts[row] + sizes[row]):
                column = columns[edge]
                before = sums[column]
                sums[column] = before + values[edge]
                columns[end] = column
                end += (before == 0) & (values[edge] > 0)
            for edge in range(starts[row], end):
                values[edge] = sums[columns[edge]]
                sums[columns[edge]] = 0
            while end % EDGE_RUN:
                columns[end] = row
                values[end] = 0
                end += 1
            sizes[row] = end - starts[row]


def multiply(
    const int64_t[::1] indptr,
    const int32_t[::1] columns,
    const float[::1] values,
    const float[::1] vector,
    float[::1] out,  # OUT
):
    """Multiply a vector by rows of a padded CSR matrix."""
    cdef Py_ssize_t row, edge
    cdef float a, b, c, d  # Four sums, so that none waits for the last addition.
    with nogil:
        for row in range(out.shape[0]):
            a = b = c = d = 0
            edge = indptr[row]
            while edge < indptr[row + 1]:
                a += values[edge] * vector[columns[edge]]
                b += values[edge + 1] * vector[columns[edge + 1]]
                c += values[edge + 2] * vector[columns[edge + 2]]
                d += values[edge + 3] * vector[columns[edge + 3]]
                edge += 4
            out[row] = (a + b) + (c + d)
