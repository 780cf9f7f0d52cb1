from numpy.typing import NDArray

from skw2v._neighbors._cpu.candidates import Candidates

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
    list_arrays: _Compressed,
    summaries: NDArray,
    is_jaccard: bool,
    dots: NDArray,
    met: NDArray,
    candidates: Candidates,
) -> None: ...
def rerank(
    query_arrays: _Compressed,
    query_norms: NDArray,
    row_arrays: _Compressed,
    norms: NDArray,
    is_jaccard: bool,
    dense: NDArray,
    members: NDArray,
    candidates: Candidates,
) -> None: ...
