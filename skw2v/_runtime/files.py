"""Opening a file that may be compressed."""

import bz2
import gzip
import lzma
import os
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def open_file(path: str | os.PathLike[str], mode: str, **kwargs: Any) -> IO[Any]:
    """Open `path`, through gzip, bzip2 or xz if its suffix says so. Give "t" or "b" in `mode`."""
    return OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **kwargs)
