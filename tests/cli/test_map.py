import csv
import errno
import gzip
import json
import os
import re
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from skw2v import SNE, WordVectors
from skw2v.cli import _map
from skw2v.metrics import mean_neighbor_preservation
from skw2v.plot._colors import MAX_LEGEND_CLASSES

ROWS = np.random.default_rng(0).normal(size=(100, 5))
QUICK = ["--max-iter", 30, "--perplexity", 2, "--quiet"]


def expected_map(rows, **parameters):
    return SNE(max_iter=30, perplexity=2, random_state=0, **parameters).fit_transform(rows)


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def write_table(labels):
    with open("table.csv", "w", encoding="utf-8", newline="") as file:
        rows = [[label, *row] for label, row in zip(labels, ROWS.tolist(), strict=False)]
        csv.writer(file).writerows([["label", *"abcde"], *rows])


def test_an_array_gives_the_estimators_map_and_its_score(skw2v):
    np.save("rows.npy", ROWS)
    flags = ["--method", "wtsne", "--n-components", 3, "--limit", 90]
    status, out, err = skw2v("map", "rows.npy", "-o", "map.csv", *flags, *QUICK)
    assert (status, err) == (0, "")
    header, *points = read_csv("map.csv")
    expected = expected_map(ROWS[:90], method="wtsne", n_components=3)
    assert header == ["x", "y", "z"]
    np.testing.assert_array_equal(np.array(points, float), expected)
    score = mean_neighbor_preservation(ROWS[:90], expected)
    assert out == f"Mapped 90 rows of 5 numbers to map.csv (mnp@40 {score:.2f})\n"


@pytest.mark.filterwarnings("always::UserWarning")
def test_a_column_in_a_small_unit_is_named_and_can_be_standardized(skw2v):
    rows = ROWS * [1, 1, 1000, 1, 0]
    np.savetxt("table.csv", rows, delimiter=",", header="a,b,grams,d,constant", comments="")
    status, _, err = skw2v("map", "table.csv", "-o", "map.csv", *QUICK)
    assert status == 0
    assert re.fullmatch(r"skw2v: warning: .*'grams' hold 100\.0% .*--standardize\.\n", err)

    flags = ["--standardize", "--quiet"]
    assert skw2v("map", "table.csv", "-o", "map.csv", *flags)[::2] == (0, "")
    points = np.array(read_csv("map.csv")[1:], float)
    assert mean_neighbor_preservation(ROWS[:, :4], points, 10) > 0.5
    assert mean_neighbor_preservation(rows, points, 10) < 0.3


def test_words_are_mapped_by_cosine(skw2v):
    words = WordVectors([f"wörd{row}" for row in range(100)], ROWS)
    words.save_word2vec_format("words.bin.gz", binary=True)
    assert skw2v("map", "words.bin.gz", "-o", "map.csv", *QUICK).status == 0
    table = np.array(read_csv("map.csv")[1:])
    assert list(table[:, 0]) == list(words.words)
    expected = expected_map(words.vectors, metric="cosine")
    np.testing.assert_array_equal(table[:, 1:].astype(float), expected)


def test_a_label_never_becomes_a_formula(skw2v):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "＝1", "-"]
    plain = ["-5", "+1.5", "a=b", 'say "x";=1', "two\n=lines", "é"]
    write_table(formulas + plain)
    assert skw2v("map", "table.csv", "-o", "map.csv", *QUICK).status == 0
    assert [row[0] for row in read_csv("map.csv")[1:]] == ["'" + f for f in formulas] + plain
    assert Path("map.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["10", "9", ""] * 4, ["9", "10", None]), (list("abcdefghijkl"), None)],
)
def test_labels_that_repeat_are_classes_and_others_are_text(skw2v, labels, classes):
    write_table(labels)
    assert skw2v("map", "table.csv", "-o", "map.html", *QUICK).status == 0
    data = json.loads(re.search('application/json">(.*?)<', Path("map.html").read_text("utf-8"))[1])
    assert (None if data["colorBy"] is None else data["columns"][0]["cells"]) == classes
    assert data["labels"] == (None if classes else labels)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_excels_text_files_are_tables_once_the_delimiter_is_given(skw2v, refusal, encoding):
    write_table("abcdefghijkl")
    Path("table.txt").write_text(Path("table.csv").read_text().replace(",", "\t"), encoding)
    assert r"--delimiter '\t'" in refusal("map", "table.txt", "-o", "tabs.csv")
    flags = ["--delimiter", r"\t", "--encoding", encoding]
    assert skw2v("map", "table.txt", "-o", "tabs.csv", *flags, *QUICK).status == 0
    assert skw2v("map", "table.csv", "-o", "map.csv", *QUICK).status == 0
    assert read_csv("tabs.csv") == read_csv("map.csv")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("word2vec", WordVectors.save_word2vec_format),
        ("word2vec-binary", partial(WordVectors.save_word2vec_format, binary=True)),
        ("glove", partial(WordVectors.save_word2vec_format, write_header=False)),
        ("fasttext", WordVectors.save_fasttext_format),
        ("skw2v", WordVectors.save),
    ],
)
def test_a_flag_names_the_format_of_any_file(skw2v, refusal, name, save):
    save(WordVectors([f"node{row}" for row in range(100)], ROWS), "graph.emb")
    assert re.search(f"--format .* {name},", refusal("map", "graph.emb", "-o", "map.csv"))
    assert skw2v("map", "graph.emb", "--format", name, "-o", "map.csv", *QUICK).status == 0
    points = np.array(read_csv("map.csv"))[1:, 1:].astype(float)
    np.testing.assert_array_equal(points, expected_map(ROWS.astype("f4"), metric="cosine"))
    assert skw2v("similar", "graph.emb", "node0", "--format", name).out.count("node0\tnode") == 10


