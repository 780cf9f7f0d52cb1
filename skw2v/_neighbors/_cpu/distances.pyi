from numpy.typing import NDArray

def select_nearest(
    queries: NDArray,
    skipped: NDArray,
    tie_keys: NDArray | None,
    panels: NDArray,
    panel_rows: NDArray,
    visits: NDArray,
    visitors: NDArray,
    k: int,
    keys: NDArray,
    sizes: NDArray,
    bounds: NDArray,
) -> None: ...
def squared_distances(queries: NDArray, panels: NDArray, out: NDArray) -> None: ...
