"""Every spelling of a graph gives the same walks, and what is no graph is refused."""

import enum

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from skw2v import Word2VecTransformer
from skw2v.graphs import random_walks

WEIGHTS = np.array([[1, 200, 0, 0], [3, 0, 4, 0], [5, 6, 0, 0], [0, 0, 0, 0]])


def take(graph):
    return list(random_walks(graph, p=2, q=0.5, random_state=0))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_every_kind_of_matrix_gives_the_same_walks(dtype):
    kinds = [sp.csr_array, sp.csc_matrix, sp.coo_array, sp.lil_array, sp.dok_array, sp.dia_array]
    for kind in [*kinds, sp.bsr_array, np.asfortranarray]:
        assert take(kind(WEIGHTS.astype(dtype))) == take(WEIGHTS)
    assert take(WEIGHTS.astype(np.float16)) == take(WEIGHTS)


def test_a_matrix_may_be_unsorted_with_repeats_and_zeros_and_is_left_so():
    parts = np.int8([100, 1, 100, 0, 4, 3, 6, 5, 0]), [1, 0, 1, 3, 2, 0, 1, 0, 2], [0, 4, 6, 8, 9]
    graph = sp.csr_array(parts, copy=True)
    assert take(graph) == take(WEIGHTS)
    assert all(map(np.array_equal, (graph.data, graph.indices, graph.indptr), parts))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_networkx_graph_is_walked_as_its_own_matrix_is(kind):
    graph = kind()
    graph.add_nodes_from(["z", 7, "alone", "7", -(2**70)])
    graph.add_edges_from([("z", 7), (7, "7"), ("7", "7"), (-(2**70), "z")])
    graph.add_weighted_edges_from([("z", 7, 3), (7, "z", 0.5), ("z", "7", 2), ("z", "alone", 0)])
    nodes = list(graph)
    walks = random_walks(graph, p=2, q=0.5, random_state=0)
    expected = [[nodes[row] for row in walk] for walk in take(nx.to_scipy_sparse_array(graph))]
    graph.clear()
    assert (list(walks), walks.nodes) == (expected, nodes)
    assert [walk for walk in walks if "alone" in walk] == [["alone"]] * 10


def test_every_node_gets_a_vector_whatever_its_label():
    city = enum.Enum("City", {"OSLO": "Oslo"}, type=str).OSLO
    graph = nx.cycle_graph([(0, 1), 2.5, np.int64(3), "New York", city, frozenset("a"), False])
    graph.add_node(b"alone")
    walks = random_walks(graph, random_state=0)
    assert walks.nodes[:5] == ["(0, 1)", "2.5", 3, "New York", "Oslo"]
    assert set(map(type, walks.nodes)) == {str, int}
    words = Word2VecTransformer(4, epochs=5, random_state=0).fit(walks).word_vectors_
    assert words[walks.nodes].shape == (len(words), 4) == (8, 4)


def test_nodes_can_be_given_names():
    walks = random_walks(WEIGHTS, p=2, q=0.5, nodes=np.array([*"dcba"]), random_state=0)
    assert list(walks) == [["dcba"[node] for node in walk] for walk in take(WEIGHTS)]
    assert random_walks(nx.path_graph("ab"), nodes=range(2)).nodes == [0, 1]
    for nodes in [[*"abc"], "abcd", {*"abcd"}, 4, [*"abca"]]:
        with pytest.raises(ValueError, match=r"a list of 4 names|written 'a'"):
            random_walks(WEIGHTS, nodes=nodes)


def parallel_edges(*weights):
    return nx.MultiDiGraph([("a", "b", {"weight": weight}) for weight in weights])


def test_what_is_no_graph_is_refused():
    for graph, message in [
        (sp.csr_array([[0, 1], [-2, 0]]), "from 1 to 0 has -2"),
        (sp.csr_array([[0, np.nan], [1, 0]]), "from 0 to 1 has nan"),
        (np.array([[0, 1], [1, np.inf]]), "from 1 to 1 has inf"),
        (parallel_edges(2, -1), "from 'a' to 'b' has -1"),
        (parallel_edges(None), "from 'a' to 'b' has nan"),
        (parallel_edges("heavy"), "no number.*heavy"),
        (parallel_edges([1, 2]), "no number"),
        (parallel_edges(1e308, 1e308), "sum is infinite"),
        (parallel_edges(0), "no edges"),
        (nx.Graph(), "no edges"),
        (nx.empty_graph(3), "no edges"),
        (sp.csr_array((3, 3)), "no edges"),
        (sp.csr_array(np.ones((3, 2))), r"square.*\(3, 2\)"),
        (np.ones(3), "square"),
        (sp.csr_array([[1j]]), "real numbers"),
        (nx.Graph([((0, 1), "(0, 1)")]), r"written '\(0, 1\)'.*nodes="),
    ]:
        with pytest.raises(ValueError, match=message):
            random_walks(graph)
    for graph in [[(0, 1), (1, 0)], "edges.csv", {0: [1]}, None]:
        with pytest.raises(TypeError, match="graph must be a sparse matrix"):
            random_walks(graph)
