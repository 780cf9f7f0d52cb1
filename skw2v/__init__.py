"""word2vec and the SNE family as scikit-learn estimators."""

from skw2v.vectors import WordVectors

__all__ = [
    "WordVectors",
]
