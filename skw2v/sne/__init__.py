"""Stochastic neighbour embedding: t-SNE, weighted t-SNE, asymmetric SNE and symmetric SNE.

A fit is a line of immutable values, and each stage is a function from some of them to the next:

1. `Options`: the checked parameters (`_options`), and the `Plan` for this many points (`_plan`)
2. `Neighbors` (`_neighbor_lists`), from the index of the package `_neighbors`
3. `Affinities` (`_affinities`), by `_perplexity_search` or from precomputed `_similarities`.
   `_points` runs stages 2 and 3, into `Points`.
4. `Points` whose P follows the `_labels` (`_supervision`), and whose charges follow the `_density`
5. the initial map (`_initialization`, with `_pca` and `_spectral`)
6. the `Schedule` of exaggeration, learning rate and momentum (`_schedule`)
7. the `Solver` (`_solver`), which `_optimizer` drives
8. the `FittedMap` (`_fitted_map`), in which `_new_rows` embeds rows, and to which `_growth` adds

`_methods` says how the four methods differ.
"""

from skw2v.sne.estimator import SNE
from skw2v.sne.perplexity import perplexity_affinities

__all__ = ["SNE", "perplexity_affinities"]
