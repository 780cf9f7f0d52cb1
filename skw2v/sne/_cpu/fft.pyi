from numpy.typing import NDArray

N_LANES: int

def convolve(
    nodes: NDArray,
    spectrum: NDArray,
    twiddles_down: NDArray,
    twiddles_across: NDArray,
    order: NDArray,
    tiles: NDArray,
    scratch: NDArray,
    counters: NDArray,
) -> None: ...
