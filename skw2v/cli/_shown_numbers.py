"""The decimal sign of the columns that a page shows, which may have units and gaps."""

import argparse

from skw2v._utils.cell_kinds import decimal_signs
from skw2v._utils.validation import short_repr
from skw2v.cli._table import Table


def shown_decimal(table: Table, cells: dict[int, list[str]], options: argparse.Namespace) -> str:
    """Give the sign for the columns that do not tell their own, or refuse if 1.234 is in doubt."""
    if options.decimal or options.format != "csv":
        return options.decimal or "."
    shown = [n for n in table.shown(options) if n in cells]
    if not (doubted := {n: cell for n in shown if (cell := _doubted(cells[n], table.delimiter))}):
        return "."
    told = {decimal_signs(cells.get(n, first)) for n, first in enumerate(table.samples)}
    if len(told := told & {".", ","}) == 1:
        return told.pop()
    column, cell = doubted.popitem()
    raise ValueError(
        f"{short_repr(cell)} in {table.title(column)} may be a fraction or thousands. "
        "Pass --decimal . or --decimal ,"
    )


def _doubted(cells: list[str], delimiter: str | None) -> str | None:
    """As among mapped numbers, 1.234 between commas is a fraction, unless a bare 567 is near it."""
    if decimal_signs(cells) != ".,":
        return None
    numbers = [cell for cell in dict.fromkeys(cells) if any(map(str.isdigit, cell))]
    signed = [cell for cell in numbers if "." in cell or "," in cell]
    is_plain = delimiter == "," and signed == numbers and not any("," in cell for cell in signed)
    return signed[0] if signed and not is_plain else None
