"""A table in any format, and choosing its columns by flags."""

import argparse
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from skw2v._utils.unspaced import count_words
from skw2v._utils.validation import short_repr

SAMPLE_ROWS = 200
#: A price, a percentage, a date or a number with its unit: no number to map, but no name either.
NUMBER_LIKE = re.compile(r"\W*\d|(true|false)\Z", re.IGNORECASE)


class Rows(NamedTuple):
    """Rows of numbers to map, and what is shown with them."""

    numbers: Any
    labels: list[str] | None = None
    columns: dict[str, list[str]] | None = None
    held: Sequence[str] = ()  # The names of a table's columns that a page would hold,
    left_out: Sequence[str] = ()  # and of the others.
    decimal: str = "."  # The sign in `columns`, where 1.234 may be read in two ways.


class Table(NamedTuple):
    """A table whose first rows have been seen."""

    names: list[str]  # One for each column; empty where it has none.
    samples: list[list[str]]  # The first cells of each column that are not empty.
    #: From the columns of numbers and their decimal sign, a DataFrame whose other columns are text.
    #: Its index is the rows' numbers in the file, and a cell that is empty is missing.
    read: Callable[[Collection[int], str], Any]
    delimiter: str | None = None  # None where numbers are stored as numbers.
    header_row: int = 0  # 0 where the format names the columns.

    def find(self, name: str) -> int:
        """Give the position of a column that a flag names or numbers."""
        found = [column for column, each in enumerate(self.names) if each == clean(name)]
        found = found or [n for n, each in enumerate(self.names) if is_named(each, name)]
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}. Give one's number, from 1.")
        if found or (name.isdecimal() and 1 <= int(name) <= len(self.names)):
            return found[0] if found else int(name) - 1
        names = ", ".join(map(short_repr, self.names[:10])) + ", ..." * (len(self.names) > 10)
        advice = (
            " If the table starts lower, pass --skip-rows; if it is split wrongly, --delimiter."
        )
        raise ValueError(
            f"it has no column {name!r}. Its columns are {names}." + advice * bool(self.delimiter)
        )

    def title(self, column: int) -> str:
        return f"column {short_repr(self.names[column] or column + 1)}"

    def kept(self, options: argparse.Namespace) -> list[int]:
        """Give the columns that --ignore-column leaves."""
        return sorted(set(range(len(self.names))) - set(map(self.find, options.ignore_column)))

    def shown(self, options: argparse.Namespace) -> list[int]:
        """Give the columns that a page is asked to hold."""
        everything = self.kept(options) if options.show_all_columns else []
        return sorted({*everything, *map(self.find, options.show_column)})

    def texts(self, frame: Any, columns: Collection[int]) -> dict[int, list[str]]:
        """Give the cells of some columns, but of none that has neither a name nor a cell."""
        used = [n for n in sorted(columns) if self.names[n] or frame[n].notna().any()]
        return {n: [cell.strip() for cell in frame[n].fillna("").tolist()] for n in used}

    def unique_names(self) -> list[str]:
        names: dict[str, None] = {}
        for number, name in enumerate(self.names, 1):
            names[unused_name(name or f"column {number}", names)] = None
        return list(names)

    def others(self, columns: Collection[int | None]) -> list[str]:
        """Name the columns that are not among these."""
        names = enumerate(self.unique_names())
        return [
            name for n, name in names if n not in columns and (self.names[n] or self.samples[n])
        ]

    def label(self, options: argparse.Namespace) -> int | None:
        """Give the column of --label-column, or else the one named label."""
        if options.label_column is not None:
            return self.find(options.label_column)
        return next((n for n in self.kept(options) if self.names[n].lower() == "label"), None)


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def is_text(cells: list[str]) -> bool:
    """Tell a column of names from one of numbers with a few stray entries."""
    return 2 * sum(not NUMBER_LIKE.match(cell) for cell in cells) > len(cells)


def are_sentences(cells: list[str]) -> bool:
    return 2 * sum(count_words(cell) > 5 for cell in set(cells)) > len(cells)


def is_name(cell: str) -> bool:
    """Tell whether a cell is more like a column's name than like a document."""
    return len(cell.split()) <= 2 and len(cell) <= 30


def n_cells_used(row: list[str]) -> int:
    """Count a row's cells up to the last that is not blank."""
    n_used = len(row)
    while n_used and not row[n_used - 1].strip():
        n_used -= 1
    return n_used


def is_named(cell: str, name: str) -> bool:
    return cell.casefold() == clean(name).casefold()


def clean(cell: str) -> str:
    """Spell alike the texts that look alike: macOS stores an accent apart from its letter."""
    return normalize("NFC", cell.strip())
