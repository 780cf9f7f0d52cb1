"""Progress bars."""

import warnings
from typing import Any

with warnings.catch_warnings():
    # A notebook without ipywidgets gets text bars, which is no cause for a warning on import.
    warnings.filterwarnings("ignore", "IProgress not found")
    from tqdm.auto import tqdm


class _Bar(tqdm):
    monitor_interval = 0  # tqdm's monitor thread would outlive the fit.


class _NoBar(_Bar):
    def __new__(cls, *args: Any, **kwargs: Any) -> "_NoBar":
        return object.__new__(cls)  # Skips tqdm's process-wide lock, which a fork can leave held.

    def __init__(self) -> None:
        self.disable = True
        self.iterable = None
        self.n = 0

    def set_postfix(self, *args: Any, **kwargs: Any) -> None:
        pass


def progress_bar(verbose: int, description: str, total: int | None, unit: str) -> tqdm:
    """Open a bar on standard error, or a silent one. Use it in a `with` block."""
    if not verbose:
        return _NoBar()
    return _Bar(desc=description, total=total, unit=unit, unit_scale=total is None or total > 9999)
