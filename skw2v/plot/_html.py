"""A map as one web page, which holds the points, their columns and the scripts of page/."""

import html
import json
import zlib
from base64 import b64encode
from importlib.resources import files
from itertools import compress
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.unspaced import LETTER
from skw2v.plot import _telling_words
from skw2v.plot._colors import MISSING_COLOR, palette
from skw2v.plot._page_columns import Column, page_columns
from skw2v.plot.clusters import ClusterLevel

#: The page runs its scripts as one module, so each sees the names of the others. Those of LOGIC
#: never touch the document, and so run without a browser too.
LOGIC = ("data", "columns", "search", "words", "camera", "state", "csv")
VIEWS = ("elements", "scatter", "overlay", "filters", "panel", "controls", "main")
#: A column with more categories uses its colours again.
MAX_COLORS = 1_000
#: More distinct numbers or dates are compressed. Names never are, so the file can be searched.
MAX_PLAIN_CELLS = 2_000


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
    data = json.dumps(page_data(display, title), separators=(",", ":"), ensure_ascii=False)
    folder = files("skw2v.plot") / "page"
    return Page(
        Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
            # Only a "<" can end a script element, or start a comment in one. A lone surrogate
            # has no UTF-8, and gets the escape that JSON has for it.
            data=data.replace("<", r"\u003c").encode(errors="backslashreplace").decode(),
            style=folder.joinpath("page.css").read_text("utf-8"),
            script=source_of(*LOGIC, *VIEWS),
        )
    )


def source_of(*scripts: str) -> str:
    folder = files("skw2v.plot") / "page"
    return "\n".join(folder.joinpath(f"{name}.js").read_text("utf-8") for name in scripts)


def page_data(display: Any, title: str) -> dict[str, Any]:
    """Give all that the page holds of the display. page/data.js reads it."""
    points, levels, neighbors = display.embedding, display._cluster_levels(), display.neighbors
    columns, color_by = page_columns(display, levels)
    are_labels_texts = _telling_words.are_texts(display.labels or [])
    texts = display.texts or (display.labels if are_labels_texts else None)
    return {
        "title": title,
        "coordinates": _compact(points, points).T.tolist(),
        "labels": display.labels,
        "areLabelsTexts": are_labels_texts,
        "texts": display.texts,
        "columns": list(map(_stored, columns)),
        "colorBy": color_by,
        "centres": [_compact(np.asarray(level.centers), points).tolist() for level in levels],
        "neighbors": None if neighbors is None else _packed(neighbors + 1),
        "words": texts and _word_settings(texts, levels),
        "unspaced": LETTER.pattern,
        "palette": palette(min(MAX_COLORS, max([1, *(len(each.cells) for each in columns)]))),
        "missingColor": MISSING_COLOR,
    }


def _stored(column: Column) -> dict[str, Any]:
    stored = column._asdict() | {"codes": _packed(column.codes)}
    if column.kind in ("number", "date") and len(column.cells) > MAX_PLAIN_CELLS:
        text = json.dumps(
            {key: stored.pop(key) for key in ("cells", "plain")}, separators=(",", ":")
        )
        # Among digits, short matches come by chance, and cost more than they save.
        packer = zlib.compressobj(strategy=zlib.Z_FILTERED)
        stored["deflated"] = b64encode(packer.compress(text.encode()) + packer.flush()).decode()
    return stored


def _packed(numbers: NDArray) -> dict[str, Any]:
    """Write natural numbers in base 64, with the digits "?" to "~", in half the room of JSON's."""
    width = max(1, -(-int(numbers.max(initial=0)).bit_length() // 6))
    digits = numbers.reshape(-1, 1) >> 6 * np.arange(width)[::-1] & 63
    return {"width": width, "digits": (digits + ord("?")).astype(np.uint8).tobytes().decode()}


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
    """Move and scale places on the map to whole numbers of at most seven digits."""
    middle = np.median(points, axis=0)
    reach = np.abs(points - middle).max() or 1
    return np.rint((places - middle) / reach * 2**23).astype(np.int64)
