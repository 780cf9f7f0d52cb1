"""Drawing a map on matplotlib axes. Importing this imports matplotlib."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_rgb, to_rgba_array
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from skw2v.plot._cluster_names import ClusterNames
from skw2v.plot._colors import LUMINANCE, MAX_LEGEND_CLASSES, MISSING_COLOR, PALETTE, Classes
from skw2v.plot._fonts import families_for
from skw2v.plot._labels import Labels
from skw2v.plot._placement import shorten
from skw2v.plot._telling_words import are_texts
from skw2v.plot.clusters import ClusterLevel

LEGEND_ROWS = 20
MAX_FAINTNESS = 0.4


def draw_points(
    ax: Any, points: NDArray, classes: Classes | None, values: NDArray | None, style: dict[str, Any]
) -> Any:
    """Scatter the points, the smaller and fainter the more there are, on bare axes."""
    n_points, n_dimensions = points.shape
    # In the data's order, the last class would hide the others wherever they mix.
    order = np.random.default_rng(0).permutation(n_points)
    width, height = 72 * ax.bbox.size / ax.figure.dpi
    coverage = 0.25 if n_dimensions == 2 else 0.08  # A cube's middle is a small part of the page.
    defaults: dict[str, Any] = {
        "s": np.clip(coverage * width * height / n_points, 1, 24),
        "alpha": 0.9 if n_points < 5_000 else 0.7,
        "rasterized": n_points >= 5_000,
    }
    if not {"linewidth", "lw", "edgecolor", "edgecolors", "marker"} & style.keys():
        defaults["linewidths"] = 0
    if classes is not None:
        defaults["c"] = to_rgba_array(classes.colors)[classes.codes]
    elif values is not None:
        colormap = matplotlib.colormaps.get_cmap(
            style.get("cmap", matplotlib.rcParams["image.cmap"])
        )
        style = {**style, "cmap": colormap.with_extremes(bad=MISSING_COLOR)}
        if values.dtype.kind == "M":
            values = date2num(values)
            style |= {end: date2num(style[end]) for end in ("vmin", "vmax") if style.get(end)}
        defaults |= {"c": values, "plotnonfinite": True}
    elif "c" not in style:
        defaults["color"] = PALETTE[0]
    if n_dimensions == 3:
        defaults["depthshade"] = False
        ax.computed_zorder = False
    style = defaults | style
    for name in ("c", "s", "alpha"):
        if np.shape(style.get(name, 0))[:1] == (n_points,):
            style[name] = np.asarray(style[name])[order]
    scatter = ax.scatter(*points[order].T, **style)

    # A map's coordinates mean nothing, but its distances do.
    if n_dimensions == 3:
        ax.set(xticklabels=[], yticklabels=[], zticklabels=[])
        ax.tick_params(color="none")
        ax.grid(False)
        ax.margins(0)
        ax.set_box_aspect(None, zoom=1.1)
        for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
            axis.line.set_color("0.8")
            axis.pane.set_edgecolor("0.6")
    else:
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set_color("0.8")
    ax.set_aspect("equal", adjustable="datalim")
    return scatter


def draw_legend(owner: Any, classes: Classes | None, title: str | None, **placement: Any) -> Any:
    """Put a legend on axes or a figure, if there are classes and not too many."""
    if classes is None or len(classes.names) > MAX_LEGEND_CLASSES:
        return None
    names = [shorten(name) for name in classes.names]
    families = families_for([*names, title or ""])
    legend = owner.legend(
        [Line2D([], [], color=color, marker="o", linestyle="") for color in classes.colors],
        ["-"] * len(names),  # Some versions leave out a name that starts with an underscore.
        title=title,
        ncols=-(-len(names) // LEGEND_ROWS),
        frameon=False,
        handletextpad=0.1,
        columnspacing=0.6,
        **placement,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    for text in [*legend.get_texts(), legend.get_title()]:
        text.set(parse_math=False, fontfamily=families)
    return legend


def draw_colorbar(scatter: Any, axes: Any, values: NDArray, title: str | None) -> Any:
    """Put the scale of the values beside the axes."""
    colorbar = scatter.figure.colorbar(scatter, ax=axes, shrink=0.7)
    if values.dtype.kind == "M":
        colorbar.locator = AutoDateLocator()
        colorbar.formatter = ConciseDateFormatter(colorbar.locator)
    colorbar.set_label(title or "", parse_math=False, fontfamily=families_for([title or ""]))
    colorbar.solids.set_alpha(1)
    return colorbar


def draw_labels(
    ax: Any, points: NDArray, labels: list[str], classes: Classes | None, limit: int, size: float
) -> Labels:
    """Label the points, each in a dark shade of its class's colour."""
    rows = [row for row, label in enumerate(labels) if label.strip()]
    words = [shorten(labels[row]) for row in rows]
    style: dict[str, Any] = {"fontsize": size, "fontfamily": families_for(words)}
    ink = np.tile(to_rgb(matplotlib.rcParams["text.color"]), (len(rows), 1))
    if len(points) > min(limit, len(rows)):  # Labels will lie on points that have none.
        style["path_effects"] = [withStroke(linewidth=size / 4, foreground=ax.get_facecolor())]
    elif classes is not None:
        colors = to_rgba_array(classes.colors)[classes.codes[rows], :3]
        # The nearer a colour's brightness is to the page's, the more ink it needs to be read.
        faintness = np.abs((colors - ink) @ LUMINANCE)[:, None]
        ink += (colors - ink) * MAX_FAINTNESS / np.maximum(faintness, MAX_FAINTNESS)
    return ax.add_artist(Labels(points[rows], words, ink, limit, are_texts(labels), style))


def draw_cluster_names(
    ax: Any, points: NDArray, levels: list[ClusterLevel], label_size: float
) -> ClusterNames:
    """Name the clusters, larger than the labels and on a halo that clears the points."""
    style = {
        "fontfamily": families_for(str(name) for level in levels for name in level.names),
        "path_effects": [withStroke(linewidth=label_size / 2.5, foreground=ax.get_facecolor())],
    }
    return ax.add_artist(ClusterNames(points, levels, label_size, style))
