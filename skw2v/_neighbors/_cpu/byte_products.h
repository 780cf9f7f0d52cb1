/* Dot products of bytes, summed modulo 2^16 in the 2 × LANES lanes of a vector. */
#ifndef SKW2V_BYTE_PRODUCTS_H
#define SKW2V_BYTE_PRODUCTS_H

#include "simd.h"

typedef uint16_t wvec __attribute__((vector_size(4 * LANES)));
typedef int16_t signed_wvec __attribute__((vector_size(4 * LANES)));
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));

SIMD wvec load_words(const uint16_t *p) {
    wvec a;
    __builtin_memcpy(&a, p, sizeof a);
#if defined(__AVX2__)
    __asm__("" : "+x"(a)); /* as in load_once */
#endif
    return a;
}

/* Every lane is the word that `twice` holds in both halves, since 32 bits broadcast faster. */
SIMD wvec splat_word(uint32_t twice) { return (wvec)(twice - (uvec){0}); }

/* Adds to each lane the dot product of its two bytes in a, from 0 to 127, and in b, signed. */
SIMD wvec add_byte_products(wvec sums, wvec a, wvec b) {
#if LANES == 8
    return sums + (wvec)_mm256_maddubs_epi16((__m256i)a, (__m256i)b);
#else
    wvec low = (wvec)((signed_wvec)(b << 8) >> 8), high = (wvec)((signed_wvec)b >> 8);
    return sums + (a & 255) * low + (a >> 8) * high;
#endif
}

/* The even, or the odd, lanes as signed numbers. */
SIMD vec even_words(wvec a) { return __builtin_convertvector((ivec)((uvec)a << 16) >> 16, vec); }
SIMD vec odd_words(wvec a) { return __builtin_convertvector((ivec)a >> 16, vec); }

/* The nearest whole numbers, to values under 2^22. */
SIMD vec rounded(vec a) { return (a + 12582912.0f) - 12582912.0f; }

/* Stores whole numbers as the two signed bytes of a word, twice over for splat_word. */
SIMD void store_byte_pairs(uint32_t *p, vec low, vec high) {
    uvec words = (uvec)__builtin_convertvector(low, ivec) & 255;
    words |= ((uvec)__builtin_convertvector(high, ivec) & 255) << 8;
    words |= words << 16;
    __builtin_memcpy(p, &words, sizeof words);
}

SIMD float greatest(vec a) {
    float most = a[0];
    for (int i = 1; i < LANES; i++) most = a[i] > most ? a[i] : most;
    return most;
}

#endif
