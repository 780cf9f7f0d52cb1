import io
import itertools
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from polars_inputs import polars_series
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from skw2v import SNE, Word2VecTransformer
from skw2v.datasets import make_two_topic_corpus
from skw2v.metrics import neighbor_preservation
from skw2v.plot import EmbeddingDisplay
from skw2v.plot._colors import MISSING_COLOR

SQUARE = [[0, 0], [1, 0], [2, 1], [3, 1]]


def by_x(display, per_point):
    """Undo the shuffle, for a map whose rows are in order of x."""
    return np.asarray(per_point)[np.argsort(display.scatter_.get_offsets()[:, 0])]


def drawn(display):
    display.figure_.canvas.draw()
    return [text.get_text() for text in display.labels_.texts]


def legend_of(display):
    legend = display.legend_
    return {
        text.get_text(): to_hex(handle.get_color())
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }


@pytest.mark.parametrize(
    "classes",
    [
        ["b", "_a", None, "b"],
        ["b", "_a", np.nan, "b"],
        pd.Series(["b", "_a", None, "b"], index=[9, 3, 1, 0], dtype="category"),
        pd.Series(["b", "_a", pd.NA, "b"], dtype="string"),
        pd.DataFrame({"kind": ["b", "_a", None, "b"]}),
        "polars",
    ],
)
def test_each_point_has_the_colour_that_the_legend_gives_its_class(classes):
    if isinstance(classes, str):
        classes = polars_series(["b", "_a", None, "b"])
    display = EmbeddingDisplay(SQUARE, classes=classes).plot()
    legend = legend_of(display)
    assert list(legend) == ["_a", "b", "(missing)"]
    assert len(set(legend.values())) == 3
    colors = [to_hex(color) for color in by_x(display, display.scatter_.get_facecolors())]
    assert colors == [legend["b"], legend["_a"], MISSING_COLOR, legend["b"]]


def test_numbered_classes_are_sorted_as_numbers():
    display = EmbeddingDisplay(SQUARE, classes=[10, 9, 100, 9]).plot()
    assert list(legend_of(display)) == ["9", "10", "100"]


def test_many_classes_get_distinct_colours_and_no_legend():
    points = np.random.default_rng(0).normal(size=(100, 2))
    display = EmbeddingDisplay(points, classes=range(100)).plot()
    assert len(np.unique(display.scatter_.get_facecolors(), axis=0)) == 100
    assert display.legend_ is None


def test_values_and_sizes_follow_their_points():
    display = EmbeddingDisplay(SQUARE, values=[5, None, 7, 8], legend_title="$a^$")
    display.plot(s=[1, 2, 3, 4]).figure_.canvas.draw()
    np.testing.assert_array_equal(by_x(display, display.scatter_.get_array()), [5, np.nan, 7, 8])
    np.testing.assert_array_equal(by_x(display, display.scatter_.get_sizes()), [1, 2, 3, 4])
    assert to_hex(by_x(display, display.scatter_.get_facecolors())[1]) == MISSING_COLOR
    assert display.colorbar_.ax.get_ylabel() == "$a^$"


def test_values_may_be_numbers_as_a_spreadsheet_writes_them():
    display = EmbeddingDisplay(SQUARE, values=["$1,200.50", None, "n/a", "$3"])
    np.testing.assert_array_equal(display.values, [1200.5, np.nan, np.nan, 3])


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("last", [0.2, None])
def test_a_column_of_float32_has_only_its_own_digits(library, last):
    if library == "pandas":
        column = pd.Series([0.1, 1, 2, last], dtype="Float32")
    else:
        polars = pytest.importorskip("polars")
        column = polars.Series([0.1, 1, 2, last], dtype=polars.Float32)
    cells = EmbeddingDisplay(SQUARE, columns={"a": column}).columns["a"]
    assert (cells[0], cells[3]) == ("0.1", "0.2" if last else "")


