"""What "auto" means for `learning_rate` and `sample`, and the most epochs that it may take."""

import math
from typing import NamedTuple

import numpy as np

from skw2v.text._corpus import EncodedCorpus
from skw2v.text._vocabulary import Vocabulary
from skw2v.word2vec._early_stopping import FEWEST_EPOCHS_TO_CUT, Validation
from skw2v.word2vec._held_out import hold_out
from skw2v.word2vec._parameters import Hyperparameters, Options
from skw2v.word2vec._subsampling import keep_probabilities
from skw2v.word2vec._subwords import share_followed
from skw2v.word2vec._trainer import Schedule


class _Rates(NamedTuple):
    usual: float
    lowest: float  # Less would leave a weak signal unlearnt.
    stoppable: float  # More would overfit before early stopping can tell.


_RATES = {
    ("skipgram", "negative"): _Rates(0.05, 0.02, 0.05),
    ("skipgram", "hierarchical"): _Rates(0.03, 0.006, 0.03),
    ("skipgram", "softmax"): _Rates(0.025, 0.02, 0.025),
    ("cbow", "negative"): _Rates(0.15, 0.03, 0.15),
    ("cbow", "hierarchical"): _Rates(0.1, 0.02, 0.07),
    ("cbow", "softmax"): _Rates(0.1, 0.04, 0.1),
}
#: Skip-gram's limits: where it goes on from trained vectors, and where it makes up for few epochs.
MAX_RESUMED_RATE, MAX_SHORT_RATE = 0.03, 0.06
MAX_SUBWORD_RATES = {"skipgram": 0.08, "cbow": 0.3}
#: Words that follow less than this share of their changes, as under a long common prefix, are slow
#: to overfit. Their limit on the learning rate rises in proportion, up to twice.
SMALL_SHARE = 0.3
FEWEST_EPOCHS, MOST_EPOCHS, MOST_TUNING_EPOCHS = 5, 100, 15
#: A fit on n tokens may train on this × √n, not counting those that subsampling drops.
BUDGET = 14_000
#: From this many tokens on, the budget is too short for held-out passages to repay their search.
LARGE_CORPUS = 8_000_000
#: Among equally common words, a word has found its group once epochs × learning rate × its pairs in
#: an epoch reach about this. It then learns its own pairs by heart. Held-out passages cannot show
#: that where they repeat those pairs, as walks on one graph do.
ENOUGH_TRAINING = 30.0
#: A word learns little from more tokens than this in an epoch, and dropping some widens the others'
#: windows.
ENOUGH_TOKENS = 500
#: The threshold that Mikolov et al. chose for a billion tokens.
LOWEST_SAMPLE = 1e-5


def plan_schedule(
    options: Options,
    corpus: EncodedCorpus,
    vocabulary: Vocabulary,
    sample: float,
    is_one_pass: bool,
) -> tuple[Schedule, Validation | None]:
    """Give the longest schedule, and any passages by which to cut it short."""
    params, epochs, learning_rate = options.params, options.epochs, options.learning_rate
    if is_one_pass:
        rate = constant_rate(params) if isinstance(learning_rate, str) else float(learning_rate)
        return Schedule(1, rate, rate), None
    usual = _usual_rate(params, is_resumed=options.initial_vectors is not None)
    n_tokens, most = int(vocabulary.counts.sum()), affordable_epochs(options, vocabulary, sample)
    least, enough = _useful_training(params, corpus, vocabulary, sample)
    held_out = None
    if n_tokens < LARGE_CORPUS and "auto" in (epochs, learning_rate):
        held_out = hold_out(corpus, vocabulary)
        if held_out.median_copies > 1:  # Each copy is one more pass.
            enough = min(enough, max(least, most * usual / held_out.median_copies))
    rate = usual if isinstance(learning_rate, str) else float(learning_rate)
    if isinstance(epochs, str):
        epochs = math.ceil(max(FEWEST_EPOCHS, min(most, enough / rate)))
    if learning_rate == "auto":
        rate = _automatic_rate(options, vocabulary, int(epochs), most, enough)
    schedule = Schedule(int(epochs), rate, min(rate, float(options.min_learning_rate)))
    if options.epochs != "auto":
        return schedule, None
    if enough / rate <= FEWEST_EPOCHS - 1:
        needed = max(2, math.ceil(enough / rate))
        rate = max(rate / 4, enough / needed) if learning_rate == "auto" else rate
        brief = Schedule(needed, rate, min(rate, schedule.last_rate))
        return schedule, Validation(held_out or hold_out(corpus, vocabulary), brief)
    is_long = schedule.epochs >= FEWEST_EPOCHS_TO_CUT
    return schedule, Validation(held_out, None) if held_out and is_long else None


