"""What "auto" means for `epochs`, `learning_rate` and `sample`; docs/word2vec.md says why."""

import math

import numpy as np
from numpy.typing import NDArray

from skw2v.text._corpus import END, EncodedCorpus
from skw2v.text._vocabulary import Vocabulary, known_rows
from skw2v.word2vec._parameters import Hyperparameters
from skw2v.word2vec._subsampling import keep_probabilities
from skw2v.word2vec._subwords import share_followed

#: A corpus of this many tokens or more gets the fewest epochs and the learning rates below.
LARGE = 10_000_000
_INITIAL_RATES = {
    ("skipgram", "negative"): 0.03,
    ("skipgram", "hierarchical"): 0.03,
    ("skipgram", "softmax"): 0.025,
    ("cbow", "negative"): 0.15,
    ("cbow", "hierarchical"): 0.1,
    ("cbow", "softmax"): 0.1,
}
#: The lowest automatic learning rates. Less would leave a weak signal in a large corpus unlearnt.
_LEAST_RATES = {
    ("skipgram", "negative"): 0.02,
    ("skipgram", "hierarchical"): 0.015,
    ("skipgram", "softmax"): 0.02,
    ("cbow", "negative"): 0.03,
    ("cbow", "hierarchical"): 0.04,
    ("cbow", "softmax"): 0.04,
}
_MAX_SUBWORD_RATES = {"skipgram": 0.08, "cbow": 0.3}
#: Words that follow less than this share of their changes, as under a long common prefix, are slow
#: to overfit. Their cap on the learning rate rises in proportion, up to twice.
SMALL_SHARE = 0.3
FEWEST_EPOCHS, MOST_TUNING_EPOCHS = 5, 15
#: Skip-gram makes up for fewer epochs than the automatic ones with a higher rate, up to this.
MAX_SHORT_RATE = 0.06
#: Among equally common words, a word's vector has found its group once epochs × learning rate ×
#: its pairs in an epoch reach about this. Then it starts to overfit to accidental pairs.
ENOUGH_TRAINING = 35
#: By Zipf's law, half the count has twice the words. Rare tokens past this growth are identifiers.
MAX_TAIL_GROWTH = 4
#: Copies are counted on shingles, which are runs of this many words, in a sample of this size.
SHINGLE, N_SAMPLED = 5, 100_000
#: A shingle counts in the median at most this many times, so that one flood does not decide it.
MAX_COPIES = 30


def choose_schedule(
    params: Hyperparameters,
    corpus: EncodedCorpus,
    vocabulary: Vocabulary,
    sample: float,
    epochs: int | str,
    learning_rate: float | str,
    is_fine_tuning: bool = False,
) -> tuple[int, float]:
    """Resolve "auto" by the corpus's size, and cut it back to what its words need."""
    n_tokens, n_words = int(vocabulary.counts.sum()), len(vocabulary.words)
    is_automatic = isinstance(learning_rate, str)
    automatic = auto_learning_rate(params.architecture, params.objective, n_tokens)
    rate = automatic if is_automatic else float(learning_rate)
    most_epochs = auto_epochs(n_tokens, n_words)
    if is_fine_tuning:  # A small corpus gets more only to separate vectors that start together.
        automatic = _INITIAL_RATES[params.architecture, params.objective]
        rate, most_epochs = (
            automatic if is_automatic else rate,
            min(most_epochs, MOST_TUNING_EPOCHS),
        )
    least, enough = _useful_training(params, corpus, vocabulary, sample)
    if n_tokens < LARGE and (n_copies := _median_copies(corpus, vocabulary)) > 1:
        # A copy is one more epoch.
        enough = min(enough, max(least, most_epochs * automatic / n_copies))
    if isinstance(epochs, str):
        epochs = math.ceil(min(most_epochs, max(FEWEST_EPOCHS, enough / rate)))
    elif is_automatic and params.architecture == "skipgram" and not is_fine_tuning:
        rate = min(MAX_SHORT_RATE, rate * max(1, most_epochs / int(epochs)))
    if is_automatic:
        lowest = _LEAST_RATES[params.architecture, params.objective]
        rate, cap = _for_subwords(params, rate), max(lowest, enough / int(epochs))
        if params.subwords and cap < rate:
            cap *= min(2, max(1, SMALL_SHARE / share_followed(vocabulary.words, params.subwords)))
        rate = round(min(rate, cap), 4)
    return int(epochs), rate


