"""Random walks on a graph, as a sequence of documents."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._runtime.seeds import RandomStateLike, draw_seed, stream_key
from skw2v._runtime.threads import ThreadPool, spans
from skw2v._utils.fitted_state import VersionedPickleMixin
from skw2v._utils.validation import check_integer, check_n_jobs, check_number
from skw2v.graphs._adjacency import read_graph
from skw2v.graphs._cpu.walks import as_lists, build_trees, walk

#: Within these, no sum of biased weights overflows or vanishes.
_BIAS_LIMITS = 1e-100, 1e100
#: Steps that are held at once, and that a thread takes at a time.
_BATCH_STEPS, _TASK_STEPS = 1 << 18, 1 << 13


def random_walks(
    graph: Any,
    *,
    n_walks: int = 10,
    length: int = 40,
    p: float = 1,
    q: float = 1,
    nodes: Iterable[Any] | None = None,
    n_jobs: int | None = None,
    random_state: RandomStateLike = None,
) -> "RandomWalks":
    """Turn a graph into a corpus of walks, from which word2vec learns a vector for each node.

    A step follows an edge in proportion to its weight, as in DeepWalk. `p` and `q` bias it by where
    the walk came from, as in node2vec (Grover and Leskovec, 2016). Memory is linear in the edges.

    Parameters
    ----------
    graph : sparse matrix or array of shape (n_nodes, n_nodes), or networkx graph
        In a matrix, ``graph[i, j]`` weighs the edge from node i to node j, so an undirected graph
        is symmetric. In networkx, an edge weighs its "weight", or else 1. Parallel edges add up,
        and a weight of 0 is no edge.
    n_walks : int, default=10
        The walks that start at each node. Every node gets a vector if this reaches word2vec's
        `min_count`, but that of a node with no edges is random.
    length : int, default=40
        The nodes in a walk, counting the first. A walk ends sooner at a node with no way out.
    p : float, default=1
        Divides the weight of the edge back to the previous node.
    q : float, default=1
        Divides the weights of the edges to the other nodes that the previous one has no edge to.
        Above 1, walks stay near their start, and below 1 they roam.
    nodes : list, optional
        A name for each node, in the graph's order. The default is a matrix's row numbers, or a
        networkx graph's own nodes. One that is no string or integer becomes ``str(node)``.
    n_jobs : int, optional
        The threads that walk while the corpus is read. The default is this process's share of the
        cores. The walks don't depend on it.
    random_state : int or RandomState, optional
        The seed. With or without one, the corpus gives the same walks each time that it is read.

    Returns
    -------
    RandomWalks
        ``n_walks * n_nodes`` lists of nodes. Later changes to `graph` don't affect them.

    Examples
    --------
    >>> import scipy.sparse as sp
    >>> from skw2v import Word2VecTransformer
    >>> from skw2v.graphs import random_walks
    >>> chain = sp.eye_array(4, k=1)  # 0 -> 1 -> 2 -> 3
    >>> sorted(random_walks(chain, n_walks=1, length=3))
    [[0, 1, 2], [1, 2, 3], [2, 3], [3]]
    >>> walks = random_walks(chain + chain.T, q=0.5, random_state=0)
    >>> Word2VecTransformer(8, random_state=0).fit(walks).word_vectors_[walks.nodes].shape
    (4, 8)
    """
    check_integer("n_walks", n_walks, 1, 2**31)
    check_integer("length", length, 2, 2**31)
    check_number("p", p, *_BIAS_LIMITS)
    check_number("q", q, *_BIAS_LIMITS)
    check_n_jobs(n_jobs)
    if not isinstance(random_state, np.random.RandomState):
        check_integer("random_state", random_state, 0, 2**32 - 1, also=[None])
    weights, tokens = read_graph(graph, nodes)
    seed = draw_seed(random_state)
    return RandomWalks(weights, tokens, int(n_walks), int(length), float(p), float(q), n_jobs, seed)


class RandomWalks(VersionedPickleMixin):
    """A sequence of walks that is never held in memory. Make one with `random_walks`.

    Each walk is a list of nodes, and is computed from the seed and its position whenever it is
    read. Every `n_nodes` walks start once at each node, in a shuffled order. Indexing by a slice or
    an array gives a view, so cross-validation can split it. It pickles as its graph and its seed.

    Examples
    --------
    >>> import numpy as np
    >>> walks = random_walks(np.ones((3, 3)), n_walks=2)
    >>> len(walks), walks.nodes, list(walks[[5, 0]]) == [walks[5], walks[0]]
    (6, [0, 1, 2], True)
    """

    _pickle_format = 1

    def __init__(
        self,
        weights: sp.csr_array,
        tokens: Sequence[str | int],
        n_walks: int,
        length: int,
        p: float,
        q: float,
        n_jobs: int | None,
        seed: int,
    ) -> None:
        self._tokens = tuple(tokens)
        self._bounds = weights.indptr.astype(np.int64)
        self._targets = weights.indices.astype(np.int32)
        self._trees = np.zeros(2 * weights.nnz if np.ptp(weights.data) else 0)
        if len(self._trees):
            build_trees(self._bounds, weights.data, self._trees)
        # Nodes are often numbered by community, and word2vec learns less from sorted documents.
        self._starts = np.random.default_rng(seed).permutation(len(tokens)).astype(np.int32)
        self._numbers: range | NDArray[np.int64] = range(n_walks * len(tokens))
        self._length, self._p, self._q = length, p, q
        self._n_jobs, self._key = n_jobs, stream_key(seed, 0)

    @property
    def nodes(self) -> list[str | int]:
        """Each node's token, in the graph's order. ``word_vectors_[nodes]`` has a row for each."""
        return list(self._tokens)

    @property
    def shape(self) -> tuple[int]:
        """``(len(self),)``. With it, scikit-learn splits by indexing and takes no walk."""
        return (len(self),)

    def __repr__(self) -> str:
        return f"<{len(self):,} random walks on {len(self._tokens):,} nodes>"

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[list[str | int]]:
        size = max(1, _BATCH_STEPS // self._length)
        for start in range(0, len(self), size):
            walks = self._walk(_as_array(self._numbers[start : start + size]))
            yield from as_lists(walks, self._tokens)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # How scikit-learn takes rows.
        view = copy.copy(self)
        if isinstance(key, Integral):
            view._numbers = np.array([self._numbers[int(key)]], np.int64)
            return next(iter(view))
        if isinstance(key, slice):
            view._numbers = self._numbers[key]
        else:
            view._numbers = _as_array(self._numbers)[key]
            if view._numbers.ndim != 1:
                raise IndexError(f"RandomWalks takes a 1-D index; got shape {view._numbers.shape}.")
        return view

    def _walk(self, numbers: NDArray[np.int64]) -> NDArray[np.int32]:
        walks = np.empty((len(numbers), self._length), np.int32)
        graph = self._bounds, self._targets, self._trees, self._starts

        def take(span: tuple[int, int]) -> None:
            rows = slice(*span)
            walk(*graph, self._p, self._q, self._key, numbers[rows], walks[rows])

        # A pool for each batch, so that a reader who stops early leaves no thread behind.
        with ThreadPool(self._n_jobs) as threads:
            threads.map(take, spans(len(numbers), max(1, _TASK_STEPS // self._length)))
        return walks


def _as_array(numbers: range | NDArray[np.int64]) -> NDArray[np.int64]:
    if isinstance(numbers, range):
        return np.arange(numbers.start, numbers.stop, numbers.step, dtype=np.int64)
    return np.ascontiguousarray(numbers)
