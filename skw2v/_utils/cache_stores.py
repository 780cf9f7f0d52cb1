"""Where a cache's entries are kept: in this process's memory, or in a folder."""

import json
import warnings
from collections import OrderedDict
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.lib.format import read_array, write_array
from numpy.typing import NDArray

from skw2v._runtime.memory_limit import memory_limit
from skw2v._utils.atomic_write import atomic_write

#: A store in memory holds at most this, and at most this share of the machine's memory.
MAX_BYTES, MAX_SHARE = 2**31, 0.25
#: What an entry takes besides its arrays, roughly.
_ENTRY_BYTES = 2**12


def _read_only(array: NDArray) -> NDArray:
    view = array.view()
    view.flags.writeable = False
    return view


class Entry(NamedTuple):
    """A value as JSON, and the arrays that the JSON refers to by number."""

    text: str
    arrays: list[NDArray]

    @classmethod
    def of(cls, value: Any) -> Self:
        """Raise TypeError unless `value` is made of JSON's types, arrays and CSR matrices."""
        arrays: list[NDArray] = []

        def describe(part: Any) -> dict[str, Any]:
            if sp.issparse(part) and part.format == "csr":
                return {"csr": (part.data, part.indices, part.indptr), "shape": part.shape}
            if not isinstance(part, np.ndarray | np.generic) or part.dtype.hasobject:
                raise TypeError(f"A {type(part).__name__} is not known by its content.")
            arrays.append(_read_only(np.asarray(part)))
            return {"array": len(arrays) - 1}

        return cls(json.dumps(value, default=describe), arrays)

    def value(self) -> Any:
        """Give the value back, with lists for its tuples and floats for its np.float64s."""

        def rebuild(part: dict[str, Any]) -> Any:
            if "csr" in part:
                return sp.csr_array(tuple(part["csr"]), shape=part["shape"])
            return self.arrays[part["array"]][()] if "array" in part else part

        return json.loads(self.text, object_hook=rebuild)

    def writable(self) -> Self:
        """Copy the arrays that are read-only, as all that have another holder are."""
        return self._replace(arrays=[np.require(array, requirements="W") for array in self.arrays])

    def digest(self) -> str:
        """Hash all of the content. An array's memory order counts, since sums may follow it."""
        hasher = sha256(self.text.encode())
        for array in self.arrays:
            # By the strides, since a slice of a data frame's rows is contiguous in neither order.
            is_matrix = array.ndim == 2 and min(array.shape) > 1
            is_fortran = is_matrix and abs(array.strides[0]) < abs(array.strides[1])
            hasher.update(repr((array.dtype.str, array.shape, is_fortran)).encode())
            hasher.update(np.ascontiguousarray(array.T if is_fortran else array).data)
        return hasher.hexdigest()

    @property
    def n_bytes(self) -> int:
        """A view keeps the whole of its base alive."""
        bases = (a.base if isinstance(a.base, np.ndarray) else a for a in self.arrays)
        return _ENTRY_BYTES + len(self.text) + sum(base.nbytes for base in bases)


class MemoryStore:
    """Drops the entries that were used longest ago, to stay within its size."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, Entry] = OrderedDict()
        self._lock, self.n_bytes = Lock(), 0

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryStore, ()  # Even a copy of an estimator's `vars` takes no entry along.

    def get(self, key: str) -> Entry | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: str, entry: Entry, *, copy: bool = False) -> None:
        max_bytes = min(MAX_BYTES, MAX_SHARE * memory_limit())
        if entry.n_bytes > max_bytes:  # Before any copy, for which there may be no room.
            return
        if copy:
            entry = entry._replace(arrays=[_read_only(np.copy(array)) for array in entry.arrays])
        with self._lock:
            if key not in self._entries:
                self._entries[key] = entry
                self.n_bytes += entry.n_bytes
            while self.n_bytes > max_bytes:
                self.n_bytes -= self._entries.popitem(last=False)[1].n_bytes


class DiskStore:
    """An entry is one file of .npy records: a checksum, the JSON, and then the arrays.

    It is written atomically and holds no pickle, so processes share the folder with no lock. The
    files lie where a joblib.Memory of the same location clears them, and limits their size.
    """

    def __init__(self, location: Any) -> None:
        self._folder = Path(location).expanduser() / "joblib" / "skw2v"

    def get(self, key: str) -> Entry | None:
        try:
            with open(self._folder / key / "entry", "rb") as file:
                records = []
                while file.peek(1):
                    records.append(read_array(file, allow_pickle=False))
            entry = Entry(records[1].item().decode(), records[2:])
            return entry if records[0].item() == key + entry.digest() else None
        except Exception:  # Missing or damaged, in any way: it is computed again.
            return None

    def put(self, key: str, entry: Entry, *, copy: bool = True) -> None:
        """A file is a copy in any case."""
        try:
            (self._folder / key).mkdir(parents=True, exist_ok=True)
            (self._folder / key / ".gitignore").write_bytes(b"*\n")  # It may hold the user's rows.
            with atomic_write(self._folder / key / "entry") as file:
                for record in (key + entry.digest(), entry.text.encode(), *entry.arrays):
                    write_array(file, np.asarray(record), allow_pickle=False)
        except OSError as error:  # A full disk or a read-only folder must not cost the fit.
            message = f"memory could not write to {self._folder}: {error.strerror or error}."
            warnings.warn(message, stacklevel=2)