def affordable_epochs(options: Options, vocabulary: Vocabulary, sample: float) -> int:
    """Give the most epochs that "auto" may take."""
    counts = vocabulary.counts
    n_kept = float(np.sum(counts * keep_probabilities(counts, sample)))
    most = max(FEWEST_EPOCHS, round(BUDGET * math.sqrt(counts.sum()) / n_kept))
    return min(most, MOST_EPOCHS if options.initial_vectors is None else MOST_TUNING_EPOCHS)


def constant_rate(params: Hyperparameters) -> float:
    """The mean learning rate of a long fit, over which it decays to nearly zero."""
    return _for_subwords(params, _usual_rate(params, is_resumed=True)) / 2


def choose_sample(options: Options, n_tokens: int, n_words: int) -> float:
    """Subsample a larger corpus more, but never a word of average frequency."""
    if not isinstance(options.sample, str):
        return float(options.sample)
    count = min(0.5 * math.sqrt(n_tokens), ENOUGH_TOKENS)
    return max(count / n_tokens, LOWEST_SAMPLE, 1 / n_words)


def _automatic_rate(
    options: Options, vocabulary: Vocabulary, epochs: int, most_epochs: int, enough: float
) -> float:
    params, is_fine_tuning = options.params, options.initial_vectors is not None
    _, lowest, stoppable = _RATES[params.architecture, params.objective]
    rate = _usual_rate(params, is_resumed=is_fine_tuning)
    if options.epochs == "auto":
        rate = min(rate, stoppable) if epochs >= FEWEST_EPOCHS_TO_CUT else rate
    elif params.architecture == "skipgram" and not is_fine_tuning:
        rate = min(MAX_SHORT_RATE, rate * max(1, most_epochs / epochs))
    rate, limit = _for_subwords(params, rate), max(lowest, enough / epochs)
    if params.subwords and limit < rate:
        limit *= min(2, max(1, SMALL_SHARE / share_followed(vocabulary.words, params.subwords)))
    return round(min(rate, limit), 4)


def _usual_rate(params: Hyperparameters, is_resumed: bool) -> float:
    rate = _RATES[params.architecture, params.objective].usual
    return min(rate, MAX_RESUMED_RATE) if is_resumed and params.architecture == "skipgram" else rate


def _for_subwords(params: Hyperparameters, rate: float) -> float:
    """Double an automatic rate, since a word's shared n-grams follow only part of its change."""
    return min(2 * rate, MAX_SUBWORD_RATES[params.architecture]) if params.subwords else rate


def _useful_training(
    params: Hyperparameters, corpus: EncodedCorpus, vocabulary: Vocabulary, sample: float
) -> tuple[float, float]:
    """Give the epochs × learning rate that the average word needs, and the most that are of use."""
    n_tokens, per_token = int(vocabulary.counts.sum()), ENOUGH_TRAINING
    if params.architecture == "skipgram":
        length = n_tokens / (corpus.n_documents - corpus.n_empty_documents)
        n_contexts = params.window + 1 if params.shrink_window else 2 * params.window
        per_token /= max(1, min(length - 1, n_contexts))
    # The words, and the other tokens that recur: an identifier in each document makes no tail.
    counts = corpus.table.counts[corpus.table.counts > (vocabulary.rows < 0)]
    kept = counts * keep_probabilities(counts, sample, n_tokens)
    mean, median = float(kept.mean()), float(np.median(kept))
    # A long tail lifts the limit out of the way, and leaves the decision to held-out pairs.
    return per_token / mean, per_token / median * max(1, mean / median) ** 2
