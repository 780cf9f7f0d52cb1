"""Telling numbers and dates from names, in a column whose cells are text."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import product

import numpy as np

#: What tables have in place of a number or a date.
GAP = re.compile(r"\s*(#?n/?a|nan|nat|null|none|-?inf(inity)?|[-–?])?\s*", re.IGNORECASE)
#: For each decimal sign. A code with a leading zero, such as 007, is no number.
NUMBERS = {
    decimal: re.compile(
        rf"[-+]?((0|[1-9][0-9]*|[1-9][0-9]{{0,2}}([{group} '’\xa0\u202f][0-9]{{3}})+)"
        rf"([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?"
    )
    for decimal, group in [(".", ","), (",", ".")]
}
UNIT = re.compile(r"\s*[$€£¥%]\s*")
ISO_DATE = re.compile(
    r"(\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)?)(?: ?(?:Z|UTC|[-+]\d\d:?\d\d))?",
    re.ASCII,
)
DAYS = (
    *("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%m-%d-%Y", "%d-%m-%Y", "%d.%m.%Y"),
    *("%Y/%m/%d", "%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%y", "%d-%b-%Y"),
)
TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def read_cells(cells: list[str], decimal: str = ".") -> tuple[str, dict[str, str]]:
    """Give the kind of a column's distinct cells, and plain forms of its numbers or dates.

    `decimal` is the sign if the cells do not tell it. A plain number is as JavaScript reads one. A
    plain date is in ISO 8601, but for a zone, which is ignored: a month's rows are those that are
    written with that month.
    """
    filled = [cell for cell in cells if not GAP.fullmatch(cell)]
    readers: list[tuple[str, Callable[[list[str]], list[str] | None]]] = [
        ("number", partial(_numbers, decimal=decimal)),
        ("date", _iso_dates),
        ("date", _local_dates),
    ]
    for kind, read in readers:
        if filled and (plain := read([cell.strip() for cell in filled])):
            return kind, dict(zip(filled, plain, strict=True))
    return "category", {}


def decimal_signs(cells: list[str]) -> str:
    """Give the decimal signs with which all the cells are numbers or gaps: none, one or ".,"."""
    bare = [_bare(cell.strip()) for cell in set(cells) if not GAP.fullmatch(cell)]
    return "".join(sign for sign, pattern in NUMBERS.items() if all(map(pattern.fullmatch, bare)))


def _bare(cell: str) -> str:
    return UNIT.sub("", cell).replace("−", "-")


def _numbers(cells: list[str], decimal: str) -> list[str] | None:
    units = {unit.strip() for cell in cells for unit in UNIT.findall(cell)}
    if len(units) > 1 or not (signs := decimal_signs(cells)):
        return None
    sign = decimal if decimal in signs else signs
    plain = dict.fromkeys(map(ord, ".,'’ \xa0\u202f")) | {ord(sign): "."}
    return [_bare(cell).translate(plain) for cell in cells]


def _iso_dates(cells: list[str]) -> list[str] | None:
    found = [ISO_DATE.fullmatch(cell) for cell in cells]
    if all(found):
        with suppress(ValueError):  # Such as the season 2019-20.
            np.array([match[1] for match in found if match], "datetime64[s]")
            return cells
    return None


def _local_dates(cells: list[str]) -> list[str] | None:
    """Read dates as a spreadsheet saves them, unless nothing tells the days from the months."""
    readings = set()
    for form in map("".join, product(DAYS, TIMES)):
        with suppress(ValueError):
            readings.add(tuple(datetime.strptime(cell, form).isoformat() for cell in cells))
    return list(readings.pop()) if len(readings) == 1 else None
