"""The training loop: stochastic gradient descent over one epoch, a round at a time."""

from contextlib import ExitStack, nullcontext
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from skw2v._runtime.dispatch import Kernels
from skw2v._runtime.seeds import stream_key
from skw2v._runtime.threads import ThreadPool
from skw2v.text._corpus import EncodedCorpus
from skw2v.word2vec._embeddings import Embeddings, initial_widths
from skw2v.word2vec._model import Model
from skw2v.word2vec._parameters import Hyperparameters
from skw2v.word2vec._plan import make_plan
from skw2v.word2vec._rounds import INITIALIZATION, NOISE, WINDOWS, Rounds
from skw2v.word2vec._selection import Selection
from skw2v.word2vec._subsampling import expected_kept_counts, keep_probabilities
from skw2v.word2vec._subwords import SubwordEmbeddings

if TYPE_CHECKING:
    from skw2v.word2vec._cpu import train
else:
    train = Kernels("skw2v.word2vec._cpu.train")

#: A fit has diverged when its loss is this many times an untrained model's.
DIVERGED_LOSS = 4
#: A schedule is cut only once an epoch has gained nothing, so it has gone a little too far.
STEP_DOWN = 0.75


class Schedule(NamedTuple):
    """The learning rate decays linearly over all positions of the epochs from `start` on."""

    epochs: int
    first_rate: float
    last_rate: float
    start: int = 0

    def rate_at(self, epochs_done: float) -> float:
        fall = (self.last_rate - self.first_rate) * (epochs_done - self.start)
        return self.first_rate + fall / (self.epochs - self.start)

    def cut(self, n_done: int, epochs: int) -> "Schedule":
        """After `n_done` epochs, step the rate down, and decay from there until `epochs`."""
        rate = max(self.last_rate, STEP_DOWN * self.rate_at(n_done))
        return Schedule(epochs, rate, self.last_rate, n_done)


class Trainer:
    """Trains a copy of the model's selected rows on `corpus`, an epoch at a time."""

    def __init__(
        self,
        model: Model,
        selection: Selection,
        corpus: EncodedCorpus,
        params: Hyperparameters,
        sample: float,
        words_per_epoch: float,
        seed: int,
        n_earlier_epochs: int,
        threads: ThreadPool,
    ) -> None:
        self.selection, self.seed, self._threads = selection, seed, threads
        rows, counts, own_counts, noise_weights, places = selection
        self.keep = keep_probabilities(counts, sample, model.totals.n_tokens)
        kept_counts = expected_kept_counts(counts, own_counts, self.keep)
        self.plan = plan = make_plan(
            params, counts, kept_counts, model.huffman_tree, corpus.longest_document, noise_weights
        )
        self.rounds = Rounds(corpus, places, self.keep, plan, threads)
        key = stream_key(seed, n_earlier_epochs, INITIALIZATION)
        widths = initial_widths(counts, words_per_epoch, params.vector_size)
        self.embeddings = embeddings = Embeddings(
            plan.input_rows, plan.output_rows, params.vector_size, widths, key, model.scale
        )
        embeddings.resume(
            _existing(model.inputs.values, rows), _existing(model.outputs.values, rows)
        )
        self._subwords = None
        if params.subwords:
            self._subwords = SubwordEmbeddings(
                model.words, plan, embeddings.inputs, model.word_vectors(), threads
            )
        self._n_threads = min(threads.size, plan.n_partitions)
        self._kernel = train.RoundTrainer(
            plan, embeddings.inputs, embeddings.outputs, self._n_threads
        )

    def write_back(self, model: Model, undo: ExitStack, *, is_last: bool) -> None:
        """Give the model the trained rows. A whole model moves there at last, to spare memory."""
        is_whole = len(self.selection.rows) == len(model.words)
        inputs, outputs = self.embeddings.take(in_place=is_last and is_whole)
        subwords = self._subwords.take(in_place=is_last) if self._subwords else None
        model.write(self.selection.rows, inputs, outputs, subwords, undo)

    def run_epoch(
        self,
        schedule: Schedule,
        epoch: int,
        n_earlier_epochs: int,
        bar: tqdm,
        frozen: NDArray[np.bool_] | None = None,
    ) -> tuple[float, int]:
        """Give the epoch's mean loss (NaN without a pair) and its number of pairs.

        `n_earlier_epochs` counts those of all calls, and keys the random streams. The input
        rows that are `frozen` are put back after each round.
        """
        corpus, plan, threads = self.rounds.corpus, self.plan, self._threads
        windows, noise = (stream_key(self.seed, n_earlier_epochs, use) for use in (WINDOWS, NOISE))
        loss, n_pairs = 0.0, 0
        for this in self.rounds.of_epoch(self.seed, n_earlier_epochs):
            rates = schedule.rate_at(epoch + this.begins), schedule.rate_at(epoch + this.ends)
            self._kernel.load(this, windows, noise, *rates)
            with (
                self._subwords.composed(this.tokens) if self._subwords else nullcontext(),
                nullcontext() if frozen is None else self.embeddings.restored(this.tokens, frozen),
            ):
                threads.run_on_each(self._kernel.work, at_most=self._n_threads)
            round_loss, round_pairs = self._kernel.totals()
            loss, n_pairs = loss + round_loss, n_pairs + round_pairs
            # A handful of pairs can be surprising by accident.
            if not loss <= DIVERGED_LOSS * plan.untrained_loss * (n_pairs + 10):
                raise _diverged(schedule)
            bar.update(round((epoch + this.ends) * corpus.n_tokens) - bar.n)
        if self._subwords:
            self._subwords.compose_all()
        if not self.embeddings.is_bounded():
            raise _diverged(schedule)
        mean_loss = loss / n_pairs if n_pairs else np.nan
        bar.set_postfix(epoch=f"{epoch + 1}/{schedule.epochs}", loss=mean_loss, refresh=False)
        return mean_loss, n_pairs


def _existing(matrix: NDArray[np.float32], rows: NDArray[np.intp]) -> NDArray[np.float32]:
    """Give those of the ascending rows that the matrix has. New words have none yet."""
    n_rows = np.searchsorted(rows, len(matrix))
    return matrix if n_rows == len(matrix) else matrix[rows[:n_rows]]


def _diverged(schedule: Schedule) -> ValueError:
    return ValueError(
        f"Training diverged, because learning_rate={schedule.first_rate:g} is too large "
        "for this corpus. Lower it; the usual range is 0.01 to 0.2."
    )
