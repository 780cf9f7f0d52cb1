"""Noticing a fit whose vectors all point one way."""

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import spans

#: Fits that are of no use lie above this mean cosine, and the poorest that still separate their
#: words lie below.
COLLAPSED_COSINE = 0.95


def mean_cosine(vectors: NDArray[np.float32]) -> float:
    """Give the mean cosine over all pairs of distinct rows, from the sum of their directions."""
    n = len(vectors)
    total = np.zeros(vectors.shape[1])
    for start, stop in spans(n, 4096):
        block = vectors[start:stop]
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        total += np.einsum("ij,i->j", block, 1 / np.maximum(lengths, 1e-30))
    return float((np.square(total).sum() - n) / (n * (n - 1)))
