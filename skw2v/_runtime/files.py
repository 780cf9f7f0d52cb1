"""Opening a file that may be compressed, and reporting a temporary one that failed."""

import bz2
import gzip
import lzma
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def open_file(path: str | os.PathLike[str], mode: str, **kwargs: Any) -> IO[Any]:
    """Open `path`, through gzip, bzip2 or xz if its suffix says so. Give "t" or "b" in `mode`."""
    return OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **kwargs)


def temporary_file_error(error: OSError, contents: str) -> OSError:
    """Restate a failure to write `contents` to a temporary file, with the folder and a way out."""
    return OSError(
        error.errno,
        f"{error.strerror or error}: a temporary file in {tempfile.gettempdir()} could not take "
        f"{contents}. Free some space there, or set TMPDIR to another folder.",
    )
