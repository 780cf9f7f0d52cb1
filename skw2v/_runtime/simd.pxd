# See simd.h. `vec` is declared a float so that Cython passes + - * / through to the C compiler;
# combine it only with other vecs, and make constants with splat().

cdef extern from "simd.h" nogil:
    enum: LANES
    ctypedef float vec

    vec load(const float* p)
    void store(float* p, vec a)
    vec splat(float x)
    void prefetch(const void* p)
    vec where_less(vec a, vec b, vec yes, vec no)
    vec vabs(vec a)
    vec muladd(vec a, vec b, vec c)
    vec vmin(vec a, vec b)
    vec vmax(vec a, vec b)
    float total(vec a)
    vec totals(const vec* a)
    vec vexp(vec x)
    vec vlog(vec x)
