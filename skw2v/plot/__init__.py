"""Pictures of maps, fits and searches. Drawing needs the `plot` extra; importing does not."""

from skw2v.plot._embedding import EmbeddingDisplay

__all__ = ["EmbeddingDisplay"]
