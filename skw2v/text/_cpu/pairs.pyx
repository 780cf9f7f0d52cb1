"""Counts the pairs of adjacent words in a stream of ids, and merges those that are phrases.

A pair is a prefix and a word. A prefix is a word, or a word and the connector words that follow
it, as "bank of" is in "bank of america". The longer prefixes get ids above the words'.
"""

from cython cimport final
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

import numpy as np


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) nogil


cdef enum:
    END = -1
    NO_PREFIX = -1
    AHEAD = 16  # ids between the prefetch of a slot and its use


cdef struct Slot:
    int64_t key
    int64_t value  # 0 in an empty slot


cdef inline int64_t key_of(int64_t prefix, int64_t word) noexcept nogil:
    return <int64_t>(<uint64_t>prefix << 32) | word


@final
cdef class PairTable:
    """A hash table from a pair's key, prefix << 32 | word, to a positive number."""

    cdef object memory  # holds `slots`
    cdef Slot* slots
    cdef int shift
    cdef readonly int64_t size

    def __init__(self, const int64_t[::1] keys, const int64_t[::1] values):
        cdef Py_ssize_t i
        self.memory, self.shift = np.zeros((1, 2), np.int64), 64
        self.reserve(1 + 4 * keys.shape[0])  # Most look-ups miss, and must end soon.
        for i in range(keys.shape[0]):
            self.add(keys[i], values[i])

    cdef int reserve(self, int64_t n_more) except -1:
        cdef int64_t[:, ::1] old = self.memory, new
        cdef int64_t i
        if 4 * (self.size + n_more) <= 3 * old.shape[0]:
            return 0
        n_bits = int(4 * (self.size + n_more) // 3).bit_length()
        new = self.memory = np.zeros((1 << n_bits, 2), np.int64)
        self.slots, self.shift = <Slot*>&new[0, 0], 64 - n_bits
        with nogil:
            for i in range(old.shape[0]):
                if old[i, 1]:
                    self.find(old[i, 0])[0] = Slot(old[i, 0], old[i, 1])
        return 0

    cdef inline uint64_t bucket(self, uint64_t key) noexcept nogil:
        key *= 0x9E3779B97F4A7C15ULL
        return (key ^ key >> 32) * 0xBF58476D1CE4E5B9ULL >> self.shift

    cdef inline Slot* find(self, int64_t key) noexcept nogil:
        """Give the key's slot, or the empty one that it would take."""
        cdef uint64_t at = self.bucket(key), mask = <uint64_t>-1 >> self.shift
        while self.slots[at].value and self.slots[at].key != key:
            at = (at + 1) & mask
        return self.slots + at

    cdef inline void add(self, int64_t key, int64_t value) noexcept nogil:
        cdef Slot* slot = self.find(key)
        self.size += slot.value == 0
        slot[0] = Slot(key, slot.value + value)

    def items(self, least):
        """Give the keys whose values are at least `least`, and those values."""
        return self.memory[self.memory[:, 1] >= max(1, least)].T


def count_pairs(
    const int32_t[::1] ids,  # IN: a span of the corpus's stream
    int64_t prefix,  # what the span before it gave, or -1
    const uint8_t[::1] is_connector,  # IN: by id
    PairTable prefixes,  # INOUT: the id of each prefix that ends in a connector word
    PairTable counts,  # INOUT
):
    """Count the span's pairs, and give the prefix that is open at its end."""
    cdef Py_ssize_t n = ids.shape[0], i
    cdef int64_t key
    counts.reserve(n)
    prefixes.reserve(n)
    with nogil:
        for i in range(n):
            if i + AHEAD < n:
                prefetch(counts.slots + counts.bucket(key_of(ids[i + AHEAD - 1], ids[i + AHEAD])))
            key = key_of(prefix, ids[i])
            if ids[i] == END or not is_connector[ids[i]]:
                if ids[i] != END and prefix != NO_PREFIX:
                    counts.add(key, 1)
                prefix = ids[i]
            elif prefix != NO_PREFIX:
                if not prefixes.find(key).value:
                    prefixes.add(key, is_connector.shape[0] + prefixes.size)
                prefix = prefixes.find(key).value
    return prefix


def merge_pairs(
    const int32_t[::1] ids,  # IN: whole documents
    const int32_t[::1] words,  # IN: each id's in the tables, or negative
    const uint8_t[::1] is_connector,  # IN: by id
    PairTable prefixes,  # IN
    PairTable phrases,  # IN: each phrase's number, from 1
    int32_t[::1] merged,  # OUT: `ids`, in which phrase k is len(words) + k - 1
):
    """Merge phrases greedily from the left, and give the length of the result."""
    cdef Py_ssize_t n = 0, start = 0, i
    cdef int64_t prefix = NO_PREFIX, key, phrase
    with nogil:
        for i in range(ids.shape[0]):
            merged[n] = ids[i]
            n += 1
            if ids[i] == END or words[ids[i]] < 0:
                prefix = NO_PREFIX
                continue
            key = key_of(prefix, words[ids[i]])
            if is_connector[ids[i]]:
                prefix = prefixes.find(key).value or NO_PREFIX
                continue
            phrase = phrases.find(key).value
            if phrase:
                merged[start], n, prefix = words.shape[0] + phrase - 1, start + 1, NO_PREFIX
            else:
                start, prefix = n - 1, words[ids[i]]
    return n


def token_lists(const int32_t[::1] ids, list tokens):
    """Give each document of `ids` as a list, in which id i is tokens[i]."""
    cdef list documents = [], document = []
    cdef Py_ssize_t i
    for i in range(ids.shape[0]):
        if ids[i] == END:
            documents.append(document)
            document = []
        else:
            document.append(tokens[ids[i]])
    return documents
