"""The scan of an inverted file's lists, which estimates distances by 8-bit dot products.

A row r and a query q, each less the list's centre, are quantised to a scale times bytes. Write r̂
and q̂ for the results, D for |q̂ - r̂|², and E for |q̂ - q|² + |r̂ - r|². Then D - E estimates
|q - r|², and since the two distances differ by at most √(2E),

    |q - r|² ≥ (1 - 2 / MARGIN) × (D - MARGIN × E)

The scan computes the last factor, and *admits* the rows for which it is within a query's bound. An
admitted row is offered at its estimate if that is precise, and else at its true distance.

Wide rows may be projected on fewer axes first, which brings no two farther apart. The squared norm
that a row loses is its *residual*, and an estimate adds the pair's two.

The features are taken in pairs, j with j + n_pairs, and a pair's two bytes make a word. A panel
holds the words of PANEL rows, pair by pair.
"""

from libc.math cimport INFINITY, fabsf, sqrtf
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
    GROUP = 32  # queries that pass a run of panels while it is in the cache
    RUN = 8  # panels that are scanned against one bound
    CHUNK = 32  # pairs whose products are summed in 16 bits
    OFFSET = 64  # on a row's bytes, which must be unsigned
    # The limits on a byte, and on a chunk's norm. Rounding adds at most 4 to a norm, and
    # (128 + 4) × (240 + 4) < 2^15.
    ROW_BYTE = 63
    ROW_NORM = 128
    QUERY_BYTE = 127
    QUERY_NORM = 240
    # An estimate is precise if it is PRECISE × E or more. The errors of the features mostly cancel,
    # and even if none did, the distance would be within a tenth. MARGIN is √(8 × PRECISE) and more,
    # so that the last factor alone bounds the distances of the rest.
    PRECISE = 256
    MARGIN = 48
    RESIDUAL_FACTOR = 4  # It must also be this many times the residuals.


cdef struct Code:  # A quantised row or query.
    float scale
    float error  # its part of E
    float residual
    float own_term  # its part of D - MARGIN × E
    uint32_t* words  # by pair
    uint32_t* starts  # by chunk: the word that cancels the rows' OFFSET in a sum


