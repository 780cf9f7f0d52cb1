"""Documents read once and held as token ids, on disk if they are many."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import spans
from skw2v._utils.progress import progress_bar
from skw2v.text._cpu import encode
from skw2v.text._documents import Token, documents_of
from skw2v.text._id_store import IdStore
from skw2v.text._tokenizer import Tokenizer
from skw2v.text.line_corpus import LineCorpus

#: Follows each document's ids.
END = -1
#: A batch is the whole documents that first reach this many ids.
BATCH_IDS = 1 << 20


class TokenTable(NamedTuple):
    """Every distinct token, by id: its key is keys[bounds[id]:bounds[id + 1]]."""

    keys: NDArray[np.uint8]
    bounds: NDArray[np.int64]
    counts: NDArray[np.int64]

    @classmethod
    def empty(cls) -> "TokenTable":
        return cls(np.zeros(0, np.uint8), np.zeros(1, np.int64), np.zeros(0, np.int64))

    @classmethod
    def of(cls, tokens: Iterable[Token]) -> "TokenTable":
        """Number distinct tokens in their order, with counts of zero."""
        encoder = encode.Encoder(*cls.empty()[:2])
        encoder.add_tokens(list(tokens))
        keys, bounds = encoder.take_table()
        return cls(keys, bounds, np.zeros(len(bounds) - 1, np.int64))

    def hashes(self) -> NDArray[np.uint64]:
        """Give each token's hash, which stands for it where its text must not be stored."""
        return encode.hash_keys(self.keys, self.bounds)

    def tokens(self, ids: NDArray[np.integer]) -> list[Token]:
        """List the tokens with the given ids."""
        return encode.decode(self.keys, self.bounds, np.ascontiguousarray(ids, np.int64))


class EncodedCorpus:
    """One stream of int32 ids, with `END` after each document. Use it in a `with` block.

    Ids number all tokens in order of first appearance. A vocabulary is an array that gives each
    id its row of the embeddings, or a negative number for none. Kernels apply it as they read, so
    the stream is never rewritten. Empty documents are kept apart, so that they move no position in
    it, and only `batches` has them.

    Parameters
    ----------
    X : iterable of documents
    tokenizer : Tokenizer
    first : TokenTable, optional
        Tokens that take the first ids, whether or not they occur.
    verbose : int

    Attributes
    ----------
    table : TokenTable
    stop_words : frozenset
    has_strings : bool
        Whether any document was a string, and not a list of tokens.
    earlier_counts : ndarray
        Each id's count in the corpora that this one continues.
    n_documents, longest_document : int
    """

    def __init__(
        self, X: Any, tokenizer: Tokenizer, first: TokenTable | None = None, verbose: int = 0
    ) -> None:
        # Where each batch ends in the stream, and in the list of its empty documents' places.
        self._store, self._empty_places, self._batch_bounds = IdStore(), IdStore(), [(0, 0)]
        self._document_counts: NDArray[np.int64] | None = None
        self.n_documents = self.longest_document = 0
        try:
            self._read(X, tokenizer, first or TokenTable.empty(), verbose)
        except BaseException:
            self.__exit__()
            raise
        self.earlier_counts: NDArray[np.int64] = np.broadcast_to(0, len(self.table.counts))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._store.close()
        self._empty_places.close()

    @property
    def n_ids(self) -> int:
        """The stream's length."""
        return self._store.size

    @property
    def n_tokens(self) -> int:
        return self.n_ids + self.n_empty_documents - self.n_documents

    @property
    def n_empty_documents(self) -> int:
        return self._empty_places.size

    @property
    def is_on_disk(self) -> bool:
        """If not, `read` copies nothing."""
        return self._store.is_on_disk

    def refuse_no_documents(self) -> None:
        if not self.n_documents:
            raise ValueError("X has no documents. If it is a generator, it may have been used up.")

    def _read(self, X: Any, tokenizer: Tokenizer, first: TokenTable, verbose: int) -> None:
        encoder = encode.Encoder(first.keys, first.bounds)
        counts, more = np.zeros(len(first.counts), np.int64), True
        with ExitStack() as stack:
            documents: Any
            add: Callable[[Any], None]
            if type(X) is LineCorpus and X.pretokenized:
                documents, add = X._lines(), encoder.add_split  # No word becomes an object.
            else:
                documents, add = iter(documents_of(X)), partial(tokenizer.feed, encoder)
            if type(X) is LineCorpus:  # A traceback would keep its files open.
                stack.callback(documents.close)
            bar = stack.enter_context(progress_bar(verbose, "Reading", None, " tokens"))
            while more:
                more = encoder.add_documents(documents, add, BATCH_IDS)
                if encoder.n_documents > self.n_documents:
                    counts = self._store_batch(encoder, counts)
                    bar.update(self.n_tokens - bar.n)
        keys, bounds = encoder.take_table()
        self.table = TokenTable(keys, bounds, counts[: len(bounds) - 1])
        self.stop_words, self.has_strings = tokenizer.stop_words, tokenizer.has_fed_a_string

    def _store_batch(self, encoder: encode.Encoder, counts: NDArray[np.int64]) -> NDArray[np.int64]:
        ids = encoder.take_ids()
        if len(counts) < encoder.n_distinct:
            counts = np.pad(counts, (0, max(encoder.n_distinct - len(counts), len(counts) // 4)))
        self.longest_document = max(self.longest_document, encode.count_ids(ids, counts))
        self.n_documents = encoder.n_documents
        is_end = ids == END
        empty = np.flatnonzero(is_end & np.append(True, is_end[:-1]))
        self._empty_places.append((empty - np.arange(len(empty))).astype(np.int32))
        self._store.append(np.delete(ids, empty) if len(empty) else ids)
        self._batch_bounds.append((self.n_ids, self.n_empty_documents))
        return counts

    def read(self, start: int, stop: int) -> NDArray[np.int32]:
        """Give the ids from `start` up to `stop`, which the caller must not change."""
        return self._store.read(start, stop)

    def batches(self) -> Iterator[NDArray[np.int32]]:
        """Give all documents, the empty ones too, in batches of whole ones."""
        for (start, first), (stop, last) in pairwise(self._batch_bounds):
            ids = self.read(start, stop)
            yield np.insert(ids, self._empty_places.read(first, last), END) if first < last else ids

    def chunks(self, size: int) -> Iterator[NDArray[np.int32]]:
        """Give the stream, `size` ids at a time."""
        return (self.read(start, stop) for start, stop in spans(self.n_ids, size))

    def continue_from(self, counts: NDArray[np.int64], document_counts: NDArray[np.int64]) -> None:
        """Add each id's counts in earlier corpora to its own."""
        self.earlier_counts = counts
        self._document_counts = self.document_counts() + document_counts
        self.table = self.table._replace(counts=self.table.counts + counts)

    def own_counts(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Count `ids` in this corpus alone, without the earlier ones."""
        return self.table.counts[ids] - self.earlier_counts[ids]

    def document_counts(self) -> NDArray[np.int64]:
        """Count the documents that hold each id."""
        if self._document_counts is None:
            counts = np.zeros_like(self.table.counts)
            seen = np.zeros(len(counts), np.uint8)
            for ids in self.batches():
                encode.count_documents(ids, counts, seen)
            self._document_counts = counts
        return self._document_counts
