"""The installed package is whole, and the files that describe it agree."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path

SOURCES = Path(__file__).parents[1] / "skw2v"


def text(name):
    return (SOURCES.parent / name).read_text(encoding="utf-8")


def test_every_module_stub_and_page_is_installed():
    suffixes = {".py", ".pyi", ".typed", ".html", ".js"}
    wanted = [path.relative_to(SOURCES) for path in SOURCES.rglob("*") if path.suffix in suffixes]
    assert Path("py.typed") in wanted
    assert [path for path in wanted if not files("skw2v").joinpath(*path.parts).is_file()] == []


def test_the_citation_and_the_changelog_have_the_version():
    version = tomllib.loads(text("pyproject.toml"))["project"]["version"]
    assert f"\nversion: {version}\n" in text("CITATION.cff")
    released = text("docs/changelog.md").replace("## Unreleased", "")
    assert released.split("\n## ")[1].split()[0] == version.partition(".dev")[0]


def test_the_demo_installs_only_the_build_tools_and_the_plot_extra():
    project = tomllib.loads(text("pyproject.toml"))
    groups = [
        project["dependency-groups"][name] for name in project["tool"]["uv"]["default-groups"]
    ]
    installed = {line for group in groups for line in group}
    assert installed == {*project["build-system"]["requires"], "ninja", "skw2v[plot]"}


def test_ci_runs_the_readmes_test_command():
    command = re.search(r"^uv run .*pytest[^#\n]*", text("README.md"), re.MULTILINE)[0].strip()
    assert f"{{ {command}; }}" in text(".ci/run")
