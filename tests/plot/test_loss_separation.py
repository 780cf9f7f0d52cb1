import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skw2v import CooccurrenceTransformer, Word2VecTransformer
from skw2v.datasets import make_two_topic_corpus
from skw2v.exceptions import CollapsedEmbeddingWarning
from skw2v.metrics import make_separation_scorer, separation_score
from skw2v.plot import LossSeparationDisplay

CORPUS = make_two_topic_corpus()
MODEL = Word2VecTransformer(12, window=3, sample=0, learning_rate=0.05, random_state=0)


def test_the_loss_falls_on_while_separation_falls_back():
    _, ax = plt.subplots()
    display = LossSeparationDisplay.from_estimator(
        MODEL, iter(CORPUS.documents), word_groups=CORPUS.word_groups, epochs=[50, 2, 10], ax=ax
    )
    assert (display.ax_, MODEL.epochs) == (ax, "auto")
    epochs, losses = display.loss_line_.get_data()
    separations = display.separation_line_.get_ydata()
    assert list(epochs) == [2, 10, 50]
    assert losses[0] > losses[1] > losses[2]
    assert separations[0] < separations[1] > separations[2]
    assert ax.get_legend().get_texts()[-1].get_text() == "best separation, at 10"

    fit = clone(MODEL).set_params(epochs=10).fit(CORPUS.documents)
    assert losses[1] == fit.loss_curve_[-1]
    assert separations[1] == make_separation_scorer(CORPUS.word_groups)(fit, None)


def test_only_the_longest_fit_warns_of_collapsed_vectors():
    LossSeparationDisplay.from_estimator(MODEL, CORPUS.documents, CORPUS.labels, epochs=[1, 10])
    with pytest.warns(CollapsedEmbeddingWarning):
        LossSeparationDisplay.from_estimator(MODEL, CORPUS.documents, CORPUS.labels, epochs=[1])


def test_a_pipelines_documents_are_separated_by_their_classes():
    pipeline = make_pipeline(clone(MODEL), StandardScaler())
    display = LossSeparationDisplay.from_estimator(
        pipeline, CORPUS.documents, CORPUS.labels, epochs=[3]
    )
    rows = pipeline.set_params(word2vectransformer__epochs=3).fit_transform(CORPUS.documents)
    np.testing.assert_allclose(display.separations, [separation_score(rows, CORPUS.labels)], 1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": None}, "nothing to separate"),
        ({"epochs": 5}, "epochs must be a list"),
        ({"epochs": [5, 0]}, "each of epochs.*0"),
        ({"epochs": []}, "one entry a fit"),
        ({"estimator": CooccurrenceTransformer()}, "hold one Word2VecTransformer; it has 0"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    usual = {"estimator": MODEL, "X": CORPUS.documents, "y": CORPUS.labels}
    with pytest.raises((TypeError, ValueError), match=message):
        LossSeparationDisplay.from_estimator(**usual | arguments)
