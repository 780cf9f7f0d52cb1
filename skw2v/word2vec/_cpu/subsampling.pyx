"""Subsampling of frequent words, and shuffling of documents and of tokens that have no order."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memcpy

from skw2v._runtime.random_streams cimport below, draw

import numpy as np


def subsample_ids(
    const int32_t[::1] ids,  # IN: a span of the corpus's stream
    int64_t position,  # of ids[0] in the stream
    uint64_t key,
    const int32_t[:, ::1] keep_table,  # IN: at id + 1, its row and its keep probability × 2**30
    int32_t[::1] kept,  # OUT
):
    """Keep each token with its probability, as its row, and give the number kept.

    A margin's token, -2 - id, becomes -2 - row.
    """
    cdef Py_ssize_t n_kept = 0, i
    cdef const int32_t* entry
    with nogil:
        for i in range(ids.shape[0]):
            entry = &keep_table[abs(ids[i] + 1), 0]
            kept[n_kept] = entry[0] if ids[i] >= 0 else -2 - entry[0]
            n_kept += <int32_t>(draw(key, position + i) >> 34) < entry[1]
    return n_kept


def gather(const int32_t[::1] ids, const int64_t[::1] starts, const int64_t[::1] stops):
    """Join ids[starts[i]:stops[i]] for each i, in a new array. No span is empty."""
    cdef int32_t[::1] joined = np.empty(np.sum(stops) - np.sum(starts), np.int32)
    cdef Py_ssize_t n_done = 0, i
    with nogil:
        for i in range(starts.shape[0]):
            memcpy(&joined[n_done], &ids[starts[i]], (stops[i] - starts[i]) * sizeof(int32_t))
            n_done += stops[i] - starts[i]
    return joined.base


def shuffle_documents(tokens, uint64_t key):
    """Give a copy with the documents in a random order. Each ends with -1, the last too."""
    cdef int64_t[::1] stops = np.flatnonzero(tokens == -1) + np.int64(1)
    cdef int64_t[::1] starts = np.append(0, stops)[: stops.shape[0]]
    cdef Py_ssize_t i, other
    with nogil:
        for i in range(starts.shape[0]):
            other = below(draw(key, i), i + 1)
            starts[i], starts[other] = starts[other], starts[i]
            stops[i], stops[other] = stops[other], stops[i]
    return gather(tokens, starts, stops)


def shuffle_tokens(
    int32_t[::1] tokens,  # INOUT: with -1 after each document
    int64_t position,  # of tokens[0] among the epoch's
    uint64_t key,
):
    """Give each document's tokens a random order, by the Fisher-Yates shuffle."""
    cdef Py_ssize_t start = 0, i, other
    with nogil:
        for i in range(tokens.shape[0]):
            if tokens[i] < 0:
                start = i + 1
            else:
                other = start + below(draw(key, position + i), i - start + 1)
                tokens[i], tokens[other] = tokens[other], tokens[i]
