import csv
import gzip
import io
import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skw2v import SNE, DocumentPooler, WordVectors
from skw2v.cli import _map
from skw2v.datasets import make_two_topic_corpus

CORPUS = make_two_topic_corpus()
QUICK = ["--max-iter", 10, "--perplexity", 1, "--epochs", 1]
TEXTS = ['The cat, "Tom"; a|b', "the dog\nand the cat", "NA the café", "=the dog; café"]
TABLE = pd.DataFrame({"id": ["007", "8", "", "1.50"], "text": TEXTS, "label": [*"abab"]})
CLEAN = TABLE.to_csv(index=False)
AS_WRITTEN = [["id", "text", "label"], *TABLE.replace(TEXTS[3], "'" + TEXTS[3]).to_numpy().tolist()]

pytestmark = pytest.mark.filterwarnings(
    "always::UserWarning", "ignore::skw2v.exceptions.CollapsedEmbeddingWarning"
)


def read_csv():
    return pd.read_csv("map.csv", header=None, dtype=str, na_filter=False).to_numpy().tolist()


def save(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.fixture
def cells(skw2v):
    """Map a file, and give the output's columns but for the coordinates, and the warnings."""

    def run(content, flags="--text-column text", name="t.csv"):
        flags = [*flags.split(), *QUICK, "-q"]
        status, _, err = skw2v("map", save(name, content), "-o", "map.csv", *flags)
        assert status == 0, err
        return [row[:-2] for row in read_csv()], err

    return run


@pytest.fixture
def topics(skw2v):
    columns = {"id": range(200), "text": CORPUS.documents, "topic": CORPUS.labels}
    pd.DataFrame(columns).to_csv("topics.csv", index=False)
    return ["map", "topics.csv", "--text-column", "text"]


def test_documents_are_mapped_by_topic_and_named_by_its_words(skw2v, topics):
    status, out, err = skw2v(*topics, "-o", "map.csv")
    assert status == 0
    assert out.startswith("Mapped 200 documents to map.csv (mnp@40 ")
    assert re.search("Reading topics.csv.*Naming the clusters.*Writing map.csv", err, re.S)
    table = pd.read_csv("map.csv")
    assert table["text"].tolist() == list(CORPUS.documents)
    for name, rows in table.groupby("cluster_1"):
        (topic,) = set(rows["topic"])
        assert set(re.findall(r"\w+", name)) <= set(CORPUS.word_groups[topic])


def test_the_page_and_the_picture_get_the_texts_and_classes(skw2v, topics, monkeypatch):
    displays, make = [], _map.EmbeddingDisplay
    monkeypatch.setattr(
        _map, "EmbeddingDisplay", lambda *a, **k: displays.append(make(*a, **k)) or displays[-1]
    )
    flags = ["--label-column", "topic", "-q"]
    assert skw2v(*topics, *flags, "-o", "map.html")[::2] == (0, "")
    assert skw2v(*topics, *flags, "-o", "map.svg")[::2] == (0, "")
    page, picture = displays
    assert (list(page.texts), list(page.classes)) == (list(CORPUS.documents), list(CORPUS.labels))
    assert CORPUS.documents[7] in Path("map.html").read_text("utf-8")
    written = " ".join(text.get_text() for text in picture.cluster_names_.texts)
    assert all(re.search("|".join(words), written) for words in CORPUS.word_groups.values())


@pytest.mark.parametrize("glove", [[], ["--vectors-format", "glove"]])
def test_given_vectors_are_pooled(skw2v, topics, glove):
    vocabulary = sorted({*" ".join(CORPUS.documents).split()})
    words = WordVectors(vocabulary, np.random.default_rng(0).normal(size=(len(vocabulary), 8)))
    words.save_word2vec_format("words.txt", write_header=not glove)
    flags = ["--vectors", "words.txt", *glove, "--pooling", "sif", "--max-iter", 30, "-q"]
    assert skw2v(*topics, "-o", "map.csv", *flags)[::2] == (0, "")
    rows = DocumentPooler(words, pooling="sif").fit_transform(CORPUS.documents)
    expected = SNE(metric="cosine", max_iter=30, random_state=0).fit_transform(rows)
    np.testing.assert_array_equal(np.array(read_csv())[1:, -2:].astype(float), expected)


def test_the_phrases_of_trained_vectors_are_joined(skw2v):
    """The two topics have the same words, and differ only in their phrases."""
    topics = np.arange(300) % 2
    phrases = [("new york", "old town"), ("new town", "old york")]
    rng = np.random.default_rng(0)
    texts = [
        " ".join(f"w{rng.integers(400)} {phrase} w{rng.integers(400)}" for phrase in phrases[topic])
        for topic in topics
    ]
    filler = [" ".join(f"w{n}" for n in rng.integers(400, size=20)) for _ in range(1_000)]
    save("corpus.txt", "\n".join(texts + filler))
    assert skw2v("train", "corpus.txt", "--phrases", "--epochs", 1, "-o", "v.bin").status == 0
    words = WordVectors.load_word2vec_format("v.bin", binary=True)
    assert {"new_york", "old_town", "new_town", "old_york"} <= {*words.words}
    flags = ["--format", "lines", "--vectors", "v.bin", "--max-iter", 10, "-q"]
    assert skw2v("map", save("t.txt", "\n".join(texts)), "-o", "map.csv", *flags)[::2] == (0, "")
    joined = [re.sub("(new|old) ", r"\1_", text).split() for text in texts]
    rows = DocumentPooler(words, pooling="idf").fit_transform(joined)
    expected = SNE(metric="cosine", max_iter=10, random_state=0).fit_transform(rows)
    np.testing.assert_array_equal(np.array(read_csv())[1:, -2:].astype(float), expected)


def test_chinese_reviews_are_mapped_and_named_by_their_subject(skw2v):
    subjects = ["房间 酒店 早餐 前台 空调 电梯 浴室", "电脑 屏幕 键盘 电池 散热 系统 驱动"]
    rng = np.random.default_rng(0)
    texts = [
        "".join(map(str.__add__, rng.choice(subject.split(), 6), rng.choice([*"的和也很都又"], 6)))
        for subject in subjects * 100
    ]
    flags = ["--format", "lines", "-o", "map.csv", "-q"]
    assert skw2v("map", save("t.txt", "\n".join(texts)), *flags)[::2] == (0, "")
    for name, rows in pd.read_csv("map.csv").groupby("cluster_1"):
        (subject,) = set(rows.index % 2)
        assert any(word in name for word in subjects[subject].split())


def test_vectors_that_lack_the_words_are_pointed_out(skw2v, refusal, topics):
    WordVectors(["stock", "play"], np.eye(2)).save("few.skw2v")
    err = skw2v(*topics, "-o", "map.csv", "--vectors", "few.skw2v", "--max-iter", 5, "-q").err
    assert re.search(r"Only \d+% of the documents' words are in few.skw2v", err)
    save("glove.txt", "stock 1 2\n")
    assert "--vectors-format glove" in refusal(*topics, "-o", "map.csv", "--vectors", "glove.txt")


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO(), engine="openpyxl") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False, startrow=2)
            for cell in book.sheets[name]["B"]:
                cell.data_type = "s"  # A text that starts with = would be a formula.
    return file.getvalue()


