"""What the processor can run."""

cdef extern from "cpu_features.h":
    int widest_instruction_set()


def supported():
    """Name the instruction sets that the processor and operating system run, slowest first."""
    return ("baseline", "avx2", "avx512")[: widest_instruction_set() + 1]
