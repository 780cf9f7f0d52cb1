"""What a fitted Word2VecTransformer keeps in private, and how an older pickle gets it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v.text._base import TextState, pop_text_state_of_format_1, upgrade_text_state_of_0_2
from skw2v.text._corpus import TokenTable
from skw2v.word2vec._token_counts import StoredCounts


class FittedState(TextState):
    """The private fitted state, from which `partial_fit` and the predictions go on."""

    objective: str  # as fitted, since `set_params` may change the parameter
    negative_exponent: float  # likewise
    seed: int
    n_epochs: int  # in all calls so far
    token_hashes: NDArray[np.uint64]  # with the next and `document_counts`, the StoredCounts
    token_counts: NDArray[np.int64]
    huffman_tree: NDArray[np.int32] | None
    scale: float  # see Embeddings


def migrate(state: dict[str, Any], found: int) -> None:
    """Bring the state of a pickle in the format `found` up to date, in place."""
    if found < 2 and "word_vectors_" in state:
        state["_state"] = dict(
            **pop_text_state_of_format_1(state),
            objective=state.pop("_fitted_objective"),
            seed=state.pop("_seed"),
            n_epochs=state.pop("_n_passes"),
            token_table=state.pop("_tokens"),
            word_ids=state.pop("_word_ids"),
            huffman_tree=state.pop("_tree"),
        )
    if found < 3:
        state.update(subwords=None, n_buckets=2_000_000)
    if found < 4:
        state["initial_vectors"] = None
    if found < 5:
        state.update(memory="auto", shuffle=False)
    if found < 5 and "_state" in state:
        upgrade_text_state_of_0_2(state)
        fitted = state["_state"]
        stored = StoredCounts.of(TokenTable(*fitted.pop("token_table")))
        stored.document_counts[: len(fitted["document_counts"])] = fitted["document_counts"]
        fitted.update(stored.words_first(fitted.pop("word_ids"))._asdict())
        fitted.update(negative_exponent=state["negative_exponent"], scale=fitted.get("scale", 1.0))
