import subprocess
import sys
import threading

import pytest

from skw2v._utils import progress
from skw2v._utils.progress import progress_bar


@pytest.mark.parametrize("verbose", [0, 1])
def test_a_bar_shows_on_request_and_starts_no_thread(capsys, verbose):
    before = set(threading.enumerate())
    with progress_bar(verbose, "Working", 4, " steps") as bar:
        bar.update(4 - bar.n)
        bar.set_postfix(loss=0.5)
        assert set(threading.enumerate()) <= before
    out, err = capsys.readouterr()
    assert out == ""
    assert all(part in err for part in ("Working", "4/4", "loss=0.5")) if verbose else err == ""


def test_a_notebook_without_widgets_gets_text_bars_and_no_warning():
    code = f"""
import runpy, sys, types
class ZMQInteractiveShell:
    config = {{"IPKernelApp": {{}}}}
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=ZMQInteractiveShell)
sys.modules["ipykernel.zmqshell"] = types.SimpleNamespace()
sys.modules["ipywidgets"] = None
runpy.run_path({progress.__file__!r})["progress_bar"](1, "Working", 4, " steps").close()
assert "tqdm.notebook" in sys.modules
"""
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr
    assert b"Working" in shown
    assert b"Warning" not in shown
