from numpy.typing import NDArray

def search_perplexity(
    distances: NDArray, copies: NDArray, perplexities: NDArray, out: NDArray, scratch: NDArray
) -> None: ...
def count_incoming(neighbors: NDArray, weights: NDArray, counts: NDArray) -> None: ...
def move_rows(
    columns: NDArray, values: NDArray, sources: NDArray, targets: NDArray, sizes: NDArray
) -> None: ...
def reverse_edges(
    columns: NDArray,
    values: NDArray,
    starts: NDArray,
    k: int,
    start: int,
    stop: int,
    cursors: NDArray,
) -> None: ...
def merge_edges(
    columns: NDArray,
    values: NDArray,
    starts: NDArray,
    start: int,
    stop: int,
    sizes: NDArray,
    sums: NDArray,
) -> None: ...
def multiply(
    indptr: NDArray, columns: NDArray, values: NDArray, vector: NDArray, out: NDArray
) -> None: ...
