"""Writing a file atomically, so that a failed save leaves the old file as it was."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from skw2v._utils.compression import OPENERS, FilePath

if sys.platform == "win32":
    from skw2v._utils.windows_files import check_renamable, replace
else:
    from os import replace

DESCRIPTOR_FOLDERS = ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")
MAX_LINKS = 40


def check_folder(folder: Path) -> None:
    """Raise an OSError if no file can be made in `folder`."""
    # On Windows, `tempfile` takes a refusal for a clash of names, and tries again for hours.
    draft = _draft_in(folder)
    draft.touch(exist_ok=False)
    draft.unlink()


def check_replaceable(path: Path) -> None:
    """Raise an OSError if `atomic_write` could make no file beside `path`, or not rename it."""
    check_folder(path.resolve().parent)
    if sys.platform == "win32":
        check_renamable(path)


def descriptor_of(path: FilePath) -> int | None:
    """Give the descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, if any."""
    folders = {os.path.realpath(name) for name in DESCRIPTOR_FOLDERS}
    link = Path(path)
    for _ in range(MAX_LINKS):  # One at a time, since the last leads to the file itself.
        if link.name.isdecimal() and os.path.realpath(link.parent) in folders:
            return int(link.name)
        if not os.path.islink(link):
            break
        link = link.parent / os.readlink(link)
    return None


def _copy_access(source: Path, draft: Path) -> None:
    """Give the draft the group, the owner and the mode of the old file, as far as allowed."""
    if sys.platform != "win32":
        status = source.stat()
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):
                os.chown(draft, owner, group)
    shutil.copymode(source, draft)  # Last, because a change of owner clears some of its bits.


def _draft_in(folder: Path) -> Path:
    return folder / f".skw2v-{secrets.token_hex(8)}.tmp"


@contextmanager
def atomic_write(path: FilePath) -> Iterator[IO[bytes]]:
    """Open a new file that takes the place of `path` only once it is whole and on disk."""
    compress = OPENERS.get(Path(path).suffix.lower())
    descriptor = descriptor_of(path)
    # A pipe cannot be replaced, and opening /dev/stdout anew would empty a file that the shell has
    # opened to append.
    if os.path.exists(path) and (descriptor is not None or not os.path.isfile(path)):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        place = path if descriptor is None else descriptor
        with (
            open(place, "wb", closefd=descriptor is None) as raw,
            compress(raw, "wb") if compress else nullcontext(raw) as file,
        ):
            yield file
        return

    target = Path(os.path.realpath(path))  # A link should go on pointing at the file.
    draft = _draft_in(target.parent)
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            _copy_access(target, draft)
        # The second handle has no name, so gzip cannot write the draft's into its header.
        with open(draft, "wb") as named, open(named.fileno(), "wb", closefd=False) as raw:
            with compress(raw, "wb") if compress else nullcontext(raw) as file:
                yield file
                # Ctrl-C can fall between a block's last line and its exit. A compressor that was
                # left open there would write its trailer later, to a closed file.
                file.close()
            raw.close()
            os.fsync(named.fileno())
        replace(draft, target)
    except OSError as error:  # It names the draft, or on a full disk no file at all.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
