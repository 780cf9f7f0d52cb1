"""How an estimator's fitted attributes stand for the stream that `partial_fit` changes."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from skw2v.text._base import TextTransformer
from skw2v.vectors import WordVectors
from skw2v.word2vec._fitted_state import FittedState
from skw2v.word2vec._streaming import COPIED_ON_DEMAND, Stream


class StreamingTransformer(TextTransformer):
    """Copies the large attributes out of its stream, if it has one, when they are read."""

    output_vectors_: NDArray[np.float32]
    _state: FittedState  # While there is a stream, its tables are out of date.
    _stream: Stream

    if not TYPE_CHECKING:  # Type checkers would then accept any attribute.

        def __getattr__(self, name):
            if name in COPIED_ON_DEMAND and "_stream" in vars(self):
                return vars(self).setdefault(name, self._stream.copy_out(name))
            return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in COPIED_ON_DEMAND:  # The next partial_fit must go on from this value.
            self._end_stream()
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | self._copy_stream() if state.pop("_stream", None) else state

    def _fitted_words(self) -> WordVectors:
        return self._stream.borrow() if "_stream" in vars(self) else super()._fitted_words()

    def _open_stream(self) -> Stream:
        has_idf = self.pooling == "idf"
        if "_stream" not in vars(self) or self._stream.has_idf != has_idf:
            self._end_stream()
            self._stream = Stream(self.word_vectors_, self.output_vectors_, self._state, has_idf)
        elif "output_vectors_" in vars(self):
            self._stream.take_back(self.output_vectors_)
        return self._stream

    def _copy_stream(self) -> dict[str, Any]:
        """Give the attributes that the stream stands in for."""
        stream, found = self._stream, vars(self)
        copies = {n: found[n] if n in found else stream.copy_out(n) for n in COPIED_ON_DEMAND}
        return copies | {"_state": cast(dict, self._state) | stream.copy_tables()}

    def _end_stream(self) -> None:
        if "_stream" in vars(self):
            self.__dict__.update(self._copy_stream())
            del self._stream

    def _drop_copies(self) -> None:
        for name in COPIED_ON_DEMAND:
            self.__dict__.pop(name, None)
