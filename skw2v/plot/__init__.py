"""Pictures of maps, fits and searches. Drawing needs the `plot` extra; importing does not."""

from skw2v.plot.clusters import ClusterLevel, name_clusters
from skw2v.plot.embedding import EmbeddingDisplay
from skw2v.plot.loss_separation import LossSeparationDisplay
from skw2v.plot.method_comparison import MethodComparisonDisplay
from skw2v.plot.search import SearchDisplay

__all__ = [
    "ClusterLevel",
    "EmbeddingDisplay",
    "LossSeparationDisplay",
    "MethodComparisonDisplay",
    "SearchDisplay",
    "name_clusters",
]
