import pytest

from skw2v._runtime.files import open_file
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


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ANALOGIES + "a b c\n", "line 5"),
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
        (RATED + "a\tb\n", "line 3"),
        (RATED + "a\tb\thigh\n", "line 3"),
        (RATED + "a\t\t1\n", "line 3"),
        (RATED + "a\tb\t1\t2\n", "line 3"),
        (RATED + "a,b,1\n", "line 3"),
        ("cat\tcar\tnan\n" + RATED, "line 1"),
        ("cat\tcar\tn/a\n" + RATED, "line 1"),
        ("# nothing\n", "holds no"),
    ],
)
def test_bad_pairs_are_refused(write, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_pairs(write(text), None, "utf-8")
