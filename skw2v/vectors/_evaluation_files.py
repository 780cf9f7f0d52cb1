"""Reading files of analogies and of rated word pairs."""

import csv
import math
from collections.abc import Iterator, Sequence

from skw2v._runtime.validation import check_integer
from skw2v.vectors._streams import FilePath, reading

Question = tuple[str, ...]
DELIMITERS = ("\t", ";", ",", " ")


def read_analogies(path: FilePath, encoding: str) -> dict[str, list[Question]]:
    """Give each section's questions, of four words each. With no heading, all are in ""."""
    sections: dict[str, list[Question]] = {}
    section = ""
    for number, line in _lines(path, encoding):
        line = line.lstrip("\t ")
        words = tuple(filter(None, line.replace("\t", " ").split(" ")))
        if words[0] == ":" or (line.startswith(":") and len(words) == 1):
            if not section and sections:  # A title of four words would pass for a question.
                raise ValueError(
                    f"{path}, line {number}: this heading follows {' '.join(sections[''][0])!r}, "
                    "which has none. Give that line a heading, or start it with '#'."
                )
            section = line[1:].strip()
        elif len(words) == 4:
            sections.setdefault(section, []).append(words)
        else:
            raise ValueError(
                f"{path}, line {number}: expected four words parted by spaces, or a heading like "
                f"': capitals'; got {line[:80]!r}."
            )
    if not sections:
        raise ValueError(f"{path} holds no analogies.")
    return sections


def read_pairs(
    path: FilePath, delimiter: str | None, encoding: str, columns: Sequence[int] | None = None
) -> list[tuple[str, str, float]]:
    """Give each (word, word, rating). The first row may name the columns."""
    _check_layout(delimiter, columns)
    needed = 3 if columns is None else max(columns) + 1
    pairs = []
    for number, line in _lines(path, encoding):
        # A spreadsheet quotes comments, and saves an empty row as its delimiters.
        if line.startswith('"#') or not line.strip(',;" \t'):
            continue
        line = line if columns else line.lstrip("\t ")  # An index column's heading may be empty.
        # The first delimiter that gives enough fields wins, or else the one that gives the most.
        cuts = {choice: _fields(line, choice) for choice in delimiter or DELIMITERS}
        used, fields = max(cuts.items(), key=lambda cut: min(len(cut[1]), needed))
        if len(fields) < needed or (columns is None and len(fields) > 3):
            cause = f"it has {len(fields)} field(s)"
            if len(fields) > needed:
                cause += "; pass columns= to say which to read"
        else:
            first, second, rating = (fields[column] for column in columns or range(3))
            if first and second and math.isfinite(_rating(rating)):
                pairs.append((first, second, _rating(rating)))
                delimiter = used
                continue
            if not pairs and _names_columns(first, second):
                continue
            cause = f"{rating[:40]!r} is not a number" if first and second else "a word is missing"
        raise ValueError(
            f"{path}, line {number}: expected two words and a rating, but {cause}. The line is "
            f"{line[:80]!r}, parted by {used!r}. If it is a title or a comment, start it with '#'."
        )
    if not pairs:
        raise ValueError(f"{path} holds no word pairs.")
    return pairs


def _check_layout(delimiter: str | None, columns: Sequence[int] | None) -> None:
    if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
        raise ValueError(f"delimiter must be one character or None; got {delimiter!r}.")
    if columns is None:
        return
    if not (isinstance(columns, tuple | list) and len(columns) == len(set(columns)) == 3):
        raise ValueError(f"columns must be three distinct integers, or None; got {columns!r}.")
    for column in columns:
        check_integer("Each of columns", column, 0)


def _lines(path: FilePath, encoding: str) -> Iterator[tuple[int, str]]:
    """Number the lines, and leave out the blank ones and the comments."""
    with reading(path, "rt", encoding=encoding) as file:
        try:
            for number, raw in enumerate(file, 1):
                line = raw.removeprefix("\ufeff").rstrip(" \t\n").lstrip(" ")
                if line and not line.lstrip("\t").startswith("#"):
                    yield number, line
        except UnicodeError as error:
            raise ValueError(f"{path} is not {encoding} text ({error}); pass encoding=.") from None


def _fields(line: str, delimiter: str) -> list[str]:
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # Then a quotation mark is part of a word.
        fields = line.split(delimiter)
    fields = [field.strip(" ") for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _rating(field: str) -> float:
    try:
        return float(field.replace(",", "."))  # Ratings are small, so a comma is a decimal one.
    except ValueError:
        return math.nan


def _names_columns(first: str, second: str) -> bool:
    """Tell "Word 1, Word 2, Score" from a first pair whose rating is missing."""
    first, second = first.lower(), second.lower()
    return first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "ab")
