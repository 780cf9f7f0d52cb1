"""A map as one web page, which holds plotly.js, the points and our script."""

import html
import json
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.optional import import_optional
from skw2v.plot._colors import MAX_LEGEND_CLASSES, MISSING_COLOR, PALETTE, number_classes


class Page(str):
    """A page's source, which a notebook shows as the page itself."""

    def _repr_html_(self) -> str:
        # The frame keeps the page's scripts and styles away from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self)}" sandbox="allow-scripts" title="Map" '
            'style="width: 100%; height: 640px; border: 1px solid #ccc"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<HTML page of {len(self):,} characters>"


def make_page(display: Any, title: str) -> Page:
    """Write the page of an EmbeddingDisplay. Users' text goes into it only as JSON."""
    library = import_optional("plotly.offline").get_plotlyjs()
    values = display.values
    data = {
        "title": title,
        "legendTitle": str(display.legend_title or ""),
        "coordinates": _compact(display.embedding).T.tolist(),
        "labels": display.labels,
        "values": None if values is None else np.ma.masked_invalid(values).tolist(),
        "classes": None,
        "plainColor": PALETTE[0],
        "missingColor": MISSING_COLOR,
    }
    if display.classes is not None:
        names, colors, codes = number_classes(display.classes, display._class_order)
        data["classes"] = {
            "names": names,
            "colors": colors,
            "codes": codes.tolist(),
            "listed": len(names) <= MAX_LEGEND_CLASSES,
        }
    folder = files("skw2v.plot")
    return Page(
        Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
            # Only a "<" can end a script element, or start a comment in one.
            data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
            library=library,
            script=folder.joinpath("page.js").read_text("utf-8"),
        )
    )


def _compact(points: NDArray) -> NDArray:
    """Move and scale the map to whole numbers that WebGL's float32 holds exactly."""
    centred = points - np.median(points, axis=0)
    return np.rint(centred / (np.abs(centred).max() or 1) * 2**23).astype(np.int64)
