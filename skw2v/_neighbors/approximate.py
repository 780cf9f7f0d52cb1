"""Approximate neighbours by an inverted file (IVF) index.

Each row is in the list of its nearest k-means centre, and a query probes only a few lists.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, ward
from scipy.spatial.distance import squareform

from skw2v._neighbors._cpu import DenseSearch, InvertedFileSearch, centre_search
from skw2v._neighbors.search import Search
from skw2v._neighbors.ties import tie_keys
from skw2v._runtime.threads import ThreadPool, spans

LIST_SIZE = 256
#: The fraction of true neighbours to find, unless that takes more than MAX_CANDIDATES per query.
RECALL = 0.98
MAX_CANDIDATES = 16_384
#: From this many centres, rows are assigned through an index of the centres, with shorter lists.
_MANY_CENTRES, _CENTRES_PER_LIST = 1024, 64


class InvertedFile(NamedTuple):
    """List i holds rows starts[i] to starts[i + 1], which are those nearest to centres[i]."""

    centres: NDArray
    starts: NDArray
    n_probes: int


def build_inverted_file(
    rows: NDArray, rng: np.random.Generator, threads: ThreadPool, list_size: int = LIST_SIZE
) -> tuple[NDArray, InvertedFile]:
    """Return an order that sorts the rows by list, and an index that probes all its lists.

    The order also puts neighbours near each other in memory, which speeds up SNE's iterations.
    """
    centres = _sort_centres(_find_centres(rows, list_size, rng, threads))
    labels = _assign(rows, centres, min(2, len(centres)), rng, threads)
    sizes = np.bincount(labels[:, 0], minlength=len(centres))
    # Within a list, the rows that face one other list have much the same neighbours.
    order = np.argsort(labels[:, 0] * np.int64(len(centres)) + labels[:, -1], kind="stable")
    centres, sizes = centres[sizes > 0], sizes[sizes > 0]
    return order, InvertedFile(centres, np.append(0, np.cumsum(sizes)), len(centres))


def _nearest(search: Search, queries: NDArray, k: int, size: int, threads: ThreadPool) -> NDArray:
    def find(span: tuple[int, int]) -> NDArray:
        return search.nearest(queries[slice(*span)], k, tie_keys=tie_keys(0, np.arange(*span)))[0]

    return np.vstack(threads.map(find, spans(len(queries), size)))


def _assign(
    rows: NDArray, centres: NDArray, k: int, rng: np.random.Generator, threads: ThreadPool
) -> NDArray:
    """Return each row's k nearest centres. Among many, they are only nearly always right."""
    if len(centres) < _MANY_CENTRES:
        return _nearest(centre_search(centres), rows, k, 1024, threads)
    order, index = build_inverted_file(centres, rng, threads, _CENTRES_PER_LIST)
    centres = centres[order]
    search = InvertedFileSearch(centres, True, *index)
    index = set_probes(index, search, centres, centres, 1, rng, threads)
    return order[_nearest(InvertedFileSearch(centres, True, *index), rows, k, 4096, threads)]


def _find_centres(
    rows: NDArray, list_size: int, rng: np.random.Generator, threads: ThreadPool
) -> NDArray:
    """Run a few iterations of Lloyd's algorithm on a sample."""
    n_lists = max(1, min(len(rows) // list_size, int(3 * len(rows) ** 0.5)))
    sample = rows[rng.permutation(len(rows))[: 48 * n_lists]]
    centres = sample[:n_lists].copy()
    for n_left in reversed(range(5)):
        labels = _assign(sample, centres, 1, rng, threads)[:, 0]
        if n_left:
            _split_large_clusters(sample, labels, n_lists)
        sizes = np.bincount(labels, minlength=n_lists)
        shares = (1 / sizes[labels]).astype(np.float32)
        means = sp.csr_array((shares, (labels, np.arange(len(sample)))), (n_lists, len(sample)))
        centres[sizes > 0] = (means @ sample)[sizes > 0]
    return centres


def _split_large_clusters(rows: NDArray, labels: NDArray, n_clusters: int) -> None:
    """Give each cluster of under half the mean size one half of a large cluster.

    In many dimensions, a centre that starts at a remote row never gains another. The rest would
    crowd into long lists, which a query must scan whole.
    """
    sizes = np.bincount(labels, minlength=n_clusters)
    order = np.argsort(sizes, kind="stable")
    n_splits = min(np.sum(sizes < sizes.mean() / 2), np.sum(sizes > sizes.mean()))
    for small, large in zip(order[:n_splits], order[::-1], strict=False):
        members = np.flatnonzero(labels == large)
        along = rows[members] @ (rows[members[0]] - rows[members[-1]])
        labels[members[along > np.median(along)]] = small


def _sort_centres(centres: NDArray) -> NDArray:
    """Put the centres in the order of their dendrogram, so that near ones are mostly adjacent."""
    if len(centres) < 3:
        return centres
    distances = DenseSearch(centres, False).distances(centres)
    return centres[leaves_list(ward(squareform(distances, checks=False)))]


def set_probes(
    index: InvertedFile,
    search: Search,
    rows: NDArray,
    projected: NDArray,
    k: int,
    rng: np.random.Generator,
    threads: ThreadPool,
) -> InvertedFile:
    """Probe the lists that a sample of rows needs to find RECALL of their neighbours in all lists.

    `search` probes them all, and `projected` is the rows on the axes of the centres.
    """
    sample, sizes = rng.integers(len(rows), size=256), np.diff(index.starts)
    neighbors = _nearest(search, rows[sample], min(k + 1, len(rows)), 64, threads)
    distances = DenseSearch(index.centres, True).distances(projected[sample])
    probe_order = distances.argsort(axis=1, kind="stable")
    list_of_row = np.repeat(np.arange(len(sizes)), sizes)
    probe_ranks = np.take_along_axis(probe_order.argsort(axis=1), list_of_row[neighbors], axis=1)
    candidates = sizes[probe_order].mean(axis=0).cumsum()
    affordable = np.searchsorted(candidates, max(MAX_CANDIDATES, 8 * k)) + 1
    needed = int(np.quantile(probe_ranks, RECALL)) + 1
    return index._replace(n_probes=min(max(4, min(needed, int(affordable))), len(sizes)))
