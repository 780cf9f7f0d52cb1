from numpy.typing import NDArray

def select_nearest(
    starts: NDArray,
    n_common: NDArray,
    factors: NDArray,
    ends: NDArray,
    cursors: NDArray,
    query_norms: NDArray,
    skipped: NDArray,
    tie_keys: NDArray | None,
    panels: NDArray,
    list_rows: NDArray,
    list_values: NDArray,
    norms: NDArray,
    n_rows: int,
    is_jaccard: bool,
    k: int,
    sums: NDArray,
    keys: NDArray,
    sizes: NDArray,
    bounds: NDArray,
) -> None: ...
