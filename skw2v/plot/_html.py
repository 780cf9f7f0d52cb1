"""A map as one web page, which holds plotly.js, the points and our scripts."""

import html
import json
from importlib.resources import files
from itertools import compress
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.optional import import_optional
from skw2v._utils.unspaced import LETTER
from skw2v.plot import _telling_words
from skw2v.plot._colors import MISSING_COLOR, PALETTE
from skw2v.plot.clusters import ClusterLevel

#: The page runs these as one module, so each sees the names of those before it.
SCRIPTS = (
    *("points", "scatter", "views", "overlay", "search", "words"),
    *("csv", "legend", "panel", "controls", "main"),
)


class Page(str):
    """A page's source, which a notebook shows as the page itself."""

    def _repr_html_(self) -> str:
        # The frame keeps the page's scripts and styles away from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self)}" sandbox="allow-scripts allow-downloads" '
            'title="Map" style="width: 100%; height: 640px; border: 1px solid #ccc; '
            'box-sizing: border-box"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<HTML page of {len(self):,} characters>"


def make_page(display: Any, title: str) -> Page:
    """Write the page of an EmbeddingDisplay. Users' text goes into it only as JSON."""
    library = import_optional("plotly.offline").get_plotlyjs()
    # plotly 5.24.0 asks for this as it loads, which the page's policy blocks with an error.
    library = library.replace("https://unpkg.com/maplibre-gl@^4.3.2/dist/maplibre-gl.css", "")
    data = json.dumps(_data(display, title), separators=(",", ":"), ensure_ascii=False)
    folder = files("skw2v.plot") / "page"
    return Page(
        Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
            # Only a "<" can end a script element, or start a comment in one. A lone surrogate
            # has no UTF-8, and gets the escape that JSON has for it.
            data=data.replace("<", r"\u003c").encode(errors="backslashreplace").decode(),
            library=library,
            style=folder.joinpath("page.css").read_text("utf-8"),
            script="\n".join(folder.joinpath(f"{name}.js").read_text("utf-8") for name in SCRIPTS),
        )
    )


def _data(display: Any, title: str) -> dict[str, Any]:
    points, values, levels = display.embedding, display.values, display._cluster_levels()
    texts = display.labels if display.texts is None else display.texts
    has_texts = display.texts is not None or _telling_words.are_texts(texts or [])
    data = {
        "title": title,
        "legendTitle": str(display.legend_title or ""),
        "coordinates": _compact(points, points).T.tolist(),
        "labels": display.labels,
        "texts": display.texts,
        "columns": list((display.columns or {}).items()),
        "values": None if values is None else np.ma.masked_invalid(values).tolist(),
        "classes": None,
        "words": _word_settings(texts, levels) if has_texts else None,
        "plainColor": PALETTE[0],
        "missingColor": MISSING_COLOR,
        **_clusters(levels, points),
    }
    if classes := display._numbered_classes():
        data["classes"] = classes._asdict() | {"codes": classes.codes.tolist()}
    return data


def _clusters(levels: list[ClusterLevel], points: NDArray) -> dict[str, Any]:
    """Give each point one number, its part. A part's points share their cluster at every level."""
    if not levels:
        return {"clusters": []}
    assignments = np.column_stack([level.assignments for level in levels])
    of_parts, parts = np.unique(assignments, axis=0, return_inverse=True)
    clusters = [
        {
            "names": list(map(str, level.names)),
            "centres": _compact(np.asarray(level.centers), points).tolist(),
            "clusterOfPart": of_part.tolist(),
        }
        for level, of_part in zip(levels, of_parts.T, strict=True)
    ]
    return {"clusters": clusters, "parts": parts.ravel().tolist()}


def _word_settings(texts: list[str], levels: list[ClusterLevel]) -> dict[str, Any]:
    stop_words = levels[0].stop_words if levels else "english"
    tokenizer = levels[0].tokenizer if levels else None
    # A page cannot call the user's tokenizer or cut text without spaces, so it gets such tokens.
    is_sent = [bool(tokenizer or LETTER.search(text)) for text in texts]
    found = iter(_telling_words.tokenize(compress(texts, is_sent), tokenizer))
    tokens = [next(found) if each else None for each in is_sent]
    return {
        "stopWords": sorted(_telling_words.stop_list(stop_words)),
        "tokens": tokens if any(is_sent) else None,
        "markup": _telling_words.MARKUP,
        "maxTexts": _telling_words.MAX_TEXTS,
        "maxCharacters": _telling_words.MAX_CHARACTERS,
        "minRatio": _telling_words.MIN_RATIO,
    }


def _compact(places: NDArray, points: NDArray) -> NDArray:
    """Move and scale places on the map to whole numbers that WebGL's float32 holds exactly."""
    middle = np.median(points, axis=0)
    reach = np.abs(points - middle).max() or 1
    return np.rint((places - middle) / reach * 2**23).astype(np.int64)
