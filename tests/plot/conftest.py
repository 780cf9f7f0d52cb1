import matplotlib
import matplotlib.pyplot as plt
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
