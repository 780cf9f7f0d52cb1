"""A scatter plot of a map, with matplotlib or as a web page."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from skw2v._neighbors.nearest_rows import fitted_index, nearest_rows
from skw2v._utils.atomic_write import atomic_write
from skw2v._utils.compression import FilePath
from skw2v._utils.optional import import_optional
from skw2v._utils.pipelines import chain, neighbor_settings, transform_through
from skw2v._utils.validation import check_flag, check_integer, check_number, short_repr
from skw2v.metrics import neighbor_preservation
from skw2v.plot import _columns
from skw2v.plot._colors import MISSING_COLOR, Classes, number_classes, palette
from skw2v.plot._html import make_page
from skw2v.plot._telling_words import are_texts
from skw2v.plot.clusters import ClusterLevel, name_clusters

Clusters = Sequence[ClusterLevel] | Literal["auto"] | None
#: So few labels can all be read, and say more than names made of some of them would.
FEW_LABELS = 400


class EmbeddingDisplay:
    """A map of points, coloured by class or by value, with labels that never overlap.

    Parameters
    ----------
    embedding : array-like of shape (n_points, 2) or (n_points, 3)
        The map.
    classes : array-like of shape (n_points,), default=None
        Gives each class a colour. None and NaN are grey. The legend is sorted, or for a pandas
        Categorical in the order of its categories.
    values : array-like of shape (n_points,), default=None
        Numbers or dates, also as text, for a colour scale in place of `classes`. Gaps are grey.
    labels : array-like of shape (n_points,), default=None
        Text to write beside the points. Where room is short, earlier labels win. An empty string
        or None leaves a point bare. Labels of mostly four words or more count as texts: they name
        the clusters, and are written only where few points are in view.
    legend_title : str, default=None
        Says what the colours show.
    texts : iterable of n_points documents, default=None
        Each point's whole text, which a page shows and searches, and which names the clusters.
    columns : data frame or dict of array-like of shape (n_points,), default=None
        More about each point, which a page colours by, filters by, shows and saves. Numbers and
        dates, also as text, get a scale; make codes a Categorical to have them as categories.
    clusters : "auto", list of ClusterLevel or None, default="auto"
        The clusters to name. "auto" calls `name_clusters` with the texts, or else the classes, or
        else more than 400 labels. Call it yourself to choose its settings or to change names.
        If you give one level, and neither classes nor values, it colours the points too.
    neighbors : array-like of int, of shape (n_points, n_neighbors), default=None
        Each point's nearest points in the data, nearest first, with -1 for none. A page lists and
        marks them, and can colour by the share of them that the map keeps nearest.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    scatter_ : matplotlib PathCollection
        The points, in a shuffled order, so that no class hides another.
    legend_ : matplotlib Legend or None
    colorbar_ : matplotlib Colorbar or None
    labels_ : matplotlib Artist or None
        Its `texts` are the labels that had room when the figure was last drawn.
    cluster_names_ : matplotlib Artist or None
        Its `texts` are the names that had room when the figure was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skw2v import SNE
    >>> from skw2v.plot import EmbeddingDisplay
    >>> iris = load_iris()
    >>> sne = SNE(random_state=0).fit(iris.data)
    >>> display = EmbeddingDisplay.from_estimator(sne, classes=iris.target_names[iris.target])
    >>> [text.get_text() for text in display.legend_.get_texts()]
    ['setosa', 'versicolor', 'virginica']
    """

    # A display that was pickled before these existed has none of its own.
    texts: list[str] | None = None
    columns: dict[str, list[str]] | None = None
    clusters: Clusters = "auto"
    _class_order: list[Any] | None = None
    _classes_are_ordered = False
    _categories: dict[str, tuple[list[str], bool]] | None = None
    _find_neighbors: Callable[[], NDArray | None] | None = None
    _decimal = "."  # The sign of a column that does not tell its own; a file may have commas.

    def __init__(
        self,
        embedding: ArrayLike,
        *,
        classes: ArrayLike | None = None,
        values: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        legend_title: str | None = None,
        texts: Any = None,
        columns: Any = None,
        clusters: Clusters = "auto",
        neighbors: ArrayLike | None = None,
    ) -> None:
        self.embedding = _columns.checked_map(embedding)
        n_points = len(self.embedding)
        if classes is not None and values is not None:
            raise ValueError("Points have one colour: give classes or values, not both.")
        self.classes = None if classes is None else _columns.column("classes", classes, n_points)
        self._class_order = _columns.category_order(classes)
        self._classes_are_ordered = _columns.is_ordered(classes)
        self.values = None if values is None else _columns.value_column("values", values, n_points)
        self.labels = None if labels is None else _columns.text_column("labels", labels, n_points)
        self.legend_title = legend_title
        self.texts = None if texts is None else _columns.document_column("texts", texts, n_points)
        if columns is not None:
            self.columns, self._categories = _columns.text_table(columns, n_points)
        self.clusters = _checked_clusters(clusters, self.embedding.shape)
        if neighbors is not None:
            self.neighbors = _columns.neighbor_lists(neighbors, n_points)

    @cached_property
    def neighbors(self) -> NDArray | None:
        """Each point's nearest points in the data. A figure needs none, so they are found late."""
        found = self._find_neighbors() if self._find_neighbors else None
        self._find_neighbors = None
        return found if found is not None and len(found) == len(self.embedding) else None

    def __getstate__(self) -> dict[str, Any]:
        # A pickle gets the neighbours, and never the rows in which they are found.
        return {"neighbors": self.neighbors} | vars(self) | {"_find_neighbors": None}

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        *,
        classes: ArrayLike | None = None,
        values: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        legend_title: str | None = None,
        texts: Any = None,
        columns: Any = None,
        clusters: Clusters = "auto",
        neighbors: ArrayLike | Literal["auto"] | None = "auto",
        n_neighbors: int = 40,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the map that a fitted estimator gives.

        Parameters
        ----------
        estimator : fitted SNE or other transformer, or a Pipeline or search that ends in one
        X : array-like or documents, default=None
            The rows to show, which go through `transform`. None shows the fitted `embedding_`.
        classes, labels, legend_title, texts, columns, clusters
            As in the constructor.
        values : array-like of shape (n_points,) or "preservation", default=None
            "preservation" shows where the map is faithful: each point's share of its nearest
            rows in the last step's input that stay its nearest in the map. It needs `X`.
        neighbors : "auto", array-like of int or None, default="auto"
            "auto" finds each point's 10 nearest in the last step's input, under its metric, when
            a page first needs them. That takes `X`, unless the step is an SNE of features.
        n_neighbors : int, default=40
            How many nearest rows "preservation" compares.
        ax : matplotlib Axes, default=None
        **kwargs
            Passed to `plot`.
        """
        import_optional("matplotlib")
        *earlier, last = chain(estimator)
        check_is_fitted(last)
        rows = None if X is None else transform_through(earlier, X)
        if rows is not None and hasattr(last, "transform"):
            embedding = last.transform(rows)
        elif hasattr(last, "embedding_"):
            embedding = last.embedding_
        else:
            raise ValueError(f"{type(last).__name__} has no embedding_. Pass X, the rows to show.")
        if isinstance(values, str) and values == "preservation":
            if rows is None:
                raise ValueError("values='preservation' compares the map with its rows. Pass X.")
            values = neighbor_preservation(rows, embedding, n_neighbors, **neighbor_settings(last))
            legend_title = legend_title or f"share of {n_neighbors} nearest neighbours kept"
            kwargs = kwargs if "norm" in kwargs else {"vmin": 0, "vmax": 1, **kwargs}
        is_auto = isinstance(neighbors, str) and neighbors == "auto"
        display = cls(
            embedding,
            classes=classes,
            values=values,
            labels=labels,
            legend_title=legend_title,
            texts=texts,
            columns=columns,
            clusters=clusters,
            neighbors=None if is_auto else neighbors,
        )
        source = fitted_index(last) if rows is None else rows
        if is_auto and source is not None:
            display._find_neighbors = partial(nearest_rows, source, **neighbor_settings(last))
        return display.plot(ax, **kwargs)

    def plot(
        self,
        ax: Any = None,
        *,
        max_labels: int = 100,
        font_size: float = 8,
        legend: bool = True,
        cluster_names: bool | None = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the map with matplotlib, and return self.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; a 3-D map needs ``projection="3d"``. None opens a new figure.
        max_labels : int, default=100
            Only so many labels are tried: the first of those in view. One with no room near its
            point is left out.
        font_size : float, default=8
            The labels' size, in points.
        legend : bool, default=True
            Show the colour scale, or the classes if there are at most 40.
        cluster_names : bool, default=None
            Write the clusters' names, of a finer level as the view narrows. None writes them if
            texts or `clusters` were given.
        **kwargs
            Passed to matplotlib's `scatter`, such as `s`, `alpha` or `cmap`.
        """
        import_optional("matplotlib")
        from skw2v.plot import _scatter

        check_integer("max_labels", max_labels, 0)
        check_number("font_size", font_size, 0, open_low=True)
        check_flag("legend", legend)
        if cluster_names is None:
            has_texts = self.texts is not None or are_texts(self.labels or [])
            cluster_names = has_texts or not isinstance(self.clusters, str)
        check_flag("cluster_names", cluster_names)
        points, title = self.embedding, self.legend_title
        is_3d = points.shape[1] == 3
        if ax is None:
            figure = import_optional("matplotlib.pyplot").figure(
                figsize=(8, 6.5), layout="constrained"
            )
            ax = figure.add_subplot(projection="3d" if is_3d else None)
        elif (ax.name == "3d") != is_3d:
            raise ValueError(
                f"A map with {points.shape[1]} columns needs axes made "
                f"{'with' if is_3d else 'without'} projection='3d'."
            )
        classes = self._numbered_classes()
        if (level := self._colored_level()) is not None:
            classes, legend = _as_classes(level), legend and not cluster_names
        self.ax_, self.figure_ = ax, ax.figure
        self.scatter_ = _scatter.draw_points(ax, points, classes, self.values, kwargs)
        self.legend_ = self.colorbar_ = self.labels_ = self.cluster_names_ = None
        if legend:
            self.legend_ = _scatter.draw_legend(
                ax, classes, title, loc="center left", bbox_to_anchor=(1, 0.5)
            )
        if legend and self.values is not None:
            self.colorbar_ = _scatter.draw_colorbar(self.scatter_, ax, self.values, title)
        if cluster_names and (levels := self._cluster_levels()):
            self.cluster_names_ = _scatter.draw_cluster_names(ax, points, levels, font_size)
        if self.labels is not None:
            self.labels_ = _scatter.draw_labels(
                ax, points, self.labels, classes, max_labels, font_size
            )
            self.labels_.avoided = self.cluster_names_
        return self

    def to_html(self, path: FilePath | None = None, *, title: str = "Map") -> str:
        """Make one web page that works offline, on which to colour, filter and read the points.

        It names the clusters, and writes the labels as room allows.

        Parameters
        ----------
        path : str or path-like, default=None
            Where to save it. An existing file is replaced only once the new one is whole.
        title : str, default="Map"

        Returns
        -------
        str
            The page's source. As the result of a notebook's cell, it shows as the page.

        Examples
        --------
        >>> from skw2v.plot import EmbeddingDisplay
        >>> page = EmbeddingDisplay([[0, 0], [1, 2]], labels=["cat", "dog"]).to_html()
        >>> page[:15]
        '<!doctype html>'
        """
        page = make_page(self, str(title))
        if path is not None:
            with atomic_write(path) as file:
                file.write(page.encode())
        return page

    def _numbered_classes(self) -> Classes | None:
        return None if self.classes is None else number_classes(self.classes, self._class_order)

    def _colored_level(self) -> ClusterLevel | None:
        levels = [] if isinstance(self.clusters, str) else self.clusters or []
        is_plain = self.classes is None and self.values is None
        return levels[0] if is_plain and len(levels) == 1 else None

    def _cluster_levels(self) -> list[ClusterLevel]:
        if not isinstance(self.clusters, str):
            return list(self.clusters or [])
        labels = self.labels or []
        are_telling = len(labels) > FEW_LABELS or are_texts(labels)
        if self.texts is None and self.classes is None and not are_telling:
            return []
        return name_clusters(
            self.embedding, texts=self.texts, classes=self.classes, labels=self.labels
        )


