"""Writing a map as a table that a spreadsheet reads as text and numbers."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from typing import IO

from numpy.typing import NDArray

#: A spreadsheet runs a cell that starts so, unless the cell is a plain number.
FORMULA = re.compile(r"(?![-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)([\t\r\n]|\s*[-+=@－＋＝＠])")


def axis_names(n_axes: int) -> list[str]:
    return list("xyz"[:n_axes]) if n_axes <= 3 else [f"x{axis + 1}" for axis in range(n_axes)]


def write_csv(file: IO[bytes], points: NDArray, columns: Mapping[str, Sequence[str]]) -> None:
    """Write columns of text, then the coordinates. NaN becomes an empty cell."""
    texts = [
        ["'" + cell if FORMULA.match(cell) else cell for cell in (name, *cells)]
        for name, cells in columns.items()
    ]
    axes = [
        [name, *("" if math.isnan(number) else number for number in axis)]
        for name, axis in zip(axis_names(points.shape[1]), points.T.tolist(), strict=True)
    ]
    text = io.StringIO()
    # Quotes keep a text in one cell, also where spreadsheets split at semicolons.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(zip(*texts, *axes, strict=True))
    # Excel reads UTF-8 only after a byte-order mark.
    file.write(text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig"))
