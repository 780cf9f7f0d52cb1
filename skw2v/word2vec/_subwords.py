"""Training with subwords, around kernels that know only words.

A round repeats most of its words. So each one's input embedding is composed once before the round,
is trained as usual, and afterwards passes its change on to the rows that it is the mean of.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.dispatch import Kernels
from skw2v._runtime.memory import aligned_zeros
from skw2v._runtime.threads import ThreadPool, spans
from skw2v._utils.validation import short_repr
from skw2v.text._documents import Token
from skw2v.vectors import WordVectors
from skw2v.vectors._subwords import MAX_BUCKETS, Subwords, ngram_buckets, spell
from skw2v.word2vec._embeddings import drop_padding
from skw2v.word2vec._plan import Plan

if TYPE_CHECKING:
    from skw2v.word2vec._cpu import subwords as kernels
else:
    kernels = Kernels("skw2v.word2vec._cpu.subwords")

WORDS_PER_TASK = 2048


class SubwordEmbeddings:
    """The rows from which `inputs` is composed: one for each word, and for each bucket in use.

    Buckets start at zero, and a word's own row so that the mean is its row of `inputs`. The
    `earlier` vectors' words and buckets go on from where they were.
    """

    def __init__(
        self,
        words: Sequence[Token],
        plan: Plan,
        inputs: NDArray[np.float32],
        earlier: WordVectors,
        threads: ThreadPool,
    ) -> None:
        assert plan.params.subwords
        self._settings = (*plan.params.subwords, plan.params.n_buckets)
        self._size, self._n_words, self._threads = plan.params.vector_size, len(words), threads
        spellings = spell(_strings(words))
        by_row = [spellings[word] for word in np.argsort(plan.input_rows).tolist()]
        buckets, bounds = ngram_buckets(by_row, *self._settings)
        self._buckets, ngram_rows = np.unique(buckets, return_inverse=True)
        self._ngrams = aligned_zeros((len(self._buckets), inputs.shape[1]))
        own = aligned_zeros(inputs.shape)
        np.multiply(inputs, (1 + np.diff(bounds)[:, None]).astype(np.float32), out=own)
        if (old := earlier._subwords) is not None:
            assert old.buckets is not None
            self._ngrams[np.searchsorted(self._buckets, old.buckets), : self._size] = old.vectors
            n_old = len(earlier)
            own[plan.input_rows[:n_old], : self._size] = old.own_rows(
                spellings[:n_old], earlier.vectors
            )
        most_words = min(len(words), plan.round_size + 2 * plan.reach)
        self._composer = kernels.Composer(
            inputs, own, self._ngrams, ngram_rows.astype(np.int32), bounds, most_words
        )

    @contextmanager
    def composed(self, tokens: NDArray[np.int32]) -> Iterator[None]:
        """Train the words of `tokens` inside this block."""
        composer, threads = self._composer, self._threads
        is_present = np.zeros(self._n_words + 1, bool)  # An end mark takes the last place.
        is_present[tokens] = True
        words = np.flatnonzero(is_present[:-1]).astype(np.int32)
        tasks = spans(len(words), WORDS_PER_TASK)
        threads.map(lambda task: composer.compose(words, *task, True), tasks)
        yield
        threads.map(lambda task: composer.find_changes(words, *task), tasks)
        # Each task reads all the words, so there are few. No row depends on their number.
        n_ngrams, n_tasks = len(self._buckets), max(1, min(threads.size, len(tasks)))
        threads.map(
            lambda task: composer.update_ngrams(words, *task),
            spans(n_ngrams, 1 + n_ngrams // n_tasks),
        )

    def compose_all(self) -> None:
        """Bring every input embedding up to date with its n-grams."""
        words = np.arange(self._n_words, dtype=np.int32)
        self._threads.map(
            lambda task: self._composer.compose(words, *task, False),
            spans(len(words), WORDS_PER_TASK),
        )

    def take(self, *, in_place: bool) -> Subwords:
        """Give the n-grams' rows. `in_place` spares a copy, and ends the training."""
        ngrams, size = self._ngrams, self._size
        rows = drop_padding(ngrams, size) if in_place else ngrams[:, :size].copy()
        return Subwords(*self._settings, self._buckets, rows)


def share_followed(words: Sequence[Token], lengths: tuple[int, int]) -> float:
    """Give the share of a change to one word that its rows take, on average.

    Its own row takes all of it, and an n-gram of m words takes 2 / m of it, or at most all.
    """
    buckets, _ = ngram_buckets(spell(_strings(words)), *lengths, MAX_BUCKETS)
    n_members = np.unique(buckets, return_counts=True)[1]
    return float((len(words) + np.minimum(2, n_members).sum()) / (len(words) + len(buckets)))


def _strings(words: Sequence[Token]) -> Iterator[str]:
    for word in words:
        if not isinstance(word, str):
            raise ValueError(
                f"subwords needs words that have a spelling, but X has the integer token "
                f"{short_repr(word)}. Set subwords=None, or pass strings."
            )
        yield word
