"""Convolution of a 1-D or 2-D grid with an even kernel, by FFTs of LANES lines at once.

SciPy's transforms use four lanes at most, and took a quarter of a large fit. A line here is a run
of complex vectors: LANES real parts, then LANES imaginary parts. Its length is 2^a × 3^b.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from skw2v._runtime.simd cimport LANES, load, muladd, splat, store, vec
from skw2v._runtime.tasks cimport advance, claim, wait_for


cdef extern from "gather.h" nogil:
    void gather_fours(const float* base, int64_t stride, const int32_t* at, vec* out)

N_LANES = LANES

cdef enum:
    ENTRY = 2 * LANES  # floats per entry of a line


cdef struct Complex:
    vec real
    vec imaginary


cdef inline Complex rotate(Complex z, const float* twiddle) noexcept nogil:
    cdef vec cosine = splat(twiddle[0]), sine = splat(twiddle[1])
    return Complex(
        muladd(z.real, cosine, -(z.imaginary * sine)), muladd(z.real, sine, z.imaginary * cosine)
    )


cdef inline Complex plus(Complex a, Complex b) noexcept nogil:
    return Complex(a.real + b.real, a.imaginary + b.imaginary)


cdef inline Complex minus(Complex a, Complex b) noexcept nogil:
    return Complex(a.real - b.real, a.imaginary - b.imaginary)


cdef inline void butterfly(Complex* z, int radix) noexcept nogil:
    """Replace 2, 3 or 4 values by their Fourier transform."""
    cdef Complex both, even, odd
    cdef vec factor
    if radix == 2:
        z[0], z[1] = plus(z[0], z[1]), minus(z[0], z[1])
        return
    if radix == 3:
        both, odd, factor = plus(z[1], z[2]), minus(z[1], z[2]), splat(-0.5)
        even.real = muladd(both.real, factor, z[0].real)
        even.imaginary = muladd(both.imaginary, factor, z[0].imaginary)
        z[0], factor = plus(z[0], both), splat(0.8660254038)
        odd = Complex(odd.real * factor, odd.imaginary * factor)
    else:
        both, even, odd = plus(z[0], z[2]), minus(z[0], z[2]), minus(z[1], z[3])
        z[1] = plus(z[1], z[3])
        z[0], z[2] = plus(both, z[1]), minus(both, z[1])
    z[1] = Complex(even.real + odd.imaginary, even.imaginary - odd.real)
    z[radix - 1] = Complex(even.real - odd.imaginary, even.imaginary + odd.real)


cdef inline void radix_pass(
    float* line, Py_ssize_t part, const float* twiddles, Py_ssize_t step, int radix, bint inverse
) noexcept nogil:
    """Combine `radix` parts of a line. Swapping real and imaginary inverts a transform."""
    cdef Complex z[4]
    cdef Py_ssize_t i, j, real = LANES * inverse, imaginary = LANES - real
    cdef float* entry
    for i in range(part):
        for j in range(radix):
            entry = line + ENTRY * (i + j * part)
            z[j] = Complex(load(entry + real), load(entry + imaginary))
            if inverse and i and j:
                z[j] = rotate(z[j], twiddles + 2 * step * i * j)
        butterfly(z, radix)
        for j in range(radix):
            if i and j and not inverse:
                z[j] = rotate(z[j], twiddles + 2 * step * i * j)
            entry = line + ENTRY * (i + j * part)
            store(entry + real, z[j].real)
            store(entry + imaginary, z[j].imaginary)


cdef inline int radix_of(Py_ssize_t length) noexcept nogil:
    return 3 if length % 3 == 0 else 4 if length % 4 == 0 else 2


cdef void transform(
    float* line, Py_ssize_t length, const float* twiddles, Py_ssize_t step
) noexcept nogil:
    """Transform in place, and leave the frequencies in digit-reversed order."""
    cdef Py_ssize_t j, radix = radix_of(length), part
    if radix == 4:
        part = length // 4
        radix_pass(line, part, twiddles, step, 4, False)
    elif radix == 3:
        part = length // 3
        radix_pass(line, part, twiddles, step, 3, False)
    else:
        part = length // 2
        radix_pass(line, part, twiddles, step, 2, False)
    for j in range(radix if part > 1 else 0):
        transform(line + ENTRY * part * j, part, twiddles, step * radix)


cdef void inverse_transform(
    float* line, Py_ssize_t length, const float* twiddles, Py_ssize_t step
) noexcept nogil:
    """Undo `transform`, but for a factor of the length."""
    cdef Py_ssize_t j, radix = radix_of(length)
    cdef Py_ssize_t part = length // 4 if radix == 4 else length // 3 if radix == 3 else length // 2
    for j in range(radix if part > 1 else 0):
        inverse_transform(line + ENTRY * part * j, part, twiddles, step * radix)
    if radix == 4:
        radix_pass(line, part, twiddles, step, 4, True)
    elif radix == 3:
        radix_pass(line, part, twiddles, step, 3, True)
    else:
        radix_pass(line, part, twiddles, step, 2, True)


cdef inline void read_across(const float* tile, float* line, const int32_t* order) noexcept nogil:
    """Make lane i of a tile's LANES entries into entry order[i] of a line."""
    cdef int32_t entries[LANES]
    cdef vec fours[4]
    cdef int i, first, part
    for i in range(LANES):
        entries[i] = i
    for part in range(2):
        for first in range(LANES // 4):
            gather_fours(tile + LANES * part + 4 * first, ENTRY, entries, fours)
            for i in range(4):
                store(line + ENTRY * order[4 * first + i] + LANES * part, fours[i])


cdef inline void copy_lanes(float* target, const float* source, Py_ssize_t n) noexcept nogil:
    if n == LANES:
        store(target, load(source))
    else:
        memcpy(target, source, 4 * n)


def convolve(
    float[:, ::1] nodes,  # IN, OUT
    const float[:, :, ::1] spectrum,
    const float[:, ::1] twiddles_down,
    const float[:, ::1] twiddles_across,
    const int32_t[::1] order,
    float[:, :, ::1] tiles,  # scratch, shared: (strips, bands, LANES × ENTRY)
    float[::1] scratch,  # this thread's own: a line of the greater length
    int64_t[:, ::1] counters,
):
    """Filter the grid, in tasks that threads share. Both counters start at zero.

    Each strip of LANES columns is transformed down, each band of LANES of the resulting
    frequencies is filtered across, and each strip is transformed back. `spectrum` has a factor for
    each band, position across and lane. `order` is for the transform down. The twiddle factors of a
    length n are the cosine and sine of -2πi / n, and both lengths are multiples of LANES.
    """
    cdef Py_ssize_t height = twiddles_down.shape[0], width = twiddles_across.shape[0]
    cdef Py_ssize_t n_strips = tiles.shape[0], n_bands = tiles.shape[1]
    cdef Py_ssize_t task, strip, band, i, n_columns
    cdef float* line = &scratch[0]
    cdef int32_t in_order[LANES]
    for i in range(LANES):
        in_order[i] = i
    with nogil:
        while True:
            task = claim(&counters[0, 0])
            if task < n_strips:
                n_columns = min(<Py_ssize_t>LANES, nodes.shape[1] - LANES * task)
                memset(line, 0, 4 * ENTRY * height)
                for i in range(nodes.shape[0]):
                    copy_lanes(line + ENTRY * i, &nodes[i, LANES * task], n_columns)
                transform(line, height, &twiddles_down[0, 0], 1)
                for i in range(LANES * n_bands):
                    memcpy(&tiles[task, 0, 0] + ENTRY * i, line + ENTRY * order[i], 4 * ENTRY)
            elif task < n_strips + n_bands:
                wait_for(&counters[1, 0], n_strips)
                band = task - n_strips
                for strip in range(n_strips):
                    read_across(&tiles[strip, band, 0], line + ENTRY * LANES * strip, in_order)
                memset(line + ENTRY * LANES * n_strips, 0, 4 * ENTRY * (width - LANES * n_strips))
                transform(line, width, &twiddles_across[0, 0], 1)
                for i in range(2 * width):
                    store(
                        line + LANES * i, load(line + LANES * i) * load(&spectrum[band, i >> 1, 0])
                    )
                inverse_transform(line, width, &twiddles_across[0, 0], 1)
                for strip in range(n_strips):
                    memcpy(&tiles[strip, band, 0], line + ENTRY * LANES * strip, 4 * ENTRY * LANES)
            elif task < 2 * n_strips + n_bands:
                wait_for(&counters[1, 0], n_strips + n_bands)
                strip = task - n_strips - n_bands
                n_columns = min(<Py_ssize_t>LANES, nodes.shape[1] - LANES * strip)
                memset(line, 0, 4 * ENTRY * height)
                for band in range(n_bands):
                    read_across(&tiles[strip, band, 0], line, &order[LANES * band])
                inverse_transform(line, height, &twiddles_down[0, 0], 1)
                for i in range(nodes.shape[0]):
                    copy_lanes(&nodes[i, LANES * strip], line + ENTRY * i, n_columns)
            else:
                break
            advance(&counters[1, 0])
