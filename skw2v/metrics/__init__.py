"""Scores for word vectors and maps."""
