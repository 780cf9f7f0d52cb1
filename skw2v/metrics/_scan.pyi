from numpy.typing import NDArray

def shortlist(
    queries: NDArray,
    skipped: NDArray,
    panels: NDArray,
    panel_rows: NDArray,
    visits: NDArray,
    visitors: NDArray,
    k: int,
    keys: NDArray,
    sizes: NDArray,
    bounds: NDArray,
) -> None: ...
def measure(queries: NDArray, panels: NDArray, out: NDArray) -> None: ...
