"""The training loss and the separation of word2vec, against the number of epochs."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from skw2v._utils.optional import import_optional
from skw2v._utils.pipelines import find_steps
from skw2v._utils.validation import check_integer, short_repr
from skw2v.exceptions import CollapsedEmbeddingWarning
from skw2v.metrics import make_separation_scorer
from skw2v.plot._colors import PALETTE
from skw2v.word2vec import Word2VecTransformer


class LossSeparationDisplay:
    """Training loss beside separation, over separate word2vec fits of more and more epochs.

    The loss goes on falling after the vectors have stopped getting better, so it cannot choose
    the number of epochs.

    Parameters
    ----------
    epochs : array-like of shape (n_fits,)
        The length of each fit.
    losses : array-like of shape (n_fits,)
        Each fit's mean loss per pair in its last epoch.
    separations : array-like of shape (n_fits,)
        Each fit's separation score.

    Attributes
    ----------
    ax_ : matplotlib Axes
        Holds the loss.
    separation_ax_ : matplotlib Axes
        Its twin, with the scale on the right.
    figure_ : matplotlib Figure
    loss_line_, separation_line_ : matplotlib Line2D

    Examples
    --------
    >>> from skw2v import Word2VecTransformer
    >>> from skw2v.datasets import make_two_topic_corpus
    >>> from skw2v.plot import LossSeparationDisplay
    >>> corpus = make_two_topic_corpus()
    >>> model = Word2VecTransformer(12, window=3, sample=0, learning_rate=0.05, random_state=0)
    >>> display = LossSeparationDisplay.from_estimator(
    ...     model, corpus.documents, word_groups=corpus.word_groups, epochs=[1, 5, 50]
    ... )
    >>> int(display.losses.argmin()), int(display.separations.argmax())
    (2, 1)
    """

    def __init__(self, epochs: ArrayLike, losses: ArrayLike, separations: ArrayLike) -> None:
        self.epochs = np.asarray(epochs)
        self.losses = np.asarray(losses, np.float64)
        self.separations = np.asarray(separations, np.float64)
        shapes = [self.epochs.shape, self.losses.shape, self.separations.shape]
        if len(set(shapes)) > 1 or self.epochs.ndim != 1 or not len(self.epochs):
            raise ValueError(
                f"epochs, losses and separations must have one entry a fit; got shapes {shapes}."
            )

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike | None = None,
        *,
        word_groups: Mapping[Any, Iterable[str | int]] | None = None,
        epochs: Sequence[int] = (1, 2, 3, 5, 10, 20, 50),
        measure: str = "difference",
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Fit a copy of the estimator for each number of epochs, and draw the two curves.

        The fits are separate because the learning rate decays over the whole of each: a long fit
        stopped early is not a short fit. Only the longest warns if its vectors have collapsed.

        Parameters
        ----------
        estimator : Word2VecTransformer, or a Pipeline that holds one
            It is left as it is. Give it a `random_state`, so that only the epochs differ.
        X : iterable of documents
        y : array-like of shape (n_documents,), default=None
            The documents' classes, which are separated if there are no `word_groups`.
        word_groups, measure
            As in `skw2v.metrics.make_separation_scorer`.
        epochs : list of int, default=(1, 2, 3, 5, 10, 20, 50)
        ax : matplotlib Axes, default=None
        **kwargs
            Passed to `plot`.
        """
        import_optional("matplotlib")
        if word_groups is None and y is None:
            raise ValueError("There is nothing to separate. Pass word_groups, or classes as y.")
        scorer = make_separation_scorer(word_groups, measure=measure)
        if np.ndim(epochs) != 1:
            raise ValueError(f"epochs must be a list of integers; got {short_repr(epochs)}.")
        for count in epochs:
            check_integer("each of epochs", count, 1)
        model = clone(estimator)
        word2vecs = [step for step in [model, *model.get_params().values()] if _is_word2vec(step)]
        if len(word2vecs) != 1:
            raise TypeError(
                f"estimator must be or hold one Word2VecTransformer; it has {len(word2vecs)}."
            )
        X = list(X) if isinstance(X, Iterator) else X
        counts, losses, separations = sorted(set(epochs)), [], []
        for count in counts:
            word2vecs[0].set_params(epochs=count)
            with warnings.catch_warnings():
                if count < counts[-1]:
                    warnings.simplefilter("ignore", CollapsedEmbeddingWarning)
                fitted = clone(model).fit(X, y)
            losses.append(find_steps(fitted, _is_word2vec)[0].loss_curve_[-1])
            separations.append(scorer(fitted, X, y))
        return cls(counts, losses, separations).plot(ax, **kwargs)

    def plot(self, ax: Any = None, **kwargs: Any) -> Self:
        """Draw the curves with matplotlib, mark the best separation, and return self.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            None opens a new figure.
        **kwargs
            Passed to matplotlib's `plot` for both curves.
        """
        if ax is None:
            _, ax = import_optional("matplotlib.pyplot").subplots(
                figsize=(7, 4.5), layout="constrained"
            )
        twin = ax.twinx()
        self.ax_, self.separation_ax_, self.figure_ = ax, twin, ax.figure
        loss = {"label": "loss in the last epoch", "color": PALETTE[0], "marker": "o"}
        separation = {"label": "separation", "color": PALETTE[3], "marker": "s"}
        self.loss_line_ = self._curve(ax, self.losses, loss, kwargs)
        self.separation_line_ = self._curve(twin, self.separations, separation, kwargs)
        ax.set(xscale="log", xlabel="epochs in the fit")
        if len(self.epochs) <= 12:
            ax.set_xticks(self.epochs, [f"{count:g}" for count in self.epochs])
            ax.set_xticks([], minor=True)
        best = self.epochs[np.nan_to_num(self.separations, nan=-np.inf).argmax()]
        mark = ax.axvline(best, color="0.5", linestyle=":", label=f"best separation, at {best:g}")
        ax.legend(
            handles=[self.loss_line_, self.separation_line_, mark],
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=3,
            frameon=False,
        )
        return self

    def _curve(self, ax: Any, heights: ArrayLike, own: dict, given: dict) -> Any:
        (line,) = ax.plot(self.epochs, heights, **own | given)
        ax.set_ylabel(own["label"], color=line.get_color())
        ax.tick_params(axis="y", labelcolor=line.get_color())
        return line


def _is_word2vec(step: Any) -> bool:
    return isinstance(step, Word2VecTransformer)
