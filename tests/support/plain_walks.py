"""What the kernel of random walks computes, in plain NumPy."""

import numpy as np
from word2vec_twin import draw


def transition_probabilities(weights, p, q):
    """Give P[previous, current, next] for a dense matrix, by Grover and Leskovec's definition."""
    bias = np.where(weights > 0, 1, 1 / q)
    np.fill_diagonal(bias, 1 / p)
    biased = bias[:, None, :] * weights
    totals = biased.sum(axis=2, keepdims=True)
    return biased / np.where(totals > 0, totals, 1)


def uniform_walk(weights, start, length, key, number):
    """Give the very walk that the kernel takes where weights are equal, and p and q are 1."""
    walk, stream = [start], draw(key, number)
    while len(walk) < length and len(targets := np.flatnonzero(weights[walk[-1]])):
        walk.append(targets[int((draw(stream, len(walk) - 1) >> 11) / 2**53 * len(targets))])
    return walk
