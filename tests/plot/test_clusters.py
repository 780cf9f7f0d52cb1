import gzip
import json
import os
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_array_equal

from skw2v import SNE, Word2VecTransformer
from skw2v.plot import EmbeddingDisplay, MethodComparisonDisplay, name_clusters
from skw2v.plot._colors import MISSING_COLOR


def two_blobs(n_first=30, n_second=20):
    points = np.random.default_rng(0).normal(size=(n_first + n_second, 2))
    points[n_first:] += 30
    return points


def two_names(first, second, **settings):
    return name_clusters(two_blobs(), texts=[first] * 30 + [second] * 20, **settings)[0].names


def drawn_names(display):
    display.figure_.canvas.draw()
    return [text.get_text() for text in display.cluster_names_.texts]


@pytest.mark.parametrize("n_dimensions", [2, 3])
def test_levels_are_nested_and_named_by_what_tells_them_apart(topics, n_dimensions):
    points = np.column_stack([topics.points, topics.points.sum(axis=1) / 9])[:, :n_dimensions]
    coarse, fine, finest = name_clusters(points, texts=topics.texts, n_words=1)
    assert_array_equal(np.array(coarse.names)[coarse.assignments], topics.classes)
    assert_array_equal(np.array(fine.names)[fine.assignments], [t.split()[6] for t in topics.texts])
    assert len(set(zip(fine.assignments, finest.assignments, strict=True))) == len(finest.names)
    for cluster, centre in enumerate(fine.centers):
        assert centre.tolist() in points[fine.assignments == cluster].tolist()
    assert len(name_clusters(points, texts=topics.texts, n_levels=2)) == 2


def test_points_outside_the_sample_join_their_own_cluster():
    level = name_clusters(two_blobs(6000, 3000), classes=["a"] * 6000 + ["b"] * 3000)[0]
    assert level.names == ["a", "b"]
    assert_array_equal(level.assignments, np.arange(9000) >= 6000)


def test_names_keep_phrases_and_drop_what_says_nothing():
    noise = "It's 2024, I don't <br/> &amp; https://example.org/page x"
    assert two_names(f"New York {noise}", "price of prices") == ["new york", "price"]
    assert two_names("the same", "the same and more tea") == ["", "tea"]
    assert two_names("le chat", "un chien", stop_words=["Le", "un"]) == ["chat", "chien"]
    assert two_names("猫", "犬", tokenizer=list) == ["猫", "犬"]
    assert two_names(["cat", "cat"], ["dog", "dog"]) == ["cat", "dog"]


def test_text_without_spaces_is_named_by_whole_words():
    texts = [f"{a}服务员{b}" for a, b in zip("这那你我他" * 6, "很不太真好" * 6, strict=True)]
    texts += [f"{a}โรงแรม{b}" for a, b in zip("กขคง" * 5, "จฉชซ" * 5, strict=True)]
    assert name_clusters(two_blobs(), texts=texts, n_words=1)[0].names == ["服务员", "โรงแรม"]
    sentences = ["这家店的菜很好吃"] * 30 + ["那本书写得太差了，不要买"] * 20
    for given in "texts", "labels":
        names = name_clusters(two_blobs(), **{given: [text * 2 for text in sentences]})[0].names
        assert all(len(word) < 8 for name in names for word in name.split(", "))


def test_classes_that_mix_get_one_name_and_no_finer_ones():
    classes = np.r_[np.random.default_rng(1).choice(["a", "b"], 3000), ["c"] * 1000]
    levels = name_clusters(two_blobs(3000, 1000), classes=classes)
    assert levels[0].names == ["a, b", "c"]
    assert sum(name in ("a", "b") for level in levels for name in level.names) <= 2


def test_missing_classes_name_nothing():
    assert name_clusters(two_blobs(), classes=[None] * 30 + ["b"] * 20)[0].names == ["", "b"]


def test_words_name_their_clusters_and_long_labels_are_texts(topics):
    labels = [f"{subject}{row}" for row, subject in enumerate(topics.classes)]
    level = name_clusters(topics.points, labels=labels)[0]
    for cluster, name in enumerate(level.names):
        rows = [labels.index(word) for word in name.split(", ")]
        assert rows == sorted(rows)
        assert level.assignments[rows].tolist() == [cluster] * 3
    assert name_clusters(topics.points, labels=range(720)) == []
    by_label, by_text = (
        name_clusters(topics.points, **{key: topics.texts})[0].names for key in ("labels", "texts")
    )
    assert by_label == by_text


