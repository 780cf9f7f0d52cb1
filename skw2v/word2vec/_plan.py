"""How a fit is divided among threads.

The plan depends on the data and not on `n_jobs`, so results are bit-identical for any `n_jobs`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skw2v.word2vec._huffman import Paths, Top, find_paths, preorder, split_subtrees
from skw2v.word2vec._noise import Noise, build_noise, noise_distribution
from skw2v.word2vec._parameters import Hyperparameters
from skw2v.word2vec._partitions import choose_partitions, choose_span

#: Centres in a round.
MAX_ROUND = 1 << 18
#: Multiply-adds in a round, so that Ctrl-C is answered in a fraction of a second.
ROUND_WORK = 3_000_000_000
#: Blocks are this much faster than training pair by pair, and gain from longer rounds, since a
#: larger block uses each row more often while it is in the cache. They hold at most MAX_PAIRS.
BLOCKS_SPEEDUP, MAX_PAIRS = 6, 1 << 22
#: Skip-gram trains a round's pairs sorted by block, so a row that recurs often in a round would
#: fit its last block and forget the others. A round has at most this many tokens for each word,
#: unless it would then be too short to share out.
TOKENS_PER_WORD, MIN_ROUND = 4, 8192
#: Words learn from those that share their n-grams only between rounds.
SUBWORD_ROUND = 1 << 17


@dataclass(frozen=True)
class Plan:
    """What the kernels need besides the embeddings. One partition means training pair by pair."""

    params: Hyperparameters
    reach: int  # the farthest that a window gets, in this corpus
    most_rows: int  # output rows that one pair can touch
    untrained_loss: float  # a bound on a pair's loss while the output embeddings are zero
    n_partitions: int
    round_size: int
    span: int  # the windows for each task of a batch, or 0 if there are no batches
    input_rows: NDArray[np.integer]  # where each word is stored; all else goes by these rows
    output_rows: NDArray[np.integer]  # the same for each word or inner node
    input_partition: NDArray[np.uint8]
    output_partition: NDArray[np.uint8]
    noise: Noise | None
    paths: Paths | None
    top: Top | None


def make_plan(
    params: Hyperparameters,
    counts: NDArray[np.int64],
    kept_counts: NDArray[np.float64],
    tree: NDArray[np.int32] | None,
    longest_document: int,
    noise_weights: NDArray[np.float64] | float = 1.0,
) -> Plan:
    """Plan a fit. `kept_counts` is each word's expected number of kept tokens in an epoch."""
    paths = None if tree is None else find_paths(tree)
    if paths is not None:
        most_rows = int(np.diff(paths.bounds).max())
    else:
        most_rows = params.negative + 1 if params.objective == "negative" else len(counts)
    n_words = int(np.count_nonzero(counts))
    reach = max(1, min(params.window, longest_document))
    rows_per_centre = 2 * reach + most_rows * (1 if params.architecture == "cbow" else 2 * reach)
    affordable = ROUND_WORK // (3 * rows_per_centre * max(32, params.vector_size))
    round_size = min(MAX_ROUND, longest_document + int(kept_counts.sum()))
    if params.subwords:
        round_size = min(round_size, SUBWORD_ROUND, max(MIN_ROUND, TOKENS_PER_WORD * n_words))
    span = choose_span(params.architecture, params.objective, reach, params.vector_size)
    if span:
        round_size = max(1, min(round_size, affordable))
    else:
        # A block takes as long for fewer than 5 negatives.
        speedup = BLOCKS_SPEEDUP * min(most_rows, 6) // 6
        round_size = min(round_size, speedup * affordable, MAX_PAIRS // (2 * reach))
        round_size = max(1, min(round_size, max(MIN_ROUND, TOKENS_PER_WORD * n_words)))
    noise_probabilities = noise_distribution(counts, params.negative_exponent, noise_weights)
    input_partition = choose_partitions(
        params.objective, kept_counts, noise_probabilities, reach, round_size, span
    )
    n_partitions = int(input_partition.max()) + 1
    if n_partitions == 1:
        round_size = max(1, min(round_size, affordable))
    # Each partition's rows are stored together: they then share pages, and no two threads do.
    words = np.argsort(input_partition, kind="stable")
    input_rows = output_rows = np.argsort(words).astype(np.int32)
    input_partition = output_partition = input_partition[words]
    noise = top = None
    if tree is not None:
        paths = find_paths(np.concatenate([tree[words], tree[len(words) :]]))
        output_partition, top = split_subtrees(paths, n_partitions)
        output_rows = preorder(tree)
        steps = np.column_stack([2 * output_rows, 2 * output_rows + 1]).ravel()
        paths = paths._replace(steps=steps[paths.steps])
        top = top._replace(nodes=output_rows[top.nodes])
    elif params.objective == "negative":
        noise = build_noise(noise_probabilities[words], kept_counts[words], output_partition)
    untrained_loss = np.log(most_rows) if params.objective == "softmax" else most_rows * np.log(2)
    return Plan(
        params=params,
        reach=reach,
        most_rows=most_rows,
        untrained_loss=untrained_loss,
        n_partitions=n_partitions,
        round_size=round_size,
        span=span if n_partitions > 1 else 0,
        input_rows=input_rows,
        output_rows=output_rows,
        input_partition=input_partition,
        output_partition=output_partition,
        noise=noise,
        paths=paths,
        top=top,
    )
