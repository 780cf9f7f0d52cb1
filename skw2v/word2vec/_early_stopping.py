"""What `epochs="auto"` does: cut the schedule short once held-out pairs gain nothing from it."""

from typing import NamedTuple

import numpy as np

from skw2v._runtime.seeds import stream_key
from skw2v.word2vec._held_out import HeldOut
from skw2v.word2vec._rounds import VALIDATION
from skw2v.word2vec._trainer import Schedule, Trainer
from skw2v.word2vec._validation_score import CHANCE, ValidationScore, sample_pairs

#: Fewer pairs give a score that is mostly noise.
FEWEST_PAIRS = 2000
#: The score has levelled off when the last fifth of the epochs has raised it by less than this.
LEAST_GAIN = 1.055
#: It is level at first too, near chance, until the vectors separate.
LEAST_SCORE = 1.5 * CHANCE
#: A fit lasts this many times the epochs that the score took. A quicker decay leaves more noise.
STRETCH = 3
#: A comparison takes two scores, so no shorter schedule can be cut.
FEWEST_EPOCHS_TO_CUT = 2 * STRETCH + 1
#: Above this after one epoch, the signal is strong, and needs no more training than the counts say.
CLEAR_SCORE = 3 * CHANCE


class Validation(NamedTuple):
    held_out: HeldOut
    brief: Schedule | None  # where the counts ask for less than a weak signal would need


class EarlyStopping:
    """Keeps some passages from a trainer, for as long as their score could change its `schedule`.

    The remaining epochs, over which the learning rate decays, train on everything.
    """

    def __init__(self, trainer: Trainer, validation: Validation, planned: Schedule) -> None:
        self._trainer, self._planned, self._scores = trainer, planned, list[float]()
        self.schedule, (held_out, brief) = planned, validation
        rng = np.random.default_rng(stream_key(trainer.seed, 0, VALIDATION))
        pairs = sample_pairs(held_out.words, trainer.keep, trainer.plan.reach, rng)
        if len(pairs) >= FEWEST_PAIRS:
            kept_counts = trainer.selection.counts * trainer.keep
            self._score = ValidationScore(pairs, kept_counts, trainer.plan, rng)
            trainer.rounds.held_out, self.schedule = held_out.positions, brief or planned

    def after_epoch(self) -> Schedule:
        """Give the schedule for the epochs to come."""
        if self._trainer.rounds.held_out is not None:
            self._scores.append(self._score(self._trainer.embeddings))
            n_done = len(self._scores)
            if self.schedule != self._planned and self._scores[0] < CLEAR_SCORE:
                self.schedule = self._planned._replace(start=1)
            elif has_levelled_off(self._scores):
                self.schedule = self.schedule.cut(n_done, STRETCH * n_done)
            if STRETCH * (n_done + 1) >= self.schedule.epochs:
                self._trainer.rounds.held_out = None
        return self.schedule


def has_levelled_off(scores: list[float]) -> bool:
    """Judge by each epoch's score so far."""
    earlier = max(scores[: 4 * len(scores) // 5], default=0)
    return earlier > LEAST_SCORE and scores[-1] < LEAST_GAIN * earlier
