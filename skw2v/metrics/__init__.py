"""Scores for word vectors and maps."""

from skw2v.metrics._separation import group_cosines, separation_auc, separation_score
from skw2v.metrics._separation_scorer import make_separation_scorer

__all__ = [
    "group_cosines",
    "make_separation_scorer",
    "separation_auc",
    "separation_score",
]
