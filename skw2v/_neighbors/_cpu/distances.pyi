from numpy.typing import NDArray

from skw2v._neighbors._cpu.candidates import Candidates

def select_nearest(
    queries: NDArray,
    panels: NDArray,
    panel_rows: NDArray,
    visits: NDArray,
    visitors: NDArray,
    candidates: Candidates,
) -> None: ...
def compare_all(queries: NDArray, panels: NDArray, as_products: bool, out: NDArray) -> None: ...
