"""Partitions of the vocabulary, which let threads train at once without sharing a row.

Each partition owns its words' rows. A block is the pairs of one input partition against one output
partition, and blocks with no partition in common can be trained in parallel.
"""

import numpy as np
from numpy.typing import NDArray

from skw2v.word2vec._cpu.partitions import assign_to_lightest

#: This and MAX_SPAN may not pass their namesakes in _cpu/model.pxi, which size the arrays.
MAX_PARTITIONS = 32
#: A partition needs this many words on average, for its negatives to vary.
WORDS_PER_PARTITION = 64
#: It also needs this many by 1 / Σ share², or its minibatches would share a few rows for so long
#: that their norms explode, as under a flood of one message in a small vocabulary.
EFFECTIVE_WORDS = 16
#: A skip-gram block should hold a few groups of pairs, so P partitions need this × P² tokens in
#: a round.
TOKENS_PER_BLOCK = 16
#: A batch has at most this many windows for each partition.
MAX_SPAN = 64
#: Skip-gram keeps a gradient for each pair of a batch. So that these stay in the caches, a task
#: takes one window, or as many as fit in this many pairs and floats of their gradients.
PAIRS_PER_SPAN, FLOATS_PER_SPAN = 320, 48_000
#: Each task of a batch keeps rows for every token that its windows reach. Past this, those rows
#: would outweigh the batch.
MAX_BATCH_REACH = 256


def choose_span(architecture: str, objective: str, reach: int, vector_size: int) -> int:
    """Give the windows for each task of a batch, or 0 for a method that is trained in blocks."""
    if architecture == "cbow":
        return MAX_SPAN
    if objective == "hierarchical":
        n_pairs = min(PAIRS_PER_SPAN, FLOATS_PER_SPAN // vector_size)
        return max(1, min(MAX_SPAN, n_pairs // (2 * reach)))
    return 0


def choose_partitions(
    objective: str,
    kept_counts: NDArray[np.float64],
    noise_probabilities: NDArray[np.float64],
    reach: int,
    round_size: int,
    span: int,
) -> NDArray[np.uint8]:
    """Give each word's partition, using as many partitions as the data allows."""
    most = min(
        MAX_PARTITIONS,
        np.count_nonzero(kept_counts) / WORDS_PER_PARTITION,
        kept_counts.sum() / (2 * kept_counts.max()),
    )
    if span and reach > MAX_BATCH_REACH:
        most = 1
    elif span:
        most = min(most, min(round_size, kept_counts.sum()) / span)
    else:
        most = min(most, kept_counts.sum() ** 2 / np.square(kept_counts).sum() / EFFECTIVE_WORDS)
        most = min(most, np.sqrt(min(round_size, kept_counts.sum()) / TOKENS_PER_BLOCK))
    n_partitions = 1 if objective == "softmax" or most < 2 else 1 << int(np.log2(most))
    while n_partitions > 1:
        partitions = assign_partitions(kept_counts, n_partitions)
        # Far more or less than an equal share of the noise would need an extreme weight.
        balance = n_partitions * np.bincount(partitions, noise_probabilities, n_partitions)
        if objective != "negative" or (balance.min() > 0.5 and balance.max() < 2):
            return partitions
        n_partitions //= 2
    return np.zeros(len(kept_counts), np.uint8)


def assign_partitions(kept_counts: NDArray[np.float64], n_partitions: int) -> NDArray[np.uint8]:
    """Split the words into partitions of nearly equal total count, each with some rare words."""
    order = np.argsort(-kept_counts, kind="stable")
    partitions = np.empty(len(kept_counts), np.uint8)
    assign_to_lightest(kept_counts[order], np.zeros(n_partitions), partitions)
    absent = partitions[np.count_nonzero(kept_counts) :]  # They would all go to the lightest.
    absent[:] = np.arange(len(absent)) % n_partitions
    partitions[order] = partitions.copy()
    return partitions