ORIENTS = ["columns", "index", "records", "split", "table"]
JSON_LINES = TABLE.to_json(orient="records", lines=True)
SAME = {
    "clean.csv": CLEAN,
    "windows.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": TABLE.to_csv(index=False, sep=";"),
    "excel.txt": TABLE.to_csv(index=False, sep="\t"),
    "title.csv": "Reviews,,\n,,\n" + CLEAN + ",,\n\n",
    "empty columns.csv": TABLE.assign(**{"": ""}).to_csv(index=False),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "spaces.txt": TABLE.to_csv(index=False, sep=" ", quoting=csv.QUOTE_ALL),
    "t.jsonl": JSON_LINES,
    "windows.ndjson": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "old mac.csv": ("Reviews\n\n" + CLEAN).replace("\n", "\r"),
    "quoted title.csv": ',"2024,",,\n' + CLEAN,
    "title of two lines.csv": ',"Our\nreviews",\n' + CLEAN,
    **{f"{name}.json": TABLE.to_json(orient=name, indent=1) for name in ORIENTS},
    "columns.jsonl": TABLE.to_json(),
    "lists.json": json.dumps(TABLE.to_dict("list")),
    "lines.json": JSON_LINES,
    "t.xlsx": workbook(only=TABLE),
    "t.parquet": TABLE.to_parquet(),
    "indexed.parquet": TABLE.set_index("id").to_parquet(),
}


