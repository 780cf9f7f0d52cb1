"""Exact search for many queries at once, in matrix products small enough to stay in cache."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.dispatch import Kernels
from skw2v._runtime.threads import ThreadPool, serial_blas, spans

if TYPE_CHECKING:
    from skw2v.vectors._cpu import top_k
else:
    top_k = Kernels("skw2v.vectors._cpu.top_k")

BLOCK_ROWS = 512
SYNC_ROWS = 128 * BLOCK_ROWS  # Threads meet after so many rows, so that Ctrl-C is answered.
TASK_QUERIES = 256
TASK_QUESTIONS = 2048

#: Takes one block of the embedding matrix into account, for a fixed set of queries.
Task = Callable[[slice], None]


class Candidates(NamedTuple):
    """The words that a search covers: the first ones, or those in `rows`."""

    vectors: NDArray[np.float32]
    norms: NDArray[np.float32]
    rows: NDArray[np.integer] | None

    def cosines(self, direction: NDArray) -> NDArray[np.float32]:
        cosines = self.vectors @ direction
        cosines /= self.norms
        return cosines

    def rows_at(self, places: NDArray[np.integer]) -> NDArray[np.integer]:
        return places if self.rows is None else self.rows[places]


def highest(scores: NDArray, k: int) -> NDArray[np.intp]:
    """Give the positions of the k highest scores, highest first and earliest first among ties."""
    if k == 0 or k >= len(scores):
        return np.argsort(-scores, kind="stable")[:k]
    candidates = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]


def nearest_rows(
    vectors: NDArray, norms: NDArray, directions: NDArray, k: int, n_jobs: int | None
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Give the k rows nearest to each unit direction, and their cosines, nearest first.

    Only the first ``len(norms)`` rows are searched, and k is at most that.
    """
    cosines = np.full((len(directions), k), -np.inf, np.float32)
    rows = np.zeros(cosines.shape, np.int64)

    def scan(queries: slice, block: slice) -> None:
        dots = directions[queries] @ vectors[block].T
        top_k.keep_highest(dots, norms[block], block.start, cosines[queries], rows[queries])

    if k:
        size = TASK_QUERIES if len(directions) >= 4 * TASK_QUERIES else TASK_QUERIES // 4
        tasks: list[Task] = [partial(scan, slice(*span)) for span in spans(len(directions), size)]
        _sweep(tasks, len(norms), n_jobs)
    order = np.lexsort((rows, -cosines))
    return np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1)


def answer_analogies(
    vectors: NDArray,
    norms: NDArray,
    word_ids: NDArray,
    questions: NDArray,
    directions_of: Callable[[NDArray], NDArray],
    n_jobs: int | None,
) -> NDArray[np.int64]:
    """Answer each (a, b, c) with the word nearest to b - a + c (3CosAdd), or -1 if there is none.

    A row's word id is the first row with the same word, as rows may differ only in case. Questions
    and answers are word ids, and a question is never answered with one of its own words. Only the
    first ``len(word_ids)`` rows are searched. `directions_of` gives word ids' unit vectors.
    """
    scores = np.full(len(questions), -np.inf, np.float32)
    answers = np.full(len(questions), -1, np.int64)

    def make_task(start: int, stop: int) -> Task:
        asked, positions = np.unique(questions[start:stop], return_inverse=True)
        positions = positions.reshape(-1, 3).astype(np.int64)
        directions = directions_of(asked)

        def task(block: slice) -> None:
            cosines = directions @ vectors[block].T
            cosines /= norms[block]
            top_k.keep_best_answers(
                cosines, asked, positions, word_ids[block], scores[start:stop], answers[start:stop]
            )

        return task

    tasks = [make_task(*span) for span in spans(len(questions), TASK_QUESTIONS)]
    _sweep(tasks, len(word_ids), n_jobs)
    return answers


def _sweep(tasks: list[Task], n_rows: int, n_jobs: int | None) -> None:
    """Show each task every block of rows, in order."""
    blocks = [slice(*span) for span in spans(n_rows, BLOCK_ROWS)]

    def run(job: tuple[Task, list[slice]]) -> None:
        task, its_blocks = job
        for block in its_blocks:
            task(block)

    with serial_blas(), ThreadPool(n_jobs) as threads:
        for start, stop in spans(len(blocks), SYNC_ROWS // BLOCK_ROWS):
            threads.map(run, [(task, blocks[start:stop]) for task in tasks])
