"""The web page, in real browsers that have no network and no WebGL."""

import csv
import io

import browsers
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose

from skw2v.plot import EmbeddingDisplay, name_clusters
from skw2v.plot._colors import MISSING_COLOR, PALETTE

pytestmark = pytest.mark.unsanitized

MARKUP = [
    "</script><b>bold</b>",
    "<!--<script>",
    "<img src=x onerror=document.title=1>",
    "&amp; $data ${x} %{x}",
]
CORNERS = [[0, 0], [4, 0], [0, 3], [4, 3]]


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.slow) for name in ("chromium", "firefox")],
)
def browser(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def tab(browser):
    """A tab that fails its test on a script's error, or on a request that the page blocks."""
    browser.resize(1200, 640)
    yield browser
    assert browser.js("window.faults ?? []") == []


@pytest.fixture
def show(tab, tmp_path):
    def run(points, title="Map", **arguments):
        EmbeddingDisplay(points, **arguments).to_html(tmp_path / "map.html", title=title)
        tab.open(tmp_path / "map.html")
        tab.until(lambda: tab.js("'ready' in document.body.dataset || faults.length"))

    return run


def written(tab, *, names=False):
    """Give the lines on the map: its labels, or the names of its clusters."""
    tab.settle()
    return [line for line in tab.js("written") if ("bold" in line["font"]) == names]


def words(tab, *, names=False):
    return [line["text"] for line in written(tab, names=names)]


def corners(tab):
    """Give where the dots of CORNERS are, in its order."""
    return sorted(tab.dots()[0].round().tolist(), key=lambda dot: (-dot[1], dot[0]))


def tooltip(tab, at):
    tab.point(at)
    return tab.texts("#tooltip:not([hidden]) div")


def span(tab):
    return np.ptp(tab.dots()[0][:, 0])


def saved(tab):
    tab.click("#panel button", "Save as CSV")
    content = tab.downloaded()
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def pixels_of(picture, color, opacity=0.85):
    """Mark the pixels of one or more dots of a colour."""
    full = 255 * np.array(to_rgb(color))
    single = opacity * full + (1 - opacity) * 255
    return ((picture > full - 12) & (picture < single + 12)).all(axis=2)


def test_markup_stays_text_wherever_it_is_shown(show, tab):
    columns = dict.fromkeys(MARKUP[1:], MARKUP)
    arguments = {"labels": MARKUP, "classes": MARKUP, "texts": MARKUP, "columns": columns}
    show(CORNERS, MARKUP[0], legend_title=MARKUP[0], **arguments)
    assert tab.js("document.title") == tab.text("h1") == MARKUP[0]
    assert tab.texts("#color option")[1:] == tab.texts("#filters summary .name") == MARKUP
    assert tab.texts("#legend .name") == sorted(MARKUP)
    assert words(tab) == MARKUP
    for dot, text in zip(corners(tab), MARKUP, strict=True):
        assert tooltip(tab, dot) == [text] * 3
        tab.drag(dot)
        assert tab.texts("#label, #text, dd") == [text] * 6
        assert tab.texts("dt") == MARKUP
        assert not tab.texts("b, img")
    tab.search("<img")
    assert tab.texts("#rows .name") == [MARKUP[2]]
    assert not tab.texts("b, img")
    tab.press("Enter")
    assert tab.text("output") == f"1 of 1: {MARKUP[2]}"
    tab.click("#filters summary .name", MARKUP[2])
    tab.until(lambda: tab.texts("#filters .categories .name"))
    tab.click("#filters .categories .name", MARKUP[0])
    assert tab.texts(".chip")[0].startswith("<img src=x")
    assert set(tab.texts(".differences .name")) == set(MARKUP)
    assert not tab.texts("b, img")


def test_pan_zoom_search_and_legend(show, tab):
    points = np.random.default_rng(0).normal(size=(600, 2))
    show(points, labels=[f"Word{row}" for row in range(600)], classes=np.arange(600) % 2)
    lines = written(tab) + written(tab, names=True)
    centres = np.array([(line["x"], line["y"]) for line in lines])
    sizes = np.array([(line["width"], 12) for line in lines])
    overlaps = (2 * abs(centres[:, None] - centres) < sizes[:, None] + sizes).all(axis=2)
    np.testing.assert_array_equal(overlaps, np.eye(len(lines)))
    at_first = words(tab)
    assert len(at_first) > 50

    picture, label = tab.picture(), written(tab)[0]
    tab.drag((400, 300), (410, 305), (420, 310))
    assert (tab.picture()[20:-10, 40:-20] == picture[10:-20, 20:-40]).mean() > 0.99
    moved = written(tab)[0]
    assert_allclose([moved["x"] - label["x"], moved["y"] - label["y"]], [20, 10], atol=1)

    tab.scroll((400, 300), -300)
    tab.until(lambda: len(set(words(tab)) - set(at_first)) > 10)

    tab.search("word59")
    assert tab.text("output").startswith("11 found")
    tab.press("Enter")
    assert tab.text("output") == "1 of 11: Word59"
    tab.settle()
    assert tooltip(tab, tab.centres("#map")[0]) == ["Word59", "1"]
    tab.press("Shift", "Enter")
    assert tab.text("output") == "11 of 11: Word599"

    tab.click("#legend .name", "1")
    assert tab.text("output").startswith("5 found; 6 hidden by filters")
    assert {int(text[4:]) % 2 for text in words(tab)} == {0}


def test_clusters_are_named_more_finely_as_the_view_narrows(show, tab, topics):
    levels = name_clusters(topics.points, texts=topics.texts, n_words=1)
    show(topics.points, texts=topics.texts, clusters=levels)
    coarse, fine = (set(level.names) - {""} for level in levels[:2])
    assert coarse == set(topics.subjects)
    assert set(words(tab, names=True)) >= coarse
    assert set(tab.texts("#clusters .name")) == coarse

    tab.resize(760, 480)
    tab.until(lambda: set(words(tab, names=True)) == coarse)
    tab.click("#clusters .name", "football")
    tab.until(lambda: set(words(tab, names=True)) & (fine - coarse))
    assert tab.text("output") == "120 points selected."
    assert tab.until(lambda: tab.texts("#words button"))[0] == "football"


def test_a_point_shows_its_whole_text_and_its_columns(show, tab):
    texts = ["First line\n\n" + "many  words " * 2000 + "the end", "b", "c", "d"]
    columns = pd.DataFrame(
        {"id": ["007", "8", "9", "10"], "stars": np.float32([0.1, 2, 3, 4]), "tags": [["a"]] * 4}
    )
    show(CORNERS, texts=texts, columns=columns.assign(note=None), classes=list("wxyz"))
    tab.drag(corners(tab)[0])
    assert tab.each("#text", "it.innerText") == texts[:1]
    cells = dict(zip(tab.texts("dt"), tab.texts("dd"), strict=True))
    assert cells == {"class": "w", "id": "007", "stars": "0.1", "tags": "['a']", "note": ""}
    tab.search("007")
    assert tab.text("output").startswith("1 found")


def test_a_region_lists_its_texts_and_telling_words_and_saves_them(show, tab, topics):
    rows = np.flatnonzero(topics.classes == "football")
    texts = list(topics.texts)
    odd = ["=1+1", " @SUM(A1)", "-2+3", '+ "café",\nand; more']
    for row, text in zip(rows, odd, strict=False):
        texts[row] = text
    show(topics.points, texts=texts, columns={"=row": -np.arange(len(texts)), "text": texts})
    assert topics.points[rows, 0].max() < np.delete(topics.points, rows, axis=0)[:, 0].min()
    xs = np.sort(tab.dots()[0][:, 0])
    left, edge = tab.boxes("#map")[0, 0] + 2, xs[np.diff(xs).argmax()] + 20
    tab.click("#lasso")
    tab.drag((left, 60), (edge, 60), (edge, 600), (left, 600))
    assert tab.text("output") == "120 points selected."
    assert tab.texts("#rows .name")[4:] == [texts[row] for row in rows[4:50]]
    telling = tab.until(lambda: tab.texts("#words button"))
    assert telling[0] == "football"
    assert set(telling[1:]) == {f"football_{part}" for part in "abcd"}

    header, *table = saved(tab)
    assert header == ["row", "map text", "'=row", "text", "cluster"]
    assert [int(line[0]) for line in table] == [-int(line[2]) for line in table] == rows.tolist()
    assert [line[1] for line in table] == ["'" + text for text in odd] + [
        texts[r] for r in rows[4:]
    ]

    tab.click("#rows .name")
    assert tab.text("#text") == odd[0]
    tab.press("Escape")
    tab.click("#lasso")
    tab.drag(
        (left, 60), ((left + edge) / 2, 330), (edge, 600)
    )  # A straight stroke selects its box.
    assert tab.text("output") == "120 points selected."


def test_a_selection_has_the_stop_words_and_tokenizer_of_the_names(show, tab):
    points = np.random.default_rng(0).normal(size=(50, 2))
    points[30:] += 30
    texts = ["猫/le/the/new york"] * 30 + ["犬/un"] * 20
    settings = {"stop_words": ["LE"], "tokenizer": lambda text: text.split("/")}
    levels = name_clusters(points, texts=texts, **settings)
    show(points, texts=texts, clusters=levels, classes=[0] * 50, legend_title="cluster")
    tab.click("#clusters .name")
    assert tab.until(lambda: tab.texts("#words button")) == ["new york", "the", "猫"]
    assert saved(tab)[0] == ["row", "text", "cluster", "map cluster"]


def test_a_selection_has_the_tokens_of_text_without_spaces(show, tab):
    points = np.random.default_rng(0).normal(size=(50, 2))
    points[30:] += 30
    show(points, texts=["服务员", "Fahr\u00adrad"] * 15 + ["un chien"] * 20)
    tab.click("#clusters .name")
    assert set(tab.until(lambda: tab.texts("#words button"))) >= {"fahrrad", "服务", "务员"}


def test_overlapping_classes_show_their_mix(show, tab):
    n_points = 30_000
    points = np.random.default_rng(0).uniform(size=(n_points, 2))
    points[[0, -1]] = [[-3, -3], [4, 4]]  # These make the rest so dense that it has no gaps.
    show(points, classes=np.arange(n_points) >= n_points / 2, clusters=None)
    picture = tab.picture()
    first, last = (pixels_of(picture, color).sum() for color in PALETTE[:2])
    assert min(first, last) > 100
    assert 0.6 < first / last < 1.7


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([1700000000.25, 1700000001, 1e-9, None], ["1700000000.25", "1700000001", "1e-09"]),
        (np.float32([0.1, 0.10000001, 2**31, np.nan]), ["0.1", "0.10000001", "2147483648"]),
    ],
)
def test_pointing_shows_a_whole_label_and_every_digit(show, tab, values, shown):
    long = " ".join(f"word{number}" for number in range(150))
    show(CORNERS, labels=["a", long, "c", "d"], values=values)
    assert [tooltip(tab, dot)[1] for dot in corners(tab)] == [*shown, "(missing)"]
    assert tooltip(tab, corners(tab)[1])[0] == long
    box, area = tab.boxes("#tooltip, #map")[::-1]
    assert (box[:2] >= area[:2]).all()
    assert (box[2:] <= area[2:]).all()
    assert tab.each("#tooltip", "it.scrollHeight <= it.clientHeight") == [True]
    assert tab.each("#tooltip", "it.scrollWidth <= it.clientWidth") == [True]