@pytest.mark.parametrize("name", SAME)
def test_forms_that_give_the_clean_tables_cells(cells, name):
    assert cells(SAME[name], name=name) == (AS_WRITTEN, "")


def test_a_columns_name_may_be_in_another_case(cells):
    assert cells(CLEAN, "--text-column TEXT") == (AS_WRITTEN, "")


def test_a_header_of_one_name_is_told_from_a_title(cells):
    rows = [[str(number), row[1]] for number, row in enumerate(AS_WRITTEN[1:])]
    assert cells(TABLE[["text"]].to_csv()) == ([["column 1", "text"], *rows], "")
    alone = TABLE[["text"]].to_csv(index=False)
    assert cells("Reviews\n\n" + alone) == ([[row[1]] for row in AS_WRITTEN], "")
    assert cells("Text,,\n" + CLEAN) == (AS_WRITTEN, "")


@pytest.mark.parametrize("flags", ["--text-column text", "--text-column 1 --header"])
@pytest.mark.parametrize(
    "ends", [["", "", ""], [",", ",", ","], [",1", ",2", ",1"], [",", ",text", ",pdf"]]
)
def test_a_header_with_a_name_missing_loses_no_document(cells, flags, ends):
    texts = ["the cat", "the cat and the dog", "the dog"]
    found, _ = cells("\n".join(["text,", *map(str.__add__, texts, ends)]), flags)
    assert [row[0] for row in found[1:]] == texts


def test_a_title_above_a_numbered_column_is_pointed_out(cells):
    found, err = cells("Reviews,,\n" + CLEAN, "--text-column 1 --text-column 2 --header")
    assert found == AS_WRITTEN
    assert "above row 2 is taken for a title" in err


def test_a_folder_of_parquet_files_is_one_table(skw2v):
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for start in 0, 2:
        TABLE[start : start + 2].to_parquet(f"parts/part-{start}.parquet")
    assert skw2v("map", "parts", "--text-column", "text", "-o", "map.csv", *QUICK).status == 0
    assert [row[:-2] for row in read_csv()] == AS_WRITTEN


def test_a_workbooks_other_sheets_are_named_and_can_be_chosen(cells, refusal):
    content = workbook(some=TABLE[:3], all=TABLE)
    found, err = cells(content, name="t.xlsx")
    assert (found, "['some', 'all']" in err) == (AS_WRITTEN[:4], True)
    assert cells(content, "--text-column text --sheet all", "t.xlsx") == (AS_WRITTEN, "")
    assert "no sheet 'most'" in refusal("map", "t.xlsx", "--sheet", "most", "-o", "map.csv")


def test_rs_row_names_are_a_column_of_their_own(cells):
    found, err = cells(CLEAN.removeprefix("id,"))
    assert found == [["column 1", "text", "label"], *AS_WRITTEN[1:]]
    assert "column 1 is taken for the rows' names" in err  # Commas outside quotes look the same.


@pytest.mark.parametrize("sign", "\t,; ")
def test_one_column_as_r_writes_it(cells, sign):
    table = TABLE[["text"]].to_csv(sep=sign, index_label=False, quoting=csv.QUOTE_ALL)
    rows = [[str(number), row[1]] for number, row in enumerate(AS_WRITTEN[1:])]
    assert cells(table) == ([["column 1", "text"], *rows], "")


@pytest.mark.parametrize("flags", ["--text-column 0", "--text-column 2 --header"])
def test_a_saved_series_keeps_its_first_text(cells, flags):
    found, err = cells(pd.Series(TEXTS).to_csv(), flags)
    assert ([row[1] for row in found], err) == (["0", *(row[1] for row in AS_WRITTEN[1:])], "")


def test_a_short_first_text_is_not_silently_taken_for_a_name(cells):
    _, err = cells("a,good cat\nb,the cat\na,the cat\n", "--text-column 2")
    assert re.search("'good cat' stands where the name of column 2.*--no-header", err)


