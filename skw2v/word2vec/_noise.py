"""The noise distribution of negative sampling: how often each word is drawn as a negative."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v.word2vec._cpu.alias_table import fill_alias


class Noise(NamedTuple):
    """An alias table for each partition p, cells[bounds[p]:bounds[p + 1]].

    A pair draws its negatives from its target's partition, so a partition is drawn from as often
    as it holds a target. The importance weight weights[p] corrects that to its true probability.
    """

    cells: NDArray[np.uint32]
    bounds: NDArray[np.int64]
    weights: NDArray[np.float64]


def noise_distribution(
    counts: NDArray[np.int64], exponent: float, weights: NDArray[np.float64] | float = 1.0
) -> NDArray[np.float64]:
    """Give each word's probability as a negative: the unigram distribution raised to a power."""
    probabilities = weights * (counts > 0) * (np.maximum(1, counts) / counts.max()) ** exponent
    return probabilities / probabilities.sum()


def build_noise(
    probabilities: NDArray[np.float64],
    kept_counts: NDArray[np.float64],
    partitions: NDArray[np.uint8],
) -> Noise:
    """Make the alias tables that draw by `probabilities`, where targets occur by `kept_counts`."""
    order = np.argsort(partitions, kind="stable")
    bounds = np.concatenate([[0], np.cumsum(np.bincount(partitions))])
    cells = np.empty((len(probabilities), 3), np.uint32)
    for partition in range(len(bounds) - 1):
        span = slice(bounds[partition], bounds[partition + 1])
        words = order[span]
        fill_alias(probabilities[words] / probabilities[words].mean(), words, cells[span])
    targets = np.bincount(partitions, kept_counts)
    weights = np.bincount(partitions, probabilities) * kept_counts.sum() / targets
    return Noise(cells, bounds, weights)
