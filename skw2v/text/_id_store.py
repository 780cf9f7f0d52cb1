"""A growing stream of ids, in memory while it is small and on disk after that."""

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.scratch_file import ScratchFile

#: The most ids kept in memory: 128 MiB.
MAX_IDS_IN_MEMORY = 1 << 25


class IdStore:
    """Takes all its ids first, and is then read from one thread. Close it when done."""

    def __init__(self) -> None:
        self.size = 0
        self._memory = bytearray()
        self._file: ScratchFile | None = None

    @property
    def is_on_disk(self) -> bool:
        return self._file is not None

    def append(self, ids: NDArray[np.int32]) -> None:
        self.size += len(ids)
        if self._file is None and self.size > MAX_IDS_IN_MEMORY:
            self._file = ScratchFile("the corpus's ids, at 4 bytes a token")
            self._file.write(memoryview(self._memory))
            self._memory = bytearray()
        (self._memory.extend if self._file is None else self._file.write)(ids.data)

    def read(self, start: int, stop: int) -> NDArray[np.int32]:
        """Give the ids from `start` up to `stop`, which the caller must not change."""
        if self._file is None:
            return np.frombuffer(self._memory, np.int32)[start:stop]
        return np.frombuffer(self._file.read(4 * start, 4 * stop), np.int32)

    def close(self) -> None:
        self._memory = bytearray()
        if self._file is not None:
            self._file.close()
