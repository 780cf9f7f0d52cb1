"""Subsampling of frequent words: each epoch drops some of their tokens at random."""

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import ThreadPool, spans
from skw2v.text._corpus import END
from skw2v.word2vec._cpu.subsampling import subsample_ids

IDS_PER_TASK = 1 << 16
_CERTAIN = 1 << 30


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


def make_keep_table(
    words: NDArray[np.int32], probabilities: NDArray[np.float64], rows: NDArray[np.integer]
) -> NDArray[np.int32]:
    """Tabulate, for `END` and then each corpus id, its row and its keep probability × 2**30.

    `words` has each id's place in the vocabulary, or -1. The other two go by that place.
    """
    keep_table = np.empty((len(words) + 1, 2), np.int32)
    keep_table[0] = END, _CERTAIN
    keep_table[1:, 0] = rows[words]
    keep_table[1:, 1] = np.ceil(probabilities * _CERTAIN).astype(np.int32)[words] * (words >= 0)
    return keep_table


def subsample(
    ids: NDArray[np.int32],
    position: int,
    key: int,
    keep_table: NDArray[np.int32],
    threads: ThreadPool,
) -> list[NDArray[np.int32]]:
    """Give the rows of the kept `ids`, in pieces. `position` is that of ids[0] in the corpus."""
    kept = np.empty_like(ids)

    def subsample_span(span: tuple[int, int]) -> NDArray[np.int32]:
        start, stop = span
        n_kept = subsample_ids(ids[start:stop], position + start, key, keep_table, kept[start:stop])
        return kept[start : start + n_kept]

    return threads.map(subsample_span, spans(len(ids), IDS_PER_TASK))
