"""scikit-learn's callbacks, which came with its version 1.9. Fits work without them."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, Self

import sklearn

#: Returns the fitted attributes as they would be if the fit stopped now. Called only on demand.
Snapshot = Callable[[], dict[str, Any]]


class _NoContext:
    def subcontext(self, task_name: str) -> Self:
        return self

    def call_on_fit_task_begin(self, **arguments: Any) -> None:
        pass

    def call_on_fit_task_end(self, **arguments: Any) -> bool:
        return False


class _NoCallbackSupport:
    def set_callbacks(self, *callbacks: Any) -> Self:
        """Refuse callbacks, which need scikit-learn 1.9 or later."""
        if callbacks:
            raise ImportError(
                f"Callbacks need scikit-learn 1.9 or later, and this is {sklearn.__version__}. "
                "Upgrade it, or follow the fit with verbose=1."
            )
        return self

    def _init_callback_context(self, max_subtasks: int) -> _NoContext:
        return _NoContext()


if find_spec("sklearn.callback"):
    from sklearn.callback import CallbackSupportMixin, with_callbacks
else:
    CallbackSupportMixin = _NoCallbackSupport

    def with_callbacks(method: Any) -> Any:
        return method


class FitCallbacks:
    """Calls an estimator's callbacks around its fit and around each epoch or batch of iterations.

    The fit method must be decorated with `with_callbacks`.
    """

    def __init__(self, estimator: Any, X: Any, y: Any, step_name: str, n_steps: int) -> None:
        self._arguments = {"estimator": estimator, "X": X, "y": y}
        self._step_name = step_name
        self._fit = estimator._init_callback_context(max_subtasks=n_steps)
        self._fit.call_on_fit_task_begin(**self._arguments)

    def begin_step(self) -> None:
        self._step = self._fit.subcontext(task_name=self._step_name)
        self._step.call_on_fit_task_begin(**self._arguments)

    def end_step(self, snapshot: Snapshot) -> bool:
        """Report the step's end, and say whether a callback wants the fit to stop."""
        return self._step.call_on_fit_task_end(
            **self._arguments, reconstruction_attributes=snapshot
        )

    def end_fit(self) -> None:
        """Report the fit's end, once the estimator holds its fitted attributes."""
        self._fit.call_on_fit_task_end(**self._arguments, reconstruction_attributes={})
