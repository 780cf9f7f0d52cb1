from numpy.typing import NDArray

from skw2v._neighbors._cpu.candidates import Candidates

def quantize_lists(
    rows: NDArray,
    centres: NDArray,
    starts: NDArray,
    first_panels: NDArray,
    panels: NDArray,
    residuals: NDArray,
    terms: NDArray,
    gaps: NDArray,
    room: NDArray,
) -> None: ...
def select_nearest(
    queries: NDArray,
    projected: NDArray,
    residuals: NDArray,
    rows: NDArray,
    centres: NDArray,
    starts: NDArray,
    first_panels: NDArray,
    panels: NDArray,
    terms: NDArray,
    visits: NDArray,
    visitors: NDArray,
    is_exact: bool,
    candidates: Candidates,
    gaps: NDArray,
    room: NDArray,
) -> None: ...
def rerank(queries: NDArray, rows: NDArray, candidates: Candidates, errors: NDArray) -> None: ...
