"""polars has no wheel for free-threaded Python, so there a test skips when it comes to use it."""

import sysconfig
from importlib import import_module

import pytest


def polars():
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return pytest.importorskip("polars", reason="polars has no wheel for this Python")
    return import_module("polars")


def polars_series(values):
    return polars().Series(values)


def polars_frame(texts):
    return polars().DataFrame({"text": texts})
