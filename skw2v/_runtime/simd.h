/* A vector of LANES floats: 16 with AVX-512, 8 with AVX2, else 4 (SSE2 or NEON), by the compiler's
   vector extensions. Arithmetic operators work lane by lane. */
#ifndef SKW2V_SIMD_H
#define SKW2V_SIMD_H

#include <stdint.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#else
#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif
#define LANES 4
#endif

#define SIMD static inline __attribute__((always_inline))

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4)));

SIMD vec load(const float *p) { return *(const unaligned_vec *)p; }
SIMD void store(float *p, vec a) { *(unaligned_vec *)p = a; }
SIMD vec splat(float x) { return x - (vec){0}; }
SIMD void prefetch(const void *p) { __builtin_prefetch(p); }
SIMD void prefetch_to_write(const void *p) { __builtin_prefetch(p, 1); }

/* A load that stays one: GCC would otherwise repeat it inside each instruction that uses it. */
SIMD vec load_once(const float *p) {
    vec a = load(p);
#if defined(__AVX2__)
    __asm__("" : "+v"(a));
#endif
    return a;
}

/* A pointer that stays one: GCC would otherwise spend a register on each offset from it. */
SIMD float *settled(float *p) {
    __asm__("" : "+r"(p));
    return p;
}

/* a < b ? yes : no */
SIMD vec where_less(vec a, vec b, vec yes, vec no) {
    ivec less = a < b;
    return (vec)((less & (ivec)yes) | (~less & (ivec)no));
}

/* p[i] != value ? 1 : 0 */
SIMD vec differs(const int32_t *p, int32_t value) {
    ivec a;
    __builtin_memcpy(&a, p, sizeof a);
    return (vec)((a != value) & (ivec)splat(1.0f));
}

/* p[i] == value ? a[i] : 0 */
SIMD vec where_equal(const int32_t *p, int32_t value, vec a) {
    ivec b;
    __builtin_memcpy(&b, p, sizeof b);
    return (vec)((b == value) & (ivec)a);
}

/* Bit i is p[i] == value, for 64 bytes. */
SIMD uint64_t equal_bytes(const uint8_t *p, uint8_t value) {
    uint64_t bits = 0;
#if defined(__SSE2__)
    for (int i = 0; i < 64; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(p + i));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(value))) << i;
    }
#elif defined(__aarch64__)
    /* Each byte keeps its own bit, and three rounds of pairwise sums gather eight into one. */
    const uint8x16_t own = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t a[4];
    for (int i = 0; i < 4; i++) a[i] = vceqq_u8(vld1q_u8(p + 16 * i), vdupq_n_u8(value)) & own;
    uint8x16_t fours = vpaddq_u8(vpaddq_u8(a[0], a[1]), vpaddq_u8(a[2], a[3]));
    bits = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
#else
    for (int i = 0; i < 64; i++) bits |= (uint64_t)(p[i] == value) << i;
#endif
    return bits;
}

SIMD int count_bits(uint64_t bits) { return __builtin_popcountll(bits); }
/* 63 if none is set. */
SIMD int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits | 1ULL << 63); }

/* i < n ? 1 : 0 */
SIMD vec first_lanes(int64_t n) {
    static const float numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return where_less(load(numbers), splat((float)n), splat(1.0f), splat(0.0f));
}

SIMD vec vabs(vec a) { return (vec)((ivec)a & 0x7FFFFFFF); }

