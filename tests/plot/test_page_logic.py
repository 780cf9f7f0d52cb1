"""The page's state and what follows from it, in Node.js, on the data that Python writes for it."""

import csv
import io
import json
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skw2v.metrics import neighbor_preservation
from skw2v.plot import EmbeddingDisplay
from skw2v.plot._html import LOGIC, page_data, source_of

pytestmark = pytest.mark.unsanitized

#: Answers each line: a map or null, the actions to take, and an expression of `map` and `state`.
SERVER = """
let map, state;
const column = (name) => map.columns.find((each) => each.name === name);
const finish = (steps) => { for (let step; ; ) if ((step = steps.next()).done) return step.value; };
// A change to an earlier state throws.
const frozen = (value) => {
  if (value?.constructor === Object || Array.isArray(value)) Object.values(value).forEach(frozen);
  return ArrayBuffer.isView(value) ? value : Object.freeze(value);
};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [data, actions, expression] = JSON.parse(line);
  if (data) state = firstState((map = readMap(data)), { width: 800, height: 600 });
  try {
    for (const action of actions) state = next(map, frozen(state), ...action);
    const plain = (_, value) => (ArrayBuffer.isView(value) ? [...value] : value);
    console.log(JSON.stringify({ result: eval(expression) ?? null }, plain));
  } catch (error) {
    console.log(JSON.stringify({ error: error.stack }));
  }
});
"""
ROWS, COUNT = "selectionOf(map, state).rows", "countOf(map, selectionOf(map, state))"
SPAN = "settled(map, state.camera, state.size).span"


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    playwright = find_spec("playwright")  # It comes with a Node.js.
    folder = playwright and str(Path(playwright.origin).with_name("driver"))
    program = shutil.which("node", path=folder) or shutil.which("node")
    if not program:
        pytest.skip("node is not on PATH")
    script = tmp_path_factory.mktemp("logic") / "logic.cjs"
    script.write_text('"use strict";' + source_of(*LOGIC) + SERVER, "utf-8")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    # The reader's zone must move no date.
    with subprocess.Popen(
        [program, script], env=os.environ | {"TZ": "Pacific/Auckland"}, **pipes
    ) as process:
        yield process


@pytest.fixture
def page(node):
    """Open a map. Give a function that takes actions, and then evaluates an expression."""

    def send(*request):
        print(json.dumps(request), file=node.stdin, flush=True)
        reply = json.loads(node.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def open_map(points, **arguments):
        if isinstance(points, int):
            points = np.random.default_rng(0).normal(size=(points, 2))
        display = EmbeddingDisplay(points, **{"clusters": None} | arguments)
        send(page_data(display, "Map"), [], "null")
        return lambda expression, *actions: send(None, actions, expression)

    return open_map


def moment(text):
    return pd.Timestamp(text).value // 10**6


MARCH_31 = [moment("2024-03-31"), moment("2024-01-02"), None]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ([1.5, 10, None], "number", [1.5, 10, None]),
        (["1.5", "-2e3", "NA"], "number", [1.5, -2000, None]),
        (["1,5", "1.234,5", " "], "number", [1.5, 1234.5, None]),
        (["$1,234.50", "$3", "n/a"], "number", [1234.5, 3, None]),
        ([1, 2, np.inf], "number", [1, 2, None]),
        (["2024-03-31", "2024-01-02", ""], "date", MARCH_31),
        (["2024-03-31T00:00:00+09:00", "2024-01-02 00:00Z", "NaT"], "date", MARCH_31),
        (["31/03/2024", "02/01/2024", ""], "date", MARCH_31),
        (["3/31/2024 12:00 AM", "1/2/2024 12:00 AM", ""], "date", MARCH_31),
        (np.array(["2024-03-31", "2024-01-02", "NaT"], "datetime64[ns]"), "date", MARCH_31),
        (pd.Series(pd.to_datetime(["2024-03-31", "2024-01-02", None])), "date", MARCH_31),
        (["2024-03", "2024-01", ""], "date", [moment("2024-03"), moment("2024-01"), None]),
        (["03/04/2024", "02/01/2024", ""], "category", None),  # Either part may be the month.
        (["2019-20", "2020-21", ""], "category", None),
        (["007", "010", "123"], "category", None),
        (["$1", "€1", "1"], "category", None),
        ([True, False, None], "category", None),
        ([None] * 3, "category", None),
        (pd.Categorical([1, 2, 3]), "category", None),
        (pd.Categorical(["b", "a", None], ["b", "a"], ordered=True), "ordered", None),
    ],
)
def test_numbers_and_dates_are_told_from_names_however_they_are_written(page, cells, kind, values):
    ask = page(3, columns={"it": cells})
    assert ask("column('it').kind") == kind
    if values:
        assert ask("[...column('it').codes].map((code) => column('it').values[code])") == values


