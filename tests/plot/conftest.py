from types import SimpleNamespace

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.datasets import load_iris

from skw2v import SNE

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def iris():
    return load_iris()


@pytest.fixture(scope="session")
def iris_sne(iris):
    return SNE(random_state=0, max_iter=150).fit(iris.data)


@pytest.fixture(scope="session")
def topics():
    """Six subjects of 120 texts. Each has four parts, which share a word of their own."""
    rng = np.random.default_rng(0)
    subjects = ["football", "oil", "space", "music", "election", "software"]
    places = np.array([[-15, 0], [0, 0], [15, 0], [0, 15], [15, 15], [8, -15]])
    offsets = np.array([[-2, -2], [2, -2], [-2, 2], [2, 2]])
    subject, part = np.divmod(rng.permutation(720) % 24, 4)
    texts = [
        f"The news is {subjects[s]} and it's {subjects[s]}_{'abcd'[p]} in {rng.integers(3)} n{row}"
        for row, (s, p) in enumerate(zip(subject, part, strict=True))
    ]
    points = places[subject] + offsets[part] + rng.normal(0, 0.4, (720, 2))
    classes = np.array(subjects)[subject]
    return SimpleNamespace(points=points, texts=texts, classes=classes, subjects=subjects)