def _as_classes(level: ClusterLevel) -> Classes:
    names, codes = [str(name) or "(no name)" for name in level.names], np.asarray(level.assignments)
    colors, n_noise = palette(len(names)), int(codes.min() < 0)
    names, colors = names + ["(no cluster)"] * n_noise, colors + [MISSING_COLOR] * n_noise
    return Classes(names, colors, codes % len(names))


def _checked_clusters(clusters: Any, shape: tuple[int, ...]) -> Clusters:
    if clusters is None:
        return None
    if isinstance(clusters, str) and clusters == "auto":
        return "auto"
    levels = [clusters] if isinstance(clusters, ClusterLevel) else clusters
    if not isinstance(levels, list | tuple) or not all(isinstance(x, ClusterLevel) for x in levels):
        raise ValueError(
            "clusters must be 'auto', None or the result of name_clusters; got "
            f"{short_repr(clusters)}. To show each point's own cluster, pass it as classes, or "
            "name it with name_clusters(assignments=)."
        )
    for names, assignments, centers, *_ in levels:
        if np.shape(assignments) != shape[:1] or np.shape(centers) != (len(names), shape[1]):
            raise ValueError(
                f"clusters must be of this map, of shape {shape}, with a centre for each name; got "
                f"{len(assignments):,} points, {len(names)} names and centers of shape "
                f"{np.shape(centers)}."
            )
        if not np.isin(assignments, range(-1, len(names))).all():
            raise ValueError(
                f"A level's assignments must be -1 or places among its {len(names)} names."
            )
    return levels
