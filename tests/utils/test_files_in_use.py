"""Saving over a file that is being read, which Windows and POSIX allow by different means."""

import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skw2v import WordVectors
from skw2v._utils.atomic_write import check_replaceable

OLD, NEW = (WordVectors(["a", "b"], scale * np.eye(2)) for scale in (1, 2))
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="Only Windows locks open files.")


@pytest.mark.parametrize("name", ["vectors", "हिन्दी élan 😀"])
def test_a_mapped_file_is_replaced_and_its_readers_keep_the_old_one(tmp_path, name):
    path = tmp_path / name
    OLD.save(path)
    first = WordVectors.load(path, mmap=True)
    first.save(path)
    second = WordVectors.load(path, mmap=True)
    check_replaceable(path)
    NEW.save(path)
    assert_array_equal(WordVectors.load(path).vectors, NEW.vectors)
    assert_array_equal([first.vectors, second.vectors], [OLD.vectors] * 2)
    del first, second
    assert os.listdir(tmp_path) == [name]


@on_windows
def test_a_file_that_another_program_locks_is_named_and_kept(tmp_path):
    OLD.save(tmp_path / "vectors")
    with open(tmp_path / "vectors"), pytest.raises(PermissionError, match=r"Close it.*vectors'"):
        NEW.save(tmp_path / "vectors")
    assert_array_equal(WordVectors.load(tmp_path / "vectors").vectors, OLD.vectors)
    assert os.listdir(tmp_path) == ["vectors"]


@on_windows
def test_ctrl_c_between_the_two_renames_puts_the_old_file_back(tmp_path, monkeypatch):
    def interrupted(source, target, rename=os.rename):
        if source.suffix == ".tmp":
            raise KeyboardInterrupt
        rename(source, target)

    OLD.save(tmp_path / "vectors")
    mapped = WordVectors.load(tmp_path / "vectors", mmap=True)
    monkeypatch.setattr(os, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        NEW.save(tmp_path / "vectors")
    assert_array_equal(WordVectors.load(tmp_path / "vectors").vectors, mapped.vectors)
    assert os.listdir(tmp_path) == ["vectors"]
