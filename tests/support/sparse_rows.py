"""Sparse rows that are hard for an approximate neighbour search."""

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer


def count_tokens(tokens, n_columns):
    """Count each row of tokens. A negative token is none."""
    rows, places = np.nonzero(tokens >= 0)
    return sp.csr_array(
        (np.ones(len(rows)), (rows, tokens[rows, places])), (len(tokens), n_columns)
    )


def topic_counts(n, rng, length=24):
    """Half of a row's tokens follow Zipf's law, and half are of a topic that 150 rows share."""
    common = (n ** rng.random((n, length // 2))).astype(int) - 1
    own = 20 * rng.integers(n // 150, size=(n, 1)) + rng.integers(40, size=(n, length // 2))
    return count_tokens(np.hstack([common, n // 2 + own]), n)


def topics(n, rng):
    return sp.csr_array(TfidfTransformer().fit_transform(topic_counts(n, rng)))


def common_columns(n, rng):
    """Every column is in a third of the rows."""
    return sp.csr_array(np.maximum(rng.normal(size=(n, 6)) @ rng.normal(size=(6, 60)) - 1, 0))


def common_minority(n, rng):
    """One row in 20 has only columns that are common among its kind, so an average hides them."""
    return sp.block_diag([topics(n - n // 20, rng), common_columns(n // 20, rng)], "csr")


def short_and_empty(n, rng):
    """Rows have 0 to 24 tokens, and a tenth have none."""
    counts = topic_counts(n, rng)
    counts.data *= rng.random(counts.nnz) < np.repeat(
        rng.uniform(-0.1, 1, n), np.diff(counts.indptr)
    )
    return counts


def baskets(n, rng):
    """Three items among very many, so that most distances are equal."""
    return count_tokens(rng.integers(n // 4, size=(n, 3)), n // 4)


def near_duplicates(n, rng):
    """Groups of 500 rows differ by a thousandth of their values."""
    rows = topics(n, rng)[rng.integers(n // 500, size=n)]
    rows.data *= 1 + 1e-3 * rng.normal(size=rows.nnz)
    return rows


def signed(n, rng):
    """As from feature hashing, where dot products cancel."""
    counts = topic_counts(n, rng)
    counts.data *= rng.choice([-1, 1], counts.nnz)
    return counts


def fingerprints(n, rng):
    """Families of 150 rows keep most of 30 bits, add 10 of their own, and fold into 2,048."""

    def fragments(shape):
        return (1e6 ** rng.random(shape)).astype(int) * 2654435761 % 2053 % 2048

    kept = fragments((n // 150, 30))[rng.integers(n // 150, size=n)]
    kept[rng.random(kept.shape) < 0.3] = -1
    return count_tokens(np.hstack([kept, fragments((n, 10))]), 2048) > 0


#: Each kind of rows, with a metric that it is searched under.
HARD_ROWS = [
    (topics, "cosine"),
    (topic_counts, "euclidean"),
    (common_columns, "cosine"),
    (common_minority, "cosine"),
    (short_and_empty, "cosine"),
    (short_and_empty, "euclidean"),
    (short_and_empty, "jaccard"),
    (baskets, "jaccard"),
    (near_duplicates, "cosine"),
    (signed, "cosine"),
    (fingerprints, "jaccard"),
]
