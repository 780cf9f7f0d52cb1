import numpy as np
import pytest
from scipy.stats import loguniform
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, RandomizedSearchCV

from skw2v.model_selection import NoSplit
from skw2v.plot import SearchDisplay

X = np.zeros((20, 1))


class Digits(BaseEstimator):
    """Its score spells out its parameters."""

    def __init__(self, a=0, b=0, c=0):
        self.a, self.b, self.c = a, b, c

    def fit(self, X, y=None):
        return self

    def score(self, X, y=None):
        return 100 * self.a + 10 * self.b + self.c


def grid_search(grid, **arguments):
    return GridSearchCV(Digits(), grid, cv=NoSplit(), **arguments).fit(X)


def cells(display):
    """Read the table as a person would: by the ticks of each text's column and row."""
    columns = [text.get_text() for text in display.ax_.get_xticklabels()]
    rows = [text.get_text() for text in display.ax_.get_yticklabels()]
    places = {text.get_position(): text.get_text() for text in display.ax_.texts}
    return {(columns[x], rows[y]): text for (x, y), text in places.items()}


def marked(display):
    return display.x_values[display.best_index], display.y_values[display.best_index]


def test_each_cell_holds_its_candidates_score():
    search = grid_search({"a": [2, 1], "b": [9, 3, 5]})
    display = SearchDisplay.from_estimator(search, values_format=".0f")
    assert (display.ax_.get_xlabel(), display.ax_.get_ylabel()) == ("b", "a")
    assert cells(display) == {(b, a): f"{a}{b}0" for a in "12" for b in "359"}
    np.testing.assert_array_equal(display.artist_.get_array(), [[130, 150, 190], [230, 250, 290]])
    assert display.ax_.patches[0].get_xy() == (1.5, 0.5)


def test_a_cell_shows_the_best_of_a_third_parameter():
    search = grid_search({"a": [1, 2], "b": [3, 4], "c": [5, 7, 6]})
    display = SearchDisplay.from_estimator(search, "a", "b", values_format=".0f")
    assert cells(display) == {(a, b): f"{a}{b}7" for a in "12" for b in "34"}
    with pytest.raises(ValueError, match=r"Name two.*\['a', 'b', 'c'\]"):
        SearchDisplay.from_estimator(search)


def test_mixed_values_and_failed_fits():
    display = SearchDisplay(["auto", 10, 2, [5, 30]], [None] * 4, [0.5, np.nan, 0.25, 1]).plot()
    assert list(cells(display).items()) == [
        (("2", "None"), "0.250"),
        (("10", "None"), "failed"),
        (("auto", "None"), "0.500"),
        (("[5, 30]", "None"), "1.000"),
    ]


def test_sampled_parameters_are_dots_on_a_log_scale():
    space = {"a": loguniform(1e-3, 1), "b": [1, 2]}
    search = RandomizedSearchCV(Digits(), space, n_iter=20, cv=NoSplit(), random_state=0).fit(X)
    display = SearchDisplay.from_estimator(search)
    assert display.ax_.get_xscale() == "log"
    a, row = display.artist_.get_offsets().T
    np.testing.assert_allclose(display.artist_.get_array(), 100 * a + 10 * (row + 1))
    assert marked(display) == (search.best_params_["a"], search.best_params_["b"])


def test_halving_marks_its_winner_and_shows_each_pairs_last_round():
    search = HalvingGridSearchCV(
        Digits(),
        {"a": [1, 2], "b": [3, 4]},
        scoring=lambda model, X, y=None: model.score(X) - 100 * model.c,  # Later rounds score less.
        resource="c",
        factor=2,
        min_resources=1,
        max_resources=4,
        cv=NoSplit(),
    ).fit(X)
    display = SearchDisplay.from_estimator(search, values_format=".0f")
    assert marked(display) == (2, 4)
    expected = {("1", "3"): "31", ("1", "4"): "41", ("2", "3"): "32", ("2", "4"): "-156"}
    assert cells(display) == expected


def test_one_of_several_scores_is_chosen():
    scoring = {"up": lambda model, X, y=None: model.a, "down": lambda model, X, y=None: -model.a}
    search = grid_search({"a": [1, 2, 3], "b": [0, 1]}, scoring=scoring, refit="down")
    assert marked(SearchDisplay.from_estimator(search))[0] == 1
    assert marked(SearchDisplay.from_estimator(search, score_name="up"))[0] == 3
    with pytest.raises(ValueError, match=r"score_name.*'up'.*'sideways'"):
        SearchDisplay.from_estimator(search, score_name="sideways")


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(NotFittedError):
        SearchDisplay.from_estimator(GridSearchCV(Digits(), {}))
    with pytest.raises(ValueError, match=r"x must be.*'z'"):
        SearchDisplay.from_estimator(grid_search({"a": [1, 2], "b": [3, 4]}), "z")
    with pytest.raises(ValueError, match="No candidate has a score"):
        SearchDisplay([1], [1], [np.nan])
