"""The web page, in a real browser that has no network."""

import re
import shutil

import numpy as np
import pytest

from skw2v.plot import EmbeddingDisplay

pytestmark = pytest.mark.unsanitized

MARKUP = [
    "</script><b>bold</b>",
    "<!--<script>",
    "<img src=x onerror=document.title=1>",
    "&amp; $data ${x} %{x}",
]
CORNERS = [[0, 0], [4, 0], [0, 3], [4, 3]]
#: Records what is written on the canvas of labels, which is cleared by each `scale`.
SPY = """
const { fillText, scale } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.scale = function (...factors) {
  if (this.canvas.id === "labels") window.written = [];
  scale.apply(this, factors);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  if (this.canvas.id === "labels") written.push([text, x, y, this.measureText(text).width]);
  fillText.call(this, text, x, y);
};
"""


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if path is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script's error, or on a request for anything but a file."""
    faults = []
    tab = browser.new_page(viewport={"width": 900, "height": 640}, offline=True)
    tab.set_default_timeout(120_000)
    tab.add_init_script(SPY)
    tab.on("pageerror", faults.append)
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("request", lambda request: request.url.endswith(".html") or faults.append(request.url))
    yield tab
    tab.close()
    assert not faults


@pytest.fixture
def show(page, tmp_path):
    def run(points, title="Map", **arguments):
        EmbeddingDisplay(points, **arguments).to_html(tmp_path / "map.html", title=title)
        page.goto((tmp_path / "map.html").as_uri())
        page.wait_for_selector("body[data-ready]")

    return run


def written(page):
    return [text for text, *_ in page.evaluate("written")]


def until(page, condition):
    for _ in range(1200):
        if condition():
            return
        page.wait_for_timeout(50)
    pytest.fail("The page did not respond.")


def expect_on_hover(page, locator, pattern):
    """Point at something's centre. A tooltip's lines are read with nothing between them."""
    page.mouse.move(*centre_of(locator))
    tooltips = page.locator(".hovertext")
    until(page, lambda: re.fullmatch(pattern, "".join(tooltips.all_text_contents())))


def centre_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_markup_stays_text_wherever_it_is_shown(show, page):
    show(CORNERS, MARKUP[0], labels=MARKUP, classes=MARKUP, legend_title=MARKUP[0])
    assert page.title() == page.text_content("h1") == MARKUP[0]
    assert page.text_content(".legendtitletext") == MARKUP[0]
    assert page.locator(".legendtext").all_text_contents() == sorted(MARKUP)
    assert written(page) == MARKUP
    for dot, text in zip(page.locator(".scatterlayer .point").all(), sorted(MARKUP), strict=True):
        expect_on_hover(page, dot, re.escape(2 * text))
    page.fill("input", "<img")
    page.press("input", "Enter")
    assert page.text_content("output") == f"1 of 1: {MARKUP[2]}"
    assert page.locator("b, img").count() == 0


def test_pan_zoom_search_and_legend(show, page):
    points = np.random.default_rng(0).normal(size=(1000, 2))
    labels = [f"Word{row}" for row in range(1000)]
    show(points, labels=labels, classes=np.arange(1000) % 2)
    boxes = np.array([(x, y, x + width, y + 12) for _, x, y, width in page.evaluate("written")])
    overlaps = ((boxes[:, None, :2] < boxes[:, 2:]) & (boxes[:, None, 2:] > boxes[:, :2])).all(2)
    np.testing.assert_array_equal(overlaps, np.eye(len(boxes)))
    at_first = written(page)
    assert len(at_first) > 50

    dot = page.locator(".scatterlayer .point").first
    before, (_, *label_before, _) = centre_of(dot), page.evaluate("written[0]")
    page.mouse.move(400, 300)
    page.mouse.down()
    page.mouse.move(460, 340, steps=2)
    page.mouse.up()
    until(page, lambda: np.allclose(np.subtract(centre_of(dot), before), [60, 40], atol=1))
    _, *label_after, _ = page.evaluate("written[0]")
    np.testing.assert_allclose(np.subtract(label_after, label_before), [60, 40], atol=1)

    page.mouse.wheel(0, -300)
    until(page, lambda: len(set(written(page)) - set(at_first)) > 10)

    page.fill("input", "word99")
    assert page.text_content("output").startswith("11 found")
    page.press("input", "Enter")
    assert page.text_content("output") == "1 of 11: Word99"
    expect_on_hover(page, page.locator(".nsewdrag"), "Word99" + "1")
    assert written(page)[0] == "Word99"

    page.locator(".legendtoggle").nth(1).click()
    until(page, lambda: page.text_content("output").startswith("5 found"))
    assert {int(text[4:]) % 2 for text in written(page)} == {0}


def test_a_hundred_thousand_points_are_drawn_by_webgl_and_can_be_found(show, page):
    rng = np.random.default_rng(0)
    show(rng.normal(size=(100_000, 2)), labels=range(100_000), values=rng.uniform(size=100_000))
    assert page.locator("#plot *").count() < 500
    assert not page.locator(".no-webgl").count()
    page.fill("input", "98765")
    page.press("input", "Enter")
    expect_on_hover(page, page.locator(".nsewdrag"), "98765" + r"0\.\d+")
    assert page.text_content("output") == "1 of 1: 98765"
    assert page.evaluate("plot.data[1].marker.size") == 6  # Larger, now that few are in view.


def test_a_3d_map_marks_what_is_found(show, page):
    show(np.eye(4, 3), labels=MARKUP, values=[1, None, 3, 4])
    page.fill("input", "BOLD")
    assert page.wait_for_selector(".annotation-text").text_content() == MARKUP[0]


def test_a_notebook_shows_the_page_in_a_frame_of_its_own(page, tmp_path):
    result = EmbeddingDisplay(CORNERS, classes=MARKUP).to_html()
    assert len(repr(result)) < 100
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f'<meta charset="utf-8"><h1>Notes</h1>{result._repr_html_()}', "utf-8")
    page.goto(notebook.as_uri())
    frame = page.frame_locator("iframe")
    frame.locator("body[data-ready]").wait_for()
    assert frame.locator(".legendtext").all_text_contents() == sorted(MARKUP)
    assert page.locator("h1").all_text_contents() == ["Notes"]
    assert page.evaluate("typeof Plotly") == "undefined"


def test_a_label_that_is_not_valid_unicode_is_saved(tmp_path):
    page = EmbeddingDisplay(CORNERS, labels=["\udc80", "é", "", None]).to_html(tmp_path / "m.html")
    assert (tmp_path / "m.html").read_text("utf-8") == page
