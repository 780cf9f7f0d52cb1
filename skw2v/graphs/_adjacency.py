"""A user's graph, checked and copied into a matrix of weights and a token for each node."""

from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp

from skw2v._utils.validation import short_repr


def read_graph(graph: Any, nodes: Iterable | None) -> tuple[sp.csr_array, Sequence[str | int]]:
    """Give the positive weights, with each row's columns in order, and the nodes' tokens."""
    if hasattr(graph, "adjacency") and hasattr(graph, "is_multigraph"):
        edges, nodes = _networkx_edges(graph), graph if nodes is None else nodes
    else:
        edges = _matrix_edges(graph)
    tokens = range(edges.shape[0]) if nodes is None else _tokens(nodes, edges.shape[0])
    _check_weights(edges, tokens)
    weights = edges.tocsr()  # It is a copy, in which parallel edges are added up.
    weights.eliminate_zeros()
    if not weights.nnz:
        raise ValueError("graph has no edges with a weight above 0, so there is nowhere to walk.")
    if np.isinf(weights.data).any():
        raise ValueError("graph has parallel edges whose sum is infinite. Scale the weights down.")
    return weights, tokens


def _matrix_edges(matrix: Any) -> sp.coo_array:
    if not (sp.issparse(matrix) or isinstance(matrix, np.ndarray)):
        raise TypeError(
            "graph must be a sparse matrix or an array of weights, or a networkx graph; got "
            f"{type(matrix).__name__}. For a list of edges, pass networkx.Graph(edges)."
        )
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"graph must be square, with a row and a column for each node; got {matrix.shape}. "
            "For an array of edges, pass networkx.Graph(edges.tolist()). "
            "For a bipartite graph B, pass scipy.sparse.block_array([[None, B], [B.T, None]])."
        )
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"graph must hold real numbers as its weights; got {matrix.dtype}.")
    edges = sp.coo_array(matrix if sp.issparse(matrix) else matrix.astype(np.float64, copy=False))
    # A sparse matrix's `astype` would add up parallel edges in their own type, which may overflow.
    return sp.coo_array((edges.data.astype(np.float64), (edges.row, edges.col)), edges.shape)


def _networkx_edges(graph: Any) -> sp.coo_array:
    """An undirected edge goes both ways, and a self-loop counts once."""
    rows = {node: row for row, node in enumerate(graph)}
    sources, targets, weights = [], [], []
    is_multigraph = graph.is_multigraph()
    for node, neighbors in graph.adjacency():
        source = rows[node]
        for neighbor, found in neighbors.items():
            for attributes in found.values() if is_multigraph else [found]:
                sources.append(source)
                targets.append(rows[neighbor])
                weights.append(attributes.get("weight", 1))
    try:
        numbers = np.fromiter(weights, np.float64, len(weights))
    except (OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"graph has an edge whose 'weight' is no number: {error}") from None
    ends = np.array(sources, np.int32), np.array(targets, np.int32)
    return sp.coo_array((numbers, ends), (len(rows), len(rows)))


def _tokens(nodes: Any, n_nodes: int) -> Sequence[str | int]:
    is_list = isinstance(nodes, Iterable) and not isinstance(nodes, str | set | frozenset)
    if not is_list or len(tokens := list(map(_token, nodes))) != n_nodes:
        raise ValueError(f"nodes must be a list of {n_nodes:,} names; got {short_repr(nodes)}.")
    if len(set(tokens)) < n_nodes:
        raise ValueError(
            f"Several nodes are written {short_repr(Counter(tokens).most_common(1)[0][0])}, and "
            "would share a vector. Pass distinct names as nodes=, such as range(n_nodes)."
        )
    return tokens


def _token(node: Any) -> str | int:
    if isinstance(node, Integral) and not isinstance(node, bool):
        return int(node)
    return str.__str__(node) if isinstance(node, str) else str(node)  # An enum keeps its value.


def _check_weights(edges: sp.coo_array, tokens: Sequence[str | int]) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(edges.data) | (edges.data < 0))):
        source, target = (short_repr(tokens[ends[bad[0]]]) for ends in (edges.row, edges.col))
        raise ValueError(
            f"graph must have finite weights of at least 0, but the edge from {source} to {target} "
            f"has {edges.data[bad[0]]}."
        )
