"""meson.build lists files one by one, so a new one is easily left out of the package."""

from importlib.resources import files
from pathlib import Path

SOURCES = Path(__file__).parents[1] / "skw2v"


def test_every_module_stub_and_page_is_installed():
    suffixes = {".py", ".pyi", ".typed", ".html", ".js"}
    wanted = [path.relative_to(SOURCES) for path in SOURCES.rglob("*") if path.suffix in suffixes]
    assert Path("py.typed") in wanted
    assert [path for path in wanted if not files("skw2v").joinpath(*path.parts).is_file()] == []
