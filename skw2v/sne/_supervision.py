"""Letting labels choose among each point's neighbours.

A second P lacks the edges between classes, and gives their weight to the same points' other edges.
`supervision` sets its share in a mixture with the first. Where labels are few, hardly an edge joins
two of them. So they are first propagated along P, which guesses the other points' classes.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from skw2v._runtime.threads import ThreadPool
from skw2v.sne._affinities import Affinities, row_spans, sum_x_log_y, with_values
from skw2v.sne._labels import Labels
from skw2v.sne._methods import METHODS
from skw2v.sne._options import Options
from skw2v.sne._points import Points

_N_STEPS = 10
#: What is left of a cut edge. A point with no neighbour of its class stays among those that it has.
_TRACE = 1e-6


def supervise(
    points: Points, labels: Labels | None, options: Options, threads: ThreadPool
) -> Points:
    """Move a share of each point's affinities to the neighbours of its class."""
    if labels is None:
        return points
    plain, n = points.affinities, len(points.first_rows)
    # Classes part only once few edges join them. The square spreads that over the whole range.
    share = 1 - (1 - options.supervision) ** 2
    given = _classes_of_points(labels, points)
    classes, certainties = _propagate(plain, given, threads)
    tasks, values = row_spans(n, plain.values.size), plain.values.ravel()
    kept, sums, is_labelled = np.empty_like(values), np.empty(n), given >= 0

    def cut(span: tuple[int, int]) -> None:
        edges, rows, columns = plain.entries(span)
        # Between two guesses, an edge is weakened only as far as both are certain.
        has_label = is_labelled[rows] | is_labelled[columns]
        left = np.where(has_label, 0, 1 - certainties[rows] * certainties[columns]) + _TRACE
        kept[edges] = values[edges] * np.where(classes[rows] == classes[columns], 1, left)
        sums[slice(*span)] = np.bincount(rows - span[0], kept[edges])

    threads.map(cut, tasks)
    # Each row gets its weight back, which for asne is that of a distribution.
    factors = (1 / n if METHODS[options.method].by_row else plain.degrees) / sums

    def mix(span: tuple[int, int]) -> float:
        edges, rows, columns = plain.entries(span)
        conditional = kept[edges] * factors[rows]
        symmetric = (conditional + kept[edges] * factors[columns]) / 2
        kept[edges] = (1 - share) * values[edges] + share * symmetric
        return sum_x_log_y(conditional, n * conditional)

    neg_entropy = share * sum(threads.map(mix, tasks)) + (1 - share) * plain.conditional_neg_entropy
    return replace(points, affinities=with_values(plain, kept, neg_entropy, threads), labels=labels)


def _classes_of_points(labels: Labels, points: Points) -> NDArray:
    """Give each point the commonest label among its equal rows, or none if two are level."""
    votes = (labels.codes >= 0) & (points.point_of_row >= 0)
    cells = points.point_of_row[votes], labels.codes[votes]
    shape = len(points.first_rows), len(labels.classes)
    return _winners(sp.csr_array((np.ones(votes.sum()), cells), shape=shape))[0]


def _propagate(affinities: Affinities, given: NDArray, threads: ThreadPool) -> tuple[NDArray, ...]:
    """Guess the other points' classes. Return all classes, and their shares of the last vote.

    It is label propagation (Zhu and Ghahramani, 2002), but that a point passes on only its
    likeliest class. So the cost does not grow with the number of classes.
    """
    matrix, n, unknown = affinities.matrix(), len(given), np.flatnonzero(given < 0)
    classes, weights, certainties = given.copy(), 1.0 * (given >= 0), np.ones(n, np.float32)
    tasks = row_spans(len(unknown), affinities.values.size * len(unknown) // n)

    def vote(span: tuple[int, int]) -> None:
        voters = unknown[slice(*span)]
        votes = sp.csr_array(matrix[voters] @ ballots)
        classes[voters], most = _winners(votes)
        weights[voters] = most / affinities.degrees[voters]
        certainties[voters] = most / votes.sum(axis=1).clip(min=1e-30)

    for _ in range(_N_STEPS):
        cells = np.arange(n), classes.clip(min=0)
        ballots = sp.csr_array((weights.astype(np.float32), cells))
        threads.map(vote, tasks)
    return classes, certainties


def _winners(votes: sp.csr_array) -> tuple[NDArray, NDArray]:
    """Return each row's column with the most votes, and those votes; or -1 and 0, if none leads."""
    entries, most = votes.tocoo(), votes.max(axis=1).toarray().ravel()
    is_best = (entries.data == most[entries.row]) & (entries.data > 0)
    winners = np.full(len(most), -1)
    winners[entries.row[is_best]] = entries.col[is_best]
    has_winner = np.bincount(entries.row[is_best], minlength=len(most)) == 1
    return np.where(has_winner, winners, -1), most * has_winner
