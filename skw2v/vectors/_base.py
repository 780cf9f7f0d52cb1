"""The base of WordVectors: immutable words, vectors and counts, and look-up by word."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from numbers import Integral
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from skw2v._utils.validation import check_integer, short_repr
from skw2v.vectors._spelling import DOTTED_I, OutOfVocabularyError
from skw2v.vectors._subwords import OwnRows, Subwords, spell

Word = str | int


def is_word(value: object) -> bool:
    """Tell whether `value` is a string or an integer, NumPy's included."""
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def as_word(value: Any) -> Word:
    """Give the plain `str` or `int` that `value` stands for."""
    if not is_word(value):
        raise TypeError(f"A word must be a string or an integer; got {short_repr(value)}.")
    return str.__str__(value) if isinstance(value, str) else int(value)


def as_word_list(words: Iterable[Any], name: str) -> list[Any]:
    """Give a list of words, refusing the string that would be read letter by letter."""
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise TypeError(
            f"{name} must be a list of words; got {short_repr(words)}. Split a text first."
        )
    return list(words)


def unit(vectors: ArrayLike) -> NDArray[np.float32]:
    """Scale a vector, or each row, to length 1. Zeros stay zeros."""
    precise = np.asarray(vectors, np.float64)  # The square of a float32 may overflow a float32.
    norms = np.linalg.norm(precise, axis=-1, keepdims=True)
    return (precise / np.where(norms > 0, norms, 1)).astype(np.float32)


def first_nonfinite_row(matrix: NDArray) -> int | None:
    """Find the first row that holds NaN or infinity, with no temporary array of full size."""
    if not matrix.size or (np.isfinite(matrix.min()) and np.isfinite(matrix.max())):
        return None
    return int(np.argmin(np.isfinite(matrix.min(axis=1)) & np.isfinite(matrix.max(axis=1))))


