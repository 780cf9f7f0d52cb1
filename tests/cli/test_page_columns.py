"""A page is passed on, so it holds only the columns that were asked for."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TABLE = pd.DataFrame(
    {
        "text": ["the qcat sat", "the qdog sat", "the qcat ran", "the qdog ran"],
        "label": ["qred", "qblue"] * 2,
        "email": [f"quser{row}@example.org" for row in range(4)],
        "salary": ["0987650", "987651", "987652", "987653"],
        "size": [1, 5, 2, 7],
    }
)
#: What would show that each column is in a page.
SIGNS = {"text": "qcat sat", "label": "qblue", "email": "quser", "salary": "0987650"}
QUICK = ["--max-iter", 5, "--perplexity", 1, "-q"]

pytestmark = pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")


@pytest.mark.parametrize(
    ("flags", "held"),
    [
        ("--text-column text", "text label"),
        ("--text-column text --show-column salary", "text label salary"),
        ("--text-column text --show-column 3 --show-column SALARY", "text label email salary"),
        ("--text-column text --show-all-columns", "text label email salary size"),
        ("--text-column text --show-all-columns --ignore-column email", "text label salary size"),
        ("--ignore-column text --ignore-column email", "label"),
        ("--ignore-column text --show-column email --show-column salary", "label email salary"),
        ("--show-all-columns", "text label email salary size"),
    ],
)
def test_a_page_holds_the_columns_asked_for_and_the_others_are_listed(skw2v, flags, held):
    TABLE.to_csv("t.csv", index=False)
    status, out, err = skw2v("map", "t.csv", "-o", "map.html", *flags.split(), *QUICK)
    assert status == 0, err
    page, (said_in, _, said_out) = Path("map.html").read_text("utf-8"), out.partition("leaves out")
    assert {name for name, sign in SIGNS.items() if sign in page} == {*held.split()} & {*SIGNS}
    assert ('"salary"' in page) == ("salary" in held)
    assert {name for name in TABLE if repr(name) in said_in} == set(held.split())
    ignored = set(re.findall(r"--ignore-column (\w+)", flags))
    assert {n for n in TABLE if repr(n) in said_out} == set(TABLE) - set(held.split()) - ignored


def page_data():
    return json.loads(re.search('application/json">(.*?)<', Path("map.html").read_text("utf-8"))[1])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_a_table_of_numbers_carries_columns_that_cannot_be_mapped(skw2v, name):
    days = pd.to_datetime(["2024-03-01", "2024-01-31", None, "2024-02-29"])
    table = TABLE[["size"]].assign(day=days, shop=list("abab"), stars=[1, None, 2, 5])
    getattr(table, {"t.csv": "to_csv", "t.xlsx": "to_excel"}.get(name, "to_parquet"))(
        name, index=False
    )
    flags = "--show-column day --show-column shop --show-column stars"
    status, out, err = skw2v("map", name, "-o", "map.html", *flags.split(), *QUICK)
    assert status == 0, err
    assert "4 rows of 1 numbers" in out
    kinds = {column["name"]: column["kind"] for column in page_data()["columns"]}
    assert kinds == {
        "day": "date",
        "shop": "category",
        "stars": "number",
        "neighbours kept": "number",
    }


def test_a_column_that_is_named_to_be_shown_does_not_shape_the_map(skw2v, refusal):
    table = TABLE[["size"]].assign(depth=[2, 1, 4, 4], year=[2020, 1990, 2001, 2024])
    table.to_csv("t.csv", index=False)

    def coordinates(*flags):
        assert skw2v("map", "t.csv", "-o", "map.html", *flags, *QUICK).status == 0
        return page_data()["coordinates"]

    assert coordinates("--show-column", "year") == coordinates("--ignore-column", "year")
    assert coordinates("--show-all-columns") == coordinates() != coordinates("--show-column", 3)
    flags = [f"--show-column={name}" for name in table]
    assert "not mapped" in refusal("map", "t.csv", "-o", "map.html", *flags)


@pytest.mark.parametrize("kind", ["--text-column text", "--ignore-column text"])
@pytest.mark.parametrize(
    ("delimiter", "cells", "other", "flags", "value"),
    [
        (";", ["1.234", "567"], "4", "--decimal ,", 1234),
        (";", ["1.234 €", "567 €"], "4,5", "", 1234),
        (";", ["1,234", "567"], "4,5", "", 1.234),
        (";", ["1.234", "567"], "4", "--decimal .", 1.234),
        (",", ["1.234", "567"], "4.5", "", 1.234),
        (",", ["1,234", "567"], "4.5", "", 1234),
        (",", ["1.234", "5.678"], "4", "", 1.234),
        (";", ["1.234", "0.5"], "4", "", 1.234),
        (";", ["1.234", "567"], "4", "", None),
        (",", ["1,234", "5,678"], "4", "", None),
    ],
)
def test_a_shown_column_has_the_tables_decimal_sign(
    skw2v, refusal, kind, delimiter, cells, other, flags, value
):
    table = TABLE[["text", "size"]].assign(sold=[*cells, "", cells[1]], other=other)
    table.to_csv("t.csv", sep=delimiter, index=False)
    command = ["map", "t.csv", "-o", "map.html", *f"{kind} {flags} --show-column sold".split()]
    if value is None:
        assert "in column 'sold' may be a fraction or thousands" in refusal(*command)
    else:
        assert skw2v(*command, *QUICK).status == 0
        sold = page_data()["columns"][0]
        assert float((sold["plain"] or sold["cells"])[sold["cells"].index(cells[0])]) == value


@pytest.mark.parametrize("flags", ["t.csv --text-column text", "words.txt", "e.csv --edges"])
def test_a_page_of_documents_words_or_nodes_has_neighbours(skw2v, flags):
    TABLE.to_csv("t.csv", index=False)
    Path("words.txt").write_text("4 2\na 1 0\nb 1 1\nc 0 1\nd -1 0\n")
    Path("e.csv").write_text("a,b\nb,c\nc,d\n")
    assert skw2v("map", *flags.split(), "-o", "map.html", *QUICK).status == 0
    assert page_data()["neighbors"]["digits"]
    assert page_data()["columns"][-1]["name"] == "neighbours kept"


def test_a_picture_holds_no_other_column(skw2v):
    TABLE.assign(embedding=np.eye(4).tolist()).to_parquet("t.parquet")
    assert skw2v("map", "t.parquet", "-o", "map.svg", *QUICK).status == 0
    picture = Path("map.svg").read_text("utf-8")
    assert {name for name, sign in SIGNS.items() if sign in picture} == {"label"}


@pytest.mark.parametrize(
    "body", ["the qcat sat on the mat", "qcat这家店的菜很好吃，服务也不错，下次还会再来"]
)
def test_beside_embeddings_and_texts_no_other_column_becomes_the_label(skw2v, body):
    table = TABLE[["email"]].assign(body=[f"{body}{n}" for n in range(4)], v=np.eye(4).tolist())
    table.to_json("t.jsonl", orient="records", lines=True)
    assert skw2v("map", "t.jsonl", "-o", "map.html", *QUICK).status == 0
    page = Path("map.html").read_text("utf-8")
    assert body in page
    assert "quser" not in page


def test_a_label_that_nobody_named_is_pointed_out_with_the_way_to_keep_it_out(skw2v):
    TABLE[["email", "size"]].to_csv("t.csv", index=False)
    assert "--ignore-column 'email'" in skw2v("map", "t.csv", "-o", "map.html", *QUICK).out
    assert skw2v("map", "t.csv", "-o", "map.html", "--ignore-column", "email", *QUICK).status == 0
    assert "quser" not in Path("map.html").read_text("utf-8")
