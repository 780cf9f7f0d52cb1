"""A thread limit for Apple's BLAS, Accelerate, which threadpoolctl cannot set."""

import ctypes
from collections.abc import Callable
from functools import cache

_PATH = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_SINGLE_THREADED = 1


@cache
def _library() -> ctypes.CDLL | None:
    try:
        library = ctypes.CDLL(_PATH)
    except OSError:
        return None
    return library if hasattr(library, "BLASSetThreading") else None  # It came with macOS 15.


def limit_accelerate() -> Callable[[], object]:
    """Hold this thread's calls to one thread, and give the function that lifts the limit."""
    if (library := _library()) is None:
        return lambda: None
    before = library.BLASGetThreading()
    library.BLASSetThreading(_SINGLE_THREADED)
    return lambda: library.BLASSetThreading(before)
