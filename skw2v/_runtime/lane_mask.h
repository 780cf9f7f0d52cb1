/* From a comparison of vectors to a bit per lane. */
#ifndef SKW2V_LANE_MASK_H
#define SKW2V_LANE_MASK_H

#include "simd.h"

SIMD unsigned lanes_at_most(vec a, vec b) {
#if defined(__AVX512F__)
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#elif defined(__AVX2__)
    return _mm256_movemask_ps((__m256)(a <= b));
#elif defined(__SSE2__)
    return _mm_movemask_ps((__m128)(a <= b));
#elif defined(__aarch64__)
    return vaddvq_u32(vcleq_f32(a, b) & (uint32x4_t){1, 2, 4, 8});
#else
    ivec holds = (a <= b) & (ivec){1, 2, 4, 8};
    return holds[0] | holds[1] | holds[2] | holds[3];
#endif
}

SIMD int lowest_lane(unsigned mask) { return __builtin_ctz(mask); }

#endif
