"""Maps as image files, drawn with no window."""

from typing import IO, Any

from skw2v._utils.optional import import_optional
from skw2v.plot import EmbeddingDisplay

MAX_LABELS = 1_000


def save_picture(
    display: EmbeddingDisplay, file: IO[bytes], kind: str, title: str, **settings: Any
) -> None:
    """Draw the map on a page that grows with the number of its labels."""
    n_labels = 0 if display.labels is None else len(display.labels)
    max_labels = MAX_LABELS if n_labels <= 5 * MAX_LABELS else MAX_LABELS // 5
    side = max(8, 0.5 * min(n_labels, max_labels) ** 0.5)
    figure = import_optional("matplotlib.figure").Figure((side, 0.85 * side), layout="constrained")
    ax = figure.add_subplot(projection="3d" if display.embedding.shape[1] == 3 else None)
    ax.margins(0.04)
    dots: dict[str, Any] = {"s": 8} if 0 < n_labels <= 5 * MAX_LABELS else {}
    display.plot(ax, max_labels=max_labels, font_size=8.5, **dots, **settings)
    ax.set_title(title, parse_math=False)
    # Saving a figure that still has a layout engine draws it twice, and labels are slow to place.
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(file, format=kind, dpi=130)
