"""Reading files of analogies and of rated word pairs."""

import csv
import math
from collections.abc import Iterator

from skw2v.vectors._streams import FilePath, reading

Question = tuple[str, ...]
DELIMITERS = ("\t", ";", ",", " ")


def read_analogies(path: FilePath, encoding: str) -> dict[str, list[Question]]:
    """Give each section's questions, of four words each. With no heading, all are in ""."""
    sections: dict[str, list[Question]] = {}
    section = ""
    for number, line in _lines(path, encoding):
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
    path: FilePath, delimiter: str | None, encoding: str
) -> list[tuple[str, str, float]]:
    """Give each (word, word, rating). The first row may name the columns."""
    if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
        raise ValueError(f"delimiter must be one character or None; got {delimiter!r}.")
    pairs = []
    for number, line in _lines(path, encoding):
        # A spreadsheet quotes comments, and saves an empty row as its delimiters.
        if line.startswith('"#') or not line.strip(',;" \t'):
            continue
        choices = DELIMITERS if delimiter is None else (delimiter,)
        used = next((choice for choice in choices if len(_fields(line, choice)) == 3), choices[0])
        fields = _fields(line, used)
        rating = _rating(fields[2]) if len(fields) == 3 and all(fields) else math.nan
        if math.isfinite(rating):
            pairs.append((fields[0], fields[1], rating))
            delimiter = used
        elif pairs or not _names_columns(fields):
            parted = "a tab, semicolon, comma or space" if delimiter is None else repr(delimiter)
            raise ValueError(
                f"{path}, line {number}: expected two words and a rating, parted by {parted}; "
                f"got {line[:80]!r}. If it is a title or a comment, start it with '#'."
            )
    if not pairs:
        raise ValueError(f"{path} holds no word pairs.")
    return pairs


def _lines(path: FilePath, encoding: str) -> Iterator[tuple[int, str]]:
    """Number the lines, and leave out the blank ones and the comments."""
    with reading(path, "rt", encoding=encoding) as file:
        try:
            for number, raw in enumerate(file, 1):
                line = raw.removeprefix("\ufeff").strip(" \t\n")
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


def _rating(field: str) -> float:
    try:
        return float(field.replace(",", "."))  # Ratings are small, so a comma is a decimal one.
    except ValueError:
        return math.nan


def _names_columns(fields: list[str]) -> bool:
    """Tell "Word 1, Word 2, Score" from a first pair whose rating is missing."""
    if len(fields) != 3:
        return False
    first, second = fields[0].lower(), fields[1].lower()
    return first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "ab")
