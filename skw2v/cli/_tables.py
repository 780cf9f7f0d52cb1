"""Choosing a table's columns of numbers and its labels, and saying what is wrong with them."""

import argparse
import re
import warnings
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.optional import import_optional
from skw2v._utils.validation import short_repr
from skw2v.cli._csv_tables import RUNS
from skw2v.cli._options import add_columns
from skw2v.cli._shown_numbers import shown_decimal
from skw2v.cli._table import Rows, Table, are_sentences, clean, is_text

#: For each decimal sign, a number written with it, perhaps with its thousands grouped.
NOTATIONS = {
    decimal: re.compile(
        rf"[-+−]?(([1-9][0-9]{{0,2}}([{group} '’\xa0\u202f][0-9]{{3}})+|[0-9]+)(\{decimal}[0-9]*)?"
        rf"|\{decimal}[0-9]+)([eE][-+]?[0-9]+)?"
    )
    for decimal, group in [(".", ","), (",", ".")]
}
BOOLEANS = {"false": "0", "true": "1"}
SIGN = re.compile("[.,]")
WHOLE = re.compile("[-+−]?[0-9]{1,3}")
TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|mean|average)\W*", re.IGNORECASE)
SAMPLE_CELLS = 5_000
MAX_FOOTER_ROWS = 5
MIN_ROWS_FOR_WARNINGS = 10
MAX_SHARE_OF_VARIANCE = 0.9
AS_DOCUMENTS = "To map a column of documents, pass --text-column."


def add_options(parser: Any) -> None:
    parser.add_argument(
        "--label-column",
        metavar="NAME",
        help="the column that labels the rows, by name or by number from 1 (default: the one "
        "named label, or among numbers the only one of text)",
    )
    add_columns(parser, "--ignore-column", "a column to leave out; may be repeated")
    shown = "a column for the page to colour and filter by, which is not mapped; may be repeated"
    add_columns(parser, "--show-column", shown)
    parser.add_argument(
        "--show-all-columns",
        action="store_true",
        help="the page holds every column that is not ignored",
    )
    parser.add_argument(
        "--embedding-column",
        metavar="NAME",
        help="map the lists of numbers in this column (default: the only such column, if any)",
    )
    parser.add_argument("--sheet", metavar="NAME", help="of a workbook (default: the first)")
    add_cell_options(parser)
    parser.add_argument(
        "--decimal",
        choices=list(NOTATIONS),
        metavar="SIGN",
        help="the decimal sign, . or , (default: whichever the numbers show)",
    )
    parser.add_argument(
        "--skip-rows", type=int, default=0, metavar="N", help="rows to pass over above the table"
    )
    parser.add_argument(
        "--skip-footer", type=int, metavar="N", help="rows to leave out at the table's end"
    )


def add_cell_options(parser: Any) -> None:
    """Add the flags that a list of edges has too."""
    parser.add_argument(
        "--delimiter",
        type=_delimiter,
        metavar="SIGN",
        help=r"between cells (default: the first of \t ; | , and space that divides the rows); "
        r"\t+ is a run of tabs, and \s+ one of spaces and tabs; with it, map reads a file of any "
        "name as a table",
    )
    parser.add_argument(
        "--no-quoting", action="store_true", help="quotation marks are part of the cells' text"
    )
    parser.add_argument(
        "--header", action="store_true", help="the first row is names, though they are numbers"
    )


