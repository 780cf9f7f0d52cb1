"""The plots that score a map, where its input is precomputed similarities."""

import numpy as np
from numpy.testing import assert_array_equal
from plain_sne import blobs
from sklearn.neighbors import kneighbors_graph

from skw2v import SNE
from skw2v.metrics import neighbor_preservation
from skw2v.plot import EmbeddingDisplay, MethodComparisonDisplay


def test_the_strongest_similarities_are_the_neighbors():
    X, _ = blobs()
    graph = kneighbors_graph(X, 10)
    sne = SNE(affinity="precomputed", max_iter=50, random_state=0).fit(graph)
    expected = neighbor_preservation(X, sne.embedding_, 10)
    display = EmbeddingDisplay.from_estimator(sne, graph, values="preservation")
    assert_array_equal(display.values, expected)
    comparison = MethodComparisonDisplay.from_estimator(sne, graph, methods="tsne")
    assert comparison.scores["tsne"] == np.mean(expected)
