"""The code in the manual, the README and the docstrings runs, and every page is listed."""

import ast
import doctest
import importlib
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from monitors import HAS_CALLBACKS
from sklearn.neighbors import NearestNeighbors

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\s*)?```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "skw2v").rglob("*.py"))
    if re.search("^ *>>> ", path.read_text(encoding="utf-8"), re.MULTILINE)
]
# Some searches have a collapsed candidate on purpose.
pytestmark = [
    pytest.mark.sharing,
    pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning"),
]


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


def code_of(page):
    """The page's Python, with every other line blank, so that a traceback points into the page."""
    text, code = page.read_text(encoding="utf-8"), ""
    for block in BLOCK.finditer(text):
        if not block[1] and (HAS_CALLBACKS or "set_callbacks" not in block[2]):
            code += "\n" * (text.count("\n", 0, block.start(2)) - code.count("\n")) + block[2]
    return code


WITH_CODE = list(filter(code_of, PAGES))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * ("SKW2V_DATA" in code_of(page)))
        for page in WITH_CODE[1:]
    ],
)
def test_a_pages_code_runs(request, page):
    if "from gensim" in code_of(page):
        request.getfixturevalue("gensim")
    if "SKW2V_DATA" in code_of(page):
        request.getfixturevalue("data_folder")
    exec(compile(code_of(page), page, "exec"), {"__name__": "__main__"})


def test_the_readmes_search_picks_a_map_that_keeps_subjects_together():
    exec(compile(code_of(PAGES[0]), PAGES[0], "exec"), names := {})
    search, labels = names["search"], np.array(names["corpus"].labels)
    nearest = NearestNeighbors(n_neighbors=10).fit(search.best_estimator_[-1].embedding_)
    assert np.mean(labels[nearest.kneighbors()[1]] == labels[:, None]) > 0.6  # Chance is 0.16.
    assert f"# {search.best_params_}" in code_of(PAGES[0])


@pytest.mark.parametrize("name", MODULES)
def test_a_modules_examples_give_what_they_show(name):
    # doctest's own search passes over the metrics, whose __module__ is their package.
    module = importlib.import_module(name)
    parser, runner = doctest.DocTestParser(), doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for node in ast.walk(ast.parse(Path(module.__file__).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            text, title = ast.get_docstring(node) or "", getattr(node, "name", name)
            runner.run(parser.get_doctest(text, vars(module), title, module.__file__, None))
    assert runner.tries
    assert not runner.failures


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)
def test_no_example_searches_a_pipeline_without_a_scorer(page):
    # A Pipeline's own score judges only its last step, and so picks the wrong winner.
    for call in ast.walk(ast.parse(code_of(page))):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("SearchCV"):
            is_bare = ast.unparse(call.args[0]).startswith(("Word2VecTransformer(", "SNE("))
            assert is_bare or "scoring" in [keyword.arg for keyword in call.keywords]


def test_the_index_and_the_readme_list_every_page_in_one_order():
    index = (ROOT / "docs" / "index.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\w+$", index, re.MULTILINE)
    assert sorted([*listed, "index"]) == sorted(page.stem for page in PAGES[1:])
    readme = PAGES[0].read_text(encoding="utf-8")
    assert re.findall(r"^\| \[.*?\]\(docs/(\w+)\.md\)", readme, re.MULTILINE) == listed


@pytest.mark.parametrize("name", ["README.md", "CONTRIBUTING.md"])
def test_links_into_the_manual_lead_to_a_file_and_its_heading(name):
    # Sphinx checks the manual's own links.
    links = re.findall(r"\]\((docs/[^)#]+)#?(.*?)\)", (ROOT / name).read_text(encoding="utf-8"))
    assert links
    for path, anchor in links:
        content = (ROOT / path).read_bytes().lower()
        assert not anchor or f"# {anchor.replace('-', ' ')}".encode() in content


def test_the_files_that_the_manual_names_exist():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    paths = re.findall(r"`([\w/]+\.(?:py|pyx|pxi|h))\b", text)
    folders = [ROOT / name for name in ("", "skw2v", "benchmarks", "examples")]
    assert paths
    assert [path for path in paths if not any((top / path).exists() for top in folders)] == []
