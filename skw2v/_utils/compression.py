"""Opening files that may be compressed. The suffix names the compression."""

import bz2
import gzip
import lzma
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

if sys.platform == "win32":
    from skw2v._utils.windows_files import open_renamable

FilePath = str | os.PathLike[str]
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def open_file(path: FilePath, mode: str, **kwargs: Any) -> IO[Any]:
    """Open `path`, through gzip, bzip2 or xz if its suffix says so. Give "t" or "b" in `mode`."""
    if sys.platform == "win32" and "r" in mode and not is_compressed(path):
        kwargs["opener"] = open_renamable
    return OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **kwargs)


def is_compressed(path: FilePath) -> bool:
    """Tell whether the file's suffix asks for compression."""
    return Path(path).suffix.lower() in OPENERS


def known_size(path: FilePath, file: IO[bytes]) -> int | None:
    """Return the number of bytes in an open file, unless they are compressed or in a pipe."""
    status = os.fstat(file.fileno())  # By now, a save may have put another file at the path.
    return status.st_size if stat.S_ISREG(status.st_mode) and not is_compressed(path) else None


@contextmanager
def open_to_read(path: FilePath, mode: str = "rb", **kwargs: Any) -> Iterator[IO[Any]]:
    """Open a file, and turn the decompressors' various errors into one that names it."""
    with open_file(path, mode, **kwargs) as file:
        try:
            yield file
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            if getattr(error, "errno", None):  # The system failed, and the file may be sound.
                raise
            raise ValueError(
                f"{path} is truncated or damaged, or is not compressed as its suffix says: {error}"
            ) from error