def test_search_ignores_accents_quotes_and_spaces_and_finds_classes(show, tab):
    labels = ["café", "don’t", "two  spaces\there", "Straße", "İzmir", "كِتَاب", "किताब", "x" * 60]
    show([[row, row % 3] for row in range(8)], labels=labels, classes=["Crème"] + ["b"] * 7)
    typed = ["CAFE", "don't", "two spaces here", "strasse", "izmir", "كتاب", "किताब", "xx…"]
    for query, label in [*zip(typed, labels, strict=True), ("creme", "café")]:
        tab.search(query)
        assert tab.texts("#rows .name") == [" ".join(label.split())]
    tab.search("कतब")
    assert tab.text("output") == "None found."


def test_arabic_runs_from_right_to_left(show, tab):
    arabic = "مرحبا بالعالم!"
    show(CORNERS, labels=[arabic, "hello!", "c", "d"], texts=[arabic] * 4, classes=[arabic] * 4)
    assert [line["direction"] for line in written(tab)] == ["rtl", "ltr", "ltr", "ltr"]
    tab.search(arabic[:3])
    tab.press("Enter")
    tab.settle()
    assert tooltip(tab, tab.centres("#map")[0]) == [arabic] * 3
    places = "#tooltip div, #legend .name, #label, #text, output bdi, #search"
    assert tab.each(places, "getComputedStyle(it).direction") == ["rtl"] * 8


