"""Reading files of analogies and of rated word pairs."""

import csv
import math
from collections.abc import Iterator, Sequence
from functools import partial

from skw2v._utils.compression import FilePath, open_to_read
from skw2v._utils.validation import check_integer, short_repr

Question = tuple[str, ...]
DELIMITERS = ("\t", ";", ",", " ")
PADDING = '\t;, "'  # What a spreadsheet puts around a row's cells.
MAX_LINE_LENGTH = 100_000


def read_analogies(
    path: FilePath, encoding: str, columns: Sequence[int] | None = None
) -> dict[str, list[Question]]:
    """Give each section's questions, of four words each. With no heading, all are in ""."""
    _check_columns(columns, 4)
    sections: dict[str, list[Question]] = {}
    section = ""
    for number, line in _lines(path, encoding):
        words, bare = _words(line), line.strip(PADDING)
        if bare.startswith(":") and (bare[1:2] in PADDING or len(words) == 1):
            if not section and sections:  # A title of four words would pass for a question.
                raise ValueError(
                    f"{path}, line {number}: this heading follows "
                    f"{short_repr(' '.join(sections[''][0]))}, which has none. "
                    "Give that line a heading, or start it with '#'."
                )
            section = bare[1:].strip(PADDING)
        elif _is_only_an_index(line, columns):
            continue
        elif len(words := _pick(line, columns) if columns else words) == 4:
            if sections or section or not (words[0][:-1] and _names_columns(*words[:3])):
                sections.setdefault(section, []).append(words)
        else:
            where = f" in columns {tuple(columns)}" if columns else ""
            is_wide = not columns and len(_cut(line, DELIMITERS, 5)[1]) > 4
            advice = " If there are more columns, pass columns= to say which to read." * is_wide
            raise ValueError(
                f"{path}, line {number}: expected four words{where}, or a heading like "
                f"': capitals'; got {line[:80]!r}.{advice}"
            )
    if not sections:
        raise ValueError(f"{path} holds no analogies.")
    return sections


def read_pairs(
    path: FilePath, delimiter: str | None, encoding: str, columns: Sequence[int] | None = None
) -> list[tuple[str, str, float]]:
    """Give each (word, word, rating). The first row may name the columns."""
    if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
        raise ValueError(f"delimiter must be one character or None; got {short_repr(delimiter)}.")
    _check_columns(columns, 3)
    needed = 3 if columns is None else max(columns) + 1
    pairs = []
    for number, line in _lines(path, encoding):
        line = line if columns else line.lstrip("\t ")  # An index column's heading may be empty.
        if _is_only_an_index(line.rstrip(delimiter), columns):
            continue
        used, fields = _cut(line, delimiter or DELIMITERS, needed)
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
            f"{line[:80]!r}, separated by {used!r}. If it is a title or a comment, start it "
            "with '#'."
        )
    if not pairs:
        raise ValueError(f"{path} holds no word pairs.")
    return pairs


def _check_columns(columns: Sequence[int] | None, count: int) -> None:
    if columns is None:
        return
    if not (isinstance(columns, tuple | list) and len(columns) == len(set(columns)) == count):
        raise ValueError(
            f"columns must be {'three' if count == 3 else 'four'} distinct integers, or None; "
            f"got {short_repr(columns)}."
        )
    for column in columns:
        check_integer("Each of columns", column, 0)


def _lines(path: FilePath, encoding: str) -> Iterator[tuple[int, str]]:
    """Number the lines, and leave out the blank ones and the comments."""
    with open_to_read(path, "rt", encoding=encoding) as file:
        try:
            for number, raw in enumerate(iter(partial(file.readline, MAX_LINE_LENGTH + 1), ""), 1):
                if "\0" in raw:  # UTF-16 without its mark can be valid UTF-8.
                    raise UnicodeError(f"line {number} holds a NUL")
                if len(raw) > MAX_LINE_LENGTH:
                    raise ValueError(
                        f"{path}, line {number}: it is longer than the limit of "
                        f"{MAX_LINE_LENGTH:,} characters."
                    )
                line = raw.removeprefix("\ufeff").rstrip(" \t\n").lstrip(" ")
                # A spreadsheet quotes comments, and saves an empty row as its delimiters.
                if line.strip(PADDING) and not line.lstrip("\t").startswith(("#", '"#')):
                    yield number, line
        except UnicodeError as error:
            raise ValueError(f"{path} is not {encoding} text ({error}); pass encoding=.") from None


def _is_only_an_index(line: str, columns: Sequence[int] | None) -> bool:
    """Tell an empty row of a data frame, which is saved with its number: "353,,,"."""
    return bool(columns and 0 not in columns and line.rstrip(PADDING).lstrip('"').isdecimal())


def _cut(line: str, delimiters: Sequence[str], needed: int) -> tuple[str, list[str]]:
    """Split at the first delimiter that gives enough fields, or else at the one that gives most."""
    cuts = {choice: _fields(line, choice) for choice in delimiters}
    return max(cuts.items(), key=lambda cut: min(len(cut[1]), needed))


def _pick(line: str, columns: Sequence[int]) -> Question:
    """Give the chosen fields, without those that are empty or absent."""
    fields = _cut(line, DELIMITERS, max(columns) + 1)[1]
    return tuple(fields[column] for column in columns if column < len(fields) and fields[column])


def _words(line: str) -> Question:
    """Split a question at its blanks, or as a spreadsheet separates and quotes four cells."""
    line = line.replace("\t", " ").lstrip(" ")
    for delimiter in ";,":
        cells = _fields(line, delimiter) if delimiter in line else []
        if len(cells) == 4 and all(cell and " " not in cell for cell in cells):
            return tuple(cells)
    return tuple(filter(None, _fields(line, " ") if '"' in line else line.split(" ")))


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


def _names_columns(*cells: str) -> bool:
    """Tell names such as "Word 1, Word 2" and "word_a, word_b" from words."""
    stems = {cell[:-1].lower() for cell in cells}
    ends = "".join(cell[-1:].lower() for cell in cells)
    return len(stems) == 1 and ends in ("123"[: len(cells)], "abc"[: len(cells)])