class WordIndex(dict[Word, int]):
    """A read-only dict. Unlike a mapping proxy it can be pickled, cloned and written as JSON."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("key_to_index is read-only; change its copy().")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class BaseWordVectors:
    """Words, a vector for each, and perhaps their counts and subwords."""

    _words: tuple[Word, ...]
    _counts: NDArray[np.int64] | None
    _subwords: Subwords | None
    #: Of a mapped fastText model, whose words' vectors are composed only as they are needed.
    _own: OwnRows | None = None
    #: The first words of such a model, once `restrict_vocab` has kept a search to them.
    _head: "BaseWordVectors | None" = None
    #: The text estimators keep their index of the words here, so that clones share it.
    _lexicon: Any = None

    def __init__(
        self, words: Iterable[Word], vectors: ArrayLike, counts: ArrayLike | None = None
    ) -> None:
        words = _checked_words(words)
        self._hold(words, _checked_vectors(vectors, len(words)), _checked_counts(counts, words))
        self._refuse_repeats()
        self._refuse_nonfinite_row(first_nonfinite_row(self._vectors))

    @classmethod
    def _adopt(
        cls,
        words: Iterable[Word],
        vectors: NDArray | OwnRows,
        counts: NDArray | None = None,
        subwords: Subwords | None = None,
    ) -> Self:
        """Take over arrays that are already checked, without copying or reading them."""
        instance = cls.__new__(cls)
        instance._hold(words, vectors, counts, subwords)
        return instance

    @classmethod
    def _borrow(
        cls, words: list[Word], rows: dict[Word, int], vectors: NDArray, has_dotted_i: bool
    ) -> Self:
        """Wrap a vocabulary that its owner will change later, at no cost. Never hand it out."""
        instance = cls._adopt((), vectors)
        vars(instance).update(_words=words, _rows=rows, _has_dotted_i=has_dotted_i)
        return instance

    def _hold(
        self,
        words: Iterable[Word],
        vectors: NDArray | OwnRows,
        counts: NDArray | None,
        subwords: Subwords | None = None,
    ) -> None:
        self._words, self._counts, self._subwords = tuple(words), counts, subwords
        if isinstance(vectors, OwnRows):
            self._own, vectors = vectors, vectors.rows
        else:
            self._vectors = vectors
        self._vector_size, self._mapped_file = vectors.shape[1], _file_behind(vectors)
        for array in (vectors, counts, subwords and subwords.vectors):
            if isinstance(array, np.ndarray):
                array.setflags(write=False)

    @cached_property
    def _vectors(self) -> NDArray[np.float32]:
        """Set by `_hold`, except for a mapped fastText model."""
        assert self._own is not None
        if self._subwords is None:
            vectors = np.array(self._own.rows)
        else:
            vectors = self._subwords.compose(*self._own)
        vectors.setflags(write=False)
        return vectors

    def _refuse_repeats(self) -> None:
        if len(self._rows) < len(self._words):
            word, times = Counter(self._words).most_common(1)[0]
            raise ValueError(f"words must be distinct; {short_repr(word)} is listed {times} times.")

    def _refuse_nonfinite_row(self, row: int | None) -> None:
        if row is not None:
            raise ValueError(
                f"The vector of {short_repr(self._words[row])} (row {row}) holds NaN or infinity, "
                "or is too large for float32."
            )

    @property
    def words(self) -> tuple[Word, ...]:
        """The words, in the order of the rows."""
        return self._words

    @property
    def vectors(self) -> NDArray[np.float32]:
        """The read-only embedding matrix, of shape (n_words, vector_size)."""
        return self._vectors

    @property
    def counts(self) -> NDArray[np.int64] | None:
        """A read-only array of how often each word occurred in training, or None if unknown."""
        return self._counts

    @property
    def vector_size(self) -> int:
        """The number of dimensions of a vector."""
        return self._vector_size

    @property
    def subwords(self) -> tuple[int, int] | None:
        """The shortest and longest character n-gram of a subword or fastText model, or None."""
        return None if self._subwords is None else self._subwords[:2]

    @property
    def key_to_index(self) -> Mapping[Word, int]:
        """A read-only dict of each word to its row."""
        return self._rows

    @property
    def index_to_key(self) -> tuple[Word, ...]:
        """`words`, under gensim's name."""
        return self._words

    @cached_property
    def _rows(self) -> WordIndex:
        return WordIndex(zip(self._words, range(len(self._words)), strict=True))

    @cached_property
    def _has_dotted_i(self) -> bool:
        return any(isinstance(word, str) and DOTTED_I in word for word in self._words)

    @cached_property
    def _norms(self) -> NDArray[np.float32]:
        """Each row's norm, to divide dot products by. A zero row has 1, so its cosines are 0."""
        squares = np.einsum("ij,ij->i", self._vectors, self._vectors, dtype=np.float64)
        with np.errstate(over="ignore"):
            norms = np.sqrt(squares).astype(np.float32)
        # A memory map is first read here, so it has not been checked.
        self._refuse_nonfinite_row(first_nonfinite_row(norms[:, None]))
        norms[norms == 0] = 1
        return norms

    def _n_searched(self, restrict_vocab: int | None) -> int:
        check_integer("restrict_vocab", restrict_vocab, 1, also=[None])
        return len(self) if restrict_vocab is None else min(len(self), int(restrict_vocab))

    def _searched(
        self, restrict_vocab: int | None
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Give the vectors and norms of the words that a search covers, composing no others."""
        n = self._n_searched(restrict_vocab)
        source: BaseWordVectors = self
        if n < len(self) and "_vectors" not in vars(self):
            head = self._head
            if head is None or len(head) < n:
                head = self._head = self._adopt(self._words[:n], self._take(np.arange(n)))
            source = head
        return np.asarray(source._vectors)[:n], source._norms[:n]

    def _rows_of(self, words: Iterable[Word], name: str) -> NDArray[np.intp]:
        """Give the distinct rows of those of `words` that are in the vocabulary, ascending."""
        rows = np.array([self.get_index(word, -1) for word in as_word_list(words, name)], np.intp)
        return np.unique(rows[rows >= 0])

    def _take(self, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        """Copy some rows of `vectors`, without composing the others."""
        if self._own is None or "_vectors" in vars(self):
            return self._vectors[rows]
        own = np.asarray(self._own.rows)[rows]
        if self._subwords is None:
            return own
        return self._subwords.compose([self._own.spellings[row] for row in rows.tolist()], own)

    def _look_up(self, words: Iterable[Word]) -> NDArray[np.float32]:
        """Give each word's vector, composed from its subwords if it is out of the vocabulary."""
        words = list(words)
        rows = np.array(
            [self.get_index(word, -1 if self._can_compose(word) else None) for word in words], int
        )
        unseen = np.flatnonzero(rows < 0)
        if self._subwords is None or not len(unseen):
            return self._take(rows)
        vectors = np.empty((len(words), self.vector_size), np.float32)
        vectors[rows >= 0] = self._take(rows[rows >= 0])
        spellings = spell((str.__str__(words[i]) for i in unseen), self._subwords.encoding)
        vectors[unseen] = self._subwords.compose(spellings)
        return vectors

    def _require(self, words: Iterable[Word]) -> NDArray[np.float32]:
        """Do what `_look_up` does, but raise KeyError for a word that has no vector."""
        words = list(words)
        vectors = self._look_up(words)
        if self._subwords is not None:
            for at in np.flatnonzero(~vectors.any(axis=1)):
                self.get_index(words[at])
        return vectors

    def _require_one(self, word: Word) -> NDArray[np.float32]:
        return self.get_vector(word) if self._subwords is None else self._require([word])[0]

    def _can_compose(self, word: object) -> bool:
        return self._subwords is not None and isinstance(word, str)

    def _has_vector(self, word: Word) -> bool:
        """Tell whether a word is in the vocabulary, or has an n-gram that was trained."""
        return word in self or (self._can_compose(word) and bool(self.get_vector(word).any()))

    def get_index(self, key: Word, default: int | None = None) -> int:
        """Give a word's row. Out of the vocabulary, give `default`, or with none raise KeyError."""
        word = key if type(key) is str else as_word(key)
        row = self._rows.get(word, default)
        if row is None:
            raise OutOfVocabularyError(word, self._rows)
        return row

    def has_index_for(self, key: Word) -> bool:
        """Tell whether the word is in the vocabulary, as ``in`` does."""
        return key in self

    def get_vector(self, key: Word, norm: bool = False) -> NDArray[np.float32]:
        """Give a word's vector, scaled to length 1 if `norm`."""
        if self._subwords is None and self._own is None:
            vector = np.asarray(self._vectors[self.get_index(key)])
        else:
            vector = np.asarray(self._look_up([key])[0])
        return unit(vector) if norm else vector

    def get_normed_vectors(self) -> NDArray[np.float32]:
        """Give a new matrix whose rows have length 1. Zero rows stay zero."""
        return np.asarray(self._vectors) / self._norms[:, None]

    def __getitem__(self, key: Word | Iterable[Word]) -> NDArray[np.float32]:
        if isinstance(key, str | bytes) or not isinstance(key, Iterable):
            return self.get_vector(key)  # type: ignore[arg-type]
        return self._look_up(key)

    def __contains__(self, word: object) -> bool:
        return (type(word) is str or is_word(word)) and word in self._rows

    def __iter__(self) -> Iterator[Word]:
        return iter(self._words)

    def __len__(self) -> int:
        return len(self._words)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        # A search puts its candidates in an array. Taken for a sequence, a WordVectors would be
        # expanded there into its words, each padded to the longest.
        if dtype is not None and np.dtype(dtype) != object:
            raise TypeError("A WordVectors is not an array; use its vectors, or its words.")
        scalar = np.empty((), object)
        scalar[()] = self
        return scalar

    def __repr__(self) -> str:
        settings = f"vector_size={self.vector_size}"
        if self.subwords:
            settings += f", subwords={self.subwords}"
        return f"<{type(self).__name__}: {len(self):,} words, {settings}>"

    def __sklearn_clone__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        matrix = self._vectors if self._own is None else self._own.rows
        # joblib's workers reopen a memory map by its path, where another file may be by now.
        as_array = np.asarray if _file_behind(matrix) == self._mapped_file else np.array
        subwords = self._subwords
        return {
            "words": self._words,
            "vectors": as_array(matrix),
            "counts": self._counts,
            "spellings": self._own and self._own.spellings,
            "subwords": subwords and tuple(subwords._replace(vectors=as_array(subwords.vectors))),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vectors, spellings, subwords = state["vectors"], state["spellings"], state["subwords"]
        if spellings is not None:
            vectors = OwnRows(spellings, vectors)
        self._hold(state["words"], vectors, state["counts"], subwords and Subwords(*subwords))


def _file_behind(matrix: NDArray) -> tuple[int, int] | None:
    """Identify the file that is now at a memory map's path, if there is one."""
    try:
        status = os.stat(getattr(matrix, "filename", None) or "")
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _checked_words(words: Iterable[Word]) -> tuple[Word, ...]:
    if isinstance(words, str | bytes | set | frozenset) or not isinstance(words, Iterable):
        raise TypeError(
            f"words must list the words in the order of the rows; got a {type(words).__name__}."
        )
    words = tuple(words)
    return words if set(map(type, words)) <= {str, int} else tuple(map(as_word, words))


def _checked_vectors(vectors: Any, n_words: int) -> NDArray[np.float32]:
    if sparse.issparse(vectors):
        raise TypeError("vectors must be dense; call its toarray().")
    matrix = vectors if isinstance(vectors, np.memmap) else np.asarray(vectors)
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"vectors must hold real numbers; got dtype {matrix.dtype}.")
    if matrix.ndim != 2 or len(matrix) != n_words or matrix.shape[1] == 0:
        raise ValueError(
            f"vectors must have a row for each of the {n_words:,} words, and at least one column; "
            f"got shape {matrix.shape}."
        )
    flags = matrix.flags
    if matrix.dtype == np.float32 and flags.c_contiguous and flags.aligned and not flags.writeable:
        return matrix
    with np.errstate(over="ignore"):  # The caller refuses the infinities, and names the word.
        return np.array(matrix, np.float32, order="C")


def _checked_counts(counts: ArrayLike | None, words: tuple[Word, ...]) -> NDArray[np.int64] | None:
    if counts is None:
        return None
    given = np.asarray(counts)
    if given.shape != (len(words),) or given.dtype.kind not in "iuf":
        raise ValueError(
            f"counts must hold a number for each of the {len(words):,} words; "
            f"got shape {given.shape} and dtype {given.dtype}."
        )
    with np.errstate(invalid="ignore"):
        whole = given.astype(np.int64)
    if (bad := np.flatnonzero((whole != given) | (whole < 0))).size:
        raise ValueError(
            "counts must be whole numbers of at least 0; "
            f"{short_repr(words[bad[0]])} has {given[bad[0]]}."
        )
    return whole