def test_hiding_a_class_keeps_the_view_and_a_categorical_keeps_its_order(show, tab):
    order = ["low", "medium", "high"]
    show(CORNERS, classes=pd.Categorical(["low", "high", "medium", "high"], order, ordered=True))
    assert tab.texts("#legend .name") == order
    before = corners(tab)
    tab.click("#legend .name", "high")
    tab.until(lambda: len(corners(tab)) == 2)
    assert corners(tab) == before[::2]
    assert tooltip(tab, before[1]) == []


def test_the_keyboard_alone_pans_zooms_lists_and_works_the_legend(show, tab):
    show(CORNERS, labels=list("abcd"), classes=list("xxyz"))

    def tab_to(selector, *keys):
        for _ in range(20):
            tab.press(*keys, "Tab")
            if tab.js(f"document.activeElement.matches({selector!r})"):
                return
        pytest.fail(f"Tab does not reach {selector}.")

    def after(*keys):
        tab.press(*keys)
        tab.settle()
        return np.array(corners(tab))

    start, width = np.array(corners(tab)), span(tab)
    tab_to("#map")
    assert_allclose(np.ptp(after("-")[:, 0]), width / 1.5, atol=2)
    before = np.array(corners(tab))
    assert_allclose(after("ArrowLeft") - before, [[60, 0]] * 4, atol=1)
    assert_allclose(after("ArrowDown") - before, [[60, -60]] * 4, atol=1)
    assert_allclose(after("0"), start, atol=1)
    after("-"), after("+"), after("Enter")
    assert_allclose(span(tab), width, atol=2)
    assert tab.texts("#rows .name") == list("abcd")
    tab_to("#legend button")
    assert_allclose(after("Enter"), start[2:], atol=1)
    assert_allclose(after("Shift", "Enter"), start[:2], atol=1)
    tab_to("#rows button")
    tab.press("Enter")
    assert tab.text("#label") == "a"
    tab_to("#clear", "Shift")
    assert_allclose(after("Enter"), start, atol=1)
    tab_to("#color")
    tab.press("ArrowUp")
    assert len(np.unique(tab.dots()[1], axis=0)) == 1


