"""A text file as a sequence of documents."""

import codecs
import copy
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import closing
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.files import ScratchFile, open_file
from skw2v._runtime.validation import check_flag


class LineCorpus:
    """A text file as a sequence of documents, a line each, that is never held in memory.

    Indexing by a slice or an array gives a view of the file in the order asked, so
    cross-validation can split it. It pickles as its path.

    Parameters
    ----------
    path : str or path
        A text file, compressed if its name ends in ``.gz``, ``.bz2`` or ``.xz``. A blank line
        is an empty document.
    pretokenized : bool, default=False
        Give each line as a list of tokens, split at white space. Estimators take such lists as
        they are, with no lower-casing and no removal of punctuation.
    encoding : str, default="utf-8-sig"
        The file's encoding. The default is UTF-8, with or without a byte-order mark.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "corpus.txt")
    >>> _ = path.write_text("The first line.\\nThe second line.\\n")
    >>> corpus = LineCorpus(path)
    >>> len(corpus), corpus[1]
    (2, 'The second line.')
    >>> list(corpus[[1, 0]])
    ['The second line.', 'The first line.']
    >>> folder.cleanup()
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        pretokenized: bool = False,
        encoding: str = "utf-8-sig",
    ) -> None:
        check_flag("pretokenized", pretokenized)
        try:
            codecs.lookup(encoding)
        except (LookupError, TypeError):
            raise ValueError(f"encoding must name a text encoding; got {encoding!r}.") from None
        self.path = Path(path).absolute()  # Worker processes may have another current folder.
        self.pretokenized = pretokenized
        self.encoding = encoding
        self._line_numbers: NDArray[np.int64] | None = None  # None is the whole file.
        self._counted: tuple[tuple[int, int], int] | None = None
        self.path.stat()  # A wrong path should fail here, not inside a search.

    def __repr__(self) -> str:
        whole = f"LineCorpus({str(self.path)!r})"
        return whole if self._line_numbers is None else f"<{len(self):,} lines of {whole}>"

    def __len__(self) -> int:
        if self._line_numbers is not None:
            return len(self._line_numbers)
        status = self.path.stat()
        version = (status.st_size, status.st_mtime_ns)
        if self._counted is None or self._counted[0] != version:
            self._counted = version, sum(1 for _ in self._file_lines())
        return self._counted[1]

    @property
    def shape(self) -> tuple[int]:
        """``(len(self),)``. With it, scikit-learn splits by indexing and loads no line."""
        return (len(self),)

    def __iter__(self) -> Iterator[str | list[str]]:
        for line in self._lines():
            yield line.split() if self.pretokenized else line.removesuffix("\n")

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # How scikit-learn takes rows.
        if isinstance(key, Integral):
            return next(iter(self[[int(key)]]))
        numbers = self._line_numbers
        chosen = (np.arange(len(self)) if numbers is None else numbers)[key]
        if chosen.ndim != 1:
            raise IndexError(f"A LineCorpus takes a 1-D index; got shape {chosen.shape}.")
        view = copy.copy(self)
        view._line_numbers = chosen
        return view

    def _lines(self) -> Iterator[str]:
        numbers = self._line_numbers
        if numbers is None:
            return self._file_lines()
        if np.all(numbers[1:] > numbers[:-1]):
            return self._ascending_lines(numbers)
        return self._reordered_lines(numbers)

    def _file_lines(self) -> Iterator[str]:
        advice = "If it is a text file, pass its encoding, such as encoding='cp1252' or 'utf-16'."
        with open_file(self.path, "rt", encoding=self.encoding) as file:
            try:
                for line in file:
                    # UTF-16 without a byte-order mark is valid UTF-8, with a NUL by each letter.
                    if "\0" in line:
                        raise UnicodeError("it holds NUL characters")
                    yield line
            except UnicodeError as error:
                reason = getattr(error, "reason", error)
                raise ValueError(
                    f"{self.path} is not {self.encoding} text ({reason}). {advice}"
                ) from error
            except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
                if getattr(error, "errno", None):
                    raise
                raise ValueError(f"{self.path} cannot be decompressed: {error}.") from error

    def _ascending_lines(self, numbers: NDArray[np.int64]) -> Iterator[str]:
        lines = enumerate(self._file_lines())
        for wanted in map(int, numbers):
            for number, line in lines:
                if number == wanted:
                    yield line
                    break
            else:
                raise ValueError(f"{self.path} has changed: line {wanted + 1:,} is gone.")

    def _reordered_lines(self, numbers: NDArray[np.int64]) -> Iterator[str]:
        """Copy the wanted lines to a temporary file in one pass, since that one can seek."""
        distinct, order = np.unique(numbers, return_inverse=True)
        bounds = np.zeros(len(distinct) + 1, np.int64)
        with closing(ScratchFile("a copy of the shuffled lines")) as copied:
            for i, line in enumerate(self._ascending_lines(distinct)):
                bounds[i + 1] = bounds[i] + copied.write(line.encode("utf-8", "surrogatepass"))
            for i in order:
                yield copied.read(bounds[i], bounds[i + 1]).decode("utf-8", "surrogatepass")