DAYS = pd.Series(pd.to_datetime(["2021-03-01", None, "2022-03-01", "2024-03-01"]))


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        DAYS.to_frame(),
        DAYS.to_numpy("datetime64[ns]"),
        DAYS.dt.date.tolist(),
        DAYS.dt.tz_localize("Asia/Tokyo"),
        DAYS.dt.strftime("%Y-%m-%d"),
        DAYS.dt.strftime("%b %d, %Y"),
        DAYS.dt.tz_localize("Asia/Tokyo").astype(str),
        DAYS.dt.to_period("M"),
        "polars",
    ],
)
def test_dates_get_a_scale_of_dates(days):
    if isinstance(days, str):
        days = pytest.importorskip("polars").Series(DAYS.to_numpy("datetime64[ns]"))
    display = EmbeddingDisplay(SQUARE, values=days).plot()
    display.figure_.canvas.draw()
    np.testing.assert_array_equal(display.values, DAYS.to_numpy())
    assert to_hex(by_x(display, display.scatter_.get_facecolors())[1]) == MISSING_COLOR
    assert "2023" in [tick.get_text() for tick in display.colorbar_.ax.get_yticklabels()]


@pytest.mark.parametrize("kind", ["euclidean", "cosine", "precomputed", "similarities", "pca"])
@pytest.mark.parametrize("n_copies", [0, 3, 15])
def test_from_estimator_finds_each_rows_nearest_in_the_data(kind, n_copies):
    rows = np.random.default_rng(0).normal(size=(60, 5))
    rows[1 : n_copies + 1] = rows[0]
    distances = squareform(pdist(rows, "cosine" if kind == "cosine" else "euclidean")).round(12)
    X = {"precomputed": distances, "similarities": np.exp(-distances)}.get(kind, rows)
    settings = {"affinity": "precomputed"} if kind == "similarities" else {"metric": kind}
    model = PCA(2) if kind == "pca" else SNE(perplexity=5, max_iter=5, **settings)
    given = None if kind in ("euclidean", "cosine") else X
    found = EmbeddingDisplay.from_estimator(model.fit(X), given).neighbors
    np.fill_diagonal(distances, np.inf)
    nearest = np.take_along_axis(distances, found, axis=1)
    np.testing.assert_allclose(nearest, np.sort(distances)[:, :10], atol=1e-5)
    assert all(len(set(each)) == 10 for each in found)


def test_neighbours_are_ones_own_or_none_and_a_pickle_has_no_rows(iris, iris_sne):
    own = [[0, 1, 2], [1, 0, -1], [2, 3, 1], [3, -1, 2]]
    assert EmbeddingDisplay(SQUARE, neighbors=own).neighbors.tolist() == [
        [1, 2],
        [0, -1],
        [3, 1],
        [2, -1],
    ]
    assert EmbeddingDisplay.from_estimator(iris_sne, neighbors=None).neighbors is None
    display = EmbeddingDisplay.from_estimator(iris_sne, iris.data)
    stored = pickle.dumps(display)
    assert iris.data.tobytes() not in stored
    np.testing.assert_array_equal(pickle.loads(stored).neighbors, display.neighbors)


def test_rows_that_cannot_be_compared_give_a_page_with_no_neighbours(iris):
    documents, distances = make_two_topic_corpus().documents, squareform(pdist(iris.data))
    words = Word2VecTransformer(2, random_state=0).fit(documents)
    sne = SNE(metric="precomputed", max_iter=5).fit(distances)
    for model, X in [(words, documents), (sne, None), (sne, distances[:5])]:
        assert '"neighbors":null' in EmbeddingDisplay.from_estimator(model, X).to_html()