def test_on_a_phone_the_map_fills_the_window_and_a_pinch_zooms(show, tab):
    tab.resize(390, 740)
    names = [f"a class with a long name, number {number}" for number in range(4)]
    show(CORNERS, "A title that is far too long for one line of a phone", classes=names)
    left, top, right, bottom = tab.boxes("#map")[0]
    assert (right - left) * (bottom - top) > 0.85 * 390 * 740
    assert tab.js("document.documentElement.scrollWidth") == 390
    assert tab.each("output", "it.scrollWidth <= it.clientWidth") == [True]

    width, start = span(tab), np.array(corners(tab))
    tab.touch([(95, 400), (120, 400), (145, 400)], [(295, 400), (270, 400), (245, 400)])
    tab.until(lambda: abs(span(tab) - width / 2) < 2)
    assert_allclose(corners(tab), (start + np.array([195, 400])) / 2, atol=2)
    before = np.array(corners(tab))
    tab.touch([(200, 600), (210, 580), (220, 560)])
    tab.until(lambda: np.allclose(corners(tab) - before, [20, -40], atol=1))

    tab.touch([corners(tab)[3]])
    assert tab.until(lambda: tab.each("dd", "it.checkVisibility() && it.innerText")) == names[3:]
    assert not any(tab.each("#legend button", "it.checkVisibility()"))
    tab.click("#sheet")
    assert tab.each("#legend .name", "it.checkVisibility()") == [True] * 4


