import re
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from skw2v import WordVectors
from skw2v._utils.docstrings import docstrings, prose
from skw2v.cli._demo import pick_examples
from skw2v.cli._demo_corpus import MAX_PASSAGES, read_start, sample_passages
from skw2v.datasets import make_two_topic_corpus


def nearest_words(out):
    lines = out.split("Nearest words\n")[1].split("\n\n")[0].splitlines()
    return {word: others for word, *others in (line.replace(",", "").split() for line in lines)}


@pytest.mark.slow
def test_the_default_demo_learns_from_docstrings_and_draws_a_map(skw2v):
    status, out, err = skw2v("demo")
    assert status == 0
    assert "skw2v: warning" not in err
    assert len(nearest_words(out)) == 8
    (of_texts, settings), (of_words, _) = re.findall(r"(0\.\d+) (.*)<- best", out)
    assert "vector_size=100" in settings
    assert min(float(of_texts), float(of_words)) > 0.25  # Chance is 0.02 or less.
    assert sorted(path.name for path in Path().iterdir()) == ["document-map.png", "word-map.png"]
    assert np.mean(imread("word-map.png")[..., :3] < 0.6) > 0.01  # Dots alone give less ink.


def test_a_users_corpus_in_another_script_and_an_old_map_is_kept(skw2v):
    cyrillic = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщ")
    topics = make_two_topic_corpus()
    Path("text.txt").write_text("\r\n".join(topics.documents).translate(cyrillic), "cp1251")
    Path("word-map.png").write_text("mine")
    status, out, err = skw2v("demo", "text.txt", "--encoding", "cp1251", "--quiet")
    assert (status, err) == (0, "")
    money = {word.translate(cyrillic) for word in topics.word_groups["money"]}
    nearest = nearest_words(out)
    assert {word in money for word in nearest} == {True, False}
    for word, others in nearest.items():
        assert {other in money for other in others} == {word in money}
    assert out.endswith("word-map-2.png\n")
    assert Path("word-map.png").read_text() == "mine"
    assert imread("word-map-2.png").ndim == imread("document-map.png").ndim == 3


def test_a_missing_extra_is_named_before_the_corpus_is_read(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "skw2v[plot]" in refusal("demo", "absent.txt")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "text.txt is empty"),
        (b"a few words\n" * 10, "under 200 words"),
        (b"one two three four five\n" * 100, "Only 5 words"),
        ("café au lait\n".encode("cp1252") * 100, "--encoding 'cp1252'"),
    ],
)
@pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")
def test_an_unusable_corpus_is_refused(refusal, content, message):
    Path("text.txt").write_bytes(content)
    assert message in refusal("demo", "text.txt")
    assert not Path("word-map.png").exists()


def test_only_the_start_of_a_large_corpus_is_read(capsys):
    assert read_start(["abc", "def"], limit=6) == ["abc", "def"]
    assert not capsys.readouterr().out
    lines = iter(["abc", "defg", "unread"])
    assert read_start(lines, limit=5) == ["abc", "de"]
    assert next(lines) == "unread"
    assert "first 5 characters" in capsys.readouterr().out


def test_examples_come_from_tight_groups_and_one_from_each():
    rng = np.random.default_rng(0)
    groups = np.repeat(rng.normal(size=(8, 50)), 7, axis=0) + 0.1 * rng.normal(size=(56, 50))
    words = [f"loose{i}" for i in range(100)] + [f"{i // 7}-{i}" for i in range(56)]
    examples = pick_examples(WordVectors(words, np.vstack([rng.normal(size=(100, 50)), groups])))
    assert sorted(word[0] for word in examples) == list("01234567")


def test_passages_are_distinct_and_one_long_line_is_sampled():
    assert sample_passages(["a b c d", "too short", "A b, c d"]) == ["a b c d"]
    passages = sample_passages([" ".join(map(str, range(500_000)))])
    assert MAX_PASSAGES / 2 <= len(passages) <= MAX_PASSAGES
    assert int(passages[-1].split()[0]) > 490_000


def test_a_corpus_of_a_few_long_lines_still_gets_its_map_of_words(skw2v):
    Path("text.txt").write_text(" ".join(make_two_topic_corpus(100).documents))
    status, out, _ = skw2v("demo", "text.txt", "--quiet")
    assert status == 0
    assert "No map of texts" in out
    assert Path("word-map.png").exists()


def test_prose_leaves_out_code_and_tables(tmp_path):
    source = '''
def f():
    """Give the sum of
    the two numbers.

    x = [1, 2] + [3] * (4 - 5)

    It can be called like this:
    >>> f(one, two) and then some more words
    """
    return "a string that is not a docstring"
'''
    (tmp_path / "module.py").write_text(source)
    assert list(prose(*docstrings(tmp_path))) == [
        "Give the sum of the two numbers.",
        "It can be called like this:",
    ]
