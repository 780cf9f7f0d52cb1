"""Subsampling of frequent words: each epoch drops some of their tokens at random."""

import numpy as np
from numpy.typing import NDArray


def keep_probabilities(
    counts: NDArray[np.int64], sample: float, n_tokens: int | None = None
) -> NDArray[np.float64]:
    """Give the probability that a token of each word is kept, among `n_tokens` or their own."""
    if sample == 0:
        return np.ones(len(counts))
    ratio = sample * ((n_tokens or counts.sum()) / np.maximum(1, counts))
    return np.minimum(1, np.sqrt(ratio) + ratio)


def expected_kept_counts(
    counts: NDArray[np.int64], own_counts: NDArray[np.int64], probabilities: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Estimate each word's kept tokens in an epoch over a corpus with `own_counts`.

    For partial_fit, `counts` also covers earlier corpora. A tenth of the estimate follows them, so
    that words absent from this one are still spread evenly over the partitions.
    """
    return probabilities * (
        0.9 * own_counts + 0.1 * counts * (max(1, own_counts.sum()) / counts.sum())
    )
