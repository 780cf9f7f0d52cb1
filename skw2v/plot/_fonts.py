"""Choosing fonts that can draw the user's words. Importing this imports matplotlib."""

import warnings
from collections.abc import Iterable

import matplotlib
from matplotlib import font_manager


def families_for(texts: Iterable[str]) -> list[str]:
    """List matplotlib's font families, then installed ones for the characters that those lack."""
    families = list(matplotlib.rcParams["font.family"])
    lacking = {ord(letter) for letter in set("".join(texts)) if letter.isprintable()}
    for family in families:
        lacking -= _characters(font_manager.findfont(font_manager.FontProperties(family=[family])))
    regular = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        # Last Resort claims every character, and draws each as a box.
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    }
    for name in sorted(regular, key=lambda name: ("Sans" not in name, name)):
        if lacking and (found := lacking & _characters(regular[name])):
            families.append(name)
            lacking -= found
    if lacking:
        examples = " ".join(map(chr, sorted(lacking)[:5]))
        warnings.warn(
            f"matplotlib knows no font with {len(lacking)} of the characters to draw, such as "
            f"{examples}. Install one (the Noto fonts have most scripts) and delete the font list "
            f"in {matplotlib.get_cachedir()}, or write the map as HTML.",
            stacklevel=2,
        )
    return families


def _characters(path: str) -> set[int]:
    try:
        return set(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # matplotlib's list outlives fonts that are removed.
        return set()