def read_numbers(table: Table, options: argparse.Namespace) -> Rows:
    """Give the table's numbers, with its labels if it has any, and the columns for a page."""
    label, numeric = _choose_columns(table, options)
    decimal = options.decimal or _find_decimal(table, numeric, options.format)
    names = [table.names[column] for column in numeric if table.names[column]]
    is_unsure = names and table.delimiter and not options.header
    if is_unsure and all(NOTATIONS[decimal].fullmatch(BOOLEANS.get(n.lower(), n)) for n in names):
        raise ValueError(
            f"row {table.header_row} holds numbers where the columns' names should be. Pass "
            "--no-header if it is data, or --header if they are names."
        )
    frame = table.read(numeric, decimal)
    numeric = [n for n in numeric if table.samples[n] or frame[n].notna().any()]
    if not numeric:
        besides = " but those of --show-column, which are not mapped" * bool(options.show_column)
        raise ValueError(
            f"there are no numbers in it{besides}. {AS_DOCUMENTS} If its cells are not split, pass "
            "--delimiter."
        )
    rows = np.column_stack([_numbers(table, frame[n], decimal, label) for n in numeric])
    labels = None if label is None else list(map(clean, frame[label].fillna("").tolist()))
    if table.delimiter and options.skip_footer is None and _ends_in_totals(rows, labels):
        raise ValueError(
            f"row {frame.index[-1]} looks like totals. Pass --skip-footer 1 to leave it out, "
            "or --skip-footer 0 to map it."
        )
    if len(rows) >= MIN_ROWS_FOR_WARNINGS:
        _warn_of_dominant_columns(rows, list(map(table.title, numeric)), options.standardize)
    if label is not None and are_sentences(table.samples[label]) and not options.label_column:
        warnings.warn(
            f"The texts in {table.title(label)} only label the rows. {AS_DOCUMENTS}", stacklevel=2
        )
    shown, titles = set(table.shown(options)) - {label}, table.unique_names()
    if shown & set(numeric):  # A page shows numbers as they were written.
        frame = table.read(set(numeric) - shown, decimal)
    cells = table.texts(frame, shown)
    columns = {titles[n]: column for n, column in cells.items()}
    held = [titles[n] for n in [label] if n is not None] + list(columns)
    ignored = map(table.find, options.ignore_column)
    left_out = table.others({label, *shown, *ignored})
    return Rows(rows, labels, columns, held, left_out, shown_decimal(table, cells, options))


def _choose_columns(table: Table, options: argparse.Namespace) -> tuple[int | None, list[int]]:
    """Return the column of labels, and those of numbers."""
    # A map that was made from a column would seem to find it again when coloured by it.
    named = set(map(table.find, options.show_column))
    kept = [column for column in table.kept(options) if column not in named]
    texts = [column for column in kept if is_text(table.samples[column])]
    if (label := table.label(options)) is None:
        label = next(iter(texts), None)
    allowed = {label, *table.shown(options)}
    if others := [table.title(column) for column in texts if column not in allowed]:
        raise ValueError(
            f"{table.title(label or 0)} is taken for the labels, but {others[0]} holds text too. "
            f"{AS_DOCUMENTS} Otherwise pass --ignore-column, --show-column or --label-column; if "
            "the table starts lower, --skip-rows."
        )
    numeric = [column for column in kept if column != label and column not in texts]
    # With --show-all-columns, a page carries the dates and prices that cannot be mapped.
    numeric = [n for n in numeric if n not in allowed or _are_numbers(table.samples[n])]
    # pandas and R save a table's row numbers in a first column with no name.
    if numeric[:1] == [0] and table.samples[0] and not table.names[0] and any(table.names):
        warnings.warn("Column 1 has no name, so it is left out as row numbers.", stacklevel=2)
        numeric.pop(0)
    return label, numeric


def _are_numbers(cells: list[str]) -> bool:
    plain = [BOOLEANS.get(cell.lower(), cell) for cell in cells]
    counts = (sum(map(bool, map(each.fullmatch, plain))) for each in NOTATIONS.values())
    return 2 * max(counts) >= len(plain)


def _find_decimal(table: Table, numeric: list[int], kind: str) -> str:
    """Tell the decimal sign from the numbers, or refuse where 1,234 could be either."""
    samples = [table.samples[column] for column in numeric]
    if sign := _shown_decimal(_signed(chain(*samples))) if table.delimiter else ".":
        return sign
    # Whole numbers show nothing, and any number of them may come first. With a decimal sign that
    # no number has, pandas leaves all the others as text.
    texts = table.read(numeric, "\1")[numeric].select_dtypes(exclude="number")
    cells = _signed(str(cell).strip() for cell in texts.to_numpy().flat)
    if sign := _shown_decimal(cells):
        return sign
    # Between commas, 1.234 is a fraction unless it stands above or below a bare 567.
    is_mixed = any(
        any(map(WHOLE.fullmatch, first)) and any(map(SIGN.search, first)) for first in samples
    )
    is_doubted = kind == "csv" and (is_mixed or (table.delimiter != "," and len(table.names) > 1))
    for cell in filter(NOTATIONS["."].fullmatch, cells):
        if is_doubted or "," in cell:
            raise ValueError(
                f"{short_repr(cell)} may be a fraction or thousands. "
                "Pass --decimal . or --decimal ,"
            )
    return "."


