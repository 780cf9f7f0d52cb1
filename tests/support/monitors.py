"""scikit-learn's callbacks came in 1.9, and 1.10 renamed ScoringMonitor's argument and log."""

import pytest
import sklearn
from sklearn.utils.fixes import parse_version

VERSION = parse_version(sklearn.__version__).release[:2]
HAS_CALLBACKS, IS_OLD = VERSION >= (1, 9), VERSION == (1, 9)
needs_callbacks = pytest.mark.skipif(not HAS_CALLBACKS, reason="callbacks need scikit-learn 1.9")

if HAS_CALLBACKS:
    from sklearn.callback import FitCallback, ScoringMonitor
else:
    FitCallback = object


class Callback(FitCallback):
    """Does nothing, so that a test writes only the hooks that it needs."""

    def setup(self, estimator, context):
        pass

    teardown = on_fit_task_begin = on_fit_task_end = setup


def make_monitor(**scorers):
    return ScoringMonitor(scoring=scorers) if IS_OLD else ScoringMonitor(scoring_train=scorers)


def log_of(monitor):
    """The scores on the training data, as a list of dictionaries."""
    log = monitor.get_logs()
    return log.data if IS_OLD else log.train_scores
