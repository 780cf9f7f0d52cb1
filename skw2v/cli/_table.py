"""A table in any format, and choosing its columns by flags."""

import argparse
from collections.abc import Callable, Collection
from typing import Any, NamedTuple
from unicodedata import normalize

from skw2v._utils.validation import short_repr

SAMPLE_ROWS = 200


class Table(NamedTuple):
    """A table whose first rows have been seen."""

    names: list[str]  # One for each column; empty where it has none.
    samples: list[list[str]]  # The first cells of each column that are not empty.
    #: From the columns of numbers and their decimal sign, a DataFrame whose other columns are text.
    #: Its index is the rows' numbers in the file, and a cell that is empty is missing.
    read: Callable[[Collection[int], str], Any]
    delimiter: str | None = None  # None where numbers are stored as numbers.
    header_row: int = 0

    def find(self, name: str) -> int:
        """Give the position of a column that a flag names or numbers."""
        found = [column for column, each in enumerate(self.names) if each == clean(name)]
        found = found or [n for n, each in enumerate(self.names) if is_named(each, name)]
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}. Give one's number, from 1.")
        if found or (name.isdecimal() and 1 <= int(name) <= len(self.names)):
            return found[0] if found else int(name) - 1
        names = ", ".join(map(short_repr, self.names[:10])) + ", ..." * (len(self.names) > 10)
        advice = " If the table starts lower, pass --skip-rows." * bool(self.delimiter)
        raise ValueError(f"it has no column {name!r}. Its columns are {names}.{advice}")

    def title(self, column: int) -> str:
        return f"column {short_repr(self.names[column] or column + 1)}"

    def kept(self, options: argparse.Namespace) -> list[int]:
        """Give the columns that --ignore-column leaves."""
        return sorted(set(range(len(self.names))) - set(map(self.find, options.ignore_column)))

    def label(self, options: argparse.Namespace) -> int | None:
        """Give the column of --label-column, or else the one named label."""
        if options.label_column is not None:
            return self.find(options.label_column)
        return next((n for n in self.kept(options) if self.names[n].lower() == "label"), None)


def n_cells_used(row: list[str]) -> int:
    """Count a row's cells up to the last that is not blank."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def is_named(cell: str, name: str) -> bool:
    return cell.casefold() == clean(name).casefold()


def clean(cell: str) -> str:
    """Spell alike the texts that look alike: macOS stores an accent apart from its letter."""
    return normalize("NFC", cell.strip())
