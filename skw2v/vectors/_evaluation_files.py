"""Reading files of analogies and of rated word pairs."""

import csv
import math
import re
from collections.abc import Iterator

from skw2v.vectors._streams import FilePath, reading

Question = tuple[str, ...]
DELIMITERS = ("\t", ";", ",", " ")


def read_analogies(path: FilePath, encoding: str) -> dict[str, list[Question]]:
    """Give each section's questions, of four words each. Those before any heading are in ""."""
    sections: dict[str, list[Question]] = {}
    section = ""
    for number, line in _lines(path, encoding):
        words = tuple(re.split("[ \t]+", line))
        if words[0] == ":" or (line.startswith(":") and len(words) == 1):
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
    path: FilePath, delimiter: str | None, encoding: str
) -> list[tuple[str, str, float]]:
    """Give each (word, word, rating). The first row may name the columns."""
    if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
        raise ValueError(f"delimiter must be one character or None; got {delimiter!r}.")
    pairs = []
    may_be_header = True
    for number, line in _lines(path, encoding):
        # A spreadsheet quotes comments, and saves an empty row as its delimiters.
        if line.startswith('"#') or not line.strip(',;" \t'):
            continue
        delimiter = delimiter or next((d for d in DELIMITERS if len(_fields(line, d)) == 3), None)
        fields = _fields(line, delimiter or "\t")
        rating = _rating(fields[2]) if len(fields) == 3 and all(fields) else None
        if rating is not None and math.isfinite(rating):
            pairs.append((fields[0], fields[1], rating))
        elif not (may_be_header and rating is None and len(fields) == 3 and _is_name(fields[2])):
            parted = "a tab, semicolon, comma or space" if delimiter is None else repr(delimiter)
            raise ValueError(
                f"{path}, line {number}: expected two words and a rating, parted by {parted}; "
                f"got {line[:80]!r}. A comment must start with '#'."
            )
        may_be_header = False
    if not pairs:
        raise ValueError(f"{path} holds no word pairs.")
    return pairs


def _lines(path: FilePath, encoding: str) -> Iterator[tuple[int, str]]:
    """Number the lines, and leave out the blank ones and the comments."""
    with reading(path, "rt", encoding=encoding) as file:
        try:
            for number, raw in enumerate(file, 1):
                line = raw.strip(" \t\n")
                if line and not line.startswith("#"):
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


def _rating(field: str) -> float | None:
    try:
        return float(field.replace(",", "."))  # Ratings are small, so a comma is a decimal one.
    except ValueError:
        return None


def _is_name(field: str) -> bool:
    return field[:1].isalpha()
