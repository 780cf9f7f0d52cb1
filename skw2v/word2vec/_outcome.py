"""What a training ends with, and the fitted attributes that are made of it."""

from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from skw2v.text._corpus import EncodedCorpus
from skw2v.text._pooling import learn_idf
from skw2v.word2vec._fitted_state import FittedState
from skw2v.word2vec._model import Model
from skw2v.word2vec._parameters import Hyperparameters
from skw2v.word2vec._training import History, Training


class Outcome(NamedTuple):
    model: Model
    corpus: EncodedCorpus
    rows: NDArray[np.int32]  # of the corpus's tokens, in the model
    history: History
    epochs: int
    learning_rate: float
    sample: float

    @classmethod
    def of(cls, training: Training) -> Self:
        chosen = training.schedule.epochs, training.highest_rate, training.sample
        rows = training.vocabulary.rows
        return cls(training.model, training.corpus, rows, training.history, *chosen)

    def attributes(
        self, large: dict[str, Any], params: Hyperparameters, earlier: FittedState | None
    ) -> dict[str, Any]:
        """Complete the `large` attributes, which are the vectors and pooling, or a `_model`."""
        n_documents = self.corpus.n_documents - self.corpus.n_empty_documents
        state = {
            "objective": params.objective,
            "negative_exponent": float(params.negative_exponent),
            "seed": self.history.seed,
            "n_epochs": self.history.n_epochs,
            "n_documents": n_documents + (earlier["n_documents"] if earlier else 0),
            "huffman_tree": self.model.huffman_tree,
            "scale": self.model.scale,
        }
        return large | {
            "loss_curve_": self.history.loss_curve,
            "n_pairs_": self.history.n_pairs,
            "epochs_": self.epochs,
            "learning_rate_": self.learning_rate,
            "sample_": self.sample,
            "_state": large["_state"] | state,
        }


def idf_weights(model: Model, state: FittedState) -> NDArray[np.float32] | None:
    return learn_idf(model.tokens.documents_with_words(), state["n_documents"]).weights


def copy_out(model: Model, state: FittedState) -> dict[str, Any]:
    """Give the attributes that a `_model` stands in for."""
    return {
        "word_vectors_": model.word_vectors(),
        "output_vectors_": model.outputs.snapshot(),
        "word_weights_": idf_weights(model, state),
        "_state": cast(dict, state) | model.tokens.store()._asdict(),
    }
