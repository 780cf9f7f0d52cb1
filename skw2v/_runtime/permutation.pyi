import numpy as np
from numpy.typing import NDArray

def permute_rows(rows: NDArray[np.float32], order: NDArray[np.int64]) -> None: ...
