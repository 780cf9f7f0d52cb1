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
def squared_distances(queries: NDArray, panels: NDArray, out: NDArray) -> None: ...
