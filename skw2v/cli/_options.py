"""Options that several subcommands share. A flag has the name of the parameter that it sets."""

import argparse
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any


def add_output(parser: argparse.ArgumentParser, formats: str) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=f"ends in {formats}"
    )


def add_parameters(parser: argparse.ArgumentParser, estimator: Any, helps: dict[str, str]) -> None:
    """Add a flag for each parameter, with the estimator's default. The estimator checks it."""
    for name, text in helps.items():
        default = getattr(estimator, name)
        parser.add_argument(
            "--" + name.replace("_", "-"),
            type=number_or_word,
            default=default,
            metavar="VALUE",
            help=text if default is None else f"{text} (default: {default})",
        )


def add_columns(parser: argparse.ArgumentParser, flag: str, text: str) -> None:
    """Add a flag that may be repeated, and names a column each time."""
    parser.add_argument(flag, action="append", default=[], metavar="NAME", help=text)


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        type=_encoding,
        default="utf-8-sig",
        help="the input's encoding, such as cp1252 or utf-16 (default: UTF-8)",
    )


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--random-state",
        type=int,
        default=0,
        metavar="SEED",
        help="a seed gives a bit-identical result on any number of threads (default: 0)",
    )
    parser.add_argument("--n-jobs", type=int, metavar="N", help="threads (default: all cores)")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress bars")


def run_parameters(arguments: argparse.Namespace) -> dict:
    """Return what `add_run_options` read, as an estimator's parameters."""
    return {
        "random_state": arguments.random_state,
        "n_jobs": arguments.n_jobs,
        "verbose": int(not arguments.quiet and sys.stderr.isatty()),  # Bars would fill a log.
    }


def refuse(arguments: argparse.Namespace, names: Iterable[str], reason: str) -> None:
    """Stop if any of these flags is given."""
    for name in names:
        if getattr(arguments, name):
            raise ValueError(f"--{name.replace('_', '-')} {reason}")


def announce(arguments: argparse.Namespace, stage: str) -> None:
    """Name a stage that has no progress bar."""
    if not arguments.quiet:
        print(stage, file=sys.stderr)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding") from None
    return name


def number_or_word(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text
