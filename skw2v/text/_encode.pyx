"""Turns tokens into ids, numbered in order of first appearance, with no object per token.

A token's key is its UTF-8 bytes or, for an integer, a byte that UTF-8 never uses and then the
number. The keys lie end to end in one buffer, so a word seen once costs its bytes and about 35
more.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cython cimport final
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

import unicodedata

import numpy as np


cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT_ASCII(object text)
    void* PyUnicode_DATA(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)

cdef enum:
    SMALL_INTEGER = 0xFF  # then 8 bytes, least significant first
    LARGE_INTEGER = 0xFE  # then decimal digits

# What a character is to the tokeniser.
cdef enum:
    NOT_LOOKED_UP = 0
    LETTER = 1  # or digit: starts or continues a word
    MARK = 2  # continues a word
    JOINER = 3  # stays only between two parts of a word
    SEPARATOR = 4

cdef uint8_t[0x110000] kinds


cdef int look_up_kind(uint32_t code) except -1:
    character = chr(code)
    category = unicodedata.category(character)[0]
    if category in "LN":
        kinds[code] = LETTER
    elif category == "M":
        kinds[code] = MARK
    else:
        # The zero-width joiners are part of Persian and Indic spelling.
        kinds[code] = JOINER if character in "'_\u200c\u200d" else SEPARATOR
    return 0


for _code in range(128):
    look_up_kind(_code)


cdef inline int next_kind(const uint8_t* text, Py_ssize_t* at) except -1:
    """Classify the character at text[at], which must be whole UTF-8, and step past it."""
    cdef uint32_t code = text[at[0]]
    cdef int n_more, _
    at[0] += 1
    if code < 0x80:
        return kinds[code]
    n_more = 1 + (code >= 0xE0) + (code >= 0xF0)
    code &= 0x3F >> n_more
    for _ in range(n_more):
        code = (code << 6) | (text[at[0]] & 0x3F)
        at[0] += 1
    if kinds[code] == NOT_LOOKED_UP:
        look_up_kind(code)
    return kinds[code]


cdef inline uint32_t hash_of(const uint8_t* key, Py_ssize_t size) noexcept:
    cdef uint64_t state = size
    cdef Py_ssize_t i
    for i in range(size):
        state = (state + key[i]) * 0x9E3779B97F4A7C15ULL
    return ((state ^ (state >> 32)) * 0xBF58476D1CE4E5B9ULL) >> 32


cdef void* grown(void* buffer, int64_t* capacity, int64_t needed, size_t item) except NULL:
    cdef int64_t wanted = max(needed, capacity[0] + capacity[0] // 2, 1024)
    buffer = PyMem_Realloc(buffer, wanted * item)
    if buffer == NULL:
        raise MemoryError
    capacity[0] = wanted
    return buffer


cdef object copied(const void* buffer, int64_t n, dtype):
    result = np.empty(n, dtype)
    cdef uint8_t[::1] raw = result.view(np.uint8)
    if n:
        memcpy(&raw[0], buffer, raw.shape[0])
    return result


cdef struct Slot:
    uint32_t hash
    int32_t number  # the token's id + 1, or 0 in an empty slot


@final
cdef class Encoder:
    """Collects documents as ids, each document followed by -1.

    It starts with the tokens keys[bounds[i]:bounds[i + 1]], which keep the ids i.
    """

    cdef Slot* slots
    cdef uint8_t* keys
    cdef int64_t* bounds
    cdef int32_t* ids
    cdef int64_t n_slots, keys_capacity, bounds_capacity, ids_capacity
    cdef readonly int64_t n_distinct, n_waiting

    def __cinit__(self, const uint8_t[::1] keys, const int64_t[::1] bounds):
        self.keys = <uint8_t*>grown(NULL, &self.keys_capacity, keys.shape[0], 1)
        self.bounds = <int64_t*>grown(NULL, &self.bounds_capacity, bounds.shape[0], 8)
        self.bounds[0] = 0
        self.resize_slots(1024)
        cdef const uint8_t* data = &keys[0] if keys.shape[0] else self.keys
        cdef Py_ssize_t i
        for i in range(bounds.shape[0] - 1):
            self.id_of(data + bounds[i], bounds[i + 1] - bounds[i])

    def __dealloc__(self):
        PyMem_Free(self.slots)
        PyMem_Free(self.keys)
        PyMem_Free(self.bounds)
        PyMem_Free(self.ids)

    cdef int resize_slots(self, int64_t n_slots) except -1:
        cdef Slot* slots = <Slot*>PyMem_Calloc(n_slots, sizeof(Slot))
        cdef int64_t i, at
        if slots == NULL:
            raise MemoryError
        for i in range(self.n_slots):
            if self.slots[i].number:
                at = self.slots[i].hash & (n_slots - 1)
                while slots[at].number:
                    at = (at + 1) & (n_slots - 1)
                slots[at] = self.slots[i]
        PyMem_Free(self.slots)
        self.slots, self.n_slots = slots, n_slots
        return 0

    cdef inline bint has_key(self, int32_t token, const uint8_t* key, Py_ssize_t size) noexcept:
        cdef const uint8_t* known = self.keys + self.bounds[token]
        cdef Py_ssize_t i
        if self.bounds[token + 1] - self.bounds[token] != size:
            return False
        for i in range(size):
            if known[i] != key[i]:
                return False
        return True

    cdef inline int32_t id_of(self, const uint8_t* key, Py_ssize_t size) except -1:
        cdef uint32_t hashed = hash_of(key, size)
        cdef Slot* slot = &self.slots[hashed & (self.n_slots - 1)]
        while slot.number:
            if slot.hash == hashed and self.has_key(slot.number - 1, key, size):
                return slot.number - 1
            slot = &self.slots[(slot - self.slots + 1) & (self.n_slots - 1)]
        return self.insert(slot, hashed, key, size)

    cdef int32_t insert(
        self, Slot* slot, uint32_t hashed, const uint8_t* key, Py_ssize_t size
    ) except -1:
        cdef int64_t token = self.n_distinct, start = self.bounds[token]
        if token == INT32_MAX:
            raise ValueError(f"The documents hold over {INT32_MAX:,} distinct tokens.")
        if start + size > self.keys_capacity:
            self.keys = <uint8_t*>grown(self.keys, &self.keys_capacity, start + size, 1)
        if token + 2 > self.bounds_capacity:
            self.bounds = <int64_t*>grown(self.bounds, &self.bounds_capacity, token + 2, 8)
        memcpy(self.keys + start, key, size)
        self.bounds[token + 1] = start + size
        slot.hash, slot.number = hashed, token + 1
        self.n_distinct += 1
        if 4 * self.n_distinct > 3 * self.n_slots:
            self.resize_slots(2 * self.n_slots)
        return token

    cdef inline int append(self, int32_t token) except -1:
        if self.n_waiting == self.ids_capacity:
            self.ids = <int32_t*>grown(self.ids, &self.ids_capacity, 0, 4)
        self.ids[self.n_waiting] = token
        self.n_waiting += 1
        if self.n_waiting & 0xFFFFF == 0:
            PyErr_CheckSignals()
        return 0

    cdef int32_t id_of_object(self, token) except -1:
        cdef bytes key
        cdef uint8_t[9] packed
        cdef uint64_t value
        cdef int overflow, i
        if isinstance(token, str):
            key = str.encode(token, "utf-8", "surrogatepass")
        elif isinstance(token, (int, np.integer)) and not isinstance(token, bool):
            value = PyLong_AsLongLongAndOverflow(token, &overflow)
            if not overflow:
                packed[0] = SMALL_INTEGER
                for i in range(8):
                    packed[i + 1] = (value >> (8 * i)) & 0xFF
                return self.id_of(packed, 9)
            key = bytes([LARGE_INTEGER]) + str(int(token)).encode()
        else:
            raise TypeError(
                f"has the token {token!r:.40} ({type(token).__name__}), "
                "but a token must be a string or an integer"
            )
        return self.id_of(key, len(key))

    def add_tokens(self, list tokens):
        """Add a document of tokens. A TypeError's text completes "Document 3 ..."."""
        for token in tokens:
            if type(token) is str and PyUnicode_IS_COMPACT_ASCII(token):
                self.append(
                    self.id_of(<uint8_t*>PyUnicode_DATA(token), PyUnicode_GET_LENGTH(token))
                )
            else:
                self.append(self.id_of_object(token))
        self.append(-1)

    def add_text(self, text):
        """Add a document by cutting a normalised string into words."""
        cdef bytes encoded = str.encode(text, "utf-8", "surrogatepass")
        cdef const uint8_t* data = encoded
        cdef Py_ssize_t size = len(encoded), at = 0, start, stop
        cdef int kind
        while at < size:
            start = at
            if next_kind(data, &at) != LETTER:
                continue
            stop = at
            while at < size:
                kind = next_kind(data, &at)
                if kind == JOINER and at < size:
                    kind = next_kind(data, &at)
                if kind > MARK:
                    break
                stop = at
            self.append(self.id_of(data + start, stop - start))
        self.append(-1)

    def take_ids(self):
        """Hand over the ids added since the last call."""
        ids = copied(self.ids, self.n_waiting, np.int32)
        self.n_waiting = 0
        return ids

    def table(self):
        """Give (keys, bounds) for all tokens seen."""
        return (
            copied(self.keys, self.bounds[self.n_distinct], np.uint8),
            copied(self.bounds, self.n_distinct + 1, np.int64),
        )


