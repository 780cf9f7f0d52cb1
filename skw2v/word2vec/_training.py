"""One call of `fit` or `partial_fit`, from its corpus to its last epoch."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from skw2v._runtime.seeds import draw_seed, stream_key
from skw2v._runtime.threads import ThreadPool
from skw2v.text._corpus import EncodedCorpus
from skw2v.text._vocabulary import check_trainable
from skw2v.word2vec._collapse import COLLAPSED_COSINE, mean_cosine
from skw2v.word2vec._defaults import affordable_epochs, choose_sample, constant_rate, plan_schedule
from skw2v.word2vec._early_stopping import EarlyStopping
from skw2v.word2vec._fine_tuning import in_corpus, training_scale, warm_up
from skw2v.word2vec._huffman import build_tree
from skw2v.word2vec._model import Model
from skw2v.word2vec._parameters import Options, check_softmax_size
from skw2v.word2vec._rounds import NOISE_SAMPLE
from skw2v.word2vec._selection import select
from skw2v.word2vec._subsampling import keep_probabilities
from skw2v.word2vec._trainer import Schedule, Trainer


class History(NamedTuple):
    """The training so far, in all calls."""

    seed: int
    n_epochs: int
    n_pairs: int
    loss_curve: list[float]


class Training:
    """Grows the model by a corpus, plans the schedule, and runs it an epoch at a time.

    With no `history`, this is the model's first call. `is_one_pass` is for `partial_fit`.
    """

    def __init__(
        self,
        model: Model,
        history: History | None,
        corpus: EncodedCorpus,
        options: Options,
        is_one_pass: bool,
        threads: ThreadPool,
        undo: ExitStack,
    ) -> None:
        params, initial = options.params, options.initial_vectors if history is None else None
        self.model, self.corpus, self._epoch = model, corpus, 0
        self.vocabulary = model.add(corpus, options.min_count, options.max_vocab_size, undo)
        if history is None:
            check_trainable(corpus, in_corpus(self.vocabulary), options.min_count)
        check_softmax_size(params.objective, len(model.words))
        counts, noise_key = model.counts.values, None
        self.sample = choose_sample(options, *model.totals)
        self.schedule, validation = plan_schedule(
            options, corpus, self.vocabulary, self.sample, is_one_pass
        )
        if history is None:
            history = History(draw_seed(options.random_state), 0, 0, [])
            model.scale = 1.0 if initial is None else training_scale(initial, counts)
            if params.objective == "hierarchical":
                weights = counts * keep_probabilities(counts, self.sample)
                model.huffman_tree = build_tree(np.where(counts > 0, weights, 1 / len(counts)))
        elif params.needs_few_rows:
            noise_key = stream_key(history.seed, history.n_epochs, NOISE_SAMPLE)
        selection, self.history = select(corpus, self.vocabulary, model, noise_key), history
        self.most_epochs, self._stopping = self.schedule.epochs, None
        if options.epochs == "auto" and not is_one_pass and initial is None:
            affordable = affordable_epochs(options, self.vocabulary, self.sample)
            self.most_epochs = min(2 * self.schedule.epochs, affordable)
        # A fit that may be brief trains too little to outgrow a wide start, and so does a batch.
        # New words among trained ones have no need of it.
        may_be_brief = is_one_pass or initial is not None or bool(validation and validation.brief)
        words_per_epoch = 0 if may_be_brief else model.totals.n_words / self.schedule.epochs
        settings = params, self.sample, words_per_epoch, history.seed, history.n_epochs
        self.trainer = Trainer(model, selection, corpus, *settings, threads)
        if validation is not None:
            self._stopping = EarlyStopping(self.trainer, validation, self.schedule)
            self.schedule = self._stopping.schedule
        self.highest_rate = self.schedule.first_rate
        if initial is not None:
            warm_up(self.trainer, initial, constant_rate(params))

    @property
    def is_done(self) -> bool:
        return self._epoch == self.schedule.epochs

    def run_epoch(self, bar: tqdm) -> None:
        seed, n_epochs, n_pairs, losses = self.history
        bar.total = self.schedule.epochs * self.corpus.n_tokens
        loss, n_new_pairs = self.trainer.run_epoch(self.schedule, self._epoch, n_epochs, bar)
        self.history = History(seed, n_epochs + 1, n_pairs + n_new_pairs, [*losses, loss])
        self._epoch += 1
        if self._stopping:
            self.schedule = self._stopping.after_epoch()
            self.highest_rate = max(self.highest_rate, self.schedule.first_rate)
        # Vectors that have not yet separated are far from overfitting, whatever the counts say.
        if self.is_done and self._epoch < self.most_epochs and self._is_collapsed():
            last_rate, self._stopping = self.schedule.last_rate, None
            self.schedule = Schedule(self.most_epochs, self.highest_rate, last_rate, self._epoch)

    def _is_collapsed(self) -> bool:
        return mean_cosine(self.trainer.embeddings.inputs) > COLLAPSED_COSINE
