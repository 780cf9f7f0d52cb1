"""Warnings that users may want to filter or raise."""

__all__ = ["CollapsedEmbeddingWarning"]


class CollapsedEmbeddingWarning(UserWarning):
    """A fit's word vectors all point one way, or were hardly trained, so cosines say little."""
