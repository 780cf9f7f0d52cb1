"""Opening a table in a CSV, JSON Lines or Parquet file."""

import argparse
import codecs
import csv
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from skw2v._utils.compression import open_to_read
from skw2v._utils.optional import import_optional
from skw2v._utils.validation import check_integer, is_missing, short_repr
from skw2v.cli._csv_tables import open_csv
from skw2v.cli._files import wrong_encoding
from skw2v.cli._table import SAMPLE_ROWS, Table, clean

TABLE_FORMATS = ("csv", "jsonl", "parquet")


@contextmanager
def open_table(path: Path, options: argparse.Namespace) -> Iterator[Table]:
    """Open a table in `options.format`, and put its path into any error about it."""
    import_optional("pandas")
    check_integer("skip_rows", options.skip_rows, 0)
    check_integer("skip_footer", options.skip_footer or 0, 0)
    is_binary = options.format == "parquet"
    encoding = "utf-8-sig" if codecs.lookup(options.encoding).name == "utf-8" else options.encoding
    as_text = {"mode": "rt", "encoding": encoding, "newline": ""}
    with open_to_read(path, **({} if is_binary else as_text)) as file:
        try:
            if options.format == "csv":
                yield open_csv(file, options)
            else:
                yield _from_frame(_parquet(file) if is_binary else _json_lines(file))
        except UnicodeError as error:
            raise wrong_encoding(path, options.encoding, error) from error
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}: {error}") from error


def _json_lines(file: IO[str]) -> Any:
    """pandas' own reader would name no line, and would turn "007" into 7 and 1 into 1.0."""
    records = {}
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                records[number] = json.loads(line.removeprefix("\ufeff"), strict=False)
                if not isinstance(records[number], dict):
                    raise ValueError(f"it holds {short_repr(records[number])}")
            except (RecursionError, ValueError) as error:
                raise ValueError(
                    f"line {number} is not a whole JSON object ({getattr(error, 'msg', error)}). "
                    "JSON Lines has one on each line, and no [ ] around them; for a table that is "
                    "not JSON, pass --format."
                ) from None
    return import_optional("pandas").DataFrame([*records.values()], [*records], dtype=object)


def _parquet(file: IO[bytes]) -> Any:
    try:
        import pyarrow
    except ImportError as error:
        raise ImportError(
            f"Parquet needs pyarrow, which comes with the extra skw2v[parquet] ({error})."
        ) from error
    try:
        frame = import_optional("pandas").read_parquet(file, dtype_backend="pyarrow")
    except pyarrow.ArrowException as error:
        raise ValueError(f"it cannot be read as Parquet: {error}") from None
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    return frame.set_axis(range(1, len(frame) + 1))


def _from_frame(frame: Any) -> Table:
    if frame.empty:
        raise ValueError("there is no table in it.")
    pandas, columns = import_optional("pandas"), [column for _, column in frame.items()]

    def read(numeric: Collection[int], decimal: str) -> Any:
        return pandas.DataFrame(
            {
                n: column.infer_objects()
                if n in numeric
                else pandas.Series([*map(_as_text, _cells(column))], frame.index, dtype=object)
                for n, column in enumerate(columns)
            }
        )

    samples = [[*filter(None, map(_as_text, column.iloc[:SAMPLE_ROWS]))] for column in columns]
    return Table([clean(_as_text(name) or "") for name in frame.columns], samples, read)


def _cells(column: Any) -> Any:
    """As a Python float, a float32's 0.1 would be 0.10000000149011612."""
    is_float32 = getattr(column.dtype, "numpy_dtype", None) == "float32"
    return column.to_numpy("float32", na_value=float("nan")) if is_float32 else column


def _as_text(cell: Any) -> str | None:
    if not isinstance(cell, list | dict) and is_missing(cell):
        return None
    text = cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
    # JSON can hold half of an emoji, where a text was cut short.
    return text.encode(errors="replace").decode() or None
