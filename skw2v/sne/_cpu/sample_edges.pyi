from numpy.typing import NDArray

def sample_edges(
    indptr: NDArray,
    neighbors: NDArray,
    values: NDArray,
    ends: NDArray,
    first: int,
    run: int,
    lengths: NDArray,
    kept_neighbors: NDArray,
    kept_values: NDArray,
) -> int: ...
