"""Where added points start: beside an old neighbour or, if they are of a new kind, in free space.

Gradient descent cannot gather points that start scattered among others, nor push a cluster out of
its way. So the new kinds get a small map of their own, and each of its clusters is moved, whole,
to the free space that is nearest to its old neighbours.
"""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.linalg import orthogonal_procrustes
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

#: Gives some points' rows of P, on any scale.
RowsOfP = Callable[[NDArray], sp.csr_array]

#: A point may be of a new kind if its affinity to new points is this far from chance towards all.
_NOVELTY = 0.35
#: A cluster is new only if that share exceeds its old neighbours' by this. Else they are one kind.
_CONTRAST = 0.2
_MIN_CLUSTER = 10
#: Space is free if it holds at most this many points for each of the cluster's.
_MAX_OVERLAP = 0.05
_SAMPLE, _N_DIRECTIONS, _N_STEPS = 1024, 24, 8


def start_new_points(
    positions: NDArray,
    is_new: NDArray,
    links: sp.csr_array,
    rows_of_p: RowsOfP,
    draw_map: Callable[[NDArray, sp.csr_array], NDArray],
    rng: np.random.Generator,
) -> None:
    """Write the new points' positions.

    `links` is their rows of P, and `draw_map` maps some points, given the links among them.
    """
    new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
    spacing = _spacing(positions[old], rng)
    _start_at_neighbors(positions, is_new, links)
    positions[new] += 0.01 * spacing * rng.standard_normal(positions[new].shape)
    among_new, shares = links[:, new], _share_of_new(links, is_new)
    novel = _find_novel(among_new, shares, is_new.mean())
    graph = among_new[novel][:, novel]
    graph = graph - sp.diags_array(graph.diagonal())
    has_link = np.diff(graph.indptr) > 0
    has_link[graph.indices] = True
    novel, graph = novel[has_link], graph[has_link][:, has_link]
    if not len(novel):
        return
    layout = draw_map(new[novel], graph).astype(np.float64)
    layout *= spacing / _spacing(layout, rng)
    is_placed, has_old_neighbor = ~is_new, links @ (~is_new).astype(np.float32) > 0
    for cluster in _find_clusters(graph, layout, spacing):
        members = novel[cluster]
        if has_old_neighbor[members].any() and (
            len(members) < _MIN_CLUSTER
            or np.median(shares[members])
            < _CONTRAST + _share_at_old_neighbors(links[members], is_new, rows_of_p, rng)
        ):
            continue
        points, shape = new[members], layout[cluster] - layout[cluster].mean(axis=0)
        radius = np.quantile(np.linalg.norm(shape, axis=1), 0.9) + spacing
        anchor = np.median(positions[points], axis=0)
        centre = _find_free_space(
            positions.compress(is_placed, axis=0), anchor, radius, len(points), rng
        )
        turn, _ = orthogonal_procrustes(shape, positions[points] - centre)
        positions[points], is_placed[points] = centre + shape @ turn, True


def _start_at_neighbors(positions: NDArray, is_new: NDArray, links: sp.csr_array) -> None:
    """Put each new point on its strongest old neighbour, or else on a new one that has one."""
    is_placed, waiting = ~is_new, np.flatnonzero(is_new)
    positions[waiting] = positions[is_placed].mean(axis=0)
    for _ in range(10):
        weights = links.data * is_placed[links.indices]
        strongest = np.maximum.reduceat(weights, links.indptr[:-1])
        is_best = (weights == np.repeat(strongest, np.diff(links.indptr))) & (weights > 0)
        best = np.flatnonzero(is_best)
        points = waiting[np.searchsorted(links.indptr, best, "right") - 1]
        positions[points], is_placed[points] = positions[links.indices[best]], True
        if strongest.all() or not strongest.any():
            return
        waiting, links = waiting[strongest == 0], links[strongest == 0]


def _share_of_new(rows: sp.csr_array, is_new: NDArray) -> NDArray:
    return rows @ is_new.astype(np.float64) / rows.sum(axis=1)


def _share_at_old_neighbors(
    links: sp.csr_array, is_new: NDArray, rows_of_p: RowsOfP, rng: np.random.Generator
) -> float:
    """Estimate the share of new points in the neighbourhoods of the old points that links reach."""
    weights = np.where(is_new[links.indices], 0, links.data.astype(np.float64))
    neighbors = rng.choice(links.indices, 32, p=weights / weights.sum())
    return float(np.median(_share_of_new(rows_of_p(neighbors), is_new)))


def _find_novel(among_new: sp.csr_array, shares: NDArray, chance: float) -> NDArray:
    """Return the new points whose neighbourhoods are mostly new, by their numbers among those."""
    sums = among_new.sum(axis=1).clip(min=1e-30)
    for _ in range(2):
        shares = (shares + among_new @ shares / sums) / 2
    return np.flatnonzero(shares > chance + _NOVELTY * (1 - chance))


def _spacing(positions: NDArray, rng: np.random.Generator) -> float:
    """Return the typical distance from a point to its tenth neighbour in the map."""
    k = min(10, len(positions) - 1)
    distances = cdist(_sample(positions, 32, rng), positions)
    return float(np.median(np.partition(distances, k, axis=1)[:, k])) or 1.0


def _sample(items: NDArray, size: int, rng: np.random.Generator) -> NDArray:
    return rng.choice(items, min(size, len(items)), replace=False)


def _find_clusters(graph: sp.csr_array, layout: NDArray, spacing: float) -> list[NDArray]:
    """Return the sets of points that short links join in the layout, the largest first."""
    edges = graph.tocoo()
    gaps = layout.take(edges.row, axis=0) - layout.take(edges.col, axis=0)
    short = np.einsum("ij,ij->i", gaps, gaps) < (2 * spacing) ** 2
    joined = sp.coo_array((edges.data[short], (edges.row[short], edges.col[short])), graph.shape)
    labels = connected_components(joined, directed=False)[1]
    clusters = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
    return sorted(clusters, key=len, reverse=True)


def _find_free_space(
    taken: NDArray, anchor: NDArray, radius: float, size: int, rng: np.random.Generator
) -> NDArray:
    """Return a centre near the anchor for a ball of `size` points, which few others are in."""
    distances = cdist([anchor], taken)[0]
    inner, outer = 0.0, 2 * radius
    while True:  # It ends outside the map at the latest.
        near = np.flatnonzero(distances < outer + radius)
        if not len(near):
            return anchor
        sample = taken[_sample(near, _SAMPLE, rng)] - anchor
        for reach in np.linspace(inner, outer, _N_STEPS, endpoint=False):
            directions = rng.standard_normal((_N_DIRECTIONS, len(anchor)))
            centres = reach * directions / np.linalg.norm(directions, axis=1, keepdims=True)
            counts = (cdist(centres, sample) < radius).sum(axis=1)
            if counts.min() * len(near) / len(sample) <= _MAX_OVERLAP * size:
                return anchor + centres[counts.argmin()]
        inner, outer = outer, 2 * outer
