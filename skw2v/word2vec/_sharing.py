"""Sharing trained embeddings among fits that would train the same ones.

An entry holds no word: each fit counts its own vocabulary, which takes little time.
"""

from contextlib import ExitStack
from numbers import Integral

import numpy as np

from skw2v._utils.cache import NO_CACHE, Cache
from skw2v.text._corpus import EncodedCorpus
from skw2v.vectors._subwords import Subwords
from skw2v.word2vec._fine_tuning import training_scale
from skw2v.word2vec._model import Model
from skw2v.word2vec._outcome import Outcome
from skw2v.word2vec._parameters import Options
from skw2v.word2vec._training import History


def narrow_to_training(cache: Cache, corpus: EncodedCorpus, options: Options) -> Cache:
    """Narrow a cache to all that `Training` is given. Without a seed, each fit is a new draw."""
    if cache.store is None or not isinstance(options.random_state, Integral):
        return NO_CACHE
    initial = options.initial_vectors  # Its words are the first of the corpus's table.
    return cache.given(
        options._replace(initial_vectors=None),
        None if initial is None else initial.vectors,
        corpus.table,
        sorted(map(repr, corpus.stop_words)),
    ).given_each(corpus.batches())


def remember(cache: Cache, outcome: Outcome) -> None:
    """Store what only training can give, for `recall`."""
    model = outcome.model
    trained = model.inputs.values, model.outputs.values, model.subwords, model.huffman_tree
    chosen = outcome.epochs, outcome.learning_rate, outcome.sample
    cache.put("embeddings", (*trained, outcome.history, *chosen))


def recall(cache: Cache, model: Model, corpus: EncodedCorpus, options: Options) -> Outcome | None:
    """Give an untrained model the stored embeddings, if there are any."""
    if (found := cache.find("embeddings")) is None:
        return None
    inputs, outputs, subwords, huffman_tree, history, *chosen = found
    undo = ExitStack()
    vocabulary = model.add(corpus, options.min_count, options.max_vocab_size, undo)
    subwords = subwords and Subwords(*subwords)
    model.write(np.arange(len(inputs)), inputs, outputs, subwords, undo)
    model.huffman_tree = huffman_tree
    if options.initial_vectors is not None:  # Not stored, so that it warns as in training.
        model.scale = training_scale(options.initial_vectors, model.counts.values)
    return Outcome(model, corpus, vocabulary.rows, History(*history), *chosen)