def test_no_class_hides_another_in_a_large_map():
    points = np.random.default_rng(0).uniform(size=(70_000, 2))
    display = EmbeddingDisplay(points, classes=np.arange(70_000) // 35_000).plot(legend=False)
    display.figure_.canvas.draw()
    pixels = np.asarray(display.figure_.canvas.buffer_rgba(), int)[200:450, 250:550]
    orange, blue = (np.mean(pixels[..., a] > pixels[..., b]) for a, b in [(0, 2), (2, 0)])
    assert 0.8 < orange / blue < 1.25
    assert orange + blue > 0.5


@pytest.mark.parametrize("n_dimensions", [2, 3])
def test_drawn_labels_never_overlap_at_any_size(n_dimensions):
    points = np.random.default_rng(0).standard_t(2, size=(60, n_dimensions))
    display = EmbeddingDisplay(points, labels=[f"word{i}" for i in range(60)]).plot()
    for size, fewest in [((8, 6), 40), ((2, 2), 5)]:
        display.figure_.set_size_inches(size)
        assert len(drawn(display)) >= fewest
        boxes = [text.get_window_extent() for text in display.labels_.texts]
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_zooming_in_shows_later_labels():
    display = EmbeddingDisplay(SQUARE, labels=list("abcd")).plot(max_labels=2)
    assert drawn(display) == ["a", "b"]
    display.ax_.set_aspect("auto")
    display.ax_.set_xlim(1.5, 3.5)
    assert drawn(display) == ["c", "d"]
    display.ax_.set_xlim(10, 11)
    assert drawn(display) == []


@pytest.mark.parametrize("kind", ["png", "svg", "pdf"])
def test_labels_are_plain_short_lines_in_every_format(kind):
    labels = [r"$\oops{$", None, "two\nlines", "long " * 20]
    display = EmbeddingDisplay(SQUARE, labels=labels, classes=labels).plot()
    display.figure_.savefig(io.BytesIO(), format=kind)
    texts = [text.get_text() for text in display.labels_.texts]
    assert texts == [r"$\oops{$", "two lines", "long " * 7 + "long…"]


def test_a_character_outside_the_default_font_is_drawn_in_another(recwarn):
    display = EmbeddingDisplay(SQUARE, labels=["a", "b", "c", "\N{SCRIPT SMALL G}⟅𝒜"]).plot()
    assert len(drawn(display)) == 4
    assert len(display.labels_.texts[0].get_fontfamily()) > 1
    assert not recwarn


def test_characters_that_no_font_has_give_one_warning(recwarn):
    cuneiform = [chr(0x12480 + i) for i in range(4)]
    display = EmbeddingDisplay(SQUARE, labels=cuneiform).plot()
    assert drawn(display) == cuneiform
    has_font = len(display.labels_.texts[0].get_fontfamily()) > 1
    assert ["knows no font with 4" in str(w.message) for w in recwarn] == [True] * (not has_font)


def test_from_estimator_shows_the_fitted_map_or_new_rows(iris, iris_sne):
    _, ax = plt.subplots()
    display = EmbeddingDisplay.from_estimator(iris_sne, ax=ax)
    assert display.ax_ is ax
    np.testing.assert_array_equal(display.embedding, iris_sne.embedding_)
    rows = iris.data[:5] + 0.01
    display = EmbeddingDisplay.from_estimator(iris_sne, rows)
    np.testing.assert_array_equal(display.embedding, iris_sne.transform(rows))


def test_preservation_uses_the_last_steps_input_and_metric():
    documents = make_two_topic_corpus().documents
    pipeline = make_pipeline(
        Word2VecTransformer(12, random_state=0), SNE(metric="cosine", max_iter=60, random_state=0)
    ).fit(documents)
    display = EmbeddingDisplay.from_estimator(
        pipeline, documents, values="preservation", n_neighbors=10
    )
    rows = pipeline[0].transform(documents)
    expected = neighbor_preservation(rows, pipeline[1].embedding_, 10, metric="cosine")
    np.testing.assert_array_equal(display.values, expected)
    assert display.scatter_.get_clim() == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"embedding": np.ones((4, 5))}, "2 or 3 columns.*got 5"),
        ({"embedding": [[0, np.nan]]}, "embedding contains NaN"),
        ({"classes": [1, 2]}, r"classes must have one entry for each of 4 points.*\(2,\)"),
        ({"labels": "abcd"}, "labels must have one entry.*'abcd'"),
        ({"values": list("abcd")}, "values must be numbers or dates.*classes"),
        ({"neighbors": [[1], [0]]}, r"neighbors must have a row.*4 points.*\(2, 1\)"),
        ({"neighbors": np.ones((4, 2))}, "indices.*return_distance=False.*float64"),
        ({"neighbors": [[1], [0], [4], [0]]}, "from 0 to 3 or -1 for none; got 4"),
        ({"neighbors": [[1], [0, 2], [1], [0]]}, "one length"),
        ({"values": range(4), "classes": range(4)}, "not both"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        EmbeddingDisplay(**{"embedding": SQUARE, **arguments})


def test_what_cannot_be_drawn_is_refused(iris, iris_sne):
    with pytest.raises(NotFittedError):
        EmbeddingDisplay.from_estimator(SNE())
    with pytest.raises(ValueError, match=r"PCA has no embedding_\. Pass X"):
        EmbeddingDisplay.from_estimator(PCA(2).fit(iris.data))
    with pytest.raises(ValueError, match=r"preservation.*Pass X"):
        EmbeddingDisplay.from_estimator(iris_sne, values="preservation")
    with pytest.raises(ValueError, match="with projection='3d'"):
        EmbeddingDisplay(np.eye(3)).plot(plt.subplots()[1])
