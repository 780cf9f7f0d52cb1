"""The `memory` parameter: a result is computed once for all of an estimator's clones."""

import os
import platform
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Self, TypeAlias

import joblib

from skw2v._runtime.dispatch import instruction_set
from skw2v._utils.cache_stores import DiskStore, Entry, MemoryStore
from skw2v._utils.validation import short_repr

MemoryLike: TypeAlias = str | os.PathLike[str] | joblib.Memory | None
_MAX_PATH = 4096


@dataclass(frozen=True)
class Cache:
    """A store, and a hash of all that its next results depend on. With no store, it hashes nothing.

    A stage narrows the cache that it was handed by whatever else it reads, and hands that on.
    """

    store: MemoryStore | DiskStore | None = None
    key: str = ""

    def given(self, *inputs: Any) -> "Cache":
        """Narrow it to the content of `inputs`. One that has none, such as a function, ends it."""
        if self.store is None:
            return self
        try:
            return Cache(self.store, Entry.of([self.key, *inputs]).digest())
        except TypeError:
            return NO_CACHE

    def given_each(self, inputs: Iterable[Any]) -> "Cache":
        """Narrow it to a stream of inputs, which is read only if there is a store."""
        cache = self
        for part in inputs if self.store else ():
            cache = cache.given(part)
        return cache

    def find(self, name: str) -> Any:
        """Give the caller its own copy of the value that was stored under this name, or None."""
        entry = self.store and self.store.get(self.given(name).key)
        return entry and entry.writable().value()

    def put(self, name: str, value: Any) -> None:
        """Store a copy of a value. With `find`, this is for arrays that a user gets hold of."""
        if self.store is not None:
            self.store.put(self.given(name).key, Entry.of(value), copy=True)

    def get(self, name: str, compute: Callable[[], Any]) -> Any:
        """Find a value, or else compute and store it. Either way, it is as `Entry.value` gives it.

        Its arrays are not copied. They must be no view of the user's data, and stay private.
        """
        if self.store is None:
            return compute()
        key = self.given(name).key
        if (entry := self.store.get(key)) is None:
            self.store.put(key, entry := Entry.of(compute()))
        return entry.value()


NO_CACHE = Cache()


class CacheMixin:
    """Hands one store on to every clone. An estimator has none until it is cloned."""

    memory: MemoryLike

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()  # type: ignore[misc]
        vars(clone)["_store"] = vars(self).setdefault("_store", MemoryStore())
        return clone

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_store"}

    def _cache(self) -> Cache:
        location = self.memory.location if isinstance(self.memory, joblib.Memory) else self.memory
        if location is None:
            return NO_CACHE
        if not isinstance(location, str | os.PathLike) or not 0 < len(str(location)) <= _MAX_PATH:
            raise ValueError(
                "memory must be 'auto', None, the path of a folder or a joblib.Memory; "
                f"got {short_repr(self.memory)}."
            )
        # Another instruction set, version or machine may round differently.
        if isinstance(self.memory, str) and self.memory == "auto":
            return Cache(vars(self).get("_store"), instruction_set())
        versions = [version(name) for name in ("skw2v", "numpy", "scipy", "scikit-learn")]
        return Cache(DiskStore(location), instruction_set()).given(versions, platform.machine())


def cache_of(steps: list[Any]) -> Cache:
    """Give the cache of the last step that has `memory`, for a scorer."""
    found = [step for step in steps if isinstance(step, CacheMixin)]
    return found[-1]._cache() if found else NO_CACHE
