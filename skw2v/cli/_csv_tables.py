"""Finding the arguments with which pandas reads a delimited table."""

import argparse
import csv
import io
import re
import warnings
from collections.abc import Collection
from itertools import islice
from statistics import multimode
from typing import IO, Any

from skw2v._utils.optional import import_optional
from skw2v.cli._csv_quoting import IN_QUOTES, check_rows, quotes_fit
from skw2v.cli._table import SAMPLE_ROWS, Table, clean, is_named, n_cells_used

DELIMITERS = "\t;|, "  # A comma may be a decimal sign, and a space may be anything.
#: For tables aligned by eye: a run of these signs, and the one delimiter that it stands for.
RUNS = {"\t+": ("\t+", "\t"), r"\s+": ("[ \t]+", " ")}
GROUPED_NUMBER = re.compile(r"[-+−]?\d{1,3}( \d{3})*(\.\d*)?")
MAX_CELL_LENGTH = 1 << 28


def open_csv(file: IO[str], options: argparse.Namespace) -> Table:
    pandas, delimiter = import_optional("pandas"), options.delimiter
    if delimiter in RUNS:
        run, delimiter = RUNS[delimiter]
        file = io.StringIO(re.sub(run, delimiter, file.read()), newline="")
    dialect: dict[str, Any] = {
        "skipinitialspace": True,
        "quoting": csv.QUOTE_NONE if options.no_quoting else csv.QUOTE_MINIMAL,
    }
    csv.field_size_limit(MAX_CELL_LENGTH)
    lines = list(islice(file, options.skip_rows + SAMPLE_ROWS))
    if any("\0" in line for line in lines):
        raise UnicodeError("it holds NUL characters")
    heads = {sign: _head(lines, sign, dialect, options) for sign in delimiter or DELIMITERS}
    lines = lines[options.skip_rows :]
    delimiter = delimiter or _choose_delimiter(heads, lines, options.text_column)
    dialect["delimiter"] = delimiter
    n_above, rows = heads[delimiter]
    if not rows:
        raise ValueError("there is no table in it.")
    width, n_footer = max(map(len, rows)), options.skip_footer or 0
    if delimiter == " ":  # A space at the end of a line starts no cell.
        rows = [row[: n_cells_used(row)] for row in rows]
    names = [""] * len(rows[0])
    if not options.no_header:
        names, n_above = rows.pop(0), n_above + 1
        if _has_row_names(names, [row for row in rows if any(row)], lines, options.text_column):
            names = ["", *names]
    if options.text_column:
        width = check_rows(file, dialect, n_above, names, n_footer)
    elif 0 < (n_named := n_cells_used(names)) < max(map(n_cells_used, rows), default=0):
        warnings.warn(f"Row {n_above} names only {n_named} of the columns.", stacklevel=2)

    def read(numeric: Collection[int], decimal: str) -> Any:
        file.seek(0)
        try:
            frame = pandas.read_csv(
                file,
                **dialect,
                decimal=decimal,
                header=None,
                names=range(width),
                skiprows=n_above,
                dtype=dict.fromkeys(set(range(width)) - set(numeric), str),
                skip_blank_lines=False,
                keep_default_na=False,  # "NA" and "null" are labels like any other.
                na_values=[""],
                low_memory=False,
            )
        except pandas.errors.ParserError as error:
            raise ValueError(f"{str(error).split('error: ')[-1].strip()}. {IN_QUOTES}") from error
        frame.index += n_above + 1
        return frame.dropna(how="all").iloc[: -n_footer or None]

    samples = [[row[n] for row in rows if any(row[n : n + 1])] for n in range(width)]
    return Table(names + [""] * (width - len(names)), samples, read, delimiter, n_above)


def _head(
    lines: list[str], delimiter: str, dialect: dict[str, Any], options: argparse.Namespace
) -> tuple[int, list[list[str]]]:
    """Give the number of rows above the table, and its first rows."""
    rows = [list(map(clean, row)) for row in csv.reader(lines, delimiter=delimiter, **dialect)]
    first = options.skip_rows
    if not options.no_header:  # Without a header, nothing tells a title from data.
        n_filled, fewest = [sum(map(bool, row)) for row in rows], min(2, _usual_width(rows[first:]))
        # A title or a note fills one cell, but so may the header of a column of documents.
        wide = next((n for n in range(first, len(rows)) if n_filled[n] > 1), len(rows))
        named = [
            n for n in range(first, len(rows)) if n <= wide and _names(rows[n], options.text_column)
        ]
        # pandas leaves the cell above its index empty.
        counts = [sum(map(bool, row[1:])) + 1 if any(row) else 0 for row in rows]
        counts = counts if options.text_column else n_filled
        usual = next((n for n in range(first, len(rows)) if counts[n] >= fewest), first)
        first = max(named, key=n_filled.__getitem__, default=usual)
    return first, rows[first:] if any(map(any, rows[first:])) else []


def _names(row: list[str], texts: list[str]) -> bool:
    return any(is_named(cell, name) for cell in row for name in texts if not name.isdecimal())


def _usual_width(rows: list[list[str]]) -> int:
    return max(multimode(sum(map(bool, row)) for row in rows if any(row)), default=0)


def _choose_delimiter(
    heads: dict[str, tuple[int, list[list[str]]]], lines: list[str], texts: list[str]
) -> str:
    if not texts:
        sign = next((sign for sign in heads if _usual_width(heads[sign][1]) > 1), ",")
        rows = filter(any, heads[","][1][1:]) if sign == " " else [[""]]
        return "," if all(GROUPED_NUMBER.fullmatch(row[0]) for row in rows) else sign

    def fit(sign: str) -> tuple[bool | float, ...]:  # Prose holds every sign, but not evenly.
        rows = [row for row in heads[sign][1] if any(row)] or [[]]
        share = sum(len(row) == len(rows[0]) for row in rows) / len(rows)
        is_even = len(rows[0]) > 1 and share > 0.9
        return _names(rows[0], texts), is_even, quotes_fit(lines, sign), share

    # Spaces divide prose only as R writes it, with every text in quotes.
    return max(DELIMITERS if "".join(lines[:1])[:1] == '"' else DELIMITERS.strip(" "), key=fit)


def _has_row_names(
    names: list[str], rows: list[list[str]], lines: list[str], texts: list[str]
) -> bool:
    """R names every column but the first, which holds the rows' names."""
    longer = [row for row in rows if len(row) == len(names) + 1]
    # A row may just end in a delimiter.
    if 2 * len(longer) <= len(rows) or not any(any(row[len(names) :]) for row in rows):
        return False
    firsts = [row[0] for row in rows]
    are_distinct = len(set(firsts)) == len(firsts)
    line = next((line for line in lines if line.startswith(f'"{longer[0][0]}"')), None)
    if texts:  # A delimiter in most texts, outside quotes, looks the same.
        fits = are_distinct and (bool(line) or len(longer) == len(rows))
        if fits and not line:
            warnings.warn(
                "The header has one cell fewer than the rows, so column 1 is taken for the rows' "
                f"names. {IN_QUOTES}",
                stacklevel=2,
            )
        return fits
    if are_distinct and line and line.count('"') < 2 * len(longer[0]):  # R quotes no numbers.
        return True
    are_numbers = all(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell) for cell in firsts)
    return not are_numbers or (are_distinct and "".join(firsts).isdecimal())
