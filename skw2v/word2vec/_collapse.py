"""Detects collapsed word vectors: those of a fit that ended before they separated."""

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import spans
from skw2v.vectors import WordVectors
from skw2v.word2vec._embeddings import initial_widths

#: Fits that are of no use lie above this mean cosine, and the poorest that still separate their
#: words lie below.
COLLAPSED_COSINE = 0.95


def diagnose(words: WordVectors) -> str | None:
    """Say what is wrong with fitted vectors, if anything is."""
    vectors, vector_size = words.vectors, words.vector_size
    cosine = mean_cosine(vectors)
    if cosine > COLLAPSED_COSINE:
        return f"nearly all point one way (mean cosine {cosine:.3f})"
    counts = np.zeros(len(words), np.int64) if words.counts is None else words.counts
    # One epoch has the widest start, which is not small in very few dimensions.
    widths = initial_widths(counts, len(words), vector_size)
    limits = widths + np.minimum(np.maximum(widths, 1 / vector_size), 0.1)
    if max(vectors.max(), -vectors.min()) < limits.max() and (limits > abs(vectors).T).all():
        return "have hardly moved from their random initialization"
    return None


def mean_cosine(vectors: NDArray[np.float32]) -> float:
    """Give the mean cosine over all pairs of distinct rows, from the sum of their directions."""
    n = len(vectors)
    total = np.zeros(vectors.shape[1])
    for start, stop in spans(n, 4096):
        block = vectors[start:stop]
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        total += np.einsum("ij,i->j", block, 1 / np.maximum(lengths, 1e-30))
    return float((np.square(total).sum() - n) / (n * (n - 1)))
