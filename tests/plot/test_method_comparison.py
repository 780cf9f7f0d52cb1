import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from skw2v import SNE
from skw2v.metrics import mean_neighbor_preservation
from skw2v.plot import MethodComparisonDisplay


def test_each_panel_is_its_methods_map_and_is_titled_with_its_score(iris):
    sne = SNE(max_iter=60, random_state=0)
    display = MethodComparisonDisplay.from_estimator(sne, iris.data, classes=iris.target)
    assert not hasattr(sne, "embedding_")
    names = {"tsne": "t-SNE", "wtsne": "wt-SNE", "asne": "ASNE", "ssne": "SSNE"}
    for ax, (method, name) in zip(display.ax_, names.items(), strict=True):
        expected = sne.set_params(method=method).fit_transform(iris.data)
        drawn = ax.collections[0].get_offsets()
        np.testing.assert_array_equal(np.sort(drawn, axis=0), np.sort(expected, axis=0))
        score = mean_neighbor_preservation(iris.data, expected)
        assert ax.get_title() == f"{name}, mnp@40 = {score:.4f}"
    (legend,) = display.figure_.legends
    assert [text.get_text() for text in legend.get_texts()] == ["0", "1", "2"]


def test_the_classes_are_a_supervised_maps_labels(iris):
    sne = SNE(supervision=1, max_iter=60, random_state=0)
    display = MethodComparisonDisplay.from_estimator(sne, iris.data, classes=iris.target)
    expected = sne.fit_transform(iris.data, iris.target)
    np.testing.assert_array_equal(display.embeddings["tsne"], expected)


def test_a_pipeline_is_scored_against_its_last_steps_input(iris):
    pipeline = make_pipeline(PCA(3), SNE(3, metric="cosine", max_iter=60, random_state=0))
    display = MethodComparisonDisplay.from_estimator(
        pipeline, iris.data, methods=["ssne"], n_neighbors=5, values=iris.data[:, 0]
    )
    rows, points = PCA(3).fit_transform(iris.data), display.embeddings["ssne"]
    assert display.scores == {"ssne": mean_neighbor_preservation(rows, points, 5, metric="cosine")}
    assert [ax.name for ax in display.figure_.axes] == ["3d", "rectilinear"]  # And a colour scale.


def test_given_axes_are_used():
    figure, axes = plt.subplots(1, 2)
    maps = {"mine": np.eye(2), "yours": np.eye(2)}
    display = MethodComparisonDisplay(maps, {"yours": 0.25, "mine": 0.5}).plot(axes)
    assert display.figure_ is figure
    assert [ax.get_title() for ax in axes] == ["mine, mnp@40 = 0.5000", "yours, mnp@40 = 0.2500"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimator": PCA()}, "end in an SNE; got PCA"),
        ({"methods": ["tsne", "umap"]}, "each of methods.*'umap'"),
        ({"classes": [1, 2]}, "classes must have one entry for each of 150"),
        ({"ax": [None]}, "one Axes for each of 4 maps; got 1"),
    ],
)
def test_bad_input_is_refused_before_any_fit(iris, monkeypatch, arguments, message):
    monkeypatch.delattr(SNE, "fit")
    with pytest.raises((TypeError, ValueError), match=message):
        MethodComparisonDisplay.from_estimator(**{"estimator": SNE(), "X": iris.data, **arguments})
