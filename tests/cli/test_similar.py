from pathlib import Path

import pytest

from skw2v import WordVectors

WORDS = WordVectors(["east", "north", "north-east", "-5"], [[1, 0], [0, 1], [3, 4], [-1, 0]])


def test_each_word_gets_its_nearest_as_lines_of_three_cells(skw2v):
    WORDS.save_word2vec_format("v.bin", binary=True)
    assert skw2v("similar", "v.bin", "east", "-5", "-n", 2) == (
        0,
        "east\tnorth-east\t0.6000\neast\tnorth\t0.0000\n"
        "-5\tnorth\t0.0000\n-5\tnorth-east\t-0.6000\n",
        "",
    )
    assert skw2v("similar", "v.bin", "east", "--limit", 2).out == "east\tnorth\t0.0000\n"


def test_integer_tokens_can_be_asked_for(skw2v):
    WordVectors([7, 0], [[1, 0], [3, 4]]).save("v.skw2v")
    assert skw2v("similar", "v.skw2v", "0").out == "0\t7\t0.6000\n"


def test_an_out_of_vocabulary_word_leaves_no_partial_output(skw2v):
    WORDS.save("v.skw2v")
    status, out, err = skw2v("similar", "v.skw2v", "east", "nrth")
    assert (status, out) == (1, "")
    assert err.startswith("skw2v: error: 'nrth' is not in the vocabulary. Did you mean 'north'")


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (b"a 1.5 0.5\nb 1.5 0.5\n", "--no-header"),
        (b"2 2\na 1 0\n\xe9 1 0\n", "--encoding latin-1"),
        (b"2 2\na 1 0\n\xe9 1 0\n", "--unicode-errors replace"),
    ],
)
def test_an_error_names_the_flag_that_cures_it(skw2v, content, flags):
    Path("v.txt").write_bytes(content)
    assert flags.split()[0] in skw2v("similar", "v.txt", "a").err
    assert skw2v("similar", "v.txt", "a", *flags.split()).out.endswith("\t1.0000\n")


@pytest.mark.parametrize(
    ("name", "save", "kind"),
    [
        ("v.txt", lambda path: WORDS.save_word2vec_format(path, binary=True), "word2vec-binary"),
        ("v.bin", WORDS.save_word2vec_format, "word2vec"),
        ("v.bin", WORDS.save, "skw2v"),
    ],
)
def test_a_wrong_suffix_is_named(skw2v, name, save, kind):
    save(name)
    assert f"--format {kind}." in skw2v("similar", name, "east").err
    assert skw2v("similar", name, "east", "--format", kind).status == 0
