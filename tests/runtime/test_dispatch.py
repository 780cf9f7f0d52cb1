import runpy
import sys

import pytest
from numpy._core._multiarray_umath import __cpu_features__

from skw2v._runtime import dispatch
from skw2v._runtime.dispatch import INSTRUCTION_SETS, Kernels, use_instruction_set


def chosen_at_import():
    return runpy.run_path(dispatch.__file__)["instruction_set"]()


def test_the_fastest_build_is_the_default(monkeypatch):
    monkeypatch.delenv("SKW2V_ISA", raising=False)
    assert chosen_at_import() == INSTRUCTION_SETS[-1]


def test_the_environment_can_choose_a_build_that_runs_here(monkeypatch):
    monkeypatch.setenv("SKW2V_ISA", "baseline")
    assert chosen_at_import() == "baseline"
    monkeypatch.setenv("SKW2V_ISA", "mmx")
    with pytest.raises(ValueError, match=r"SKW2V_ISA is 'mmx', but this processor runs.*baseline"):
        chosen_at_import()


def test_detection_agrees_with_numpys():
    has = {name for name, is_there in __cpu_features__.items() if is_there}
    avx512 = {"AVX512F", "AVX512DQ", "AVX512VL", "AVX512BW"}
    assert ("avx2" in INSTRUCTION_SETS) == ({"AVX2", "FMA3"} <= has)
    # macOS saves the widest registers only after their first use, so there they go unused.
    assert ("avx512" in INSTRUCTION_SETS) == (avx512 <= has and sys.platform != "darwin")


def test_kernels_follow_the_choice(instruction_set):
    build = instruction_set.replace("avx512", "avx2")  # Pooling gains nothing from AVX-512.
    assert Kernels("skw2v.text._cpu.pool").__name__ == f"skw2v.text._cpu.pool_{build}"


def test_a_switch_is_undone_after_an_error():
    before = dispatch.instruction_set()
    with pytest.raises(ZeroDivisionError), use_instruction_set("baseline"):
        _ = 1 / 0
    assert dispatch.instruction_set() == before