def test_a_byte_order_mark_is_dropped_when_utf_8_is_named(cells):
    assert cells("\ufeff" + CLEAN, "--text-column text --encoding UTF8") == (AS_WRITTEN, "")


def test_parquets_bytes_and_short_floats_are_shown_as_text(cells):
    table = pd.DataFrame(
        {"text": ["a b", "b a"], "image": b"\x89PNG", "p": np.float32([0.1, -1e-9])}
    )
    found, _ = cells(table.to_parquet(), name="t.parquet")
    assert found[1:] == [["a b", r"\x89PNG", "0.1"], ["b a", r"\x89PNG", "-1e-09"]]


@pytest.mark.parametrize(
    "texts", [["a b, c", "b a, d"], ["a; b", "b; a"], ["a b" * 50_000, "a ba"]]
)
def test_one_column_is_not_split_at_its_texts_signs(cells, texts):
    assert cells("\n".join(["text", *texts]))[0] == [["text"], *([text] for text in texts)]


def test_semicolons_in_every_text_do_not_divide_a_table_with_commas(cells):
    table = 'a,"the; cat; the"\nb,the; cat\n'
    found, _ = cells(table, "--text-column 2 --no-header")
    assert found == [["column 1", "column 2"], ["a", "the; cat; the"], ["b", "the; cat"]]


def test_a_first_text_of_many_lines_is_whole(cells):
    long = "the cat\n" * 300 + "ends"
    found, _ = cells(f'a,"{long}"\nb,the cat\n', "--text-column 2 --no-header")
    assert found[1:] == [["a", long], ["b", "the cat"]]


def test_columns_are_joined_and_none_is_overwritten(cells):
    table = "x,body,body\ncat,dog,1\ndog,cat,2\n"
    found, err = cells(table, "--text-column x --text-column 2 --header")
    assert (found[:2], err) == ([["x_", "body", "body_"], ["cat", "dog", "1"]], "")


def test_json_values_stay_as_written(cells):
    records = [{"text": "a b \ud83d", "n": 2**70, "tags": ["x"]}, {"text": "b a", "n": None}]
    found, _ = cells("\n".join(map(json.dumps, records)), name="t.jsonl")
    assert found[1:] == [["a b ?", str(2**70), "['x']"], ["b a", "", ""]]


def test_each_line_is_a_document(cells, refusal):
    lines = '\ufeffa cat, "Tom\r\n\r\na\u2028dog\tbarks\r\na cat'
    expected = [["line", "text"], ["1", 'a cat, "Tom'], ["3", "a\u2028dog\tbarks"], ["4", "a cat"]]
    assert cells(lines, "--format lines", "t.txt") == (expected, "")
    assert cells(lines, "--format lines --limit 2 --min-count 1", "t.txt")[0] == expected[:3]
    assert "--format lines" in refusal("map", "t.txt", "-o", "map.csv")


def test_a_document_without_a_vector_keeps_its_row_but_gets_no_place(cells, skw2v):
    found, err = cells(CLEAN + "5,,a\n6,unheard-of,b\n")
    assert re.fullmatch(r"skw2v: warning: 2 of the 6 documents .* first is in row 6\..*\n", err)
    assert found == [*AS_WRITTEN, ["5", "", "a"], ["6", "unheard-of", "b"]]
    assert [bool(row[-1]) for row in read_csv()[1:]] == [True] * 4 + [False] * 2
    out = skw2v("map", "t.csv", "--text-column", "text", "-o", "map.html", *QUICK).out
    assert out.startswith("Mapped 4 documents to map.html\n")
    assert "row in the file" in Path("map.html").read_text("utf-8")


def test_a_stray_quotation_mark_never_joins_rows_silently(cells, refusal):
    table = 'label\ttext\na\t"the cat\nb\tthe dog\na\tsaid "the" cat\n'
    message = refusal("map", save("t.tsv", table), "--text-column", "text", "-o", "map.csv")
    assert re.search("row 2 has a quotation mark.*--no-quoting", message)
    found, _ = cells(table, "--text-column text --no-quoting", "t.tsv")
    assert [row[1] for row in found[1:]] == ['"the cat', "the dog", 'said "the" cat']
    closed = 'label\ttext\na\t"the cat\nb\tthe dog"\na\tthe cat\n'
    assert re.search(
        "row 2 holds line breaks and tabs.*--no-quoting", cells(closed, name="t.tsv")[1]
    )


