"""Subsampling of frequent words, and shuffling of those that have no order."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from skw2v._runtime.random_streams cimport below, draw


def subsample_ids(
    const int32_t[::1] ids,  # IN: a span of the corpus's stream
    int64_t position,  # of ids[0] in the stream
    uint64_t key,
    const int32_t[:, ::1] keep_table,  # IN: at id + 1, its row and its keep probability × 2**30
    int32_t[::1] kept,  # OUT
):
    """Keep each token with its probability, as its row, and give the number kept."""
    cdef Py_ssize_t n_kept = 0, i
    with nogil:
        for i in range(ids.shape[0]):
            kept[n_kept] = keep_table[ids[i] + 1, 0]
            n_kept += <int32_t>(draw(key, position + i) >> 34) < keep_table[ids[i] + 1, 1]
    return n_kept


def shuffle_documents(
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
