"""What a fitted Word2VecTransformer keeps in private, and how an older pickle gets it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v.text._base import TextState, pop_text_state_of_format_1


class FittedState(TextState):
    """The private fitted state, from which `partial_fit` and `predict_context` go on."""

    objective: str  # as fitted, since `set_params` may change the parameter
    seed: int
    n_epochs: int  # in all calls so far
    token_table: tuple[Any, ...]  # the fields of a TokenTable: every token seen, with its count
    word_ids: NDArray[np.int64]  # each word's id in that table
    huffman_tree: NDArray[np.int32] | None
    scale: float  # see Embeddings


def migrate_format_1(state: dict[str, Any]) -> None:
    """Gather the separate private attributes of a fitted estimator's pickle, in place."""
    state["_state"] = FittedState(
        **pop_text_state_of_format_1(state),
        objective=state.pop("_fitted_objective"),
        seed=state.pop("_seed"),
        n_epochs=state.pop("_n_passes"),
        token_table=state.pop("_tokens"),
        word_ids=state.pop("_word_ids"),
        huffman_tree=state.pop("_tree"),
        scale=1.0,
    )