def test_a_hundred_thousand_points_are_drawn_without_webgl_and_can_be_found(show, tab):
    rng = np.random.default_rng(0)
    values = rng.uniform(size=100_000)
    show(rng.normal(size=(100_000, 2)), labels=range(100_000), values=values)
    assert not tab.js("!!document.createElement('canvas').getContext('webgl')")
    assert (tab.picture().min(axis=2) < 200).mean() > 0.1
    tab.search("98765")
    tab.press("Enter")
    tab.settle()
    assert tooltip(tab, tab.centres("#map")[0]) == ["98765", str(values[98765])]


def test_a_3d_map_turns_goes_to_a_match_and_selects(show, tab):
    points = np.random.default_rng(0).normal(size=(200, 3))
    points[7] = 1, -4, 1
    classes = (np.arange(200) == 7).astype(int)
    show(points, labels=[f"w{row}" for row in range(200)], classes=classes, clusters=None)

    def drawn_at():
        """Find the one orange dot in the picture itself."""
        found = tab.until(lambda: np.argwhere(pixels_of(tab.picture(), PALETTE[1], 0.5)).tolist())
        return np.median(found, axis=0)[::-1] + tab.boxes("#map")[0, :2]

    start = drawn_at()
    assert tooltip(tab, start) == ["w7", "1"]
    tab.drag((400, 100), (450, 130), (500, 160), (600, 190))
    tab.scroll((500, 300), 100)
    tab.settle()
    x, y = turned = drawn_at()
    assert np.hypot(*(turned - start)) > 20
    tab.click("#legend .name", "0")
    assert_allclose(drawn_at(), turned, atol=2)
    tab.press("Enter")
    tab.click("#lasso")
    tab.drag((x - 6, y - 6), (x + 6, y - 6), (x + 6, y + 6), (x - 6, y + 6))
    assert tab.texts("#rows .name") == ["w7"]

    tab.search("w7")
    tab.press("Enter")
    tab.settle()
    assert np.hypot(*(turned - tab.centres("#map")[0])) > 50
    assert_allclose(drawn_at(), tab.centres("#map")[0], atol=2)


def color_by(tab, name):
    tab.fill(
        "#color", tab.each("#color option", "it.value")[tab.texts("#color option").index(name)]
    )


def test_colours_follow_the_chosen_column_and_missing_cells_are_grey(show, tab):
    days = pd.to_datetime(["2024-01-01", "2024-12-31", "2024-01-01", None])
    columns = {"shop": ["a", "b", "a", None], "stars": [1, 5, 1, None], "day": days}
    show(CORNERS, columns=columns)
    for name, first in [("shop", PALETTE[0]), ("stars", "#440154"), ("day", "#440154")]:
        color_by(tab, name)
        places, colors = tab.dots()
        colors = colors[np.lexsort([places[:, 0], -places[:, 1]])]
        expected = [
            255 * (0.85 * np.array(to_rgb(c)) + 0.15) for c in (first, first, MISSING_COLOR)
        ]
        assert_allclose(colors[[0, 2, 3]], expected, atol=2)
        assert abs(colors[1] - colors[0]).max() > 100
        assert tab.texts("#legend .name")[-1] == "(missing)"
    assert tab.each("#legend .ends input", "it.value") == ["2024-01-01", "2024-12-31"]


