import csv
import io

import pytest

from skw2v import WordVectors
from skw2v._utils.compression import open_file
from skw2v.vectors._evaluation_files import read_analogies, read_pairs

ANALOGIES = ": family ties\nman woman king queen\n: places\nRome Italy Bogotá a\xa0b\n"
SECTIONS = {
    "family ties": [("man", "woman", "king", "queen")],
    "places": [("Rome", "Italy", "Bogotá", "a\xa0b")],
}
RATED = "love\tsex\t6.77\ncafé\tnan\t10\n"
PAIRS = [("love", "sex", 6.77), ("café", "nan", 10)]


@pytest.fixture
def write(tmp_path):
    def write(text, name="words.txt", encoding="utf-8"):
        with open_file(tmp_path / name, "wb") as file:
            file.write(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["words.txt", "words.txt.gz"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \t\n\n"),
        lambda text: "# one, two three\n" + text.rstrip(),
    ],
)
def test_files_as_editors_save_them(write, resave, name):
    assert read_analogies(write(resave(ANALOGIES), name), "utf-8") == SECTIONS
    assert read_pairs(write(resave(RATED), name), None, "utf-8") == PAIRS


@pytest.mark.parametrize(
    "text",
    [
        "love sex  6.77\ncafé nan 10\n",
        "Word 1\tWord 2\tHuman (mean)\n" + RATED,
        "Word 1,Word 2,Human (mean)\nlove, sex, 6.77\n,,\ncafé,nan,10,\n",
        '"# a, b",,\n"love","sex","6.77"\n"café","nan","10"\n',
        "love;sex;6,77\ncafé;nan;10\n",
    ],
)
def test_pairs_as_spreadsheets_save_them(write, text):
    assert read_pairs(write(text), None, "utf-8") == PAIRS


@pytest.mark.parametrize("delimiter", "\t;, ")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("names", [[], ["Word1", "Word2", "Word3", "Answer"]], ids=len)
def test_analogies_as_spreadsheets_save_them(write, delimiter, quoting, names):
    sections = SECTIONS | {"marks": [("1,000", "a;b", '"', "don't")]}
    rows = [["# a, b", "", "", ""], names]
    for name, questions in sections.items():
        rows += [[f": {name}", "", "", ""], *questions, [""] * 4]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert read_analogies(write(text.getvalue()), "utf-8") == sections


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a, b, c, d", ("a", "b", "c", "d")),
        ("1,000 2,000 3,000 many", ("1,000", "2,000", "3,000", "many")),
        ('"a b c d', ('"a', "b", "c", "d")),
        (":),:(,up,down", (":)", ":(", "up", "down")),
    ],
)
def test_a_questions_marks_are_told_from_its_delimiters(write, line, words):
    assert read_analogies(write(line), "utf-8") == {"": [words]}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("word1\tword2\tPOS\tSimLex\nlove\tsex\tN\t6.77\t1\ncafé\tnan\t\t10\t2\n", (0, 1, 3)),
        ("Score,Word 1,Word 2\n6.77,love,sex\n10,café,nan\n", [1, 2, 0]),
        ("\tword_a\tword_b\tscore\n0\tlove\tsex\t6.77\n1\tcafé\tnan\t10\n", (1, 2, 3)),
    ],
)
def test_other_columns_are_read_only_when_named(write, text, columns):
    assert read_pairs(write(text), None, "utf-8", columns) == PAIRS
    with pytest.raises(ValueError, match=r"columns=|'Word 2' is not a number"):
        read_pairs(write(text), None, "utf-8")


@pytest.mark.parametrize("columns", [(0, 1), (0, 1, 1), (0, 1, -1), "012", ("a", "b", "c"), 3])
def test_bad_columns_are_refused(write, columns):
    with pytest.raises(ValueError, match="columns must be"):
        read_pairs(write(RATED), None, "utf-8", columns)


def test_pairs_may_hold_spaces_and_quotation_marks(write):
    path = write('new york|"|1\n')
    assert read_pairs(path, "|", "utf-8") == [("new york", '"', 1)]


