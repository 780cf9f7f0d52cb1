"""Finding the clusters of a map, and naming them."""

import re
from collections.abc import Collection
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skw2v._utils.validation import check_integer
from skw2v.plot import _columns
from skw2v.plot._cluster_tree import FINEST_COUNT, MIN_MEAN_SIZE, ClusterTree, middle
from skw2v.plot._colors import MISSING_COLOR, Classes, number_classes
from skw2v.plot._placement import shorten
from skw2v.plot._telling_words import (
    TellingWords,
    TokenizerFunction,
    are_texts,
    can_tell,
    stop_list,
)

#: A class is in a cluster's name if it has this share of the points.
CLASS_SHARE = 0.25
#: A cluster is named by labels among this share of its points, those nearest to its middle.
INNER_SHARE = 0.3
#: As written, since a column of clusters may have been made floats by a gap, or strings for a plot.
NOISE = re.compile(r"-\d+(\.0)?")


class ClusterLevel(NamedTuple):
    """The clusters of a map at one level of zoom.

    Attributes
    ----------
    names : list of str
        Each cluster's name, which is empty if nothing tells it from the others. Change an entry
        to rename a cluster.
    assignments : ndarray of shape (n_points,)
        Each point's cluster, as an index into `names`, or -1 if it has none.
    centers : ndarray of shape (n_clusters, n_dimensions)
        Where each name is written: the cluster's point that is nearest to its median.
    stop_words : "english", list of str or None
        Those of the names. A page leaves them out of a selection's telling words too.
    tokenizer : callable or None
        That of the names, and so of a selection's telling words.
    """

    names: list[str]
    assignments: NDArray[np.intp]
    centers: NDArray[np.float64]
    stop_words: str | Collection[str] | None = "english"
    tokenizer: TokenizerFunction | None = None


def name_clusters(
    embedding: ArrayLike,
    *,
    texts: Any = None,
    classes: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    assignments: ArrayLike | None = None,
    n_levels: int = 3,
    n_words: int = 3,
    stop_words: str | Collection[str] | None = "english",
    tokenizer: TokenizerFunction | None = None,
) -> list[ClusterLevel]:
    """Find a map's clusters at several levels of zoom, or take yours, and name them.

    The names come from the first that is given of `texts`, `classes` and `labels`.

    Parameters
    ----------
    embedding : array-like of shape (n_points, 2) or (n_points, 3)
        The map.
    texts : iterable of n_points documents, default=None
        A cluster is named by the words that are common in its texts and rare in the others.
    classes : array-like of shape (n_points,), default=None
        A cluster is named by the classes that have a quarter of its points or more, and at the
        finer levels only by a clear majority. Clusters that touch and have one name are joined.
    labels : array-like of shape (n_points,), default=None
        A cluster is named by the earliest labels near its middle, which in a map of words are the
        most frequent. Numbers name nothing. Labels of mostly four words or more count as `texts`.
    assignments : array-like of shape (n_points,), default=None
        Each point's cluster, found in any way, as a number or a string. A negative number or a
        missing value is noise. The result is one level, which numbers the clusters from 0 in
        sorted order. So if they are the numbers from 0 on, as a scikit-learn clusterer's are,
        ``names[k]`` is for cluster k. One with nothing else to name it by keeps its own name.
    n_levels : int, default=3
        The most levels. Each has about four times as many clusters as the one before it.
    n_words : int, default=3
        The most words, phrases or classes in a name.
    stop_words : "english", list of str or None, default="english"
        Words to keep out of the names, and out of the telling words of a page with these clusters.
    tokenizer : callable, default=None
        Splits a text into words, as in `Word2VecTransformer`.

    Returns
    -------
    list of ClusterLevel
        The coarsest first. Without `assignments`, each has its largest cluster first, a small map
        has fewer levels, and one of under 30 points has none.

    Notes
    -----
    The clusters are cuts of Ward's tree (Ward, 1963) of up to 4,000 of the points. A word that is
    in a share p of a cluster's texts and q of the others scores p log(p / q), its term of the
    Kullback-Leibler divergence. Words are counted in the first 5,000 characters of up to 40,000
    texts. The same input always gives the same result.

    Examples
    --------
    >>> import numpy as np
    >>> from skw2v.plot import name_clusters
    >>> points = np.random.default_rng(0).normal(size=(50, 2))
    >>> points[30:] += 20
    >>> texts = ["The price of crude oil"] * 30 + ["A goal in the final"] * 20
    >>> name_clusters(points, texts=texts)[0].names
    ['crude oil, price', 'final, goal']
    >>> name_clusters(points, texts=texts, assignments=[1] * 25 + [-1] * 5 + [0] * 20)[0].names
    ['final, goal', 'crude oil, price']
    """
    points = _columns.checked_map(embedding)
    n_points = len(points)
    check_integer("n_levels", n_levels, 1)
    check_integer("n_words", n_words, 1)
    stops = stop_list(stop_words)
    words = [] if labels is None else _columns.text_column("labels", labels, n_points)
    if texts is None and are_texts(words):
        texts = words
    if texts is not None:
        texts = _columns.document_column("texts", texts, n_points)
        name = partial(TellingWords(texts, stops, tokenizer).names, n_words=n_words)
    elif classes is not None:
        numbered = _numbered("classes", classes, n_points)
        name = partial(_by_class, classes=numbered, n_words=n_words)
    elif labels is not None:
        name = partial(_by_label, points=points, labels=words, stops=stops, n_words=n_words)
    elif assignments is None:
        raise ValueError("Clusters are named by texts, classes or labels. Pass one of them.")

    if assignments is not None:
        own_names, cut = _own_clusters(assignments, n_points)
        is_bare = texts is None and classes is None and labels is None
        found = own_names if is_bare else name(cut)
        named = [([new or own for new, own in zip(found, own_names, strict=True)], cut)]
    elif n_points < 2 * MIN_MEAN_SIZE:
        named = []
    elif texts is None and classes is not None:
        named = _joined_by_class(ClusterTree(points), n_levels, numbered, n_words)
    else:
        tree = ClusterTree(points)
        named = [(name(cut), cut) for cut in map(tree.cut, tree.counts(n_levels))]
    return [
        ClusterLevel(
            names,
            cut,
            np.array([middle(points[cut == k]) for k in range(len(names))]),
            stop_words if isinstance(stop_words, str) else sorted(stops),
            tokenizer,
        )
        for names, cut in named
        if any(names)
    ]


