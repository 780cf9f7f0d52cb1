"""The scan of an inverted file's lists, which rules out most rows by 8-bit dot products.

A row r and a query q, each less the list's centre, are quantised to a scale times bytes. With
r̂ and q̂ for the results, δ for their errors, and any t > 0, 2ab ≤ t a² + b² / t gives

    |q - r|² ≥ A(q) + A(r) - 2 q̂·r̂,  where  A(x) = (1 - t) |x|² - (1 + 1 / t) |δx|²

A row gets its true distance only if this lower bound admits it, so no neighbour is lost.

The features are taken in pairs, j with j + n_pairs, and a pair's two bytes make a word. A panel
holds the words of PANEL rows, pair by pair.
"""

from libc.math cimport sqrtf
from libc.stdint cimport uint16_t

from skw2v._runtime.simd cimport count_bits, first_lanes, muladd, store, total, vabs, vmax

include "candidates.pxi"


cdef extern from "byte_products.h" nogil:
    ctypedef unsigned short wvec

    wvec load_words(const uint16_t* p)
    wvec splat_word(uint32_t twice)
    wvec add_byte_products(wvec sums, wvec a, wvec b)
    vec even_words(wvec a)
    vec odd_words(wvec a)
    vec rounded(vec a)
    void store_byte_pairs(uint32_t* p, vec low, vec high)
    float greatest(vec a)

cdef enum:
    PANEL = 32
    TILE = 4  # queries that share each load of a panel
    RUN = 8  # panels that are scanned against one bound
    CHUNK = 32  # pairs whose products are summed in 16 bits
    OFFSET = 64  # on a row's bytes, which must be unsigned
    # The limits on a byte, and on a chunk's norm. Rounding adds at most 4 to a norm, and
    # (128 + 4) × (240 + 4) < 2^15.
    ROW_BYTE = 63
    ROW_NORM = 128
    QUERY_BYTE = 127
    QUERY_NORM = 240

cdef float T = 1.0 / 64  # The bound is tightest where t is about |δx| / |x|.


cdef struct Code:  # A quantised row or query.
    float scale
    float own_term  # A(x)
    uint32_t* words  # by pair
    uint32_t* starts  # by chunk: the word that cancels the rows' OFFSET in a sum


