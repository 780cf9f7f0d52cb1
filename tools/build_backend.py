"""meson-python's build backend, which also serves `uv build` where meson-python is not installed.

The editable build recompiles on import, so pyproject.toml turns off uv's build isolation. That
setting reaches `uv build` too, which in a fresh clone then has no tools. It is run again, isolated.
"""

import os
import shutil
import subprocess
import sys
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def _build_isolated(
    kind: str, directory: str, config_settings: dict[str, Any] | None = None, *_: object
) -> str:
    command = [os.environ["UV"], "build", "--build-isolation", kind, "--python", sys.executable]
    for key, values in (config_settings or {}).items():
        for value in [values] if isinstance(values, str) else values:
            command.append(f"--config-setting={key}={value}")
    with TemporaryDirectory() as scratch:
        subprocess.run([*command, "--out-dir", scratch], check=True)
        (package,) = Path(scratch).glob("skw2v-*")
        shutil.move(package, Path(directory, package.name))
    return package.name


def __getattr__(hook: str) -> Any:
    has_tools = find_spec("mesonpy") and find_spec("Cython")
    if hook in {"build_sdist", "build_wheel"} and "UV" in os.environ and not has_tools:
        return partial(_build_isolated, hook.replace("build_", "--"))
    if hook.startswith("_"):
        raise AttributeError(hook)
    return getattr(import_module("mesonpy"), hook)