def test_labels_become_classes_only_while_a_legend_can_list_them():
    assert _map.MAX_CLASSES == MAX_LEGEND_CLASSES


def test_pictures(skw2v):
    write_table([f"${row}^$" for row in range(20)])
    assert skw2v("map", "table.csv", "-o", "map.PNG", "--n-components", 3, *QUICK).status == 0
    assert imread("map.PNG").std() > 0.02
    assert skw2v("map", "table.csv", "-o", "map.svg.gz", *QUICK).status == 0
    assert b"<!-- $19^$ -->" in gzip.decompress(Path("map.svg.gz").read_bytes())


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(5), "2-D array of numbers; got float64 (5,)"),
        (np.array([["a"], ["b"]]), "2-D array of numbers"),
        (np.array([[{}], [{}]]), "not a .npy array of numbers"),
        (np.array([[0], [1], [np.nan]]), "NaN or infinity in the row at index 2"),
        (np.zeros((1, 3)), "at least 2 rows"),
    ],
)
def test_an_unusable_array_is_refused_and_the_old_map_kept(refusal, array, message):
    np.save("rows.npy", array)
    Path("map.csv").write_text("old")
    assert message in refusal("map", "rows.npy", "-o", "map.csv")
    assert Path("map.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv -o map.html", "error: absent.csv: "),
        ("book.ods -o map.html", "Save a table as .csv"),
        ("book.ods -o map.html --label-column a", "--label-column is for tables"),
        ("table.csv -o map.png --show-column a", "--show-column is for a page"),
        ("table.csv -o map.html --show-column z", "no column 'z'"),
        ("table.csv -o map.html --sheet 2", "--sheet is for .xlsx"),
        (
            "table.csv -o map.html --delimiter tab",
            r"'tab' cannot divide cells. Give one ASCII sign",
        ),
        ("table.csv -o map.jpg", "End it in one of .html, .png"),
        ("table.csv -o ./table.csv", "is the input"),
        ("table.csv -o absent/map.csv", "cannot be written"),
        ("table.csv -o map.csv --method umap", "--method must be"),
        ("table.csv -o map.csv --perplexity many", "--perplexity must be"),
        ("table.csv -o map.csv --metric nearness", "--metric must be"),
        ("table.csv -o map.csv --limit 1", "--limit must be"),
    ],
)
def test_bad_arguments_are_refused(refusal, arguments, message):
    write_table(range(100))
    Path("book.ods").touch()
    assert message in refusal("map", *arguments.split())


@pytest.mark.skipif(sys.platform != "win32", reason="Only Windows locks open files.")
def test_an_output_that_another_program_has_open_is_refused_before_the_input_is_read(refusal):
    Path("rows.npy").write_text("not an array")
    Path("map.csv").write_text("old")
    with open("map.csv"):
        assert "Close it there" in refusal("map", "rows.npy", "-o", "map.csv")
    assert Path("map.csv").read_text() == "old"


@pytest.mark.parametrize("arguments", ["map rows.npy -o map.csv", "demo"])
def test_a_folder_that_refuses_files_is_asked_only_once(refusal, monkeypatch, arguments):
    """Windows's `tempfile` would ask two billion times."""
    asked = []

    def refuse(path, *_):
        assert not asked
        asked.append(path)
        raise PermissionError(errno.EACCES, "Permission denied")

    np.save("rows.npy", ROWS)
    monkeypatch.setattr(os, "open", refuse)
    assert "Permission denied" in refusal(*arguments.split())


@pytest.mark.parametrize(("package", "output"), [("matplotlib", "m.png"), ("pandas", "m.csv")])
def test_a_missing_extra_is_named(refusal, monkeypatch, package, output):
    write_table(range(100))
    monkeypatch.setitem(sys.modules, package, None)
    assert re.search(rf"needs {package}.*skw2v\[plot\]", refusal("map", "table.csv", "-o", output))


def test_a_picture_names_its_clusters_by_their_class(skw2v, monkeypatch):
    displays, save = [], _map.save_picture
    monkeypatch.setattr(
        _map, "save_picture", lambda d, *rest, **k: (displays.append(d), save(d, *rest, **k))
    )
    rows = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0], [30]], 30, axis=0)
    lines = [f"{x},{y},{'far' if x > 15 else 'near'}" for x, y in rows]
    Path("t.csv").write_text("\n".join(["a,b,label", *lines]))
    assert skw2v("map", "t.csv", "-o", "map.svg", "--perplexity", 10, "-q").status == 0
    assert {text.get_text() for text in displays[0].cluster_names_.texts} == {"near", "far"}
