"""Warnings that users may want to filter or raise."""

__all__ = ["CollapsedEmbeddingWarning"]


class CollapsedEmbeddingWarning(UserWarning):
    """A fit's word vectors all point one way, so cosines between them say little."""
