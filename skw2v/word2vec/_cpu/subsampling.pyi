import numpy as np
from numpy.typing import NDArray

def subsample_ids(
    ids: NDArray[np.int32],
    position: int,
    key: int,
    keep_table: NDArray[np.int32],
    kept: NDArray[np.int32],
) -> int: ...
def gather(
    ids: NDArray[np.int32], starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.int32]: ...
def shuffle_documents(tokens: NDArray[np.int32], key: int) -> NDArray[np.int32]: ...
def shuffle_tokens(tokens: NDArray[np.int32], position: int, key: int) -> None: ...