cdef separate_void quantize(
    const float* x, const float* centre, Py_ssize_t n, float max_byte, float max_norm,
    float* gaps,  # scratch: zeros from n to n + 2 LANES
    Code* code,  # OUT
) noexcept nogil:
    cdef Py_ssize_t j, first, n_pairs = (n + 1) // 2
    cdef vec low, high, squares, sums, inverse, scale, low_byte, high_byte
    cdef vec largest = splat(0), errors = splat(0)
    cdef float chunk_square, square = 0, widest = 0
    for j from 0 <= j < n - LANES by LANES:
        store(gaps + j, load(x + j) - load(centre + j))
    store(gaps + n - LANES, load(x + n - LANES) - load(centre + n - LANES))
    for first from 0 <= first < n_pairs by CHUNK:
        squares = splat(0)
        for j from first <= j < min(first + CHUNK, n_pairs) by LANES:
            low, high = load(gaps + j) * first_lanes(n_pairs - j), load(gaps + n_pairs + j)
            largest = vmax(largest, vmax(vabs(low), vabs(high)))
            squares = squares + muladd(low, low, high * high)
        chunk_square = total(squares)
        square, widest = square + chunk_square, max(widest, chunk_square)
    code.scale = max(greatest(largest) / max_byte, sqrtf(widest) / max_norm, <float>1e-18)
    scale, inverse = splat(code.scale), splat(1 / code.scale)
    for first from 0 <= first < n_pairs by CHUNK:
        sums = splat(0)
        for j from first <= j < min(first + CHUNK, n_pairs) by LANES:
            low, high = load(gaps + j) * first_lanes(n_pairs - j), load(gaps + n_pairs + j)
            low_byte, high_byte = rounded(low * inverse), rounded(high * inverse)
            store_byte_pairs(code.words + j, low_byte, high_byte)
            low, high = muladd(low_byte, scale, -low), muladd(high_byte, scale, -high)
            errors = errors + muladd(low, low, high * high)
            sums = sums + (low_byte + high_byte)
        code.starts[first // CHUNK] = <uint16_t>(-OFFSET * <int32_t>total(sums)) * 0x10001U
    # The margins are for float32's rounding and underflow.
    code.own_term = (<float>0.999 - T) * square - (2 + 1 / T) * total(errors) - <float>1e-34


cdef inline Code code_in(uint32_t[:, ::1] room, Py_ssize_t row) noexcept nogil:
    return Code(0, 0, &room[row, 0], &room[row, room.shape[1] // 2])


def quantize_lists(
    const float[:, ::1] rows,  # with at least LANES features
    const float[:, ::1] centres,
    const int64_t[::1] starts,
    const int64_t[::1] first_panels,
    uint16_t[:, :, ::1] panels,  # OUT
    float[:, :, ::1] terms,  # OUT, by panel: the rows' scales, then their A
    float[::1] gaps,  # scratch
    uint32_t[:, ::1] room,  # scratch
):
    """Write the panels of the lists that have these centres."""
    cdef Py_ssize_t i, row, panel, slot, place, pair, n_features = rows.shape[1]
    cdef Code code = code_in(room, 0)
    with nogil:
        for i in range(centres.shape[0]):
            for row in range(starts[i], starts[i + 1]):
                quantize(
                    &rows[row, 0], &centres[i, 0], n_features, ROW_BYTE, ROW_NORM, &gaps[0], &code
                )
                panel = first_panels[i] + (row - starts[i]) // PANEL
                slot = (row - starts[i]) % PANEL
                terms[panel, 0, slot], terms[panel, 1, slot] = code.scale, code.own_term
                # A vector's even words are LANES rows, and its odd words the next LANES.
                place = slot - slot % (2 * LANES) + 2 * (slot % LANES) + slot // LANES % 2
                for pair in range(panels.shape[1]):
                    # This adds OFFSET to each byte, with no carry from one to the other.
                    panels[panel, pair, place] = (code.words[pair] & 0x7F7F) ^ 0x4040


cdef separate_void admit_rows(
    const Code* codes, const float* bounds, const uint16_t* panel, const float* terms,
    Py_ssize_t n_panels, Py_ssize_t n_pairs,
    uint32_t* admitted,  # OUT: for each of TILE queries and RUN panels, a bit per row
) noexcept nogil:
    """Find the rows of some panels whose lower bounds are within the queries' bounds."""
    cdef Py_ssize_t i, part, first, pair, q, side
    cdef wvec sums[2 * TILE]
    cdef vec products[4 * TILE]
    cdef wvec left, right, word
    cdef vec factor, limit, lower
    cdef uint32_t bits
    for i in range(n_panels):
        for part from 0 <= part < PANEL by 4 * LANES:
            for first from 0 <= first < n_pairs by CHUNK:
                for q in range(TILE):
                    sums[2 * q] = sums[2 * q + 1] = splat_word(codes[q].starts[first // CHUNK])
                for pair in range(first, min(first + CHUNK, n_pairs)):
                    left = load_words(panel + PANEL * pair + part)
                    right = load_words(panel + PANEL * pair + part + 2 * LANES)
                    prefetch(panel + PANEL * (pair + 2 * n_pairs))
                    for q in range(TILE):
                        word = splat_word(codes[q].words[pair])
                        sums[2 * q] = add_byte_products(sums[2 * q], left, word)
                        sums[2 * q + 1] = add_byte_products(sums[2 * q + 1], right, word)
                if first == 0:
                    for q in range(2 * TILE):
                        products[2 * q] = even_words(sums[q])
                        products[2 * q + 1] = odd_words(sums[q])
                else:
                    for q in range(2 * TILE):
                        products[2 * q] += even_words(sums[q])
                        products[2 * q + 1] += odd_words(sums[q])
            for q in range(TILE):
                factor, limit = splat(-2 * codes[q].scale), splat(bounds[q] - codes[q].own_term)
                bits = admitted[RUN * q + i] if part else 0
                for side in range(4):
                    lower = factor * load(terms + part + LANES * side)
                    lower = muladd(
                        lower, products[4 * q + side], load(terms + PANEL + part + LANES * side)
                    )
                    bits |= lanes_at_most(lower, limit) << (part + LANES * side)
                admitted[RUN * q + i] = bits
        panel += PANEL * n_pairs
        terms += 2 * PANEL


cdef inline Py_ssize_t list_admitted(
    uint32_t* admitted, Py_ssize_t first_row, Py_ssize_t n_rows, int32_t* listed
) noexcept nogil:
    """Turn one query's bits into row numbers, and return how many. Room for 4 more is needed."""
    cdef Py_ssize_t first, i, count = 0, end
    cdef uint64_t bits
    for first from 0 <= first < n_rows by 2 * PANEL:
        bits = admitted[first // PANEL] | <uint64_t>admitted[first // PANEL + 1] << PANEL
        if n_rows - first < 2 * PANEL:
            bits &= (<uint64_t>1 << (n_rows - first)) - 1
        end = count + count_bits(bits)
        while True:  # Four at a time, whether or not there are any, mispredicts fewer branches.
            for i in range(4):
                listed[count + i] = first_row + first + lowest_bit(bits)
                bits &= bits - 1
            count += 4
            if count >= end:
                break
        count = end
    return count


cdef separate_void true_distances(
    const float* query, const float* rows, Py_ssize_t n, const int32_t* listed, Py_ssize_t count,
    float* out,
) noexcept nogil:
    """Write the squared distances to the listed rows, four at a time."""
    cdef Py_ssize_t first, i, j, last = n - LANES
    cdef const float* four[4]
    cdef vec sums[4]
    cdef vec gap, is_new = splat(1) - first_lanes((LANES - n % LANES) % LANES)
    for first from 0 <= first < count by 4:
        for i in range(4):
            four[i] = rows + listed[min(first + i, count - 1)] * n
            gap = (load(query + last) - load(four[i] + last)) * is_new
            sums[i] = gap * gap
        for j from 0 <= j < last by LANES:
            for i in range(4):
                gap = load(query + j) - load(four[i] + j)
                sums[i] = muladd(gap, gap, sums[i])
        for i in range(4):
            out[first + i] = total(sums[i])


def select_nearest(
    const float[:, ::1] queries,
    const float[:, ::1] rows,
    const float[:, ::1] centres,
    const int64_t[::1] starts,
    const int64_t[::1] first_panels,
    const uint16_t[:, :, ::1] panels,
    const float[:, :, ::1] terms,
    const int64_t[:, ::1] visits,
    const int64_t[::1] visitors,
    candidates,  # IN, OUT
    float[::1] gaps,  # scratch
    uint32_t[:, ::1] room,  # scratch
):
    """As in distances.pyx, but that a visit is (list, first visitor, end visitor)."""
    cdef Py_ssize_t visit, i, first, n_members, member, q, row, n_rows, panel, entry
    cdef Py_ssize_t n_features = rows.shape[1]
    cdef Code codes[TILE]
    cdef Py_ssize_t tile[TILE]
    cdef Py_ssize_t counts[TILE]
    cdef float tile_bounds[TILE]
    cdef uint32_t admitted[TILE * RUN]
    cdef int32_t listed[TILE][RUN * PANEL + 4]
    cdef float distances[RUN * PANEL]
    cdef Candidates found = view_of(candidates)
    with nogil:
        for member in range(TILE):
            codes[member] = code_in(room, member)
        for i in range(TILE * RUN):
            admitted[i] = 0
        for i in range(RUN * PANEL):
            distances[i] = 0
        for visit in range(visits.shape[0]):
            i = visits[visit, 0]
            for first from visits[visit, 1] <= first < visits[visit, 2] by TILE:
                n_members = min(<Py_ssize_t>TILE, visits[visit, 2] - first)
                for member in range(TILE):
                    tile[member] = visitors[first + min(member, n_members - 1)]
                for member in range(n_members):
                    quantize(
                        &queries[tile[member], 0], &centres[i, 0], n_features, QUERY_BYTE,
                        QUERY_NORM, &gaps[0], &codes[member],
                    )
                for row from starts[i] <= row < starts[i + 1] by RUN * PANEL:
                    n_rows = min(<Py_ssize_t>RUN * PANEL, starts[i + 1] - row)
                    panel = first_panels[i] + (row - starts[i]) // PANEL
                    for member in range(TILE):
                        tile_bounds[member] = found.bounds[tile[member]]
                    admit_rows(
                        codes, tile_bounds, &panels[panel, 0, 0], &terms[panel, 0, 0],
                        (n_rows - 1) // PANEL + 1, panels.shape[1], admitted,
                    )
                    for member in range(n_members):
                        counts[member] = list_admitted(
                            admitted + RUN * member, row, n_rows, listed[member]
                        )
                        for entry in range(min(counts[member], 8)):
                            prefetch_row(&rows[listed[member][entry], 0], n_features)
                    for member in range(n_members):
                        if not counts[member]:
                            continue
                        q = tile[member]
                        true_distances(
                            &queries[q, 0], &rows[0, 0], n_features, listed[member],
                            counts[member], distances,
                        )
                        add_candidates(&found, q, distances, listed[member], counts[member])
        keep_nearest(&found)


cdef inline void prefetch_row(const float* row, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t j
    for j from 0 <= j < min(n, 64) by 16:
        prefetch(row + j)
    prefetch(row + n - 1)
