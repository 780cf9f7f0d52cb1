"""Finding the rows of prose that pandas would cut or join without a word."""

import csv
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from skw2v.cli._table import n_cells_used

IN_QUOTES = (
    "A cell that holds the delimiter must be in quotes; if the delimiter is another, pass "
    r"--delimiter, such as '\t+' for runs of tabs."
)
ESCAPED = r'Within quotes, a mark must be written "" and not \": in R, save with qmethod="double".'


class _Row(NamedTuple):
    number: int
    n_cells: int
    n_used: int
    holds_rows: bool


def check_rows(
    file: IO[str], dialect: dict[str, Any], n_above: int, names: list[str], n_footer: int
) -> int:
    """Refuse or warn of rows that don't fit the header. Give the most cells in a row."""
    everything = list(_rows(file, dialect))
    rows = [row for row in everything[n_above:] if row.n_used][: -n_footer or None]
    for row in rows:
        if row.n_used > len(names):
            raise ValueError(
                f"row {row.number} has {row.n_cells} cells, not {len(names)}. {IN_QUOTES}"
            )
    n_named = n_cells_used(names) or len(names)
    if short := [row.number for row in rows if row.n_cells < n_named]:
        warnings.warn(
            f"{len(short):,} row(s) have fewer than {n_named} cells, the first being row "
            f"{short[0]}. A text that holds a line break must be in quotes; to leave out notes at "
            "the end, pass --skip-footer.",
            stacklevel=2,
        )
    if dialect["delimiter"] == "\t" and (joined := [row.number for row in rows if row.holds_rows]):
        warnings.warn(
            f"A cell in row {joined[0]} holds line breaks and tabs. If a quotation mark has joined "
            "several rows, pass --no-quoting.",
            stacklevel=2,
        )
    return max(row.n_cells for row in everything)


def quotes_fit(lines: list[str], delimiter: str) -> bool:
    """Tell whether each quoted cell ends at this delimiter. The last line may end within one."""
    reader = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        list(reader)
    return reader.line_num > len(lines)


def _rows(file: IO[str], dialect: dict[str, Any]) -> Iterator[_Row]:
    file.seek(0)
    number = 0
    try:
        for number, cells in enumerate(csv.reader(file, strict=True, **dialect), 1):
            text = "".join(cells)
            if "\0" in text:
                raise ValueError(f"row {number} holds a NUL character. Remove it.")
            yield _Row(number, len(cells), n_cells_used(cells), "\t" in text and "\n" in text)
    except csv.Error as error:
        file.seek(0)
        escaped = any('\\"' in line for line in file)
        raise ValueError(
            f"row {number + 1} has a quotation mark that does not enclose its cell ({error}). "
            "If such marks are just part of the texts, pass --no-quoting."
            + (f" {ESCAPED}" if escaped else "")
        ) from error
