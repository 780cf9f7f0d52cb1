"""Time a large map's web page in Chromium."""

import gzip
import json
import shutil
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import THREADS, data_folder, make_parser, print_header, print_row, timed
from playwright.sync_api import sync_playwright
from scipy.spatial import KDTree

from skw2v import SNE, Word2VecTransformer
from skw2v.plot import EmbeddingDisplay, name_clusters

N_WORDS = 10
#: Resolves once the next frame is drawn.
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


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


@contextmanager
def opened(source):
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        path = Path(name, "map.html")
        path.write_bytes(source.encode())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield Page(browser.new_page(viewport={"width": 1280, "height": 800}), path)


class Page:
    def __init__(self, tab, path):
        self.tab, self.path, self.session = tab, path, tab.context.new_cdp_session(tab)
        self.session.send("Performance.enable", {"timeDomain": "threadTicks"})  # CPU time

    def script_seconds(self):
        metrics = self.session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ScriptDuration")

    def step(self, name, action):
        """Print the time until the result is drawn, and that of all script until the page rests."""
        before, start = self.script_seconds(), time.perf_counter()
        action()
        self.tab.evaluate(PAINTED)
        drawn, script = time.perf_counter() - start, None
        while script != (script := self.script_seconds()):
            self.tab.wait_for_timeout(100)
        count = self.tab.text_content("output")[:45]
        print_row(name, f"{1000 * drawn:.0f} ms", f"{1000 * (script - before):.0f} ms", count)

    def load(self):
        self.tab.goto(self.path.as_uri())
        self.tab.wait_for_selector("body[data-ready]")

    def pan(self):
        self.tab.mouse.move(500, 400)
        self.tab.mouse.down()
        self.tab.mouse.move(600, 450)
        self.tab.mouse.up()


def large(options):
    """Search and move about in 200,000 texts."""
    points, texts, classes = snippets(20_000 if options.quick else 200_000)
    source, writing = timed(EmbeddingDisplay(points, texts=texts, classes=classes).to_html)
    print(f"{len(source.encode()) / 1e6:.1f} MB, written in {writing:.1f} s")
    print_header("step", "drawn after", "script", "count")
    with opened(source) as page:
        page.step("load", page.load)
        page.step("pan", page.pan)
        for word in ("oil", "cassini"):
            page.step(f"search {word}", partial(page.tab.fill, "#search", word))
        page.step("go to a match", partial(page.tab.press, "#search", "Enter"))
        page.step("hide a class", partial(page.tab.click, "#legend .name >> nth=1"))


def table(options, are_distinct=False):
    """Colour and filter 70,000 texts by three columns. At worst, all their cells differ."""
    n, rng = 7_000 if options.quick else 70_000, np.random.default_rng(0)
    points, texts, classes = snippets(n)
    days = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(1000, size=n), "D")
    columns = {"rating": rng.integers(1, 6, n), "topic": classes, "date": days}
    if are_distinct:
        times = days + pd.to_timedelta(rng.integers(86_400, size=n), "s")
        columns = {"rating": rng.uniform(1, 5, n), "score": rng.normal(size=n), "date": times}
    neighbors = KDTree(points + rng.normal(0, points.std() / 50, points.shape)).query(points, 10)[1]
    given = {"texts": texts, "clusters": name_clusters(points, texts=texts)}
    bare = len(EmbeddingDisplay(points, **given).to_html().encode())
    display = EmbeddingDisplay(points, columns=columns, neighbors=neighbors, **given)
    source, writing = timed(display.to_html)
    size = len(source.encode())
    print(f"{size / 1e6:.1f} MB, written in {writing:.1f} s", end="; ")
    print(f"the columns and neighbours are {(size - bare) / 1e6:.2f} MB of it")
    print_header("step", "drawn after", "script", "count")
    with opened(source) as page:
        tab = page.tab
        page.step("load", page.load)
        for name, control, action in [
            ("neighbours kept", ".ends .low", lambda field: tab.fill(field, "0.1")),
            ("cluster", ".name", tab.click),
            ("rating", ".ends .high", lambda field: tab.fill(field, "4")),
            ("topic", ".name", tab.click),
            ("score", ".ends .low", lambda field: tab.fill(field, "-1")),
            ("date", ".ends .low", lambda field: tab.fill(field, "2022-03-01")),
        ]:
            if name not in tab.locator("#color option").all_text_contents():
                continue
            page.step(f"colour by {name}", partial(tab.select_option, "#color", label=name))
            page.step(f"filter by {name}", partial(action, f"#legend {control} >> nth=0"))
            page.step("clear", partial(tab.click, "#clear"))


if __name__ == "__main__":
    jobs = {"table": table, "distinct": partial(table, are_distinct=True), "large": large}
    options = make_parser(__doc__, jobs).parse_args()
    jobs[options.job](options)