def test_filters_search_and_region_combine_and_one_button_clears_them(show, tab, topics):
    rng = np.random.default_rng(1)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(24 * 90, size=720), "h")
    table = pd.DataFrame({"stars": rng.integers(1, 6, 720), "day": days})
    table["shop"] = rng.choice(list("abc"), 720)
    show(topics.points, texts=topics.texts, columns=table)
    tab.click("#clusters .name")
    subject = tab.text("#selection h2").split(",")[0]
    for name in table:
        tab.click("#filters summary .name", name)
    tab.until(lambda: len(tab.texts("#filters .range, #filters .categories")) == 3)
    tab.fill("#filters .date .low", "2024-02-01")
    tab.fill("#filters .date .high", "2024-02-29")
    tab.click("#filters .categories .name", "c")
    tab.js("document.querySelector('#filters .track input').focus()")
    tab.press("ArrowRight")  # From two stars.
    tab.search(f"{subject}_a")
    is_found = np.char.find(topics.texts, f"{subject}_a") >= 0
    kept = table[is_found & (days.month == 2) & (table.shop != "c") & (table.stars > 1)]
    assert tab.text("output").startswith(f"{len(kept)} found; {30 - len(kept)} hidden by filters")
    assert tab.texts("#rows .name") == [topics.texts[row] for row in kept.index]
    assert tab.until(lambda: tab.texts("#words button"))[0] == f"{subject}_a"
    others = table.drop(kept.index).stars.mean()
    assert f"stars {kept.stars.mean():.1f}, against {others:.1f}" in tab.texts(".differences li")
    assert [int(line[0]) for line in saved(tab)[1:]] == kept.index.tolist()

    tab.click("#clear")
    assert tab.text("output").startswith("720 points.")
    assert tab.each("#search, .ends input", "it.value") == [
        "",
        "1",
        "5",
        "2024-01-01",
        "2024-03-30",
    ]
    assert not tab.texts('[aria-pressed="false"] .name, #active *')


def test_a_point_lists_and_marks_its_nearest_in_the_data(show, tab):
    show(CORNERS, labels=list("abcd"), neighbors=[[3, 1], [0, 2], [1, -1], [0, 2]])
    dots = np.array(corners(tab))
    tab.drag(dots[0])
    assert tab.texts("#neighbors .name") == ["d", "b"]
    marks = {line["text"]: [line["x"], line["y"]] for line in written(tab)}
    assert_allclose([marks[1], marks[2]] + tab.boxes("#map")[0, :2], dots[[3, 1]], atol=2)
    color_by(tab, "neighbours kept")
    assert tooltip(tab, dots[0] + 2) == ["a", "0.5"]
    tab.click("#neighbors .name", "b")
    assert tab.texts("#label, #neighbors .name") == ["b", "a", "c"]


def test_going_back_to_a_list_keeps_its_place_and_focus(show, tab):
    show(np.random.default_rng(0).normal(size=(120, 2)), labels=[f"w{n}" for n in range(120)])
    tab.click("#list")
    tab.click("#selection > button", "Show more")
    tab.click("#rows .name", "w70")
    place = tab.boxes("#rows .name")[70].tolist()
    assert tab.each("#label, #rows", "it.checkVisibility({visibilityProperty: true})") == [
        False,
        True,
    ]
    tab.press("Tab")
    tab.press("Enter")
    assert tab.js("document.activeElement.textContent") == "w70"
    assert tab.boxes("#rows .name")[70].tolist() == place


