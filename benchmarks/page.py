"""Time a large map's web page in Chromium, beside the page of an earlier commit.

python benchmarks/page.py large [--quick] [--no-peers] [--commit edcbc88]
"""

import gzip
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import THREADS, data_folder, make_parser, print_header, print_row, timed
from playwright.sync_api import sync_playwright

from skw2v import SNE, Word2VecTransformer
from skw2v.plot import EmbeddingDisplay

N_WORDS = 10
#: Resolves once the page has nothing more to do for a frame, and the frame is drawn.
PAINTED = """() => new Promise((done) =>
  requestAnimationFrame(() => requestAnimationFrame(() => {
    document.querySelector(".gl-canvas-context").getContext("webgl").finish();
    done();
  })))"""


def mapped(name):
    with gzip.open(data_folder() / "documents" / f"{name}.jsonl.gz", "rt") as file:
        rows = [json.loads(line) for line in file]
    texts, classes = [row["text"] for row in rows], np.array([row["label"] for row in rows])
    vectors = Word2VecTransformer(random_state=0, n_jobs=THREADS).fit_transform(texts)
    points = SNE(metric="cosine", random_state=0, n_jobs=THREADS).fit_transform(vectors)
    return points, texts, classes


def snippets(n_points):
    """Cut runs of ten words from the news items, and scatter each about its item's point."""
    points, texts, classes = mapped("ag_news")
    rng = np.random.default_rng(0)
    items = rng.integers(len(texts), size=n_points)
    words = [text.split() for text in texts]
    starts = rng.integers([max(1, len(words[item]) - N_WORDS) for item in items])
    cuts = [" ".join(words[i][at : at + N_WORDS]) for i, at in zip(items, starts, strict=True)]
    return points[items] + rng.normal(0, points.std() / 60, (n_points, 2)), cuts, classes[items]


def earlier_page_maker(commit, folder):
    """Load `make_page` from a commit at which the page was these three files."""
    for name in ("_html.py", "page.html", "page.js"):
        command = ["git", "show", f"{commit}:skw2v/plot/{name}"]
        (folder / name).write_bytes(subprocess.check_output(command, cwd=Path(__file__).parent))
    names = {}
    exec((folder / "_html.py").read_text(), names)
    names["files"] = lambda _: folder
    return names["make_page"]


def use_page(browser, path, legend):
    """Give the seconds until each step's result is drawn, and how many rows the search found."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(120_000)

    def step(action):
        start = time.perf_counter()
        action()
        page.evaluate(PAINTED)
        seconds = time.perf_counter() - start
        page.screenshot()  # Waits for the work that a page puts off.
        page.wait_for_timeout(600)
        page.evaluate(PAINTED)
        return seconds

    def load():
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")

    def pan():
        page.mouse.move(400, 400)
        page.mouse.down()
        page.mouse.move(500, 450)
        page.mouse.up()

    def until_status(action, pattern):
        action()
        page.wait_for_function(f"/{pattern}/.test(document.querySelector('output').value)")

    seconds = [step(load), step(pan)]
    seconds += [step(lambda word=word: page.fill("input", word)) for word in ("oil", "cassini")]
    found = page.text_content("output")
    seconds.append(step(lambda: until_status(lambda: page.press("input", "Enter"), "^1 of")))
    seconds.append(step(lambda: until_status(lambda: page.click(legend), "found")))
    page.close()
    return seconds, found.split()[0]


def large(options):
    points, texts, classes = snippets(20_000 if options.quick else 200_000)
    print_header(
        *("page", "MB", "write", "first picture", "pan", "first search", "next search"),
        *("go to a match", "hide a class", "matches"),
    )
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        display = EmbeddingDisplay(points, texts=texts, classes=classes)
        pages = [("now", display.to_html, "#legend button >> nth=1")]
        if not options.no_peers:
            make = earlier_page_maker(options.commit, folder)
            labelled = EmbeddingDisplay(points, labels=texts, classes=classes)
            pages.append((options.commit, lambda: make(labelled, "Map"), ".legendtoggle >> nth=1"))
        for title, write, legend in pages:
            source, writing = timed(write)
            size = (folder / "map.html").write_bytes(source.encode())
            seconds, found = use_page(browser, folder / "map.html", legend)
            print_row(
                title, f"{size / 1e6:.1f}", *(f"{s:.2f} s" for s in [writing, *seconds]), found
            )


if __name__ == "__main__":
    jobs = {"large": large}
    parser = make_parser(__doc__, jobs)
    parser.add_argument("--commit", default="edcbc88", help="the commit of the earlier page")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)
