"""Imports run one way, state lives in objects, and one rule says what is private."""

import re
from importlib import import_module
from pathlib import Path

import public_api
import pytest

ROOT = Path(__file__).parents[1]
BASE = {"_runtime", "_utils", "exceptions"}
#: What each package or top-level module may import, besides itself.
ALLOWED = {
    "_runtime": set(),
    "_utils": {"_runtime"},
    "exceptions": set(),
    "datasets": BASE,
    "model_selection": BASE,
    "vectors": BASE,
    "text": BASE | {"vectors", "metrics"},
    "word2vec": BASE | {"vectors", "text"},
    "cooccurrence": BASE | {"vectors", "text"},
    "graphs": BASE,
    "_neighbors": BASE,
    "metrics": BASE | {"_neighbors", "vectors"},
    "sne": BASE | {"_neighbors", "metrics"},
    "plot": BASE | {"_neighbors", "metrics", "sne", "word2vec"},
}
ALLOWED["cli"] = {*ALLOWED, "__init__"}
ALLOWED["__init__"] = {"cooccurrence", "sne", "text", "vectors", "word2vec"}
SOURCES = sorted(
    path.relative_to(ROOT)
    for path in (ROOT / "skw2v").rglob("*")
    if path.suffix in {".py", ".pyi", ".pyx", ".pxd", ".pxi"}
)


def imported_by(path):
    text = (ROOT / path).read_text(encoding="utf-8")
    assert not re.search(r"^ *from \.", text, re.MULTILINE), f"{path} has a relative import"
    found = re.findall(r"^ *(?:from|c?import) skw2v\b(?:\.(\w+))?", text, re.MULTILINE)
    return {name or "__init__" for name in found}


@pytest.mark.parametrize("package", sorted({Path(path.parts[1]).stem for path in SOURCES}))
def test_imports_run_one_way(package):
    own = [path for path in SOURCES if Path(path.parts[1]).stem == package]
    wrong = {str(path): imported_by(path) - ALLOWED[package] - {package} for path in own}
    assert {path: names for path, names in wrong.items() if names} == {}


def test_only_the_estimator_of_sne_uses_metrics():
    users = [path for path in SOURCES if path.parts[1] == "sne" and "metrics" in imported_by(path)]
    assert users == [Path("skw2v/sne/estimator.py")]


@pytest.mark.parametrize("package", ["cli", "plot"])
def test_plot_and_cli_use_only_the_public_names_of_public_packages(package):
    borrowed = re.compile(
        rf"^ *from skw2v\.(?!{package}\b)[a-z]\w*(?:\.| import )_.*", re.MULTILINE
    )
    texts = [(ROOT / path).read_text("utf-8") for path in SOURCES if path.parts[1] == package]
    assert [line for text in texts for line in borrowed.findall(text)] == []


def lines_matching(pattern, paths):
    texts = {path.as_posix(): (ROOT / path).read_text("utf-8") for path in paths}
    assert texts
    line = re.compile(rf"^.*(?:{pattern}).*$", re.MULTILINE)
    return [f"{name}: {found}" for name, text in texts.items() for found in line.findall(text)]


@pytest.mark.parametrize("package", ["sne", "word2vec"])
def test_no_stage_takes_the_estimator(package):
    stages = [
        path
        for path in SOURCES
        if path.parts[1] == package and path.name not in {"__init__.py", "estimator.py"}
    ]
    imports = rf"from skw2v\.{package}(?:\.estimator)? import (?:SNE|Word2VecTransformer|estimator)"
    arguments = r"\b(?:sne|estimator|transformer): Any\b"
    assert lines_matching(f"{imports}|{arguments}", stages) == []


@pytest.mark.parametrize(
    "pattern",
    [
        pytest.param(r"def __(?:getattr|getattribute|setattr|delattr)__", id="attribute hooks"),
        pytest.param(r"\bSimpleNamespace\b", id="forged objects"),
        pytest.param(r"^ *global |\bWeak\w+Dictionary\b|\bid\(", id="tables of objects"),
        pytest.param(r"[@.](?:lru_)?cache\b.*\n *def \w+\((?!\))", id="caches of arguments"),
    ],
)
def test_state_is_in_plain_attributes(pattern):
    """_runtime alone keeps facts about the process, such as its instruction set."""
    assert lines_matching(pattern, [path for path in SOURCES if path.parts[1] != "_runtime"]) == []


def test_a_module_with_no_underscore_defines_a_public_name():
    modules = {".".join(path.with_suffix("").parts) for path in SOURCES}
    homes = {value.__module__ for _, _, value in public_api.exported()}
    assert {name for name in modules if "._" not in name} == homes - {"skw2v.metrics"}


@pytest.mark.parametrize("path", sorted((ROOT / "skw2v").glob("[a-z]*/__init__.py")))
def test_each_public_package_lists_its_names(path):
    package = import_module(f"skw2v.{path.parent.name}")
    offered = {name for name, value in vars(package).items() if callable(value) and name[0] != "_"}
    assert offered == set(package.__all__)
