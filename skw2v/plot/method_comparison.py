"""The maps of several SNE methods, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skw2v._utils.optional import import_optional
from skw2v._utils.pipelines import chain, neighbor_settings
from skw2v._utils.validation import check_choice
from skw2v.metrics import mean_neighbor_preservation
from skw2v.plot.embedding import EmbeddingDisplay
from skw2v.sne import SNE

TITLES = {"tsne": "t-SNE", "wtsne": "wt-SNE", "asne": "ASNE", "ssne": "SSNE"}


class MethodComparisonDisplay:
    """Maps of the same rows side by side, each titled with its neighbour preservation.

    Parameters
    ----------
    embeddings : mapping of name to array-like of shape (n_points, 2) or (n_points, 3)
        The maps, in the order to show them.
    scores : mapping of name to float
        Each map's mean neighbour preservation.
    n_neighbors : int, default=40
        The size of neighbourhood that the scores are for.
    classes, values, legend_title
        The colours that all maps share, as in `EmbeddingDisplay`.

    Attributes
    ----------
    ax_ : ndarray of matplotlib Axes, of shape (n_maps,)
    figure_ : matplotlib Figure
    displays_ : dict of name to EmbeddingDisplay

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skw2v import SNE
    >>> from skw2v.plot import MethodComparisonDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> display = MethodComparisonDisplay.from_estimator(SNE(random_state=0), X, classes=y)
    >>> list(display.scores)
    ['tsne', 'wtsne', 'asne', 'ssne']
    """

    def __init__(
        self,
        embeddings: Mapping[str, ArrayLike],
        scores: Mapping[str, float],
        *,
        n_neighbors: int = 40,
        classes: ArrayLike | None = None,
        values: ArrayLike | None = None,
        legend_title: str | None = None,
    ) -> None:
        if not embeddings or set(embeddings) != set(scores):
            raise ValueError(
                "embeddings and scores must have the same names, and at least one; got "
                f"{list(embeddings)} and {list(scores)}."
            )
        self.embeddings, self.scores, self.n_neighbors = dict(embeddings), dict(scores), n_neighbors
        self.classes, self.values, self.legend_title = classes, values, legend_title

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        methods: Sequence[str] = ("tsne", "wtsne", "asne", "ssne"),
        n_neighbors: int = 40,
        classes: ArrayLike | None = None,
        values: ArrayLike | None = None,
        legend_title: str | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Fit a copy of the estimator with each method, and draw the maps.

        Parameters
        ----------
        estimator : SNE, or a Pipeline that ends in one
            It is left as it is. Keep `learning_rate="auto"`, since no one rate suits all methods.
            A Pipeline's earlier steps are fitted once, and maps are scored against their output.
        X : array-like or documents
        methods : list of str, default=("tsne", "wtsne", "asne", "ssne")
        n_neighbors, classes, values, legend_title
            As in the constructor. Under `supervision`, `classes` are also the fits' y.
        ax : array-like of matplotlib Axes, default=None
            One for each method.
        **kwargs
            Passed to `plot`.
        """
        import_optional("matplotlib")
        *earlier, sne = (clone(step) for step in chain(estimator))
        if not isinstance(sne, SNE):
            raise TypeError(f"estimator must be or end in an SNE; got {type(sne).__name__}.")
        methods = [methods] if isinstance(methods, str) else list(dict.fromkeys(methods))
        for method in methods:
            check_choice("each of methods", method, TITLES)
        if ax is not None:
            _listed_axes(ax, len(methods))
        rows = make_pipeline(*earlier).fit_transform(X) if earlier else X
        colors: dict[str, Any] = {"classes": classes, "values": values}
        # Colours that don't fit the rows should not be found out after four fits.
        EmbeddingDisplay(np.zeros((np.shape(rows)[0], sne.n_components)), **colors)
        embeddings, scores = {}, {}
        for method in methods:
            embeddings[method] = sne.set_params(method=method).fit(rows, classes).embedding_
            scores[method] = mean_neighbor_preservation(
                rows, sne.embedding_, n_neighbors, **neighbor_settings(sne)
            )
        display = cls(
            embeddings, scores, n_neighbors=n_neighbors, legend_title=legend_title, **colors
        )
        return display.plot(ax, **kwargs)

    def plot(self, ax: Any = None, **kwargs: Any) -> Self:
        """Draw the maps with matplotlib, and return self.

        Parameters
        ----------
        ax : array-like of matplotlib Axes, default=None
            One for each map. None opens a new figure, with two maps to a row.
        **kwargs
            Passed to matplotlib's `scatter`.
        """
        import_optional("matplotlib")
        from skw2v.plot import _scatter

        self.displays_ = {
            name: EmbeddingDisplay(embedding, classes=self.classes, values=self.values)
            for name, embedding in self.embeddings.items()
        }
        self.ax_ = _listed_axes(self._new_axes() if ax is None else ax, len(self.displays_))
        self.figure_ = self.ax_[0].figure
        for panel, (name, display) in zip(self.ax_, self.displays_.items(), strict=True):
            display.plot(panel, legend=False, **kwargs)
            score = f"mnp@{self.n_neighbors} = {self.scores[name]:.4f}"
            panel.set_title(f"{TITLES.get(name, name)}, {score}", parse_math=False)
        if display.values is not None:
            _scatter.draw_colorbar(
                display.scatter_, list(self.ax_), display.values, self.legend_title
            )
        classes = display._numbered_classes()
        _scatter.draw_legend(self.figure_, classes, self.legend_title, loc="outside right center")
        return self

    def _new_axes(self) -> list[Any]:
        n_columns, n_rows = min(2, len(self.displays_)), (len(self.displays_) + 1) // 2
        size = (4.5 * n_columns + 1, 4.5 * n_rows)
        figure = import_optional("matplotlib.pyplot").figure(figsize=size, layout="constrained")
        kinds = ["3d" if each.embedding.shape[1] == 3 else None for each in self.displays_.values()]
        return [
            figure.add_subplot(n_rows, n_columns, place, projection=kind)
            for place, kind in enumerate(kinds, 1)
        ]


def _listed_axes(ax: Any, n_maps: int) -> Any:
    axes = np.ravel(np.asarray(ax, dtype=object))
    if len(axes) != n_maps:
        raise ValueError(f"ax must hold one Axes for each of {n_maps} maps; got {len(axes)}.")
    return axes
