"""An epoch as a series of rounds. A round is the tokens trained in one call of the kernel."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.seeds import stream_key
from skw2v._runtime.threads import ThreadPool, spans
from skw2v.text._corpus import END, EncodedCorpus
from skw2v.word2vec._cpu.subsampling import shuffle_documents, shuffle_tokens, subsample_ids
from skw2v.word2vec._order import Segments
from skw2v.word2vec._plan import Plan

# The random streams of an epoch.
INITIALIZATION, SUBSAMPLING, WINDOWS, NOISE, SHUFFLING, NOISE_SAMPLE, VALIDATION, ORDER = range(8)
IDS_PER_TASK = 1 << 16
_CERTAIN = 1 << 30


class Round(NamedTuple):
    """The centres are tokens[start:stop]. Those around them complete their windows."""

    tokens: NDArray[np.int32]
    start: int
    stop: int
    position: int  # of tokens[0], among the epoch's kept tokens
    begins: float  # how far through the epoch, from 0 to 1
    ends: float
    is_margin: NDArray[np.bool_] | None = None  # These tokens are context only, too.


class Rounds:
    """Subsamples the corpus, and cuts it into rounds of the plan's size, even mid-document.

    `words` has each id's place in the vocabulary, or -1, and `keep` goes by that place.
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        words: NDArray[np.int32],
        keep: NDArray[np.float64],
        plan: Plan,
        threads: ThreadPool,
    ) -> None:
        self.corpus, self._plan, self._threads = corpus, plan, threads
        n_kept = float(
            np.sum(corpus.own_counts(np.arange(len(words))) * keep[words] * (words >= 0))
        )
        # In the corpus, a window also passes over the tokens that are dropped.
        spread = round(corpus.n_tokens / max(n_kept, 1))
        reach = None if plan.params.is_unordered else plan.reach * spread
        self._segments = (
            Segments.to_shuffle(corpus, reach) if plan.params.shuffle else Segments.in_order(corpus)
        )
        #: The ascending positions of tokens that are left out for now. No window crosses them.
        self.held_out: NDArray[np.int64] | None = None
        self._keep_table = np.empty((len(words) + 1, 2), np.int32)
        self._keep_table[0] = END, _CERTAIN
        self._keep_table[1:, 0] = plan.input_rows[words]
        self._keep_table[1:, 1] = np.ceil(keep * _CERTAIN).astype(np.int32)[words] * (words >= 0)

    def of_epoch(self, seed: int, epoch: int) -> Iterator[Round]:
        """Give the rounds in turn. With window=None, each document's tokens are shuffled."""
        key, tokens_key, order_key = (
            stream_key(seed, epoch, use) for use in (SUBSAMPLING, SHUFFLING, ORDER)
        )
        params, size, reach = self._plan.params, self._plan.round_size, self._plan.reach
        n_ids, has_margins = self._segments.n_ids, self._segments.before.any()
        tokens = np.zeros(0, np.int32)
        position = start = last = 0
        for chunk in self._segments.chunks(order_key if params.shuffle else None):
            first, last = last, last + chunk.n_ids
            kept = self._subsample(chunk.read(self.corpus, self.held_out), first, key)
            if params.shuffle:
                kept = shuffle_documents(kept, stream_key(order_key, first))
            if params.is_unordered:
                shuffle_tokens(kept, position + len(tokens), tokens_key)
            tokens = np.concatenate([tokens, kept])
            # The last few tokens wait for the next chunk, which holds the rest of their windows.
            stop = len(tokens) if last == n_ids else max(start, len(tokens) - reach)
            n_rounds = -((start - stop) // size)
            for i in range(n_rounds):
                low, high = (start + (stop - start) * j // n_rounds for j in (i, i + 1))
                begins, ends = ((first + (last - first) * j / n_rounds) / n_ids for j in (i, i + 1))
                left = max(0, low - reach)
                rows, is_margin = tokens[left : high + reach], None
                if has_margins:
                    rows, is_margin = np.abs(rows + 1) - 1, rows < END
                yield Round(rows, low - left, high - left, position + left, begins, ends, is_margin)
            done = max(0, stop - reach)
            tokens, position, start = tokens[done:], position + done, stop - done

    def _subsample(self, ids: NDArray[np.int32], first: int, key: int) -> NDArray[np.int32]:
        """Give the rows of the kept `ids`. `first` is the position of ids[0] in the epoch."""
        kept = np.empty_like(ids)

        def subsample_span(span: tuple[int, int]) -> NDArray[np.int32]:
            own, rows = ids[slice(*span)], kept[slice(*span)]
            return rows[: subsample_ids(own, first + span[0], key, self._keep_table, rows)]

        return np.concatenate(self._threads.map(subsample_span, spans(len(ids), IDS_PER_TASK)))