/* vmin and vmax give b where either is NaN. */
#if defined(__AVX512F__)
SIMD vec muladd(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
SIMD vec vmin(vec a, vec b) { return _mm512_min_ps(a, b); }
SIMD vec vmax(vec a, vec b) { return _mm512_max_ps(a, b); }
#elif defined(__AVX2__)
SIMD vec muladd(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
SIMD vec vmin(vec a, vec b) { return _mm256_min_ps(a, b); }
SIMD vec vmax(vec a, vec b) { return _mm256_max_ps(a, b); }
#elif defined(__SSE2__)
SIMD vec muladd(vec a, vec b, vec c) { return a * b + c; }
SIMD vec vmin(vec a, vec b) { return _mm_min_ps(a, b); }
SIMD vec vmax(vec a, vec b) { return _mm_max_ps(a, b); }
#else
#if defined(__aarch64__)
SIMD vec muladd(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
#else
SIMD vec muladd(vec a, vec b, vec c) { return a * b + c; }
#endif
SIMD vec vmin(vec a, vec b) { return where_less(a, b, a, b); }
SIMD vec vmax(vec a, vec b) { return where_less(b, a, a, b); }
#endif

/* total: the sum of the lanes. totals: lane i holds total(a[i]), for LANES vectors. */
#if defined(__AVX512F__)
SIMD float total(vec a) { return _mm512_reduce_add_ps(a); }
SIMD vec fold_pairs(vec a, vec b) {
    return _mm512_shuffle_ps(a, b, 0x88) + _mm512_shuffle_ps(a, b, 0xDD);
}
SIMD vec fold_four(const vec *a) {
    return fold_pairs(fold_pairs(a[0], a[1]), fold_pairs(a[2], a[3]));
}
SIMD vec fold_quarters(vec a, vec b) {
    return _mm512_shuffle_f32x4(a, b, 0x88) + _mm512_shuffle_f32x4(a, b, 0xDD);
}
SIMD vec totals(const vec *a) {
    return fold_quarters(
        fold_quarters(fold_four(a), fold_four(a + 4)),
        fold_quarters(fold_four(a + 8), fold_four(a + 12)));
}
#elif defined(__AVX2__)
SIMD float total(vec a) {
    __m128 s = _mm256_castps256_ps128(a) + _mm256_extractf128_ps(a, 1);
    s += _mm_movehl_ps(s, s);
    return s[0] + s[1];
}
SIMD vec fold_pairs(vec a, vec b) {
    return _mm256_shuffle_ps(a, b, 0x88) + _mm256_shuffle_ps(a, b, 0xDD);
}
SIMD vec totals(const vec *a) {
    vec low = fold_pairs(fold_pairs(a[0], a[1]), fold_pairs(a[2], a[3]));
    vec high = fold_pairs(fold_pairs(a[4], a[5]), fold_pairs(a[6], a[7]));
    return _mm256_blend_ps(low, high, 0xF0) + _mm256_permute2f128_ps(low, high, 0x21);
}
#else
SIMD float total(vec a) { return (a[0] + a[2]) + (a[1] + a[3]); }
SIMD vec fold_pairs(vec a, vec b) {
    return (vec){a[0], a[2], b[0], b[2]} + (vec){a[1], a[3], b[1], b[3]};
}
SIMD vec totals(const vec *a) {
    return fold_pairs(fold_pairs(a[0], a[1]), fold_pairs(a[2], a[3]));
}
#endif

/* exp(x) for x <= 88, to a relative error under 1e-5. Below -87 it gives exp(-87), which is
   still a normal number. With x = (n + f) ln 2 and |f| <= 1/2, it is 2^n times a series in f. */
SIMD vec vexp(vec x) {
    const vec shift = splat(12582912.0f); /* 1.5 * 2^23: adding it rounds to an integer */
    vec t = vmax(splat(-87.0f), x) * 1.44269504f;
    vec rounded = t + shift;
    vec f = t - (rounded - shift);
    vec p = muladd(f, splat(1.33335581e-3f), splat(9.67e-3f));
    p = muladd(f, p, splat(5.55076e-2f));
    p = muladd(f, p, splat(2.402223e-1f));
    p = muladd(f, p, splat(6.93147181e-1f));
    p = muladd(f, p, splat(1.0f));
    return p * (vec)(((ivec)rounded - (ivec)shift + 127) << 23);
}

/* log(x) for normal x > 0, to an absolute error under 1e-6 plus rounding. With x = 2^n m and
   m near 1, it is n ln 2 + 2 artanh((m - 1) / (m + 1)). */
SIMD vec vlog(vec x) {
    ivec shifted = (ivec)x - 0x3F3504F3; /* the bits of sqrt(1/2) */
    vec n = __builtin_convertvector(shifted >> 23, vec);
    vec m = (vec)((shifted & 0x7FFFFF) + 0x3F3504F3);
    vec s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
    vec p = muladd(s2, splat(2.0f / 7), splat(2.0f / 5));
    p = muladd(s2, p, splat(2.0f / 3));
    p = muladd(s2, p, splat(2.0f));
    return muladd(n, splat(6.93147181e-1f), s * p);
}

#endif