@pytest.mark.parametrize("as_classes", [False, True])
def test_ordered_categories_get_the_scales_colours_in_their_order(page, as_classes):
    sizes = pd.Categorical(["high", "low", "mid", None], ["low", "mid", "high"], ordered=True)
    ask = page(4, **{"classes": sizes} if as_classes else {"columns": {"class": sizes}})
    assert ask("column('class').cells") == ["low", "mid", "high", None]
    colors = ask("[...column('class').colors].map(cssColor)")
    assert colors == [*ask("[VIRIDIS[0], VIRIDIS[4], VIRIDIS[8]]"), ask("map.missingColor")]


def test_colours_that_are_a_column_too_are_held_once_and_others_keep_both(page):
    names = "map.columns.map(({ name }) => name)"
    given = {"legend_title": "stars", "columns": {"stars": [1.0, 2.0, np.nan]}}
    assert page(3, values=[1, 2, None], **given)(names) == ["stars"]
    assert page(3, values=[2, 1, 3], **given)(names) == ["map stars", "stars"]


@pytest.mark.parametrize("values", [[7] * 3, [None] * 3, [-1e300, 0, 1e300], [1e-12, 2e-12, 3e-12]])
def test_a_scale_of_any_width_has_bars_and_a_comparison(page, values):
    ask = page(3, values=values)
    bars = ask("histogram(column('value'), tally(column('value'), map.allRows))")
    assert_allclose(sum(bar["density"] * bar["steps"] for bar in bars), 3 - values.count(None))
    assert "NaN" not in ask("compare(map, [0])[0].text")


