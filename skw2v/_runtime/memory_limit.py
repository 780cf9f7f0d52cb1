"""The most memory that this process could get."""

import ctypes
import math
import os
import sys
from contextlib import suppress
from pathlib import Path

#: Where a container reads its own limit, under version 2 and version 1 of Linux's control groups.
_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> float:
    """Give the bytes of physical memory, or a container's limit if that is lower."""
    limits = [math.inf]
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # A MEMORYSTATUSEX: its size, then the physical memory.
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        limits.append(status[1])
    else:
        with suppress(OSError, ValueError):  # Not every system has these names.
            limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _LIMIT_FILES:
        with suppress(OSError, ValueError):  # With no limit, the file is missing or says "max".
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)
