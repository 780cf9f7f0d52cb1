/* Four floats whatever the instruction set, for the four children of a tree's cell, and loads
   that turn points picked by index into one vector per axis. */
#ifndef SKW2V_QUAD_H
#define SKW2V_QUAD_H

#include <math.h>
#include <string.h>

#include "simd.h"

typedef float quad __attribute__((vector_size(16)));
typedef int32_t iquad __attribute__((vector_size(16)));
typedef double dquad __attribute__((vector_size(16)));

SIMD quad load_quad(const float *p) {
    quad a;
    memcpy(&a, p, 16);
    return a;
}
SIMD quad splat_quad(float x) { return x - (quad){0}; }
SIMD quad abs_quad(quad a) { return (quad)((iquad)a & 0x7FFFFFFF); }
SIMD quad positive_part(quad a) { return (quad)((iquad)a & (a > 0)); }
SIMD float quad_total(quad a) { return (a[0] + a[2]) + (a[1] + a[3]); }
SIMD quad root_quad(quad a) {
#if defined(__SSE2__)
    return _mm_sqrt_ps(a);
#else
    return (quad){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
#endif
}

/* The greatest lane of a among those where `present` is positive, or zero. */
SIMD float greatest_where(quad a, quad present) {
    a = (quad)((iquad)a & (present > 0));
    float low = a[0] > a[2] ? a[0] : a[2], high = a[1] > a[3] ? a[1] : a[3];
    return low > high ? low : high;
}

/* A bit per lane where a < b. */
SIMD unsigned quad_less(quad a, quad b) {
#if defined(__SSE2__)
    return _mm_movemask_ps((__m128)(a < b));
#else
    iquad bits = (a < b) & (iquad){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

/* Appends first + lane for each lane in the mask, with no branch. Writes four places. */
SIMD int32_t *append_lanes(int32_t *end, int32_t first, unsigned mask) {
    static const iquad lanes[16] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    iquad values = lanes[mask] + first;
    memcpy(end, &values, 16);
    return end + counts[mask];
}

/* Plain loads and shuffles, because gather instructions are slower on many processors. */
SIMD quad two_points(const float *points, int32_t i, int32_t j) {
#if defined(__SSE2__)
    __m128i low = _mm_loadl_epi64((const __m128i *)(points + 2 * (int64_t)i));
    return _mm_loadh_pi((__m128)low, (const __m64 *)(points + 2 * (int64_t)j));
#else
    double a, b;
    memcpy(&a, points + 2 * (int64_t)i, 8);
    memcpy(&b, points + 2 * (int64_t)j, 8);
    return (quad)(dquad){a, b};
#endif
}

#if defined(__AVX2__)
SIMD vec join(quad low, quad high) { return _mm256_set_m128(high, low); }
SIMD vec pair_at(const float *points, const int32_t *at) {
    return join(two_points(points, at[0], at[1]), two_points(points, at[4], at[5]));
}
SIMD vec wide_at(const float *points, const int32_t *at) {
    return join(load_quad(points + 4 * (int64_t)at[0]), load_quad(points + 4 * (int64_t)at[4]));
}
SIMD vec evens(vec a, vec b) { return _mm256_shuffle_ps(a, b, 0x88); }
SIMD vec odds(vec a, vec b) { return _mm256_shuffle_ps(a, b, 0xDD); }
#else
SIMD vec pair_at(const float *points, const int32_t *at) {
    return two_points(points, at[0], at[1]);
}
SIMD vec wide_at(const float *points, const int32_t *at) {
    return load_quad(points + 4 * (int64_t)at[0]);
}
SIMD vec evens(vec a, vec b) { return (vec){a[0], a[2], b[0], b[2]}; }
SIMD vec odds(vec a, vec b) { return (vec){a[1], a[3], b[1], b[3]}; }
#endif

/* The x and y of LANES points that are stored as pairs. */
SIMD void pick_plane(const float *points, const int32_t *at, vec *axes) {
    vec a = pair_at(points, at), b = pair_at(points, at + 2);
    axes[0] = evens(a, b);
    axes[1] = odds(a, b);
}

/* The x, y and z of LANES points that are stored as fours. */
SIMD void pick_volume(const float *points, const int32_t *at, vec *axes) {
    vec a = wide_at(points, at), b = wide_at(points, at + 1);
    vec c = wide_at(points, at + 2), d = wide_at(points, at + 3);
    vec first = evens(a, b), second = evens(c, d);
    axes[0] = evens(first, second);
    axes[1] = evens(odds(a, b), odds(c, d));
    axes[2] = odds(first, second);
}

#endif