def _numbered(name: str, given: Any, n_points: int) -> Classes:
    return number_classes(_columns.column(name, given, n_points), _columns.category_order(given))


def _own_clusters(assignments: Any, n_points: int) -> tuple[list[str], NDArray[np.intp]]:
    """Give the names that the user's clusters have, and number them from 0, with -1 for noise."""
    items = _columns.column("assignments", assignments, n_points)
    if fractions := [x for x in items if isinstance(x, float | np.floating) and x % 1 > 0]:
        raise ValueError(
            "assignments must be whole numbers or names, such as a clusterer's labels_; got "
            f"{fractions[0]}."
        )
    names, colors, codes = _numbered("assignments", assignments, n_points)
    is_cluster = (np.array(colors) != MISSING_COLOR) & [not NOISE.fullmatch(x) for x in names]
    if not is_cluster.any():
        raise ValueError(
            "assignments has only noise, so there is no cluster to name. Allow smaller clusters, "
            "as with a lower min_cluster_size."
        )
    numbers = np.where(is_cluster, np.cumsum(is_cluster) - 1, -1)
    return list(compress(names, is_cluster)), numbers[codes]


def _by_class(
    cut: NDArray[np.intp], classes: Classes, n_words: int, needs_majority: bool = False
) -> list[str]:
    has_class = (np.array(classes.colors) != MISSING_COLOR)[classes.codes]
    names = []
    for cluster in range(cut.max() + 1):
        codes, sizes = np.unique(classes.codes[has_class & (cut == cluster)], return_counts=True)
        total = sizes.sum()
        # Among many small clusters of mixed classes, some lean to one by chance.
        least = (total + 3 * np.sqrt(total)) / 2 if needs_majority else CLASS_SHARE * total
        largest = np.argsort(-sizes, kind="stable")[:n_words]
        main = codes[largest[sizes[largest] >= least]]
        names.append(", ".join(shorten(classes.names[code]) for code in sorted(main)))
    return names


def _joined_by_class(
    tree: ClusterTree, n_levels: int, classes: Classes, n_words: int
) -> list[tuple[list[str], NDArray[np.intp]]]:
    counts = tree.counts(n_levels)
    levels: list[tuple[list[str], NDArray[np.intp]]] = []
    # Joining mends a cut that is too fine, but nothing mends one that is too coarse.
    finer = max(1, -(-2 * len(classes.names) // counts[0])) if counts else 1
    for count in counts:
        cut = tree.cut(max(count, min(finer * count, FINEST_COUNT, tree.n_points // 5)))
        cut = tree.join_touching(cut, np.array(_by_class(cut, classes, n_words, bool(levels))))
        if not levels or cut.max() > levels[-1][1].max():
            levels.append((_by_class(cut, classes, n_words, bool(levels)), cut))
    return levels


def _by_label(
    cut: NDArray[np.intp], points: NDArray, labels: list[str], stops: frozenset[str], n_words: int
) -> list[str]:
    tells = np.array([can_tell(label.lower(), stops) for label in labels])
    rows = np.flatnonzero([any(map(str.isalpha, label)) for label in labels])
    rows = rows[np.argsort(~tells[rows], kind="stable")]

    def name_of(members: NDArray[np.intp]) -> str:
        if len(members) > 4 * n_words:
            # The most frequent words gather on one side of a map, and so at each cluster's edge.
            distances = np.linalg.norm(points[members] - middle(points[members]), axis=1)
            members = members[distances <= np.quantile(distances, INNER_SHARE)]
        distinct = list(dict.fromkeys(labels[row] for row in members[: 20 * n_words]))
        return ", ".join(map(shorten, distinct[:n_words]))

    return [name_of(rows[cut[rows] == k]) for k in range(cut.max() + 1)]
