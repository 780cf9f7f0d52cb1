/* Asks the processor itself: __builtin_cpu_supports needs a library that clang-cl does not link. */
#ifndef SKW2V_CPU_FEATURES_H
#define SKW2V_CPU_FEATURES_H

#if defined(__x86_64__)
#include <cpuid.h>

static inline int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* 0 for the baseline, 1 for AVX2 and 2 for AVX-512, with the flags that meson.build gives each. */
static inline int widest_instruction_set(void) {
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return 0;
    /* The registers that the operating system saves when it switches threads. */
    const unsigned ymm = 0x06, zmm = 0xE0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, ymm) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2)) return 0;
    const unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512VL | bit_AVX512BW;
    return has_all(saved, zmm) && has_all(b, avx512) ? 2 : 1;
}
#else
static inline int widest_instruction_set(void) { return 0; }
#endif

#endif
