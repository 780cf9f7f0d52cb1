"""Word vectors: queries, files and evaluation."""

from skw2v.vectors.word_vectors import WordVectors

__all__ = ["WordVectors"]
