"""The weights that word2vec trains, and their initialization."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.memory import aligned_zeros, round_up
from skw2v._runtime.permutation import permute_rows
from skw2v._runtime.threads import spans

#: A fit has diverged when a weight passes this. Healthy weights stay under about 20.
DIVERGED_VALUE = 1e3
#: The start widens with the vocabulary, beyond this many words for each epoch.
WORDS_PER_EPOCH = 400
#: A word is trained enough for the widest start if it has this count.
COMMON_COUNT = 50


def initial_widths(
    counts: NDArray[np.int64], words_per_epoch: float, size: int
) -> NDArray[np.float32]:
    """Give the bound on each word's initial weights: from word2vec's 0.5 / size, up to 1 / √size.

    Vectors take a while to grow apart from a narrow start, which a short fit of many words cannot
    spare. A wide start stays as noise in what is trained little, so rare words start narrower.
    """
    widest = min(0.5 / size * words_per_epoch / WORDS_PER_EPOCH, 1 / np.sqrt(size))
    widths = widest * np.sqrt(np.minimum(1, counts / COMMON_COUNT))
    return np.maximum(0.5 / size, widths).astype(np.float32)


class Embeddings:
    """The input and output embeddings, with rows padded by zeros to whole cache lines.

    Word i is stored in row input_rows[i], and output i in row output_rows[i]. Input rows start
    uniform in ±widths[i], and output rows at zero. Inside, the input embeddings are
    `scale` times their size, and the output embeddings that much smaller.
    """

    def __init__(
        self,
        input_rows: NDArray[np.integer],
        output_rows: NDArray[np.integer],
        vector_size: int,
        widths: NDArray[np.float32],
        key: int,
        scale: float = 1.0,
    ) -> None:
        self._input_rows, self._output_rows, self._size = input_rows, output_rows, vector_size
        self._scale = scale
        stride = round_up(vector_size, 16)
        self.inputs = aligned_zeros((len(input_rows), stride))
        self.outputs = aligned_zeros((len(output_rows), stride))
        np.random.default_rng(key).random(dtype=np.float32, out=self.inputs)
        self.inputs -= 0.5
        self.inputs *= 2 * widths[np.argsort(input_rows), None]
        self.inputs[:, vector_size:] = 0

    def resume(self, inputs: NDArray[np.float32], outputs: NDArray[np.float32]) -> None:
        """Give the first words and outputs an earlier fit's embeddings."""
        if self._scale != 1:
            inputs, outputs = inputs * self._scale, outputs / self._scale
        self.inputs[self._input_rows[: len(inputs)], : self._size] = inputs
        self.outputs[self._output_rows[: len(outputs)], : self._size] = outputs

    @contextmanager
    def restored(self, tokens: NDArray[np.int32], frozen: NDArray[np.bool_]) -> Iterator[None]:
        """Take back what this block does to the `frozen` input rows among `tokens`."""
        rows = np.unique(tokens[tokens >= 0])
        rows = rows[frozen[rows]]
        before = self.inputs[rows]
        yield
        self.inputs[rows] = before

    def take(self, *, in_place: bool = False) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Give the embeddings, in the vocabulary's order and without their padding.

        `in_place` ends the training, and memory then never holds a third matrix.
        """
        inputs, outputs = (
            _gather_in_place(matrix, rows, self._size) if in_place else matrix[rows, : self._size]
            for matrix, rows in [(self.inputs, self._input_rows), (self.outputs, self._output_rows)]
        )
        if self._scale != 1:
            inputs /= self._scale
            outputs *= self._scale
        return inputs, outputs

    def is_bounded(self) -> bool:
        return all(
            matrix.min() > -DIVERGED_VALUE and matrix.max() < DIVERGED_VALUE
            for matrix in (self.inputs, self.outputs)
        )


def _gather_in_place(
    matrix: NDArray[np.float32], rows: NDArray[np.integer], vector_size: int
) -> NDArray[np.float32]:
    permute_rows(matrix, rows.astype(np.int64))
    return drop_padding(matrix, vector_size)


def drop_padding(matrix: NDArray[np.float32], vector_size: int) -> NDArray[np.float32]:
    """Move the rows together in place, without the columns past `vector_size`."""
    closed = matrix.reshape(-1)[: len(matrix) * vector_size].reshape(-1, vector_size)
    for start, stop in spans(len(matrix), 1024):
        closed[start:stop] = matrix[start:stop, :vector_size].copy()
    return closed
