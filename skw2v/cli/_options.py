"""Options that several subcommands share. A flag has the name of the parameter that it sets."""

import argparse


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
        help="one seed gives one result on any number of threads (default: 0)",
    )
    parser.add_argument("--n-jobs", type=int, metavar="N", help="threads (default: all cores)")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress bars")


def run_parameters(arguments: argparse.Namespace) -> dict:
    """Give what `add_run_options` read, as an estimator's parameters."""
    return {
        "random_state": arguments.random_state,
        "n_jobs": arguments.n_jobs,
        "verbose": int(not arguments.quiet),
    }


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding") from None
    return name
