"""The public names and signatures, as lines of text, and the changes that would break a caller."""

import argparse
import ast
import importlib
import inspect
from pathlib import Path

from skw2v.cli._main import COMMANDS

MODULES = [
    "skw2v",
    *(f"skw2v.{name}" for name in ("datasets", "exceptions", "metrics", "model_selection")),
    "skw2v.graphs",
    "skw2v.plot",
    "skw2v.sne",
    "skw2v.vectors",
]
#: What today's pickles name. Add to it, and never take away. 0.1.0's name the paths in MODULES.
PICKLED_PATHS = frozenset(
    (Path(__file__).parents[1] / "compatibility" / "pickled_paths.txt").read_text().split()
)
SPECIAL = {"__contains__", "__getitem__", "__iter__", "__len__"}


def exported():
    """Yield (module's name, name, value) for each name in a public module's `__all__`."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield module.__name__, name, getattr(module, name)


def describe():
    """Map each name, method and flag to its signature, or to "" if it has none."""
    found, described = {}, set()
    for module, name, value in exported():
        path = f"{module}.{name}"
        is_class = inspect.isclass(value)
        found[path] = "" if is_class and issubclass(value, Warning) else _signature(value)
        for owner in reversed(value.__mro__) if is_class else ():
            if owner.__module__.startswith("skw2v") and value not in described:
                found |= {
                    f"{path}.{member}": _signature(getattr(value, member))
                    for member in vars(owner)
                    if member in SPECIAL or not (member[0] == "_" or member.endswith("_request"))
                }
        described.add(value)
    for name, command in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False)
        command.add_arguments(parser)
        flags = [flag for action in parser._actions for flag in action.option_strings]
        found |= {f"skw2v {name} {flag}": "" for flag in flags}
    return dict(sorted(found.items()))


def _signature(value):
    if not callable(value):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("<factory>", "...")


def write(described):
    return "".join(f"{name}{signature}\n" for name, signature in described.items())


def read(text):
    parts = [line.partition("(") for line in text.splitlines()]
    return {name: bracket + rest for name, bracket, rest in parts}


def breaks(old, new):
    """List what a program written against `old` would miss in `new`."""
    return [
        f"{name}{signature} is now {new.get(name, 'gone') or 'not callable'}"
        for name, signature in old.items()
        if name not in new or not _serves(new[name], signature)
    ]


def _serves(new, old):
    if not (new and old):
        return new == old
    (old_order, old_defaults), (new_order, new_defaults) = _parameters(old), _parameters(new)
    added = new_defaults.keys() - old_defaults.keys()
    return (
        new_order[: len(old_order)] == old_order
        and old_defaults.items() <= new_defaults.items()
        and all(new_defaults[name] is not None for name in added)
    )


def _parameters(signature):
    """Give the positional names in order, and each name's default as text, or None."""
    found = ast.parse(f"def f{signature}: ...").body[0].args
    order = [argument.arg for argument in found.posonlyargs + found.args]
    names = order + [argument.arg for argument in found.kwonlyargs]
    values = [None] * (len(order) - len(found.defaults)) + found.defaults + found.kw_defaults
    defaults = {
        name: value and ast.unparse(value) for name, value in zip(names, values, strict=True)
    }
    stars = {"*": found.vararg, "**": found.kwarg}
    return order, defaults | {star: "" for star, argument in stars.items() if argument}
