"""Stochastic neighbour embedding: catalog → affinities → initialization → field → optimizer."""

from skw2v.sne.estimator import SNE

__all__ = ["SNE"]
