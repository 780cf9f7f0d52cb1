"""The task that word2vec is trained on: which words stand beside a given one."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax

from skw2v.text._documents import Token
from skw2v.vectors import WordVectors
from skw2v.vectors._search import highest


def mean_vector(vectors: WordVectors, word: Token | Iterable[Token]) -> NDArray[np.float32]:
    """Give the vector of one word, or the mean of several words' vectors."""
    is_one = isinstance(word, str | bytes) or not isinstance(word, Iterable)
    rows = vectors._require([word] if is_one else word)  # type: ignore[list-item, arg-type]
    if not len(rows):
        raise ValueError("word is an empty list; give at least one word.")
    return rows.mean(axis=0, dtype=np.float64).astype(np.float32)


def context_probabilities(
    vector: NDArray[np.float32],
    outputs: NDArray[np.float32],
    objective: str,
    huffman_tree: NDArray[np.int32] | None,
) -> NDArray[np.float64]:
    """Give each word's probability beside `vector`.

    Under negative sampling, each is a binary classification, and they do not add up to one.
    """
    scores = np.einsum("ij,j->i", outputs, vector, dtype=np.float64)
    if huffman_tree is None:
        return softmax(scores) if objective == "softmax" else expit(scores)
    return np.exp(_log_probabilities(scores, huffman_tree))


def rank_items(
    vectors: WordVectors,
    outputs: NDArray[np.float32],
    huffman_tree: NDArray[np.int32] | None,
    items: list[Token],
    window: int | None,
    topn: int,
    exclude_seen: bool,
    candidates: Iterable[Token] | None,
) -> list[tuple[Token, float]]:
    """Do what `Word2VecTransformer.recommend` does."""
    rows = None if candidates is None else vectors._rows_of(candidates, "candidates")
    known = list(filter(vectors._has_vector, items))
    if not known:
        return []
    mean = mean_vector(vectors, known if window is None else known[-int(window) :])
    if huffman_tree is None:
        scores = (outputs if rows is None else outputs[rows]) @ mean
    else:
        scores = _log_probabilities(outputs @ mean, huffman_tree)
        scores = scores if rows is None else scores[rows]
    rows = np.arange(len(vectors)) if rows is None else rows
    # Pretrained words that the corpus lacked have no output embedding to go by.
    is_offered = np.ones(len(rows), bool) if vectors.counts is None else vectors.counts[rows] > 0
    if exclude_seen:
        is_offered &= ~np.isin(rows, vectors._rows_of(known, "items"))
    rows, scores = rows[is_offered], scores[is_offered]
    return [(vectors.words[rows[at]], float(scores[at])) for at in highest(scores, topn)]


def _log_probabilities(scores: NDArray, huffman_tree: NDArray[np.int32]) -> NDArray:
    """From the inner nodes' scores, give each word's under hierarchical softmax."""
    n_words, root = len(scores) + 1, len(huffman_tree)
    sums = np.append(log_expit(np.column_stack([scores, -scores]).ravel())[huffman_tree], 0)
    above = np.append(n_words + huffman_tree // 2, root)
    while above.min() < root:  # Each round doubles the part of the path that a sum covers.
        sums, above = sums + sums[above], above[above]
    return sums[:n_words]
