from numpy.typing import NDArray

_Compressed = tuple[NDArray, NDArray, NDArray]

def all_distances(
    query_arrays: _Compressed,
    query_norms: NDArray,
    list_arrays: _Compressed,
    norms: NDArray,
    is_jaccard: bool,
    squares: NDArray,
    out: NDArray,
) -> None: ...
def select_candidates(
    starts: NDArray,
    factors: NDArray,
    ends: NDArray,
    cursors: NDArray,
    query_norms: NDArray,
    rests: NDArray,
    skipped: NDArray,
    tie_keys: NDArray | None,
    list_arrays: _Compressed,
    summaries: NDArray,
    is_jaccard: bool,
    k: int,
    dots: NDArray,
    met: NDArray,
    keys: NDArray,
    sizes: NDArray,
    bounds: NDArray,
) -> None: ...
def rerank(
    query_arrays: _Compressed,
    query_norms: NDArray,
    tie_keys: NDArray | None,
    row_arrays: _Compressed,
    norms: NDArray,
    is_jaccard: bool,
    dense: NDArray,
    members: NDArray,
    keys: NDArray,
    sizes: NDArray,
) -> None: ...
