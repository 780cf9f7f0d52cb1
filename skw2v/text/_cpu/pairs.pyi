import numpy as np
from numpy.typing import NDArray

class PairTable:
    size: int
    def __init__(self, keys: NDArray[np.int64], values: NDArray[np.int64]) -> None: ...
    def items(self, least: int) -> NDArray[np.int64]: ...

def count_pairs(
    ids: NDArray[np.int32],
    prefix: int,
    is_connector: NDArray[np.uint8],
    prefixes: PairTable,
    counts: PairTable,
) -> int: ...
def merge_pairs(
    ids: NDArray[np.int32],
    words: NDArray[np.int32],
    is_connector: NDArray[np.uint8],
    prefixes: PairTable,
    phrases: PairTable,
    merged: NDArray[np.int32],
) -> int: ...
def token_lists(ids: NDArray[np.int32], tokens: list[str | int]) -> list[list[str | int]]: ...