def decode(const uint8_t[::1] keys, const int64_t[::1] bounds, const int64_t[::1] ids):
    """List the tokens with the given ids."""
    cdef list tokens = []
    cdef bytes key
    cdef int64_t token
    cdef Py_ssize_t i
    for i in range(ids.shape[0]):
        token = ids[i]
        if bounds[token] == bounds[token + 1]:
            tokens.append("")
            continue
        key = (<const char*>&keys[bounds[token]])[:bounds[token + 1] - bounds[token]]
        if key[0] == SMALL_INTEGER:
            tokens.append(int.from_bytes(key[1:], "little", signed=True))
        elif key[0] == LARGE_INTEGER:
            tokens.append(int(key[1:]))
        else:
            tokens.append(key.decode("utf-8", "surrogatepass"))
    return tokens


def count_ids(const int32_t[::1] ids, int64_t[::1] counts):
    """Add each id's occurrences to `counts`, and give the longest document's length."""
    cdef Py_ssize_t i, start = 0, longest = 0
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] >= 0:
                counts[ids[i]] += 1
            else:
                longest = max(longest, i - start)
                start = i + 1
    return longest


def count_documents(const int32_t[::1] ids, int64_t[::1] counts, uint8_t[::1] seen):
    """Add to `counts` the number of documents that hold each id. `seen` is and stays all 0."""
    cdef Py_ssize_t i, j, start = 0
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] >= 0:
                counts[ids[i]] += 1 - seen[ids[i]]
                seen[ids[i]] = 1
            else:
                for j in range(start, i):
                    seen[ids[j]] = 0
                start = i + 1
