from typing import NamedTuple

import pytest

from skw2v.cli import main
from skw2v.datasets import make_two_topic_corpus


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def skw2v(capsys, monkeypatch, tmp_path):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def refusal(skw2v):
    """Run a command that must fail with one line, and give that line."""

    def run(*arguments):
        status, _, err = skw2v(*arguments, "--quiet") if arguments else skw2v()
        assert status in (1, 2)
        assert err.startswith("skw2v: error: ")
        assert err.count("\n") == 1
        return err

    return run


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(make_two_topic_corpus().documents))
    return path
