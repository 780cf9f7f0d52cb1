"""Random walks, which turn a graph into a corpus whose words are its nodes."""

from skw2v.graphs.walks import RandomWalks, random_walks

__all__ = ["RandomWalks", "random_walks"]
