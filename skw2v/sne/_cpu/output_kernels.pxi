# The output kernels: the weight w of a pair of points at a squared distance d² in the map.
#
#   Cauchy    1 / (1 + d²)             tsne and wtsne (Student's t with one degree of freedom)
#   Student   (1 + d² / dof) ^ -dof    tsne and wtsne with any other `dof`
#   Gaussian  exp(-d²)                 asne and ssne

cdef struct KernelValue:
    vec weight  # w
    vec slope  # -d log(w) / d(d²)


cdef inline KernelValue output_kernel(Kernel* kernel, vec square, float dof) noexcept nogil:
    cdef KernelValue value
    if Kernel is Gaussian:
        value.slope = splat(1)
        value.weight = clipped_exp(-square)
    elif Kernel is Cauchy:
        value.slope = value.weight = splat(1) / (splat(1) + square)
    else:
        value.slope = splat(1) / muladd(square, splat(1 / dof), splat(1))
        value.weight = student_weight(value.slope, dof)
    return value


cdef inlined_void output_kernels(
    Kernel* kernel, const vec* squares, int n, float dof, KernelValue* values
) noexcept nogil:
    """The same for n vectors. A power takes many steps, which overlap only if they interleave."""
    cdef int i
    if Kernel is Student:
        if dof != 2:
            for i in range(n):
                values[i].slope = splat(1) / muladd(squares[i], splat(1 / dof), splat(1))
            for i in range(n):
                values[i].weight = splat(dof) * vlog(values[i].slope)
            for i in range(n):
                values[i].weight = clipped_exp(values[i].weight)
            return
    for i in range(n):
        values[i] = output_kernel(kernel, squares[i], dof)


cdef inline vec student_weight(vec slope, float dof) noexcept nogil:
    """Return slope ^ dof. The usual choice above two dimensions needs no logarithm."""
    return slope * slope if dof == 2 else clipped_exp(splat(dof) * vlog(slope))


cdef inline vec neg_log_kernel(Kernel* kernel, vec square, float dof) noexcept nogil:
    """Return -log(w)."""
    if Kernel is Gaussian:
        return square
    else:
        return splat(dof) * vlog(muladd(square, splat(1 / dof), splat(1)))


cdef inline vec clipped_exp(vec x) noexcept nogil:
    """Return exp(x), but stop short of where products turn subnormal, which is slow."""
    return vexp(vmax(splat(-50), x))
