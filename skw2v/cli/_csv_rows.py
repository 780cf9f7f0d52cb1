"""Splitting delimited text into rows. pandas' parser alone says where a row or a cell ends."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.optional import import_optional

IN_QUOTES = (
    "A cell that holds the delimiter must be in quotes; if the delimiter is another, pass "
    r"--delimiter, such as '\t+' for runs of tabs."
)
NO_QUOTING = "If such marks are just part of the texts, pass --no-quoting."
#: After text that was cut short, this ends the last row, within quotes or not.
CUT = '…"'
#: pandas pads a short row with empty cells, so a cell of this marks where each line ends.
END = "\uffff"
Cells = list[list[str]]


class _Lines(io.TextIOBase):
    """A line for each read. It is slower, but leaves pandas room to pad short rows."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = iter(lines)

    def read(self, size: int | None = -1) -> str:
        return next(self.lines, "")


class Parser(NamedTuple):
    """One way to split a text, whose lines end in a line feed."""

    delimiter: str
    has_quotes: bool

    def rows(self, text: str, width: int | None = None) -> Cells:
        """Give every row, blank ones too, with the cells that it has: about `width` at most."""
        return [row[: row.index(END)] for row in self.marked_rows(text, width).tolist()]

    def marked_rows(self, text: str, width: int | None) -> NDArray[np.object_]:
        """Give the same rows in an array, with `END` and then empty cells after each one's last."""
        if width is None:
            bare = self._quoted_cells(text).sub("", text).split("\n")
            width = 1 + max(line.count(self.delimiter) for line in bare)
        else:  # Any number of delimiters may end a row.
            runs = re.findall(f"(?m){re.escape(self.delimiter) * 2}+$", text)
            width += max(map(len, runs), default=0)
        text, end = text.removesuffix("\n") + "\n", f"{self.delimiter}{END}\n"
        marked = io.StringIO(text.replace("\n", end))
        rows = self._parse(marked, width + 1, 0, dtype=object, na_filter=False).to_numpy()
        if len(rows) < text.count("\n"):  # Some line ends, and so their marks, are within cells.
            rows = np.frompyfunc(lambda cell: cell.replace(end, "\n"), 1, 1)(rows)
        return rows

    def frame(
        self, file: IO[str], width: int, n_above: int, numeric: Collection[int], decimal: str
    ) -> Any:
        """Give the same rows, but for the first `n_above`, with no string made for a number."""
        texts = dict.fromkeys(set(range(width)) - set(numeric), str)
        # "NA" and "null" are labels like any other.
        missing = {"keep_default_na": False, "na_values": [""]}
        frame = self._parse(file, width, n_above, dtype=texts, decimal=decimal, **missing)
        if len(long := frame.iloc[:, width:].dropna(how="all")):
            raise ValueError(f"row {long.index[0]} has too many cells. {IN_QUOTES}")
        return frame.iloc[:, :width]

    def stray_quote(self, text: str) -> int | None:
        """Find a quotation mark that opens a cell but does not enclose it. pandas would drop it."""
        cells = self._quoted_cells(text).finditer(text)
        return next((cell.start() for cell in cells if cell[1] is None), None)

    def _quoted_cells(self, text: str) -> re.Pattern[str]:
        """Match a cell that starts with a mark. The group is its last mark, if that ends it."""
        other = f"[^{re.escape(self.delimiter)}\\n]"
        cell = rf'(?<!{other}) *+"(?:[^"]++|"")*+(?:("(?!{other}))|"|\Z)'
        return re.compile(cell if self.has_quotes and '"' in text else r"\A(?!)")

    def _parse(self, file: Any, width: int, n_above: int, **conversions: Any) -> Any:
        pandas, names = import_optional("pandas"), range(width + 2)  # Rows may end in delimiters.
        try:
            with pandas.read_csv(
                file,
                sep=self.delimiter,
                quoting=csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE,
                skipinitialspace=True,
                skip_blank_lines=False,
                header=None,
                names=names,
                low_memory=False,
                iterator=True,
                **conversions,
            ) as reader:
                if n_above:  # `skiprows` has rules of its own for quotes, and counts other rows.
                    reader.read(n_above)
                frame = next(reader, pandas.DataFrame(columns=names))
        except pandas.errors.ParserError as error:
            if "Buffer overflow" in str(error) and not isinstance(file, _Lines):
                file.seek(0)
                return self._parse(_Lines(file), width, n_above, **conversions)
            if long := re.search(r"fields in line (\d+)", str(error)):
                raise ValueError(f"row {long[1]} has too many cells. {IN_QUOTES}") from None
            if unclosed := re.search(r"string starting at row (\d+)", str(error)):
                message = f"row {int(unclosed[1]) + 1} opens a quotation that never ends."
                raise ValueError(f"{message} {NO_QUOTING}") from None
            raise
        return frame.set_axis(range(n_above + 1, n_above + 1 + len(frame)))
