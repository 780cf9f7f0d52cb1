"""The order in which an epoch reads the corpus, a chunk at a time.

To shuffle a corpus that may be on disk, it is divided into segments of consecutive documents. Each
chunk takes some segments at random, and the caller shuffles the documents within it.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v.text._corpus import END, EncodedCorpus
from skw2v.text._id_store import MAX_IDS_IN_MEMORY
from skw2v.word2vec._cpu.subsampling import gather

#: Ids read and subsampled at a time.
CHUNK = 1 << 20
#: A segment has about this many ids, or more where there would be too many segments.
SEGMENT, MAX_SEGMENTS = 64, 1 << 18
#: A corpus that is too large for memory has fewer, since each is a read from the disk.
MAX_SEGMENTS_ON_DISK = 1 << 15
#: A long document is cut into segments too. Each takes a margin of its neighbours as context, of
#: this many times the window's reach, so that windows stay whole wherever subsampling falls.
MARGIN = 4
#: Those segments are this many margins long, so that the margins cost little.
MARGINS_PER_SEGMENT = 100


class Segments(NamedTuple):
    """Segment i is the ids starts[i]:stops[i], of which before[i] and after[i] are margins."""

    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    before: NDArray[np.int64]
    after: NDArray[np.int64]

    @classmethod
    def in_order(cls, corpus: EncodedCorpus) -> "Segments":
        """Make each chunk one segment."""
        starts = np.arange(0, corpus.n_ids, CHUNK)
        return cls(starts, np.minimum(starts + CHUNK, corpus.n_ids), 0 * starts, 0 * starts)

    @classmethod
    def to_shuffle(cls, corpus: EncodedCorpus, reach: int | None) -> "Segments":
        """With no `reach`, all of a document is its window, so it is cut only to fit a chunk."""
        most = MAX_SEGMENTS_ON_DISK if corpus.n_ids > MAX_IDS_IN_MEMORY else MAX_SEGMENTS
        size, margin = max(SEGMENT, corpus.n_ids // most), MARGIN * (reach or 0)
        longest = max(size, MARGINS_PER_SEGMENT * margin or CHUNK // 2)
        if corpus.n_ids <= CHUNK and corpus.longest_document <= longest:
            return cls.in_order(corpus)  # The caller sees every document at once.
        found = [np.zeros(1, np.int64)]
        for number, ids in enumerate(corpus.chunks(CHUNK)):
            firsts = number * CHUNK + 1 + np.flatnonzero(ids == END)
            found.append(firsts[np.diff(firsts // size, prepend=0) > 0])
        whole = np.concatenate(found)
        whole = np.append(whole[whole < corpus.n_ids], corpus.n_ids)
        parts = [
            np.arange(whole[i] + longest, whole[i + 1] - longest + 1, longest)
            for i in np.flatnonzero(np.diff(whole) >= 2 * longest)
        ]
        cuts = np.concatenate([whole[:0], *parts])
        places = np.searchsorted(whole, cuts)
        bounds, is_cut = np.insert(whole, places, cuts), np.insert(whole < 0, places, True)
        # One more id makes room for an `END`.
        before, after = margin * is_cut[:-1], (margin + 1) * is_cut[1:]
        return cls(bounds[:-1] - before, bounds[1:] + after, before, after)

    @property
    def n_ids(self) -> int:
        return int((self.stops - self.starts).sum())

    def chunks(self, key: int | None) -> Iterator["Segments"]:
        """Deal the segments into chunks of like size. With no `key`, each is a chunk, in turn."""
        if key is None or len(self.starts) < 2:
            yield from (self._take(slice(i, i + 1)) for i in range(len(self.starts)))
            return
        order, n_ids = np.random.default_rng(key).permutation(len(self.starts)), self.n_ids
        n_chunks = -(-n_ids // CHUNK)
        numbers = (np.cumsum((self.stops - self.starts)[order]) - 1) * n_chunks // n_ids
        for first, last in pairwise(np.flatnonzero(np.diff(numbers, prepend=-1, append=-1))):
            yield self._take(np.sort(order[first:last]))  # A disk then reads one way.

    def _take(self, index: slice | NDArray[np.integer]) -> "Segments":
        return Segments(*(column[index] for column in self))

    def read(self, corpus: EncodedCorpus, held_out: NDArray[np.int64] | None) -> NDArray[np.int32]:
        """Join the segments' ids, with `END` at the ascending positions `held_out`.

        A margin's id is given as -2 - id, which leaves `END` as it is.
        """
        if corpus.is_on_disk:
            ids = np.concatenate([*map(corpus.read, self.starts.tolist(), self.stops.tolist())])
        else:
            ids = gather(corpus.read(0, corpus.n_ids), self.starts, self.stops)
        lengths = self.stops - self.starts
        ends = np.cumsum(lengths)
        if held_out is not None:
            first, last = np.searchsorted(held_out, [self.starts, self.stops])
            shifts = np.repeat(ends - self.stops, last - first)
            ids[held_out[_ranges(first, last - first)] + shifts] = END
        for starts, widths in (ends - lengths, self.before), (ends - self.after, self.after):
            if widths.any():
                margins = _ranges(starts[widths > 0], widths[widths > 0])
                ids[margins] = -2 - ids[margins]
        ids[ends[self.after > 0] - 1] = END
        return ids


def _ranges(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """Join the ranges of `lengths` numbers from `starts` on."""
    return np.arange(lengths.sum()) + np.repeat(starts + lengths - np.cumsum(lengths), lengths)
