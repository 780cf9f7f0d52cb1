"""What the processor can run."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define SKW2V_HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #else
    #define SKW2V_HAS_AVX2 0
    #endif
    """
    bint SKW2V_HAS_AVX2


def has_avx2():
    """Whether the processor and the operating system support AVX2 and FMA."""
    return SKW2V_HAS_AVX2
