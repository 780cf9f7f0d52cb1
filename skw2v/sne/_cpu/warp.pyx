"""The kernel of _layout.py."""

from skw2v._runtime.simd cimport LANES, load, muladd, splat, total, vec, vexp, vmax

cdef enum:
    MAX_COMPONENTS = 3


def warp(float[:, :] points, const float[:, ::1] centres, const float[:, ::1] shifts, float width):
    """Move each point by the mean of the centres' shifts, with weights exp(-d² / width).

    Centres and shifts are stored axis by axis, and their number is a multiple of 16. Far from all
    centres, the weights are equal.
    """
    cdef Py_ssize_t point, axis, first, dims = min(points.shape[1], <Py_ssize_t>MAX_COMPONENTS)
    cdef vec sums[MAX_COMPONENTS]
    cdef vec gap, square, weight, weights
    cdef float inverse
    with nogil:
        for point in range(points.shape[0]):
            sums[0] = sums[1] = sums[2] = weights = splat(0)
            for first from 0 <= first < centres.shape[1] by LANES:
                square = splat(0)
                for axis in range(dims):
                    gap = load(&centres[axis, first]) - splat(points[point, axis])
                    square = muladd(gap, gap, square)
                weight = vexp(vmax(splat(-50), square * splat(-1 / width)))
                weights = weights + weight
                for axis in range(dims):
                    sums[axis] = muladd(weight, load(&shifts[axis, first]), sums[axis])
            inverse = 1 / total(weights)
            for axis in range(dims):
                points[point, axis] += inverse * total(sums[axis])
