"""Passages that training can leave out for a while, and their copies in the rest of the corpus."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v.text._corpus import END, EncodedCorpus
from skw2v.text._vocabulary import Vocabulary
from skw2v.word2vec._order import CHUNK

#: The passages are this share of the tokens, or this many if that is less.
SHARE, MAX_TOKENS = 0.1, 20_000
#: They are few and long, because documents that stand together are alike, as one shopper's are.
N_PASSAGES = 16
#: Copies are found by their shingles, which are runs of this many words.
SHINGLE = 5
#: A shingle with more copies stays in training. That bounds the memory, and what training loses.
MAX_COPIES = 100
#: A shingle counts in the median at most this often, so that no flood or run decides it.
MAX_VOTES = 20


class HeldOut(NamedTuple):
    words: NDArray[np.int32]  # of the passages, as rows of the vocabulary, with `END` in the gaps
    positions: NDArray[np.int64]  # of those words and their copies in the corpus, ascending
    median_copies: float  # how often the passages' median shingle occurs


class _Text(NamedTuple):
    """Words of the vocabulary, with `END` after each document and at the end."""

    rows: NDArray[np.int32]
    positions: NDArray[np.int64]  # in the corpus's chunks

    def part(self, start: int, stop: int) -> "_Text":
        rows = np.append(self.rows[start:stop], np.int32(END))
        return _Text(rows, np.append(self.positions[start:stop], -1))

    def shingles(self, hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Hash the shingle that starts at each word, as a sum, or give 0 where none starts.

        A document that is too short for a shingle is one.
        """
        sums = np.cumsum(np.r_[np.uint64(0), hashes[self.rows]])
        found = np.zeros(len(self.rows), np.uint64)
        found[: 1 - SHINGLE] = sums[SHINGLE:] - sums[:-SHINGLE]
        ends = np.flatnonzero(self.rows == END)
        found[np.maximum(0, ends[:, None] - np.arange(SHINGLE))] = 0
        starts = np.r_[0, ends[:-1] + 1]
        is_short = ends - starts < SHINGLE
        found[starts[is_short]] = sums[ends[is_short]] - sums[starts[is_short]]
        return found

    def covered(self, starts: NDArray[np.intp]) -> NDArray[np.intp]:
        """Give a row with the places of each shingle's words. A short one repeats its last."""
        ends = np.flatnonzero(self.rows == END)
        lasts = ends[np.searchsorted(ends, starts)] - 1
        return np.minimum(starts[:, None] + np.arange(SHINGLE), lasts[:, None])


def hold_out(corpus: EncodedCorpus, vocabulary: Vocabulary) -> HeldOut:
    """Choose evenly spaced passages. All copies of some text fall on the side of the first.

    So a passage loses what the corpus had before it, and takes its later copies with it.
    """
    hashes = np.random.default_rng(0).integers(2**64, size=len(vocabulary.words) + 1, dtype="u8")
    passages = _passages(corpus, vocabulary)
    shingles = passages.shingles(hashes)
    starts = np.flatnonzero(shingles)
    if not len(starts):
        return HeldOut(passages.rows, np.zeros(0, np.int64), 1)
    distinct, first_own, numbers, n_own = np.unique(shingles[starts], True, True, True)
    found, positions = _find(distinct, _chunks(corpus, vocabulary), hashes)
    first_positions = np.full(len(distinct), corpus.n_ids)
    np.minimum.at(first_positions, found, positions[:, 0])
    n_copies = np.bincount(found, minlength=len(distinct))
    is_new = (first_positions >= passages.positions[starts[first_own]]) & (n_copies <= MAX_COPIES)
    covered, words = passages.covered(starts), passages.rows.copy()
    words[covered[~is_new[numbers]]] = END
    is_held = np.zeros(len(distinct), bool)
    is_held[numbers[(words[covered] != END).all(axis=1)]] = True
    held = np.r_[passages.positions[words != END], positions[is_held[found]].ravel()]
    held.sort()
    median = np.median(np.repeat(n_copies, np.minimum(n_own, MAX_VOTES)))
    return HeldOut(words, held[np.diff(held, prepend=-1) > 0], max(1, float(median)))


def _chunks(corpus: EncodedCorpus, vocabulary: Vocabulary) -> Iterator[_Text]:
    rows_of = np.append(np.where(vocabulary.rows < 0, END - 1, vocabulary.rows), np.int32(END))
    for number, ids in enumerate(corpus.chunks(CHUNK)):
        rows = rows_of[ids]
        kept = np.flatnonzero(rows >= END)
        yield _Text(rows[kept], number * CHUNK + kept).part(0, len(kept))


def _passages(corpus: EncodedCorpus, vocabulary: Vocabulary) -> _Text:
    n_tokens = int(vocabulary.counts.sum())
    length = int(min(MAX_TOKENS, SHARE * n_tokens) / N_PASSAGES)
    firsts, parts = (2 * np.arange(N_PASSAGES) + 1) * n_tokens // (2 * N_PASSAGES), []
    for chunk in _chunks(corpus, vocabulary):
        words = np.flatnonzero(chunk.rows != END)
        for first in firsts[(firsts >= 0) & (firsts < len(words))].tolist():
            parts.append(chunk.part(words[first], words[min(first + length, len(words) - 1)]))
        firsts -= len(words)
    return _Text(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _find(
    wanted: NDArray[np.uint64], chunks: Iterator[_Text], hashes: NDArray[np.uint64]
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """List the occurrences of sorted shingles, until each has too many: which it is, and where."""
    may_be_wanted = np.zeros(1 << 20, bool)  # by a hash's top bits, to spare most searches
    may_be_wanted[wanted >> 44] = True
    counts, found, positions = np.zeros(len(wanted), np.int64), [], []
    for chunk in chunks:
        shingles = chunk.shingles(hashes)
        starts = np.flatnonzero(may_be_wanted[(shingles >> 44).view(np.int64)] & (shingles > 0))
        numbers = np.searchsorted(wanted, shingles[starts]) % len(wanted)
        is_listed = (wanted[numbers] == shingles[starts]) & (counts[numbers] <= MAX_COPIES)
        found.append(numbers[is_listed])
        positions.append(chunk.positions[chunk.covered(starts[is_listed])])
        counts += np.bincount(found[-1], minlength=len(wanted))
    return np.concatenate(found), np.concatenate(positions)
