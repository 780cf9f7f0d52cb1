"""What "auto" means for `epochs`, `learning_rate` and `sample`. docs/word2vec.md has the reasons."""

import math

_FIRST_STEPS = {
    ("skipgram", "negative"): 0.03,
    ("skipgram", "hierarchical"): 0.025,
    ("skipgram", "softmax"): 0.025,
    ("cbow", "negative"): 0.15,
    ("cbow", "hierarchical"): 0.1,
    ("cbow", "softmax"): 0.1,
}


def auto_epochs(n_tokens: int) -> int:
    """Five passes over ten million tokens or more; twice as many over a quarter as many."""
    return max(5, min(30, round(5 * math.sqrt(1e7 / n_tokens))))


def auto_learning_rate(architecture: str, objective: str) -> float:
    return _FIRST_STEPS[architecture, objective]


def auto_constant_rate(architecture: str, objective: str) -> float:
    """The mean step of a fit, whose step falls to nearly nothing."""
    return auto_learning_rate(architecture, objective) / 2


def auto_sample(n_tokens: int, n_words: int) -> float:
    """Thin a larger corpus more, but never a word of average frequency."""
    return max(0.5 / math.sqrt(n_tokens), 1 / n_words)
