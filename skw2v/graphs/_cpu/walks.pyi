from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

def build_trees(
    bounds: NDArray[np.int64], weights: NDArray[np.float64], trees: NDArray[np.float64]
) -> None: ...
def walk(
    bounds: NDArray[np.int64],
    targets: NDArray[np.int32],
    trees: NDArray[np.float64],
    starts: NDArray[np.int32],
    p: float,
    q: float,
    key: int,
    numbers: NDArray[np.int64],
    walks: NDArray[np.int32],
) -> None: ...
def as_lists(
    walks: NDArray[np.int32], tokens: tuple[str | int, ...]
) -> Iterator[list[str | int]]: ...