def test_a_line_break_outside_quotes_is_pointed_out(cells):
    _, err = cells("id,text\n1,the cat\nand more\n2,the cat\n")
    assert "1 row(s) have fewer than 2 cells, the first being row 3" in err


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("t.csv", CLEAN, "--text-column body", "no column 'body'. Its columns are 'id', 'text'"),
        ("t.csv", CLEAN, "", "pass --text-column"),
        ("t.jsonl", JSON_LINES, "", "pass --text-column"),
        ("t.csv", "id,text\n" + "1,a b\n" * 300 + "2,a, b\n", None, "row 302 has 3 cells, not 2"),
        ("t.csv", "id,text\n" + "1,a b\n" * 300 + "2,a\0b\n", None, "row 302 holds a NUL"),
        ("t.csv", "id,text\n1,a, b\n2,a b\n", None, "not 2. A cell that holds the delimiter must"),
        ("t.csv", "id,text\n" + "1,a b\n" * 300 + "2" + ",a" * 9, None, "row 302 has too many"),
        ("t.csv", "id,text\n1,a, b\n2,b, a\n3,a b\n", None, "row 2 has 3 cells, not 2"),
        ("t.csv", "id,text\nx,a, b\nx,b, a\n", None, "row 2 has 3 cells, not 2"),
        ("t.tsv", '"text"\n"1"\t"a \\"b\\" a"\n', None, 'qmethod="double"'),
        ("t.csv", "a,the first cat\nb,the dog\n", "--text-column 2", "Pass --no-header"),
        ("t.csv", "id,text\n", None, "at least 2 documents; t.csv has 0"),
        ("t.csv", "text\na b\nc d\n", None, "--min-count"),
        ("t.csv", CLEAN.encode("cp1252"), None, "--encoding cp1252"),
        ("t.jsonl", JSON_LINES[:-9], None, "line 4 is not a whole JSON object"),
        ("t.jsonl", JSON_LINES + '["a b"]', None, "line 5 is not a whole JSON object"),
        ("t.json", '["a b"]', None, "which is no table"),
        ("t.json", '[\n{"text": "a b"},\n{text}]', None, "line 3 is not a whole JSON object"),
        ("t.xlsx", CLEAN, None, "cannot be read as an .xlsx workbook"),
        ("t.jsonl", "", None, "no table"),
        ("t.parquet", CLEAN, None, "cannot be read as Parquet"),
        ("t.jsonl", JSON_LINES, "--text-column text --skip-rows 1", "for delimited tables"),
        ("t.csv", CLEAN, "--text-column text --metric precomputed", "not for documents"),
        ("t.csv", CLEAN, "--text-column text --pooling max", "--pooling must be"),
        ("t.csv", CLEAN, "--text-column text --vectors absent.bin", "error: absent.bin: "),
        ("t.csv", CLEAN, "--text-column text --vectors v.bin --epochs 3", "--epochs is for train"),
        ("t.csv", CLEAN, "--vectors v.bin", "--vectors is for documents"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(refusal, name, content, flags, message):
    flags = "--text-column text" if flags is None else flags
    assert message in refusal("map", save(name, content), "-o", "map.csv", *flags.split())
    assert not Path("map.csv").exists()


@pytest.mark.parametrize(
    ("name", "package", "extra"),
    [("t.parquet", "pyarrow", "parquet"), ("t.xlsx", "openpyxl", "excel")],
)
def test_a_formats_extra_is_named(refusal, monkeypatch, name, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    assert f"skw2v[{extra}]" in refusal("map", save(name, ""), "-o", "map.csv")


def test_any_number_of_delimiters_may_end_a_late_row(cells):
    content = "text,label\n" + "the cat,a\nthe dog,b\n" * 150
    assert cells(content + "a cat,b,,,,,,,,\n")[0] == cells(content + "a cat,b\n")[0]
