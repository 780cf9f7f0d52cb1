"""Scores for word vectors and maps."""

from skw2v.metrics._density_correlation import density_correlation
from skw2v.metrics._density_scorer import make_density_scorer
from skw2v.metrics._hit_rate import make_hit_rate_scorer
from skw2v.metrics._mnp_scorer import make_mnp_scorer
from skw2v.metrics._neighbor_preservation import mean_neighbor_preservation, neighbor_preservation
from skw2v.metrics._retrieval import make_retrieval_scorer
from skw2v.metrics._separation import group_cosines, separation_auc, separation_score
from skw2v.metrics._separation_scorer import make_separation_scorer
from skw2v.metrics._stability import word_stability
from skw2v.metrics._triplet_accuracy import triplet_accuracy
from skw2v.metrics._triplet_scorer import make_triplet_scorer

__all__ = [
    "density_correlation",
    "group_cosines",
    "make_density_scorer",
    "make_hit_rate_scorer",
    "make_mnp_scorer",
    "make_retrieval_scorer",
    "make_separation_scorer",
    "make_triplet_scorer",
    "mean_neighbor_preservation",
    "neighbor_preservation",
    "separation_auc",
    "separation_score",
    "triplet_accuracy",
    "word_stability",
]

# Pickles name a function by its __module__, which must not be a private module's.
for _name in __all__:
    globals()[_name].__module__ = __name__