cdef separate_void quantize(
    const float* x, float residual,
    const float* following,  # the next x, to be fetched meanwhile
    const float* centre, Py_ssize_t n, float max_byte, float max_norm,
    float* gaps,  # scratch: zeros from n to n + 2 LANES
    Code* code,  # OUT
) noexcept nogil:
    cdef Py_ssize_t j, first, n_pairs = (n + 1) // 2
    cdef vec low, high, squares, sums, inverse, low_byte, high_byte
    cdef vec largest = splat(0), along = splat(0), bytes_squared = splat(0)
    cdef float chunk_square, code_square, square = 0, widest = 0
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
    inverse = splat(1 / code.scale)
    for first from 0 <= first < n_pairs by CHUNK:
        sums = splat(0)
        for j from first <= j < min(first + CHUNK, n_pairs) by LANES:
            low, high = load(gaps + j) * first_lanes(n_pairs - j), load(gaps + n_pairs + j)
            prefetch(following + 2 * j)
            low_byte, high_byte = rounded(low * inverse), rounded(high * inverse)
            store_byte_pairs(code.words + j, low_byte, high_byte)
            along = along + muladd(low_byte, low, high_byte * high)
            bytes_squared = bytes_squared + muladd(low_byte, low_byte, high_byte * high_byte)
            sums = sums + (low_byte + high_byte)
        code.starts[first // CHUNK] = <uint16_t>(-OFFSET * <int32_t>total(sums)) * 0x10001U
    # This scale puts the error at right angles to x, where it does not grow with x's distance.
    if total(along) > 0:
        code.scale = square / total(along)
    code_square = total(bytes_squared) * code.scale * code.scale
    # The margins are for float32's rounding, here and in a projection, and for its underflow.
    code.error = fabsf(code_square - square) + <float>1e-5 * (square + residual) + <float>1e-35
    code.residual = residual
    code.own_term = code_square - MARGIN * code.error


cdef inline Code code_in(uint32_t[:, ::1] room, Py_ssize_t row) noexcept nogil:
    return Code(0, 0, 0, 0, &room[row, 0], &room[row, room.shape[1] // 2])


def quantize_lists(
    const float[:, ::1] rows,  # with at least LANES features
    const float[:, ::1] centres,
    const int64_t[::1] starts,
    const int64_t[::1] first_panels,
    uint16_t[:, :, ::1] panels,  # OUT
    const float[::1] residuals,
    float[:, :, ::1] terms,  # OUT, by panel: the rows' scales, own terms, errors and residuals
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
                    &rows[row, 0], residuals[row], &rows[row, 0] + n_features, &centres[i, 0],
                    n_features, ROW_BYTE, ROW_NORM, &gaps[0], &code,
                )
                panel = first_panels[i] + (row - starts[i]) // PANEL
                slot = (row - starts[i]) % PANEL
                terms[panel, 0, slot], terms[panel, 1, slot] = code.scale, code.own_term
                terms[panel, 2, slot], terms[panel, 3, slot] = code.error, code.residual
                # A vector's even words are LANES rows, and its odd words the next LANES.
                place = slot - slot % (2 * LANES) + 2 * (slot % LANES) + slot // LANES % 2
                for pair in range(panels.shape[1]):
                    # This adds OFFSET to each byte, with no carry from one to the other.
                    panels[panel, pair, place] = (code.words[pair] & 0x7F7F) ^ 0x4040


cdef separate_void admit_rows(
    const Code* codes, const float* bounds, const uint16_t* panel, const float* terms,
    Py_ssize_t n_panels, Py_ssize_t n_pairs,
    uint32_t* admitted,  # OUT: for each of TILE queries and RUN panels, a bit per row
    float* lowers,  # OUT: likewise, D - MARGIN × E for each row, less the query's own term
) noexcept nogil:
    """Find the rows of some panels that the queries' bounds admit."""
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
                    store(lowers + PANEL * (RUN * q + i) + part + LANES * side, lower)
                    bits |= lanes_at_most(lower, limit) << (part + LANES * side)
                admitted[RUN * q + i] = bits
        panel += PANEL * n_pairs
        terms += 4 * PANEL


cdef inline Py_ssize_t list_admitted(
    const uint32_t* admitted, Py_ssize_t n_rows, int32_t* listed
) noexcept nogil:
    """Turn one query's bits into their numbers, and return how many. Room for 4 more is needed."""
    cdef Py_ssize_t first, i, count = 0, end
    cdef uint64_t bits
    for first from 0 <= first < n_rows by 2 * PANEL:
        bits = admitted[first // PANEL] | <uint64_t>admitted[first // PANEL + 1] << PANEL
        if n_rows - first < 2 * PANEL:
            bits &= (<uint64_t>1 << (n_rows - first)) - 1
        end = count + count_bits(bits)
        while True:  # Four at a time, whether or not there are any, mispredicts fewer branches.
            for i in range(4):
                listed[count + i] = first + lowest_bit(bits)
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
    cdef const float* following[4]
    cdef vec sums[4]
    cdef vec gap, is_new = splat(1) - first_lanes((LANES - n % LANES) % LANES)
    for first from 0 <= first < count by 4:
        for i in range(4):
            four[i] = rows + listed[min(first + i, count - 1)] * n
            following[i] = rows + listed[min(first + 4 + i, count - 1)] * n
            gap = (load(query + last) - load(four[i] + last)) * is_new
            sums[i] = gap * gap
        for j from 0 <= j < last by LANES:
            for i in range(4):
                prefetch(following[i] + j)
                gap = load(query + j) - load(four[i] + j)
                sums[i] = muladd(gap, gap, sums[i])
        for i in range(4):
            out[first + i] = total(sums[i])


cdef separate_void offer_admitted(
    Candidates* found, Py_ssize_t q, const float* query, const Code* code, const uint32_t* admitted,
    const float* lowers, const float* terms, const float* rows, Py_ssize_t n_features,
    Py_ssize_t first_row, Py_ssize_t n_rows, float precise,
) noexcept nogil:
    """Offer a query its admitted rows of one run."""
    cdef int32_t listed[RUN * PANEL + 4]
    cdef int32_t imprecise[RUN * PANEL]
    cdef float distances[RUN * PANEL + 4]
    cdef Py_ssize_t i, count = list_admitted(admitted, n_rows, listed), n_precise = 0, n_others = 0
    cdef uint32_t slot
    cdef const float* own
    cdef float error, residual, estimate
    for i in range(count):
        slot = listed[i]
        own = terms + slot // PANEL * (4 * PANEL) + slot % PANEL
        error, residual = code.error + own[2 * PANEL], code.residual + own[3 * PANEL]
        estimate = lowers[slot] + code.own_term + (MARGIN - 1) * error + residual
        if estimate >= precise * error + RESIDUAL_FACTOR * residual:
            listed[n_precise], distances[n_precise] = first_row + slot, estimate
            n_precise += 1
        else:
            imprecise[n_others] = first_row + slot
            n_others += 1
    if n_others:
        memcpy(listed + n_precise, imprecise, 4 * n_others)
        true_distances(query, rows, n_features, imprecise, n_others, distances + n_precise)
    if count:
        add_candidates(found, q, distances, listed, count)


def select_nearest(
    const float[:, ::1] queries,
    const float[:, ::1] projected,  # the queries, on the axes of the centres and panels
    const float[::1] residuals,
    const float[:, ::1] rows,
    const float[:, ::1] centres,
    const int64_t[::1] starts,
    const int64_t[::1] first_panels,
    const uint16_t[:, :, ::1] panels,
    const float[:, :, ::1] terms,
    const int64_t[:, ::1] visits,
    const int64_t[::1] visitors,
    bint is_exact,
    candidates,  # IN, OUT
    float[::1] gaps,  # scratch
    uint32_t[:, ::1] room,  # scratch
):
    """Offer each query the rows that it visits. If `is_exact`, no estimate counts as precise.

    A visit is (list, first visitor, end visitor), and a visitor names a query.
    """
    cdef Py_ssize_t visit, i, group, n_members, first, member, q, following, row, n_rows, panel
    cdef Py_ssize_t n_features = rows.shape[1]
    cdef Code codes[GROUP]
    cdef float bounds[TILE]
    cdef uint32_t admitted[TILE * RUN]
    cdef float lowers[TILE * RUN * PANEL]
    cdef float precise = INFINITY if is_exact else PRECISE
    cdef float widening = 1 / (1 - 2.0 / MARGIN) if is_exact else 1
    cdef Candidates found = view_of(candidates)
    with nogil:
        for member in range(GROUP):
            codes[member] = code_in(room, member)
        for i in range(TILE * RUN):
            admitted[i] = 0
        for visit in range(visits.shape[0]):
            i = visits[visit, 0]
            for group from visits[visit, 1] <= group < visits[visit, 2] by GROUP:
                n_members = min(<Py_ssize_t>GROUP, visits[visit, 2] - group)
                for member in range(n_members):
                    q = visitors[group + member]
                    following = visitors[min(group + member + 1, visitors.shape[0] - 1)]
                    quantize(
                        &projected[q, 0], residuals[q], &projected[following, 0], &centres[i, 0],
                        centres.shape[1], QUERY_BYTE, QUERY_NORM, &gaps[0], &codes[member],
                    )
                for row from starts[i] <= row < starts[i + 1] by RUN * PANEL:
                    n_rows = min(<Py_ssize_t>RUN * PANEL, starts[i + 1] - row)
                    panel = first_panels[i] + (row - starts[i]) // PANEL
                    for first from 0 <= first < n_members by TILE:
                        for member in range(TILE):
                            q = visitors[group + min(first + member, n_members - 1)]
                            bounds[member] = widening * found.bounds[q]
                        admit_rows(
                            codes + first, bounds, &panels[panel, 0, 0], &terms[panel, 0, 0],
                            (n_rows - 1) // PANEL + 1, panels.shape[1], admitted, lowers,
                        )
                        for member in range(min(<Py_ssize_t>TILE, n_members - first)):
                            q = visitors[group + first + member]
                            offer_admitted(
                                &found, q, &queries[q, 0], &codes[first + member],
                                admitted + RUN * member, lowers + RUN * PANEL * member,
                                &terms[panel, 0, 0], &rows[0, 0], n_features, row, n_rows, precise,
                            )
        keep_nearest(&found)


def rerank(const float[:, ::1] queries, const float[:, ::1] rows, candidates, float[::1] errors):
    """Give each query's candidates their true distances, and add up how far those move."""
    cdef Candidates found = view_of(candidates)
    cdef Py_ssize_t q, first, i, n
    cdef const uint32_t* tie_key
    cdef uint64_t* keys
    cdef int32_t listed[BLOCK]
    cdef float distances[BLOCK]
    with nogil:
        for q in range(found.n_queries):
            tie_key = found.tie_keys + q if found.tie_keys else NULL
            for first from 0 <= first < found.sizes[q] by BLOCK:
                keys = found.keys + q * found.capacity + first
                n = min(found.sizes[q] - first, <Py_ssize_t>BLOCK)
                for i in range(n):
                    listed[i] = row_at_rank(tie_key, <uint32_t>keys[i])
                    prefetch(&rows[listed[i], 0])
                true_distances(&queries[q, 0], &rows[0, 0], rows.shape[1], listed, n, distances)
                for i in range(n):
                    errors[q] += fabsf(key_distance(keys[i]) - distances[i])
                    keys[i] = make_key(distances[i], <uint32_t>keys[i])
