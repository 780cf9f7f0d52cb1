"""Starting a fit from pretrained word vectors, which come without output embeddings."""

import numpy as np
from numpy.typing import NDArray

from skw2v._utils.progress import progress_bar
from skw2v._utils.validation import short_repr
from skw2v.text._base import warn_caller
from skw2v.text._vocabulary import Vocabulary
from skw2v.vectors import WordVectors
from skw2v.word2vec._trainer import Schedule, Trainer

#: The learning rates suit vectors of about this norm, which is where a fit from scratch ends.
TRAINED_NORM = 3.0
#: Epochs in which the pretrained vectors stand still, while the output embeddings catch up.
WARM_UP_EPOCHS = 3
#: Added to the number of such an epoch, to key its random streams.
WARM_UP = 1 << 62


def in_corpus(vocabulary: Vocabulary) -> Vocabulary:
    """Leave out the words that the corpus lacks."""
    kept = np.flatnonzero((vocabulary.counts > 0) & (vocabulary.rows[vocabulary.ids] >= 0))
    if len(kept) == len(vocabulary.words):
        return vocabulary
    rows = np.minimum(vocabulary.rows, -1)
    rows[vocabulary.ids[kept]] = np.arange(len(kept))
    words = [vocabulary.words[row] for row in kept.tolist()]
    return Vocabulary(words, vocabulary.counts[kept], vocabulary.ids[kept], rows)


def training_scale(initial: WordVectors, counts: NDArray[np.int64]) -> float:
    """Give the power of two that brings the corpus's words nearest to TRAINED_NORM.

    Multiplying by it, and dividing again, changes no bit of a vector that was not trained.
    """
    used = initial._take(np.flatnonzero(counts[: len(initial)]))
    if not used.any():
        warn_caller(
            "No token of X has a vector in initial_vectors, or only one of zeros, so there is "
            f"nothing to fine-tune. It has {short_repr(initial.words)}. Check lowercase and "
            "tokenizer, and that both have integers or both strings."
        )
        used = initial.vectors
    norms = _norms(used)
    if not norms.any():
        return 1.0
    return float(2 ** np.round(np.log2(TRAINED_NORM / np.median(norms[norms > 0]))).clip(-120, 120))


def warm_up(trainer: Trainer, initial: WordVectors, rate: float) -> None:
    """Fit the output embeddings, and any new words, to the pretrained vectors."""
    frozen, bar = np.argsort(trainer.plan.input_rows) < len(initial), progress_bar(0, "", None, "")
    try:
        for epoch in range(WARM_UP_EPOCHS):
            trainer.run_epoch(Schedule(1, rate, rate), 0, WARM_UP + epoch, bar, frozen)
    except ValueError:  # It diverged, at a learning rate that suits any vectors of like lengths.
        norms = _norms(initial.vectors)
        raise ValueError(
            "Training diverged, because the lengths of initial_vectors differ too much: that of "
            f"{short_repr(initial.words[norms.argmax()])} is {norms.max():.3g}, and the median is "
            f"{np.median(norms):.3g}. Pass WordVectors(wv.words, wv.get_normed_vectors())."
        ) from None


def _norms(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