def _for_subwords(params: Hyperparameters, rate: float) -> float:
    """Double an automatic rate, since a word's shared n-grams follow only part of its change."""
    return min(2 * rate, _MAX_SUBWORD_RATES[params.architecture]) if params.subwords else rate


def _useful_training(
    params: Hyperparameters, corpus: EncodedCorpus, vocabulary: Vocabulary, sample: float
) -> tuple[float, float]:
    """Give the epochs × learning rate that the average word needs, and the most that are of use."""
    all_counts = np.r_[vocabulary.counts, _tail_counts(corpus.table.counts, vocabulary.rows >= 0)]
    counts = all_counts * keep_probabilities(all_counts, sample)
    median, pairs_per_token = float(np.median(counts)), 1.0
    if params.architecture == "skipgram":
        length = int(vocabulary.counts.sum()) / (corpus.n_documents - corpus.n_empty_documents)
        n_contexts = params.window + 1 if params.shrink_window else 2 * params.window
        pairs_per_token = max(1, min(length - 1, n_contexts))
    # Skewed counts mark prose, whose weak associations take longer to learn, even if its rare
    # words were removed beforehand.
    skew = max(1, float(counts.mean()) / median)
    per_token = ENOUGH_TRAINING / pairs_per_token
    return per_token / float(counts[: len(vocabulary.words)].mean()), per_token * skew**2 / median


def _tail_counts(counts: NDArray[np.int64], is_word: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Give the counts of the tokens that are not words, as far as they continue the words' tail.

    So prose keeps its long tail at any `min_count`, and an identifier in each session makes none.
    """
    counts, is_word = counts[counts > 0], is_word[counts > 0]
    octaves = np.log2(counts).astype(np.int8)
    kept, n_above = [], 0
    for octave in range(octaves.max(), -1, -1):
        here = octaves == octave
        kept.append(counts[here & ~is_word][: MAX_TAIL_GROWTH * n_above])
        n_above = len(kept[-1]) + int(np.count_nonzero(here & is_word))
    return np.concatenate(kept)


def _median_copies(corpus: EncodedCorpus, vocabulary: Vocabulary) -> float:
    """Give how often the median shingle occurs. A shorter document is one shingle."""
    # A shingle's hash is the sum of its words', modulo 2**64. Sampling by hash keeps all copies.
    hashes = np.random.default_rng(0).integers(2**64, size=len(vocabulary.words) + 1, dtype="u8")
    highest = np.uint64((2**64 - 1) // math.ceil(corpus.n_tokens / N_SAMPLED))
    sampled = []
    for ids in corpus.batches():
        rows = np.r_[np.int32(END), known_rows(ids, vocabulary.rows)]
        sums, ends = np.cumsum(hashes[rows]), np.flatnonzero(rows == END)
        lengths, n_ends = np.diff(ends) - 1, np.cumsum(rows == END, dtype=np.int32)
        whole = (sums[ends[1:] - 1] - sums[ends[:-1]])[(lengths > 1) & (lengths < SHINGLE)]
        runs = (sums[SHINGLE:] - sums[:-SHINGLE])[n_ends[SHINGLE:] == n_ends[:-SHINGLE]]
        sampled += [whole[whole <= highest], runs[runs <= highest]]
    copies = np.unique(np.concatenate(sampled), return_counts=True)[1]
    return float(np.median(np.repeat(copies, np.minimum(copies, MAX_COPIES)))) if len(copies) else 1


def auto_epochs(n_tokens: int, n_words: int) -> int:
    """Twice the epochs for a quarter of the tokens, until the average word is seen enough."""
    enough = max(30, min(100, 500 * n_words / n_tokens))
    return round(max(FEWEST_EPOCHS, min(enough, 5 * math.sqrt(LARGE / n_tokens))))


def auto_learning_rate(architecture: str, objective: str, n_tokens: int) -> float:
    rate = _INITIAL_RATES[architecture, objective]
    if (architecture, objective) == ("skipgram", "negative"):
        return round(max(rate, min(0.05, rate * (LARGE / n_tokens) ** 0.25)), 4)
    return rate


def auto_constant_rate(params: Hyperparameters) -> float:
    """The mean learning rate of a long fit, over which it decays to nearly zero."""
    return _for_subwords(params, _INITIAL_RATES[params.architecture, params.objective]) / 2


def auto_sample(n_tokens: int, n_words: int) -> float:
    """Subsample a larger corpus more, but never a word of average frequency."""
    return max(0.5 / math.sqrt(n_tokens), 1 / n_words)
