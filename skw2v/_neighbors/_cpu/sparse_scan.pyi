from numpy.typing import NDArray

from skw2v._neighbors._cpu.candidates import Candidates

def select_nearest(
    starts: NDArray,
    n_common: NDArray,
    factors: NDArray,
    ends: NDArray,
    cursors: NDArray,
    query_norms: NDArray,
    panels: NDArray,
    list_rows: NDArray,
    list_values: NDArray,
    norms: NDArray,
    n_rows: int,
    is_jaccard: bool,
    sums: NDArray,
    candidates: Candidates,
) -> None: ...
