"""What "auto" means for `epochs`, `learning_rate` and `sample`."""

import math


def auto_epochs(n_tokens: int) -> int:
    return max(5, min(50, round(5 * math.sqrt(1e7 / n_tokens))))


def auto_learning_rate(architecture: str, objective: str, n_tokens: int) -> float:
    return 0.05 if architecture == "skipgram" else 0.15


def auto_sample(n_tokens: int) -> float:
    return 1e-3


def auto_constant_rate(architecture: str) -> float:
    return 0.025 if architecture == "skipgram" else 0.075
