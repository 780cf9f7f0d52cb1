"""Public names that say where users import them from."""

from typing import Any


def publish(namespace: dict[str, Any]) -> None:
    """Make a package the home of all that it exports. Call it with `globals()`.

    A pickle finds a class or a function by its `__module__`. With the public one there, the
    private module that defines it is free to move.
    """
    home = namespace["__name__"]
    for name in namespace["__all__"]:
        value = namespace[name]
        # doctest passes over a method whose module is not its class's.
        methods = [getattr(member, "__func__", member) for member in vars(value).values()]
        for method in filter(callable, methods):
            if getattr(method, "__module__", None) == value.__module__:
                method.__module__ = home
        value.__module__ = home
