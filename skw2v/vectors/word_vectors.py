"""WordVectors, with its methods for files, evaluation and alignment."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from skw2v._runtime.threads import serial_blas
from skw2v._utils.compression import FilePath
from skw2v._utils.fitted_state import VersionedPickleMixin
from skw2v._utils.validation import check_flag
from skw2v.vectors._alignment import find_rotation
from skw2v.vectors._base import Word, first_nonfinite_row
from skw2v.vectors._evaluation_files import read_analogies, read_pairs
from skw2v.vectors._io.fasttext_format import read_fasttext, write_fasttext
from skw2v.vectors._io.native_format import read_native, write_native
from skw2v.vectors._io.word2vec_reader import read_word2vec
from skw2v.vectors._io.word2vec_writer import write_word2vec
from skw2v.vectors._queries import SimilarityQueries
from skw2v.vectors.evaluation import AnalogyResult, PairsResult, score_analogies, score_pairs


class WordVectors(VersionedPickleMixin, SimilarityQueries):
    """Immutable word vectors, fitted or pretrained, with queries, files and evaluation.

    ``wv["king"]`` is a word's vector and ``wv[["a", "b"]]`` a row for each word. An integer is a
    token too: ``wv[7]`` is token 7, never row 7. An out-of-vocabulary word raises a KeyError that
    suggests close spellings, unless there are `subwords` to compose its vector from. ``len``,
    ``in`` and iteration go over the vocabulary.

    Parameters
    ----------
    words : iterable of str or int
        Distinct words, the commonest first if their frequency is known.
    vectors : array-like of shape (n_words, vector_size)
        Finite numbers. They are copied as float32, unless they are already a read-only
        C-contiguous float32 array.
    counts : array-like of shape (n_words,), optional
        How often each word occurred.

    Notes
    -----
    `sklearn.base.clone` returns the same object, so a search never copies the vectors.

    Examples
    --------
    >>> from skw2v import WordVectors
    >>> wv = WordVectors(["cat", "dog", "tax"], [[4, 3], [3, 4], [-4, 3]])
    >>> wv["cat"]
    array([4., 3.], dtype=float32)
    >>> wv.similarity("cat", "dog")
    0.96
    >>> [word for word, cosine in wv.most_similar("cat")]
    ['dog', 'tax']
    """

    _pickle_format = 3

    @classmethod
    def _migrate(cls, state: dict[str, Any], found: int) -> None:
        if found < 3:
            state.update(spellings=None, subwords=None)

    def save(self, path: FilePath) -> None:
        """Write the words, counts, vectors and any subwords to one file, which `load` reads.

        The format is versioned, holds no pickle and keeps any word. An existing file is replaced
        only once the new one is whole. A suffix of .gz, .bz2 or .xz compresses it.

        Examples
        --------
        >>> import tempfile
        >>> from skw2v import WordVectors
        >>> wv = WordVectors(["new york", 7], [[1, 2], [3, 4]], counts=[9, 5])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     wv.save(f"{folder}/vectors.skw2v")
        ...     WordVectors.load(f"{folder}/vectors.skw2v").words
        ('new york', 7)
        """
        write_native(path, self.words, self.vectors, self.counts, self._subwords)

    @classmethod
    def load(cls, path: FilePath, mmap: bool = False) -> Self:
        """Read a file that `save` wrote. No code in it is ever run.

        Parameters
        ----------
        path : str or path-like
        mmap : bool, default=False
            Memory-map the vectors instead of reading them. They then load on demand and are shared
            between processes, and their checksum is not verified. gensim's "r" means True.
        """
        check_flag("mmap", mmap in ("r", None) or mmap)
        return cls._adopt(*read_native(path, bool(mmap)))._checked(path, bool(mmap))

    def _checked(self, path: FilePath, is_mapped: bool) -> Self:
        """Refuse what a file held, if it breaks the class's rules. Mapped rows are not read."""
        try:
            self._refuse_repeats()
            if not is_mapped:
                self._refuse_nonfinite_row(first_nonfinite_row(self.vectors))
                if self._subwords and first_nonfinite_row(self._subwords.vectors) is not None:
                    raise ValueError("A subword's vector holds NaN or infinity.")
        except ValueError as error:
            raise ValueError(f"{path} is damaged: {error}") from None
        return self

    def save_fasttext_format(self, path: FilePath) -> None:
        """Write a binary model (``.bin``) that fastText and gensim load, with any subwords.

        They give the same vectors as this object, but for rounding. The file has a row for every
        bucket, so it is larger than that of `save`. Its output embeddings are zero, so it is for
        use and not for further training. An existing file is replaced only once the new one is
        whole. A suffix of .gz, .bz2 or .xz compresses it.
        """
        write_fasttext(path, self.words, self.vectors, self.counts, self._subwords)

    @classmethod
    def load_fasttext_format(
        cls,
        path: FilePath,
        *,
        mmap: bool = False,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
    ) -> Self:
        """Read a skip-gram or CBOW model (``.bin``) of fastText or gensim, with its subwords.

        A supervised or quantised model, or a damaged file, raises a ValueError.

        Parameters
        ----------
        path : str or path-like
            A plain file, or one that ends in .gz, .bz2 or .xz.
        mmap : bool, default=False
            Memory-map the rows instead of reading them. Look-ups and pooling then read only the
            rows that they need. A search composes in memory the vectors of the words that it
            covers, which is all of them without `restrict_vocab`.
        encoding : str, default="utf-8"
            That of the text which the model was trained on.
        unicode_errors : str, default="strict"
            What to do with a word that is not valid in `encoding`, as in `bytes.decode`.
            One that would then repeat another word is kept with backslash escapes.

        References
        ----------
        P. Bojanowski, E. Grave, A. Joulin and T. Mikolov, "Enriching Word Vectors with Subword
        Information", TACL, 2017.
        """
        check_flag("mmap", mmap)
        words, counts, own, subwords = read_fasttext(path, bool(mmap), encoding, unicode_errors)
        if not mmap and subwords is not None:
            with np.errstate(invalid="ignore"):  # `_checked` names the word.
                own.rows[:] = subwords.compose(*own)
        return cls._adopt(words, own if mmap else own.rows, counts, subwords)._checked(path, mmap)

    def save_word2vec_format(
        self, path: FilePath, *, binary: bool = False, write_header: bool = True
    ) -> None:
        """Write the vectors for other programs, in the format of the original C program.

        Every vector reads back exactly. Counts and subwords are not kept, integer tokens become
        strings, and a word with a space or a newline is refused; `save` keeps them all. An existing
        file is replaced only once the new one is whole.

        Parameters
        ----------
        path : str or path-like
            A suffix of .gz, .bz2 or .xz compresses the file.
        binary : bool, default=False
            Write the binary format. The text format is also fastText's ``.vec``.
        write_header : bool, default=True
            False leaves out the first line of the text format, which gives GloVe's.
        """
        write_word2vec(path, self.words, self.vectors, binary=binary, write_header=write_header)

    @classmethod
    def load_word2vec_format(
        cls,
        path: FilePath,
        *,
        binary: bool = False,
        no_header: bool = False,
        limit: int | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
    ) -> Self:
        """Read pretrained vectors from a word2vec, GloVe or fastText ``.vec`` file.

        A word listed twice keeps its first vector, with a warning. A damaged file raises a
        ValueError that gives the line, or the byte.

        Parameters
        ----------
        path : str or path-like
            A plain file, or one that ends in .gz, .bz2 or .xz.
        binary : bool, default=False
            Whether the file is in the binary format.
        no_header : bool, default=False
            Whether the text lacks the first line with the matrix's shape, as GloVe's does.
        limit : int, optional
            Read only the first so many rows.
        encoding : str, default="utf-8"
        unicode_errors : str, default="strict"
            What to do with a word that is not valid in `encoding`, as in `bytes.decode`.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from skw2v import WordVectors
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "glove.txt")
        ...     _ = path.write_text("cat 0.5 1\\ndog 0.25 1\\n")
        ...     WordVectors.load_word2vec_format(path, no_header=True)
        <WordVectors: 2 words, vector_size=2>
        """
        rows, vectors = read_word2vec(path, binary, no_header, limit, encoding, unicode_errors)
        loaded = cls._adopt(rows, vectors)
        loaded._rows = rows
        return loaded

    def evaluate_analogies(
        self,
        path: FilePath,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        *,
        columns: Sequence[int] | None = None,
        encoding: str = "utf-8-sig",
        n_jobs: int | None = None,
    ) -> AnalogyResult:
        """Answer a file of questions "a is to b as c is to d" with the word nearest to b - a + c.

        This is the word analogy task, scored by 3CosAdd. The answer is never a, b or c.

        Parameters
        ----------
        path : str or path-like
            Four words a line, separated by spaces, tabs, commas or semicolons. A line like
            ``: capitals`` starts a section, and ``#`` a comment.
        restrict_vocab : int or None, default=300_000
            Use only the first so many words in answers and, without subwords, in questions.
        case_insensitive : bool, default=True
            Let a word stand for the first in the vocabulary that differs from it only in case.
        columns : four ints, optional
            For a file with more columns or another order, those of a, b, c and d, counted from 0.
        encoding : str, default="utf-8-sig"
        n_jobs : int, optional
            The number of threads; by default, this process's share of the cores.

        Returns
        -------
        AnalogyResult
            With ``score``, ``coverage`` and ``sections``. Questions with an out-of-vocabulary word
            are skipped, so compare scores only at equal coverage. With subwords, only the answer
            must be in the vocabulary.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from skw2v import WordVectors
        >>> wv = WordVectors(["man", "woman", "king", "queen"], [[1, 0], [0, 1], [2, 1], [1, 2]])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "questions.txt")
        ...     _ = path.write_text(": family\\nman woman king queen\\nman woman boy girl\\n")
        ...     wv.evaluate_analogies(path)
        AnalogyResult(score=1.0000, coverage=0.5000)
        """
        sections = read_analogies(path, encoding, columns)
        return score_analogies(self, sections, restrict_vocab, case_insensitive, n_jobs)

    def evaluate_pairs(
        self,
        path: FilePath,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        *,
        delimiter: str | None = None,
        columns: Sequence[int] | None = None,
        encoding: str = "utf-8-sig",
    ) -> PairsResult:
        """Correlate the cosines of word pairs with people's ratings of them (word similarity).

        Parameters
        ----------
        path : str or path-like
            Two words and a rating a line, as in WordSim-353. ``#`` starts a comment, and the
            first row may name the columns, as in ``Word 1,Word 2,Score``.
        restrict_vocab : int or None, default=300_000
        case_insensitive : bool, default=True
            Both as in `evaluate_analogies`.
        delimiter : str, optional
            By default, whichever of tab, semicolon, comma and space splits the first row.
        columns : three ints, optional
            For a file with more columns or another order, those of the two words and the rating,
            counted from 0. SimLex-999 as published needs ``(0, 1, 3)``.
        encoding : str, default="utf-8-sig"

        Returns
        -------
        PairsResult
            With ``score`` (Spearman's correlation) and ``coverage``. Pairs with an
            out-of-vocabulary word are skipped, unless subwords give it a vector.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from skw2v import WordVectors
        >>> wv = WordVectors(["cat", "dog", "tax"], [[4, 3], [3, 4], [-4, 3]])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "pairs.csv")
        ...     _ = path.write_text("cat,dog,9\\ndog,tax,2\\ncat,tax,1\\ncat,lion,8\\n")
        ...     wv.evaluate_pairs(path)
        PairsResult(score=1.0000, coverage=0.7500)
        """
        pairs = read_pairs(path, delimiter, encoding, columns)
        return score_pairs(self, pairs, restrict_vocab, case_insensitive)

    def align_to(self, other: "WordVectors", *, words: Iterable[Word] | None = None) -> Self:
        """Rotate these vectors into the coordinates of another fit.

        Training fixes cosines but not axes, so two fits' coordinates have nothing in common until
        one is rotated. This finds the rotation or reflection that brings the shared words nearest,
        by least squares: the orthogonal Procrustes problem. Lengths and cosines do not change.

        Parameters
        ----------
        other : WordVectors
            Of the same vector size.
        words : list of words, optional
            The words to align by, such as those whose meaning should not have moved. By default,
            all that the two share.

        Returns
        -------
        WordVectors
            The rotated vectors of all the words, shared or not, and of any subwords.

        References
        ----------
        P. H. Schönemann, "A Generalized Solution of the Orthogonal Procrustes Problem",
        Psychometrika, 1966.

        Examples
        --------
        >>> from skw2v import WordVectors
        >>> first = WordVectors(["a", "b"], [[1, 0], [0, 2]])
        >>> second = WordVectors(["a", "b", "c"], [[0, 1], [-2, 0], [-3, 4]])
        >>> second.align_to(first)["c"]
        array([4., 3.], dtype=float32)
        """
        rotation, subwords = find_rotation(self, other, words), self._subwords
        with serial_blas():
            vectors = np.asarray(self.vectors) @ rotation
            if subwords is not None:
                subwords = subwords._replace(vectors=np.asarray(subwords.vectors) @ rotation)
        return self._adopt(self.words, vectors, self.counts, subwords)
