"""What any release saved or pickled opens with the same results."""

import gzip
import io
import json
import os
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import public_api
import pytest
import stored_objects
from sklearn.base import BaseEstimator, clone

from skw2v import LineCorpus, WordVectors

#: tools/platforms names a folder that holds what each platform stored.
PICKLES = sorted(Path(os.environ.get("SKW2V_STORED") or Path(__file__).parent).glob("*/*.pickle"))
RELEASES = sorted({path.parent for path in PICKLES})
WITH_SUBWORDS = [folder for folder in RELEASES if folder.name != "0.1.0"]
#: A new row's position ends a descent, which magnifies the instruction sets' rounding.
PLACING_TOLERANCE = 0.02


@cache
def recorded(folder):
    record = json.loads(gzip.decompress((folder / "results.json.gz").read_bytes()))
    if folder.name == "0.2.0":
        # Its `recommend` wrongly ranked by the dot product, which "context" still checks.
        for results in record["results"].values():
            results.pop("recommended", None)
        record["results"]["hit-rate-scorer"].clear()
    return record


def assert_agrees(found, expected, path=""):
    """Compare within rounding. A later version may have more attributes."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_agrees(found[key], value, f"{path}/{key}")
    elif np.asarray(expected).dtype.kind == "f":
        tolerance = (PLACING_TOLERANCE if path == "/placed" else 1e-5) * np.abs(expected).max()
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=path)
    else:
        assert found == expected, path


def test_every_release_is_there():
    assert {"0.1.0", "0.2.0", "0.3.0"} <= {folder.name for folder in RELEASES}


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_pickles_give_their_recorded_results(folder):
    record = recorded(folder)
    load = lambda name: pickle.loads((folder / f"{name}.pickle").read_bytes())  # noqa: E731
    objects = {name: load(name) for name in record["results"]}
    for name, expected in record["results"].items():
        if isinstance(objects[name], BaseEstimator):
            clone(objects[name])  # It needs every parameter, also those added since.
        assert_agrees(stored_objects.results(name, objects, record["inputs"]), expected)


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_vector_files_give_their_recorded_results(folder):
    expected = recorded(folder)["results"]["vectors"]
    for mmap in False, True:
        loaded = WordVectors.load(folder / "vectors.skw2v", mmap=mmap)
        assert_agrees(stored_objects.describe_vectors(loaded), expected)
    for name, options in stored_objects.WORD2VEC_FILES.items():
        loaded = WordVectors.load_word2vec_format(folder / name, **options)
        assert_agrees(stored_objects.describe_vectors(loaded), expected | {"counts": None})


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("folder", WITH_SUBWORDS, ids=lambda folder: folder.name)
def test_subword_files_give_their_recorded_results(folder, mmap):
    expected = recorded(folder)["results"]["subword-vectors"]
    for loaded in (
        WordVectors.load(folder / "subwords.skw2v", mmap=mmap),
        WordVectors.load_fasttext_format(folder / "subwords.bin", mmap=mmap),
    ):
        assert_agrees(stored_objects.describe_vectors(loaded), expected)


class PublicUnpickler(pickle.Unpickler):
    """Finds only arrays, builtins and our public names, by their public paths."""

    OTHERS = ("numpy", "scipy.sparse", "builtins", "functools", "pathlib")

    def find_class(self, module, name):
        assert f"{module}.{name}" in public_api.PICKLED_PATHS or module.startswith(self.OTHERS)
        return super().find_class(module, name)


def test_todays_pickles_name_nothing_private():
    objects = stored_objects.make_objects(stored_objects.make_inputs())
    for value in [*objects.values(), LineCorpus(__file__)[[2, 0]]]:
        assert type(PublicUnpickler(io.BytesIO(pickle.dumps(value))).load()) is type(value)


def test_a_private_class_would_be_noticed():
    with pytest.raises(AssertionError):
        PublicUnpickler(io.BytesIO(pickle.dumps(WordVectors.__base__))).load()
