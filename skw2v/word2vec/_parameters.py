"""The parameters and their checks: alone, and against the data or an earlier fit."""

from typing import Any, NamedTuple

import numpy as np

from skw2v._runtime.seeds import RandomStateLike
from skw2v._utils import validation as check
from skw2v.vectors import WordVectors
from skw2v.vectors._subwords import MAX_BUCKETS, MAX_NGRAM

#: The full softmax touches every word's row for every pair.
MAX_SOFTMAX_WORDS = 10_000
MAX_VECTOR_SIZE = MAX_NEGATIVES = 10_000
MAX_WINDOW = 2**31 - 1
#: With window=None, documents are shuffled and then read through a fixed window of this size.
UNORDERED_WINDOW = 5


class Hyperparameters(NamedTuple):
    """The parameters that shape the updates."""

    architecture: str
    objective: str
    vector_size: int
    window: int
    shrink_window: bool
    negative: int
    negative_exponent: float
    subwords: tuple[int, int] | None = None
    n_buckets: int = 2_000_000
    shuffle: bool = True
    is_unordered: bool = False

    @property
    def needs_few_rows(self) -> bool:
        """Whether a batch can be trained on its own words, and a sample of the others."""
        return self.objective == "negative" and not self.subwords


class Options(NamedTuple):
    """All the parameters that training reads. Those of pooling are not among them."""

    params: Hyperparameters
    sample: float | str
    min_count: int
    max_vocab_size: int | None
    epochs: int | str
    learning_rate: float | str
    min_learning_rate: float
    initial_vectors: WordVectors | None
    random_state: RandomStateLike


def check_parameters(model: Any) -> None:
    """Refuse any parameter of training that is wrong whatever the data."""
    check.check_not_data(model, "vector_size")
    check.check_integer("vector_size", model.vector_size, 1, MAX_VECTOR_SIZE)
    check.check_choice("architecture", model.architecture, ("skipgram", "cbow"))
    check.check_choice("objective", model.objective, ("negative", "hierarchical", "softmax"))
    check.check_integer("window", model.window, 1, MAX_WINDOW, also=[None])
    check.check_flag("shrink_window", model.shrink_window)
    check.check_flag("shuffle", model.shuffle)
    fewest = int(model.objective == "negative")
    check.check_integer("negative", model.negative, fewest, MAX_NEGATIVES)
    check.check_number("negative_exponent", model.negative_exponent, -10, 10)
    check.check_number("sample", model.sample, 0, 1, also=["auto"])
    check.check_integer("min_count", model.min_count, 0)
    check.check_integer("max_vocab_size", model.max_vocab_size, 2, also=[None])
    check.check_integer("epochs", model.epochs, 1, also=["auto"])
    check.check_number("learning_rate", model.learning_rate, 0, open_low=True, also=["auto"])
    check.check_number("min_learning_rate", model.min_learning_rate, 0)
    check.check_integer("n_buckets", model.n_buckets, 1, MAX_BUCKETS)
    _check_subwords(model.subwords)
    _check_initial_vectors(model)
    check.check_run_parameters(model)


def _check_subwords(subwords: Any) -> None:
    if subwords is None:
        return
    if not (isinstance(subwords, tuple | list) and len(subwords) == 2):
        raise ValueError(
            "subwords must be None, or the shortest and longest character n-gram, such as (3, 6); "
            f"got {check.short_repr(subwords)}."
        )
    check.check_integer("The shortest n-gram of subwords", subwords[0], 1, MAX_NGRAM)
    check.check_integer("The longest n-gram of subwords", subwords[1], subwords[0], MAX_NGRAM)


def _check_initial_vectors(model: Any) -> None:
    initial = model.initial_vectors
    if initial is None:
        return
    if not isinstance(initial, WordVectors):
        raise TypeError(
            f"initial_vectors must be a WordVectors or None; got {type(initial).__name__}. Read a "
            "file with WordVectors.load_word2vec_format(path), or wrap gensim's vectors as "
            "WordVectors(kv.index_to_key, kv.vectors)."
        )
    if initial.vector_size != model.vector_size:
        raise ValueError(
            f"initial_vectors has {initial.vector_size} dimensions, but vector_size is "
            f"{model.vector_size}. Set vector_size={initial.vector_size}."
        )
    if model.subwords is not None:
        raise ValueError(
            "initial_vectors needs subwords=None, because only whole words' vectors are fine-tuned."
        )


def read_hyperparameters(model: Any) -> Hyperparameters:
    """Give them as Python's own values, since NumPy's narrow integers would overflow."""
    params = Hyperparameters(
        *(np.asarray(getattr(model, n)).tolist() for n in Hyperparameters._fields[:-1])
    )
    if model.window is None:
        params = params._replace(window=UNORDERED_WINDOW, shrink_window=False, is_unordered=True)
    return params._replace(subwords=params.subwords and (params.subwords[0], params.subwords[1]))


def read_options(model: Any) -> Options:
    return Options(read_hyperparameters(model), *(getattr(model, n) for n in Options._fields[1:]))


def check_softmax_size(objective: str, n_words: int) -> None:
    """Refuse a vocabulary that is too large for the full softmax."""
    if objective == "softmax" and n_words > MAX_SOFTMAX_WORDS:
        raise ValueError(
            f"objective='softmax' scores every word for every pair, and takes at most "
            f"{MAX_SOFTMAX_WORDS:,} words; the vocabulary has {n_words:,}. Use "
            "objective='negative' or 'hierarchical', or set max_vocab_size."
        )


def check_resumable(model: Any, **fitted: object) -> None:
    """Refuse to let `partial_fit` go on if these parameters have changed since the fit."""
    for name, value in fitted.items():
        if not np.array_equal(np.asarray(getattr(model, name)), np.asarray(value)):
            raise ValueError(
                f"partial_fit cannot go on with {name}={getattr(model, name)!r} from a fit "
                f"with {name}={value!r}. Set it back, or call fit."
            )