def _signed(cells: Iterable[str]) -> list[str]:
    return list(islice(filter(SIGN.search, cells), SAMPLE_CELLS))


def _shown_decimal(cells: list[str]) -> str | None:
    points, commas = ({*filter(NOTATIONS[sign].fullmatch, cells)} for sign in ".,")
    return None if points == commas else "." if len(points) >= len(commas) else ","


def _numbers(table: Table, cells: Any, decimal: str, label: int | None) -> NDArray[np.float64]:
    numbers = cells
    if cells.dtype.kind not in "biuf":  # Grouped thousands, or something that is no number.
        texts = cells.astype(object).where(cells.notna(), "").astype(str).str.strip()
        texts = texts.map(lambda text: BOOLEANS.get(text.lower(), text)).astype(str)
        texts = texts.where(texts.map(lambda text: bool(NOTATIONS[decimal].fullmatch(text))), "")
        plain = {ord(sign): None for sign in ".,'’ \xa0\u202f"} | str.maketrans(decimal + "−", ".-")
        numbers = import_optional("pandas").to_numeric(texts.str.translate(plain), errors="coerce")
    numbers = numbers.to_numpy(np.float64, na_value=np.nan)
    if len(bad := np.flatnonzero(~np.isfinite(numbers))):
        is_empty, row, n_last = cells.isna().iloc[bad[0]], cells.index[bad[0]], len(cells) - bad[0]
        found = "is empty" if is_empty else f"has {str(cells.iloc[bad[0]])!r:.40}"
        ways_out = "--ignore-column, --label-column or --decimal"
        if table.delimiter == "\t" and is_empty:
            ways_out += r"; if runs of tabs align the cells, --delimiter '\t+'"
        elif table.delimiter and not is_empty and " " in str(cells.iloc[bad[0]]):
            ways_out += r"; if spaces divide the cells, --delimiter '\s+'"
        if table.delimiter and bad[0] == 0:
            ways_out += f"; if the row is part of the header, --skip-rows {row} --no-header"
            # Without its name, a column of numbered classes would be mapped.
            ways_out += "" if label is None else f" --label-column {label + 1}"
        elif table.delimiter and n_last <= MAX_FOOTER_ROWS:
            ways_out += f"; if the table ends above it, --skip-footer {n_last}"
        raise ValueError(
            f"row {row}, {table.title(cells.name)} {found}, but needs a finite number like "
            f"1{decimal}5. Correct it, or pass {ways_out}."
        )
    return numbers


def _ends_in_totals(rows: NDArray, labels: list[str] | None) -> bool:
    if len(rows) < 4:
        return False
    is_named_so = labels and TOTAL.fullmatch(labels[-1]) and labels[-1] not in labels[:-1]
    sums = rows[:-1].sum(axis=0)
    return bool(is_named_so or (sums.any() and np.allclose(rows[-1], sums, rtol=1e-3, atol=0)))


def _warn_of_dominant_columns(rows: NDArray, titles: list[str], is_standardized: bool) -> None:
    """An identifier or a small unit dominates the other columns, though either may be meant."""
    variances = (rows / (np.abs(rows).max() or 1)).var(axis=0)
    shares = variances / (variances.sum() or 1)
    for title, column, share in zip(titles, rows.T, shares, strict=True):
        if (np.diff(column) == 1).all():
            warnings.warn(
                f"The numbers in {title} count the rows, and will shape the map. To leave "
                "them out, pass --ignore-column or --label-column.",
                stacklevel=2,
            )
        elif share > MAX_SHARE_OF_VARIANCE and len(titles) > 1 and not is_standardized:
            warnings.warn(
                f"The numbers in {title} hold {share:.1%} of the variance, so the map will show "
                "little else. If the columns have different units, pass --standardize.",
                stacklevel=2,
            )


def _delimiter(given: str) -> str:
    sign = given.replace(r"\t", "\t")
    if sign not in RUNS and (len(sign) != 1 or sign in '"\r\n' or not sign.isascii()):
        raise argparse.ArgumentTypeError(
            f"{given!r} cannot divide cells. Give one ASCII sign other than a quotation mark, "
            r"such as ';' or '|', or '\t' for a tab"
        )
    return sign
