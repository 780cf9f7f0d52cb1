from numpy.typing import NDArray

def quantize_lists(
    rows: NDArray,
    centres: NDArray,
    starts: NDArray,
    first_panels: NDArray,
    panels: NDArray,
    terms: NDArray,
    gaps: NDArray,
    room: NDArray,
) -> None: ...
def select_nearest(
    queries: NDArray,
    skipped: NDArray,
    tie_keys: NDArray | None,
    rows: NDArray,
    centres: NDArray,
    starts: NDArray,
    first_panels: NDArray,
    panels: NDArray,
    terms: NDArray,
    visits: NDArray,
    visitors: NDArray,
    k: int,
    keys: NDArray,
    sizes: NDArray,
    bounds: NDArray,
    gaps: NDArray,
    room: NDArray,
) -> None: ...
