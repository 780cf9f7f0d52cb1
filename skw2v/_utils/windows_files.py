"""Replacing a file that is open or memory-mapped, which Windows allows only by a detour."""

import ctypes
import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

assert sys.platform == "win32"

import msvcrt  # noqa: E402
from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID  # noqa: E402

_GENERIC_READ, _DELETE, _SHARE_READ_WRITE_DELETE, _OPEN_EXISTING = 0x80000000, 0x10000, 7, 3
_SHARING_VIOLATION = 32
_IN_USE = "Another program has this file open. Close it there, or save under another name"
_create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
_create_file.argtypes = LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
_create_file.restype = HANDLE


def open_renamable(path: str, flags: int) -> int:
    """Open a file to read, as an `opener` for `open`. Python's own handles forbid renaming it."""
    handle = _create_file(
        os.fspath(path), _GENERIC_READ, _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None
    )
    if handle == HANDLE(-1).value:
        if os.path.isdir(path):  # Windows would blame the permissions.
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
        return os.open(path, flags)  # For the error that `open` gives.
    return msvcrt.open_osfhandle(handle, flags)


def check_renamable(path: Path) -> None:
    """Raise the error that `replace` would, if another program holds the file."""
    handle = _create_file(
        os.fspath(path), _DELETE, _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None
    )
    if handle != HANDLE(-1).value:
        os.close(msvcrt.open_osfhandle(handle, os.O_RDONLY))
    elif ctypes.get_last_error() == _SHARING_VIOLATION:
        raise PermissionError(errno.EACCES, _IN_USE)


def replace(draft: Path, target: Path) -> None:
    """Do as `os.replace`. A target that is in use is moved aside, and goes with its last reader."""
    with suppress(PermissionError):
        os.replace(draft, target)
        return
    aside = draft.with_suffix(".old")
    try:
        os.rename(target, aside)
        os.rename(draft, target)
    except PermissionError:
        raise PermissionError(errno.EACCES, _IN_USE) from None
    finally:
        if aside.exists():
            if target.exists():
                with suppress(OSError):  # Unlike `unlink`, this is allowed while it is mapped.
                    os.close(os.open(aside, os.O_RDONLY | os.O_TEMPORARY))
            else:
                os.rename(aside, target)
