"""For each check of the text contract, an estimator with the fault that it should find."""

import numpy as np
from sklearn.base import clone

from skw2v import CooccurrenceTransformer as Sound
from skw2v.text._pooling import Pooling

BROKEN = {}


def breaks(check_name):
    return lambda broken: BROKEN.setdefault(check_name, broken)


@breaks("init_only_stores")
class ConvertsInInit(Sound):
    def __init__(self, window=3):
        self.window = str(window)


@breaks("parameters_round_trip")
class DropsAParameter(Sound):
    def set_params(self, window=None, **parameters):
        return super().set_params(**parameters)


@breaks("set_params_equals_init")
class KeepsItsFirstTokenizer(Sound):
    def _encode(self, X, **options):
        return Sound._encode(vars(self).setdefault("_first", clone(self)), X, **options)


@breaks("every_parameter_is_checked_by_fit")
class TakesAnyPpmi(Sound):
    def _check_parameters(self):
        Sound(**self.get_params() | {"ppmi": False})._check_parameters()


@breaks("clone_keeps_parameters_and_drops_the_fit")
class ClonesToItself(Sound):
    def __sklearn_clone__(self):
        return self


@breaks("unfitted_use_is_refused")
class FitsOnDemand(Sound):
    def transform(self, X):
        return self.fit_transform(X)


@breaks("fit_returns_self")
class ReturnsACopy(Sound):
    def fit(self, X, y=None):
        return Sound.fit(clone(self), X)


@breaks("labels_are_ignored")
class FitsOneClass(Sound):
    def fit(self, X, y=None):
        return super().fit(X if y is None else np.array(X)[y == 0])


@breaks("fit_leaves_parameters_alone")
class AddsAStopWord(Sound):
    def fit(self, X, y=None):
        self.stop_words.append("the")
        return super().fit(X)


@breaks("fitted_attributes_are_marked")
class HasAnUnmarkedAttribute(Sound):
    def fit(self, X, y=None):
        self.n_documents = len(X)
        return super().fit(X)


@breaks("input_is_left_alone")
class SortsItsInput(Sound):
    def fit(self, X, y=None):
        X[0].sort()
        return super().fit(X)


@breaks("one_seed_gives_one_result")
class RoundsByThreads(Sound):
    def _pool(self, corpus, threads, **options):
        return super()._pool(corpus, threads, **options) * np.float32(1 + 1e-7 * threads.size)


@breaks("refit_forgets")
class RemembersDocuments(Sound):
    def fit(self, X, y=None):
        self._seen = getattr(self, "_seen", []) + X
        return super().fit(self._seen)


@breaks("refused_fit_changes_nothing")
class ForgetsBeforeReading(Sound):
    def fit(self, X, y=None):
        vars(self).pop("word_vectors_", None)
        return super().fit(X)


@breaks("fit_transform_equals_fit_then_transform")
class ScalesInFitTransform(Sound):
    def fit_transform(self, X, y=None):
        return 2 * super().fit_transform(X)


@breaks("input_is_read_once")
class ReadsTwice(Sound):
    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)


@breaks("each_document_gets_a_finite_float32_row")
class GivesNanForEmptyDocuments(Sound):
    def transform(self, X):
        rows = super().transform(X)
        rows[~rows.any(axis=1)] = np.nan
        return rows


@breaks("transform_changes_nothing")
class KeepsItsLastRows(Sound):
    def transform(self, X):
        self._rows = super().transform(X)
        return self._rows


@breaks("row_order_does_not_matter")
class SortsDocuments(Sound):
    def transform(self, X):
        return super().transform(sorted(X))


@breaks("other_rows_do_not_matter")
class ScalesByTheBatch(Sound):
    def transform(self, X):
        rows = super().transform(X)
        return rows / (1 + rows.max())


@breaks("pickles_give_the_same_rows")
class PicklesWithoutWeights(Sound):
    def __getstate__(self):
        return super().__getstate__() | {"word_weights_": None}


@breaks("pickles_name_only_public_classes")
class HoldsAPrivateClass(Sound):
    def fit(self, X, y=None):
        self._pooling = Pooling()
        return super().fit(X)


@breaks("each_column_has_its_own_name")
class NamesTooFewColumns(Sound):
    def get_feature_names_out(self, input_features=None):
        return super().get_feature_names_out()[1:]


@breaks("set_output_gives_frames")
class IgnoresSetOutput(Sound):
    def set_output(self, *, transform=None):
        return self


@breaks("tags_say_that_it_transforms_text")
class ClaimsToTakeNumbers(Sound):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = False
        return tags