def test_any_mix_of_filters_search_and_region_selects_what_pandas_does(page):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"stars": rng.choice([1, 2, 3, 4, 5, np.nan], 400)})
    table["shop"] = rng.choice(list("abc"), 400)
    table["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(2000, size=400), "h")
    points, texts = rng.uniform(-1, 1, (400, 2)), rng.choice(["red tea", "green tea"], 400)
    ask = page(points, texts=texts, columns=table)
    x = ask("screenOf(map, state.camera, state.size).project(0, 0)[0]")
    steps = [
        ([["setEnd", 0, "low", 2], ["setEnd", 0, "high", 4]], table.stars.between(2, 4)),
        ([["toggleCategory", 1, 2]], table.shop != "c"),
        (
            [
                ["setEnd", 2, "low", moment("2024-02-01")],
                ["setEnd", 2, "high", moment("2024-02-29")],
            ],
            table.time.dt.month == 2,
        ),
        ([["search", "green"]], texts == "green tea"),
        ([["trace", [[0, 0], [x, 600]]], ["enclose"]], points[:, 0] < np.median(points[:, 0])),
    ]
    for _ in range(15):
        is_kept = np.ones(400, bool)
        assert ask(COUNT, ["clear"]) == "400 points."
        for step in rng.permutation(5):
            is_kept = is_kept & np.asarray(steps[step][1])
            assert ask(ROWS, *steps[step][0]) == np.flatnonzero(is_kept).tolist()
    saved = csv.DictReader(io.StringIO(ask(f"csvOf(map, {ROWS})")[1:]))
    assert [line["time"] for line in saved] == table.time[is_kept].astype(str).tolist()


def test_missing_values_leave_with_a_range_unless_they_are_asked_for(page):
    ask = page(4, values=[1, 2, 3, None])
    assert ask(ROWS, ["setEnd", 0, "low", 2]) == [1, 2]
    assert ask(ROWS, ["toggleMissing", 0]) == [1, 2, 3]
    assert ask(ROWS, ["setEnd", 0, "low", 3]) == [2, 3]
    assert ask("state.filters", ["setEnd", 0, "low", None]) == {}
    assert ask(ROWS, ["toggleMissing", 0]) == [0, 1, 2]


def test_the_count_follows_hidden_classes_and_says_where_matches_are(page):
    ask = page(8, labels=["oil"] * 2 + ["tea"] * 6, classes=list("aabbccdd"))
    assert ask(COUNT, *(["toggleCategory", 0, code] for code in range(3))) == "2 of 8 points shown."
    assert ask(COUNT, ["search", "oil"]) == "None shown; 2 hidden by filters."
    assert ask("countsOf(map, selectionOf(map, state), 0)") == [2, 0, 0, 0]
    assert ask(COUNT, ["search", "gas"]) == "None found."
    assert ask(COUNT, ["search", ""], ["isolateCategory", 0, 3]) == "8 points."


TEXTS = [
    *("Europe's queue", "The EU's rules", "A software award", "Warning of war", "Warner"),
    *(
        "Iraq exports oil.",
        "Oil, soil",
        "New York",
        "York is new",
        "C++ or C#",
        "这家店的服务员很好",
    ),
    "iPhone手机",
]


@pytest.mark.parametrize(
    ("action", "rows"),
    [
        (["addTerm", "eu"], [1]),
        (["search", "eu"], [1, 0]),
        (["search", "war"], [3, 4]),
        (["search", "war "], [3]),
        (["search", "oil iraq"], [5]),
        (["search", "oil, ir"], [5]),
        (["search", "ir oil"], []),
        (["search", "york new"], [7, 8]),
        (["search", '"new york"'], [7]),
        (["addTerm", "new york"], [7]),
        (["search", "c++"], [9]),
        (["search", "(.*"], []),
        (["addTerm", "服务"], [10]),
        (["addTerm", "iphone"], [11]),
        (["search", "  "], list(range(len(TEXTS)))),
    ],
)
def test_a_search_finds_texts_with_all_its_words_whole_but_for_the_one_being_typed(
    page, action, rows
):
    assert page(len(TEXTS), texts=TEXTS)(ROWS, action) == rows


def test_telling_words_follow_the_filters(page, topics):
    ask = page(topics.points, texts=topics.texts, classes=topics.classes)
    words = "finish(new TellingWords(map).of(selectionOf(map, state).isSelected, 1))"
    assert ask(words) == []
    assert ask(words, ["isolateCategory", 0, 1]) == ["football"]


def test_a_selection_is_compared_with_the_rest_the_largest_difference_first(page):
    columns = {
        "year": [2019, 2021, 2020, 2020, 2020, 2020],
        "rating": [1.6, 2, 3.8, 4, None, 3.9],
        "shop": list("aaabbb"),
        "day": [f"2024-01-0{day}" for day in (1, 1, 1, 2, 2, 9)],
        "id": list("uvwxyz"),
    }
    found = page(6, columns=columns)("compare(map, [0, 1])")
    assert [(each["name"], each.get("category"), each["text"]) for each in found] == [
        ("rating", None, "1.8, against 3.9"),
        ("shop", "a", "100%, against 25%"),
        ("day", None, "2024-01-01, against 2024-01-02"),
        ("year", None, "2020.00, against 2020.00"),
        ("id", None, "all differ"),
    ]


def test_neighbours_reach_the_page_whole_with_their_preservation(page):
    rows = np.random.default_rng(0).normal(size=(300, 4))
    lists = np.argsort(np.linalg.norm(rows[:, None] - rows, axis=2))[:, :11]
    ask = page(rows[:, :2], neighbors=lists)
    assert ask("map.allRows.map((row) => neighborsOf(map, row))") == lists[:, 1:].tolist()
    kept = ask("map.allRows.map((row) => Number(cellOf(column('neighbours kept'), row)))")
    assert_allclose(kept, neighbor_preservation(rows, rows[:, :2], 10))


@pytest.mark.parametrize("shape", [(2, 2), (60, 2), (60, 3), (1000, 2)])
def test_going_to_a_match_centres_it_and_never_zooms_out(page, shape):
    points = np.random.default_rng(0).normal(size=shape)
    ask = page(points, labels=["far"] + ["x"] * (shape[0] - 1))
    for zoom in (1, 50):
        before = ask(SPAN, ["zoom", zoom], ["search", "far"])
        assert ask(SPAN, ["goToMatch", 1]) <= before / (2 if shape[0] > 500 and zoom == 1 else 1)
        place = ask("['xs', 'ys'].map((axis) => screenOf(map, state.camera, state.size)[axis][0])")
        assert_allclose(place, [400, 300], atol=0.01)


def test_the_point_being_read_stays_in_a_window_that_shrinks(page):
    ask = page([[0, 0], [0, 1]])
    ask("null", ["resize", {"width": 390, "height": 660}], ["zoom", 1], ["read", 0])
    shrink = ["resize", {"width": 390, "height": 320}]
    assert ask("screenOf(map, state.camera, state.size).isInView[0]", shrink) == 1
