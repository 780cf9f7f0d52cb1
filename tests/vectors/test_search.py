import numpy as np
import pytest

from skw2v.vectors import _search
from skw2v.vectors._search import answer_analogies, nearest_rows


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Many tasks, rounds and blocks, each block with two whole strips and a remainder."""
    sizes = {"BLOCK_ROWS": 150, "ROUND_ROWS": 300, "TASK_QUERIES": 16, "TASK_QUESTIONS": 16}
    for name, size in sizes.items():
        monkeypatch.setattr(_search, name, size)


def exact_table(n_rows):
    """Small whole numbers and powers of two: every sum is exact, and ties are many."""
    random = np.random.default_rng(0)
    table = random.integers(-3, 4, (n_rows, 5)).astype(np.float32)
    return table, random.choice([1, 2, 4], n_rows).astype(np.float32)


@pytest.mark.parametrize("k", [0, 1, 2, 7, 700])
def test_nearest_rows_match_their_twin(instruction_set, k):
    table, lengths = exact_table(750)
    directions = table[-70:]
    cosines = directions @ table[:700].T / lengths[:700]
    expected = np.argsort(-cosines, axis=1, kind="stable")[:, :k]

    rows, found = nearest_rows(table, lengths[:700], directions, k, n_jobs=2)
    np.testing.assert_array_equal(rows, expected)
    np.testing.assert_array_equal(found, np.take_along_axis(cosines, expected, 1))


def test_answers_match_their_twin(instruction_set):
    table, lengths = exact_table(750)
    names = np.arange(700) % 400
    questions = np.random.default_rng(1).integers(400, size=(300, 3))
    units = table[:700] / lengths[:700, None]
    a, b, c = units[questions.T]
    scores = (b - a + c) @ units.T
    scores[(names == questions[:, :, None]).any(axis=1)] = -np.inf

    answers = answer_analogies(table, lengths, names, questions, n_jobs=2)
    np.testing.assert_array_equal(answers, names[scores.argmax(axis=1)])


def test_a_question_that_uses_every_word_has_no_answer():
    table, lengths = exact_table(3)
    assert answer_analogies(table, lengths, np.arange(3), np.array([[0, 1, 2]]), 1).tolist() == [-1]


def test_threads_do_not_change_the_bits():
    table = np.random.default_rng(0).normal(size=(900, 50)).astype(np.float32)
    lengths = np.linalg.norm(table, axis=1)
    one, three = (nearest_rows(table, lengths, table[:200], 5, n_jobs) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one, three)