def test_questions_need_no_heading_and_a_heading_may_return(write):
    assert read_analogies(write("a b c d\n"), "utf-8") == {"": [("a", "b", "c", "d")]}
    path = write(":one\n:) b c d\n: two\n: one\ne\tf\tg\th\n")
    one = [(":)", "b", "c", "d"), ("e", "f", "g", "h")]
    assert read_analogies(path, "utf-8") == {"one": one}


def test_another_encoding_must_be_named(write):
    path = write(ANALOGIES, encoding="latin-1")
    assert read_analogies(path, "latin-1") == SECTIONS
    with pytest.raises(ValueError, match=r"words\.txt.*encoding="):
        read_analogies(path, "utf-8")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_never_taken_for_utf_8(write, encoding):
    path = write("a b c d", encoding=encoding)
    assert read_analogies(path, encoding) == {"": [("a", "b", "c", "d")]}
    with pytest.raises(ValueError, match="pass encoding="):
        read_analogies(path, "utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ANALOGIES + "a b c\n", "line 5"),
        (ANALOGIES + "a,b,,d\n", "line 5"),
        (ANALOGIES + "a\xa0b\xa0c\xa0d\n", "line 5"),
        pytest.param(ANALOGIES + "a b c " + "d" * 100_000, "line 5.*limit of 100,000", id="long"),
        ("Our own test set\n" + ANALOGIES, "line 2.*follows 'Our own test set'"),
        (RATED, "line 1"),
        (": a\n", "holds no"),
    ],
)
def test_bad_analogies_are_refused(write, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_analogies(write(text), "utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RATED + "a\tb\n", "line 3.*2 field"),
        (RATED + "a\tb\thigh\n", "line 3.*'high' is not a number"),
        (RATED + "a\t\t1\n", "line 3.*a word is missing"),
        (RATED + "a\tb\t1\t2\n", "line 3.*4 field.*columns="),
        (RATED + "a,b,1\n", "line 3"),
        (RATED + "a\tb\t−1\n", "line 3.*'−1' is not a number"),
        (RATED + "Total\t\t16.77\n", "line 3.*a word is missing"),
        ("Our ratings\n" + RATED, "line 1.*start it with '#'"),
        ("cat\tcar\tnan\n" + RATED, "line 1"),
        ("cat\tcar\tn/a\n" + RATED, "line 1"),
        ("# nothing\n", "holds no"),
    ],
)
def test_bad_pairs_are_refused(write, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_pairs(write(text), None, "utf-8")


@pytest.mark.parametrize("sign", ",;\t")
@pytest.mark.parametrize("empty", ["2,,,", '"2",,,', ",,,"])
def test_an_empty_row_is_skipped_with_its_index(write, sign, empty):
    text = f",word1,word2,similarity\n0,love,sex,6.77\n1,café,nan,10\n{empty}\n".replace(",", sign)
    assert read_pairs(write(text), None, "utf-8", (1, 2, 3)) == PAIRS
    with pytest.raises(ValueError, match="line 5"):
        read_pairs(write(text + "3,cat,,\n".replace(",", sign)), None, "utf-8", (1, 2, 3))


@pytest.mark.parametrize("sign", ",;\t")
def test_an_analogys_columns_can_be_chosen(write, sign):
    text = ",type,word1,word2,word3,target\n0,family ties,man,woman,king,queen\n1,,,,,\n"
    path = write(text.replace(",", sign))
    wv = WordVectors(["man", "woman", "king", "queen"], [[1, 0], [0, 1], [2, 1], [1, 2]])
    assert wv.evaluate_analogies(path, columns=(2, 3, 4, 5)).correct == SECTIONS["family ties"]
    with pytest.raises(ValueError, match=r"line 1.*pass columns="):
        wv.evaluate_analogies(path)
    with pytest.raises(ValueError, match=r"line 1: expected four words in columns \(3, 4, 5, 6\)"):
        wv.evaluate_analogies(path, columns=(3, 4, 5, 6))
    with pytest.raises(ValueError, match="four distinct integers"):
        wv.evaluate_analogies(path, columns=(2, 3, 4))


def test_chosen_columns_keep_the_sections(write):
    path = write(": family ties\nqueen  1 man woman king\n")
    assert read_analogies(path, "utf-8", [2, 3, 4, 0]) == {"family ties": SECTIONS["family ties"]}
