import pytest
import sklearn
from monitors import HAS_CALLBACKS, Callback, needs_callbacks
from sklearn.base import BaseEstimator

from skw2v import SNE, Word2VecTransformer
from skw2v._utils.callbacks import CallbackSupportMixin, FitCallbacks, with_callbacks


class Stepper(CallbackSupportMixin, BaseEstimator):
    @with_callbacks
    def fit(self, X):
        callbacks = FitCallbacks(self, X, None, "step", 5)
        for step in range(5):
            callbacks.begin_step()
            if callbacks.end_step(lambda step=step: {"step_": step}):
                break
        self.step_ = step
        callbacks.end_fit()
        return self


class StopsAfterTwo(Callback):
    def __init__(self):
        self.calls = []

    def teardown(self, estimator, context):
        self.calls.append("teardown")

    def on_fit_task_begin(self, estimator, context, *, X=None):
        self.calls.append((context.task_name, X))

    def on_fit_task_end(self, estimator, context, *, fitted_estimator=None):
        self.calls.append(fitted_estimator.step_)
        return fitted_estimator.step_ == 1


@needs_callbacks
def test_callbacks_see_each_step_and_can_stop_the_fit():
    callback = StopsAfterTwo()
    assert Stepper().set_callbacks(callback).fit("X").step_ == 1
    assert callback.calls == [("fit", "X"), ("step", "X"), 0, ("step", "X"), 1, 1, "teardown"]


def test_a_fit_without_callbacks_takes_every_step():
    assert Stepper().set_callbacks().fit("X").step_ == 4


@pytest.mark.skipif(HAS_CALLBACKS, reason="this scikit-learn has callbacks")
@pytest.mark.parametrize("estimator", [SNE(), Word2VecTransformer()])
def test_an_old_scikit_learn_is_named_as_the_cause(estimator):
    with pytest.raises(ImportError, match=f"need scikit-learn 1.9 .* is {sklearn.__version__}"):
        estimator.set_callbacks(StopsAfterTwo())
