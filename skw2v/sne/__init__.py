"""Stochastic neighbour embedding: t-SNE, weighted t-SNE, asymmetric SNE and symmetric SNE.

The steps of a fit, and where they are:

1. nearest neighbours: the package `_neighbors`
2. the perplexity search, and symmetrisation into P: `_affinities`; or P from precomputed
   similarities: `_similarities`. `_points` runs steps 1 and 2.
3. initialization: `_initialization`, with `_pca` and `_spectral`
4. early exaggeration, learning rate and momentum: `_schedule`
5. gradient descent: `_optimizer`, which drives `_cpu/solver`. `_descent` sets up steps 4 and 5.

`_methods` says how the four methods differ. `_new_rows` embeds rows out of sample, and `_growth`
adds them to the map.
"""

from skw2v.sne.estimator import SNE
from skw2v.sne.perplexity import perplexity_affinities

__all__ = ["SNE", "perplexity_affinities"]