def test_on_a_phone_a_tapped_point_stays_in_view_and_matches_are_listed(show, tab):
    tab.resize(390, 740)
    columns = {f"column {n}": range(4) for n in range(9)}
    show([[0, 0], [1, 9], [-1, 9], [0, 10]], labels=["low", "b", "oil", "oily"], columns=columns)
    tab.click("#farther")  # The view is now the reader's own, and no longer fits itself.
    tab.touch([(195, 400), (195, 450), (195, 500)])
    tab.touch([corners(tab)[0]])
    assert tab.until(lambda: tab.text("#label")) == "low"
    tab.settle()
    lowest = corners(tab)[0]
    assert lowest[1] < tab.boxes("#zoom")[0, 1]
    assert tooltip(tab, lowest) == ["low"]

    tab.search("oil")
    tab.click("#list")
    assert tab.texts("#rows .name") == ["oil", "oily"]
    assert tab.boxes("#rows")[0, 3] <= 741
    assert tab.js("document.documentElement.scrollWidth") == 390


def test_ones_own_clusters_are_named_and_coloured_and_noise_is_grey(show, tab, topics):
    own = np.select([topics.classes == "oil", topics.classes == "space"], [0, 1], -1)
    levels = name_clusters(topics.points, texts=topics.texts, assignments=own, n_words=1)
    show(topics.points, texts=topics.texts, clusters=levels)
    assert words(tab, names=True) == ["oil", "space"]
    assert tab.texts("#legend .name") == ["oil", "space", "(no cluster)"]
    assert (
        pixels_of(tab.picture(), MISSING_COLOR).sum() > pixels_of(tab.picture(), PALETTE[0]).sum()
    )
    tab.click("#clusters .name", "(no cluster)")
    assert {line[-1] for line in saved(tab)[1:]} == {""}


def test_long_labels_are_texts_that_name_clusters_and_cover_no_points(show, tab, topics):
    show(topics.points, labels=topics.texts, classes=np.isin(topics.classes, ["oil", "space"]))
    assert {name.split(",")[0] for name in tab.texts("#clusters .name")} == set(topics.subjects)
    assert words(tab) == []


def test_a_notebook_shows_the_page_in_a_frame_of_its_own(tab, tmp_path):
    if not isinstance(tab, browsers.Chromium):
        pytest.skip("only Chromium's driver looks into frames")
    result = EmbeddingDisplay(CORNERS, classes=MARKUP).to_html()
    assert len(repr(result)) < 100
    notebook = tmp_path / "notebook.html"
    source = f'<meta charset="utf-8"><h1>Notes</h1><div hidden>{result._repr_html_()}</div>'
    notebook.write_text(source, "utf-8")
    tab.open(notebook)
    frame = tab.page.frame_locator("iframe")
    frame.locator("body[data-ready]").wait_for(state="attached")
    tab.js("document.querySelector('div').hidden = false")  # As when its tab comes to the front.
    tab.until(lambda: frame.locator("#points").evaluate("(it) => it.width") > 500)
    assert frame.locator("#legend .name").all_text_contents() == sorted(MARKUP)
    assert tab.texts("h1") == ["Notes"]
    frame.locator("#list").click()
    frame.get_by_text("Save as CSV").click()
    assert tab.downloaded().count(b"\r\n") == 5


def test_a_label_that_is_not_valid_unicode_is_saved(tmp_path):
    page = EmbeddingDisplay(CORNERS, labels=["\udc80", "é", "", None]).to_html(tmp_path / "m.html")
    assert (tmp_path / "m.html").read_text("utf-8") == page


def test_columns_whose_cells_all_differ_take_little_room():
    n_points, rng = 10_000, np.random.default_rng(0)
    points = rng.normal(size=(n_points, 2))
    times = np.datetime64("2024-01-01", "us") + rng.integers(10**14, size=n_points)
    columns = {"a": rng.normal(size=n_points), "b": rng.uniform(size=n_points), "time": times}
    bare, full = (len(EmbeddingDisplay(points, columns=each).to_html()) for each in ({}, columns))
    assert (full - bare) / n_points < 4e6 / 70_000
