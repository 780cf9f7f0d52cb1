"""What "auto" means for `epochs`, `learning_rate` and `sample`; docs/word2vec.md says why."""

import math

#: A corpus of this many tokens or more gets the fewest epochs and the steps below.
LARGE = 10_000_000
_FIRST_STEPS = {
    ("skipgram", "negative"): 0.03,
    ("skipgram", "hierarchical"): 0.025,
    ("skipgram", "softmax"): 0.025,
    ("cbow", "negative"): 0.15,
    ("cbow", "hierarchical"): 0.1,
    ("cbow", "softmax"): 0.1,
}


def auto_epochs(n_tokens: int, n_words: int) -> int:
    """Twice the passes over a quarter of the tokens, until the average word is seen enough."""
    enough = max(30, min(100, 500 * n_words / n_tokens))
    return round(max(5, min(enough, 5 * math.sqrt(LARGE / n_tokens))))


def auto_learning_rate(architecture: str, objective: str, n_tokens: int) -> float:
    rate = _FIRST_STEPS[architecture, objective]
    if (architecture, objective) == ("skipgram", "negative"):
        return round(max(rate, min(0.05, rate * (LARGE / n_tokens) ** 0.25)), 4)
    return rate


def auto_constant_rate(architecture: str, objective: str) -> float:
    """The mean step of a long fit, whose step falls to nearly nothing."""
    return _FIRST_STEPS[architecture, objective] / 2


def auto_sample(n_tokens: int, n_words: int) -> float:
    """Thin a larger corpus more, but never a word of average frequency."""
    return max(0.5 / math.sqrt(n_tokens), 1 / n_words)