@pytest.mark.parametrize("source", ["texts", "classes", "labels"])
@pytest.mark.parametrize(
    ("points", "items"),
    [(np.eye(29, 2), ["a"] * 29), (np.ones((50, 2)), ["a"] * 50), (two_blobs(), [None] * 50)],
)
def test_a_map_with_nothing_to_name_has_no_levels(source, points, items):
    assert name_clusters(points, **{source: items}) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "texts, classes or labels"),
        ({"texts": ["a"]}, "texts must have one entry for each of 50"),
        ({"texts": "a" * 50}, "texts must have one entry"),
        ({"assignments": [0] * 49}, "assignments must have one entry for each of 50"),
        ({"assignments": [-1] * 49 + [None]}, "only noise.*min_cluster_size"),
        ({"assignments": np.linspace(0, 1, 50)}, "whole numbers or names"),
        ({"texts": ["a"] * 50, "n_words": 0}, "n_words"),
        ({"texts": ["a"] * 50, "stop_words": "french"}, "stop_words"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        name_clusters(two_blobs(), **arguments)


OWN = np.repeat([1, -1, 0], [25, 5, 20])
SUBJECTS = ["crude oil"] * 25 + ["the weather"] * 5 + ["football"] * 20


@pytest.mark.parametrize(
    "assignments",
    [
        OWN,
        pd.Series(OWN, index=range(50, 0, -1)),
        pd.Series(OWN, dtype="category"),
        OWN.astype(str),
        np.where(OWN < 0, np.nan, OWN),
        np.where(OWN < 0, -2, 10 * OWN + 7),
        np.array(["a", "b", None])[OWN],
    ],
)
@pytest.mark.parametrize("source", ["texts", "classes", "labels"])
def test_ones_own_clusters_are_named_in_their_order_without_the_noise(assignments, source):
    (level,) = name_clusters(two_blobs(), assignments=assignments, **{source: SUBJECTS})
    assert level.names == ["football", "crude oil"]
    assert_array_equal(level.assignments, OWN)
    assert (level.centers[0] > 20).all()
    assert (level.centers[1] < 10).all()


def test_one_cluster_a_tiny_map_and_clusters_with_only_their_own_names():
    points = two_blobs()
    assert name_clusters(points, texts=SUBJECTS, assignments=-(OWN < 1).astype(int))[0].names == [
        "crude oil"
    ]
    assert name_clusters(points, texts=SUBJECTS, assignments=[0] * 50)[0].assignments.sum() == 0
    assert name_clusters(np.eye(3, 2), assignments=["B cell", None, "A cell"])[0].names == [
        "A cell",
        "B cell",
    ]


def test_ones_own_cluster_with_no_telling_word_keeps_its_name():
    (level,) = name_clusters(two_blobs(), texts=["the same"] * 50, assignments=["a", "b"] * 25)
    assert level.names == ["a", "b"]


def test_a_figure_names_and_colours_ones_own_clusters_with_noise_in_grey():
    levels = name_clusters(two_blobs(), texts=SUBJECTS, assignments=OWN)
    display = EmbeddingDisplay(two_blobs(), clusters=levels).plot()
    assert drawn_names(display) == ["crude oil", "football"]  # The larger chooses first.
    colors = Counter(map(to_hex, display.scatter_.get_facecolors()))
    assert (sorted(colors.values()), colors[MISSING_COLOR]) == ([5, 20, 25], 5)
    legend = display.plot(cluster_names=False).legend_
    assert [text.get_text() for text in legend.get_texts()] == [*levels[0].names, "(no cluster)"]


def test_long_labels_name_a_figures_clusters_and_wait_for_a_close_view(topics):
    display = EmbeddingDisplay(topics.points, labels=topics.texts, classes=np.arange(720) % 2)
    names = drawn_names(display.plot())
    assert {name.split(",")[0] for name in names} >= set(topics.subjects)
    assert not display.labels_.texts
    display.ax_.set(xlim=(-19, -15), ylim=(-4, 0))
    drawn_names(display)
    assert display.labels_.texts


def test_a_display_refuses_clusters_and_columns_that_do_not_fit(topics):
    for arguments, message in [
        ({"clusters": name_clusters(topics.points, classes=topics.classes)}, "of this map"),
        ({"clusters": np.zeros(50)}, "pass it as classes"),
        ({"columns": {"stars": [1, 2]}}, "The column 'stars' must have one entry"),
        ({"columns": np.zeros((50, 2))}, "a data frame or a dict"),
    ]:
        with pytest.raises(ValueError, match=message):
            EmbeddingDisplay(two_blobs(), **arguments)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_data_frames_cells_are_shown_as_they_are(library):
    cells = {"id": ["007", None], "big": [2**60 + 1, 2], "tags": [["a", "b"], ["c", "d"]]}
    frame = pytest.importorskip(library).DataFrame(cells)
    display = EmbeddingDisplay(np.eye(2), texts=frame["id"], columns=frame)
    assert display.texts == display.columns["id"] == ["007", ""]
    assert display.columns["big"] == [str(2**60 + 1), "2"]
    assert display.columns["tags"] == ["['a', 'b']", "['c', 'd']"]


def test_a_figure_names_finer_clusters_as_it_zooms_and_labels_avoid_them(topics):
    levels = name_clusters(topics.points, texts=topics.texts, n_words=1)
    levels[0].names[levels[0].names.index("oil")] = "$x^$"
    _, ax = plt.subplots(figsize=(5, 4))
    display = EmbeddingDisplay(topics.points, labels=range(720), clusters=levels).plot(ax)
    assert drawn_names(display) == levels[0].names
    assert len(display.labels_.texts) > 10
    for label in display.labels_.texts:
        boxes = [name.get_window_extent() for name in display.cluster_names_.texts]
        assert not label.get_window_extent().count_overlaps(boxes)
    ax.set(xlim=(-20, -10), ylim=(-5, 5))
    assert set(drawn_names(display)) >= {f"football_{part}" for part in "abcd"}


def test_a_figure_names_clusters_only_for_texts_or_when_asked(topics):
    display = EmbeddingDisplay(topics.points, classes=topics.classes)
    assert display.plot().cluster_names_ is None
    assert set(drawn_names(display.plot(cluster_names=True))) == set(topics.subjects)
    assert EmbeddingDisplay(topics.points, texts=topics.texts).plot().cluster_names_


@pytest.mark.parametrize("wrap", [lambda column: column, pd.Series, pd.DataFrame])
def test_the_legend_follows_a_categoricals_order(wrap):
    order = ["low", "unused", "medium", "high"]
    classes = wrap(pd.Categorical(["high", "low", None, "medium"], order, ordered=True))
    alone = EmbeddingDisplay(np.eye(4, 2), classes=classes).plot().legend_
    compared = MethodComparisonDisplay({"tsne": np.eye(4, 2)}, {"tsne": 1}, classes=classes).plot()
    for legend in (alone, compared.figure_.legends[0]):
        assert [t.get_text() for t in legend.get_texts()] == ["low", "medium", "high", "(missing)"]


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("SKW2V_DATA"), reason="SKW2V_DATA is not set")
def test_the_names_of_a_map_of_news_tell_its_four_topics():
    with gzip.open(Path(os.environ["SKW2V_DATA"]) / "documents/ag_news.jsonl.gz", "rt") as file:
        news = pd.DataFrame(map(json.loads, file))
    vectors = Word2VecTransformer(random_state=0, n_jobs=2).fit_transform(news.text)
    points = SNE(metric="cosine", random_state=0, n_jobs=2).fit_transform(vectors)
    level = name_clusters(points, texts=news.text)[0]
    majorities = news.label.groupby(level.assignments).agg(lambda labels: labels.mode()[0])
    for topic, words in {
        "Business": {"oil", "prices", "stocks", "profit", "quarter", "company", "percent"},
        "Sci/Tech": {"microsoft", "software", "internet", "space", "linux", "nasa"},
        "Sports": {"game", "season", "cup", "coach", "olympic", "team", "sox", "league"},
        "World": {"iraq", "killed", "president", "minister", "baghdad", "nuclear", "gaza"},
    }.items():
        names = " ".join(np.array(level.names)[majorities == topic])
        assert words & set(names.replace(",", "").split()), (topic, level.names)
