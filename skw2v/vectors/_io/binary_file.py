"""Reading a binary file's parts in order, with errors that say where it is damaged."""

import zlib
from typing import IO

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.compression import FilePath, known_size

CHUNK_BYTES = 2**20


def converted_line_ends(path: FilePath) -> ValueError:
    """Make the error for a binary file that was copied as if it were text."""
    return ValueError(
        f"{path} is damaged: its line ends were converted, as Git and FTP convert text, and its "
        "numbers with them. Copy the file again, as binary."
    )


class BinaryFile:
    """Memory grows with what is there, whatever a header claims. Errors give a part's `name`."""

    def __init__(self, path: FilePath, file: IO[bytes], mmap: bool) -> None:
        self.path, self.size, self.position = path, known_size(path, file), 0
        self._file, self._mmap, self._ahead = file, mmap, b""
        if mmap and self.size is None:
            raise ValueError(
                f"{path} is compressed or a pipe, so it cannot be mapped; unpack it, or drop mmap."
            )

    def damaged(self, cause: str) -> ValueError:
        return ValueError(f"{self.path} is truncated or damaged: {cause}.")

    def peek(self, n_bytes: int) -> bytes:
        """Give at least the next `n_bytes`, or all that are left."""
        if len(self._ahead) < n_bytes:
            self._ahead += self._file.read(n_bytes - len(self._ahead))
        return self._ahead

    def read(self, n_bytes: int, name: str, checksum: int | None = None) -> bytearray:
        self.expect(n_bytes, name)
        part, found = bytearray(), 0
        while len(part) < n_bytes:
            part += (chunk := self._next(n_bytes - len(part), name))
            if checksum is not None:
                found = zlib.crc32(chunk, found)
        if checksum not in (None, found):
            raise self.damaged(f"the {name} fails its checksum")
        return part

    def matrix(self, shape: tuple[int, int], name: str, checksum: int | None = None) -> NDArray:
        """Read or map float32 rows. Mapped rows are not read, so not checked."""
        n_bytes = 4 * shape[0] * shape[1]
        rows: NDArray
        if self._mmap and n_bytes:
            self.expect(n_bytes, name)
            rows = np.memmap(self._file, "<f4", "r", self.position, shape)
            self.skip(n_bytes, name)
        else:
            rows = np.frombuffer(self.read(n_bytes, name, checksum), "<f4").reshape(shape)
        return rows.astype(np.float32, copy=False)

    def skip(self, n_bytes: int, name: str) -> None:
        self.expect(n_bytes, name)
        stop = self.position + n_bytes
        if self.size is not None:
            self._ahead, self.position = b"", self._file.seek(stop)
        while self.position < stop:
            self._next(stop - self.position, name)

    def expect(self, n_bytes: int, name: str) -> None:
        if self.size is not None and self.position + n_bytes > self.size:
            raise self.damaged(f"it ends at byte {self.size:,}, inside the {name}")

    def expect_end(self) -> None:
        if self.peek(1):
            raise self.damaged(f"it goes on after byte {self.position:,}")

    def _next(self, n_bytes: int, name: str) -> bytes:
        chunk = self.peek(min(n_bytes, CHUNK_BYTES))[:n_bytes]
        if not chunk:
            raise self.damaged(f"it ends at byte {self.position:,}, inside the {name}")
        self._ahead, self.position = self._ahead[len(chunk) :], self.position + len(chunk)
        return chunk
