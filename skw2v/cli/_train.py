"""`skw2v train`."""

import argparse
import inspect
from pathlib import Path
from typing import Any

from skw2v import LineCorpus, PhraseTransformer, Word2VecTransformer
from skw2v._utils.validation import short_repr
from skw2v.cli import _files, _graphs, _options, _tables
from skw2v.graphs import RandomWalks, random_walks

PARAMETERS = {
    "vector_size": "the number of dimensions of a word vector",
    "architecture": "skipgram, or cbow (continuous bag of words)",
    "objective": "negative (negative sampling), hierarchical (hierarchical softmax) or softmax",
    "window": "the context words on each side of a word",
    "negative": "negative samples per pair",
    "sample": "the frequency above which words are subsampled; 0 keeps all",
    "min_count": "rarer words get no vector",
    "max_vocab_size": "keep only so many of the commonest words",
    "epochs": "passes over the corpus",
    "learning_rate": "the initial learning rate",
    "n_buckets": "the buckets that --subwords hashes n-grams into",
}
WALK_PARAMETERS = {
    "n_walks": "the walks that start at each node",
    "length": "the nodes in a walk",
    "p": "divides the weight of the edge back to the previous node",
    "q": "divides the weights of the edges that leave the previous node's neighbours",
}
GRAPH_FLAGS = ("directed", "delimiter", "no_quoting", "header", "no_header")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        type=Path,
        metavar="CORPUS",
        help="a text file with a document a line, or with --edges an edge; may end in .gz, "
        ".bz2 or .xz",
    )
    _options.add_output(
        parser, ".bin or .txt (or .vec) for word2vec's binary or text format, or .skw2v for skw2v's"
    )
    _options.add_parameters(parser, Word2VecTransformer(), PARAMETERS)
    parser.add_argument(
        "--subwords",
        type=int,
        nargs=2,
        metavar=("MIN", "MAX"),
        help="also learn character n-grams of these lengths, such as 3 6; a .bin output is then "
        "a fastText model, and .txt and .vec keep only the vocabulary's vectors",
    )
    parser.add_argument(
        "--phrases",
        action="store_true",
        help="first join words that often stand together into one, such as new_york",
    )
    parser.add_argument("--keep-case", action="store_true", help="don't lower-case the text")
    parser.add_argument(
        "--pretokenized",
        action="store_true",
        help="split lines at white space only, keeping case and punctuation",
    )
    _options.add_encoding(parser)
    _options.add_run_options(parser)
    _add_graph_options(parser.add_argument_group("graphs"))
    parser.set_defaults(min_count=None)  # It depends on --edges.


def _add_graph_options(parser: Any) -> None:
    parser.add_argument(
        "--edges",
        action="store_true",
        help="learn a vector for each node of a graph, from random walks; each line has two nodes "
        "and, optionally, a weight; --min-count is then 1 by default",
    )
    parser.add_argument(
        "--directed", action="store_true", help="an edge leads only from its first node"
    )
    for name, text in WALK_PARAMETERS.items():
        default = inspect.signature(random_walks).parameters[name].default
        parser.add_argument(
            "--" + name.replace("_", "-"),
            type=_options.number_or_word,
            metavar="VALUE",
            help=f"{text} (default: {default})",
        )
    _tables.add_cell_options(parser)
    parser.add_argument("--no-header", action="store_true", help="the first row is an edge")


def run(arguments: argparse.Namespace) -> None:
    """Learn word vectors from a text file, or node vectors from a graph."""
    _files.check_output(arguments.output, _files.VECTOR_SUFFIXES, arguments.corpus)
    if arguments.min_count is None:
        arguments.min_count = 1 if arguments.edges else Word2VecTransformer().min_count
    model = Word2VecTransformer(
        subwords=arguments.subwords,
        lowercase=not arguments.keep_case,
        **{name: getattr(arguments, name) for name in PARAMETERS},
        **_options.run_parameters(arguments),
    )
    corpus = _read_walks(arguments) if arguments.edges else _read_text(arguments)
    words = model.fit(corpus).word_vectors_
    _files.write_vectors(words, arguments.output)
    print(f"Wrote {len(words):,} vectors of size {words.vector_size} to {arguments.output}")


def _read_text(arguments: argparse.Namespace) -> Any:
    _options.refuse(arguments, [*GRAPH_FLAGS, *WALK_PARAMETERS], "is for a graph. Pass --edges.")
    path, encoding, pretokenized = arguments.corpus, arguments.encoding, arguments.pretokenized
    corpus: Any = _files.read_corpus(path, encoding, pretokenized)
    if not arguments.phrases:
        return corpus
    if path.is_file():  # It is read twice. A pipe's tokens are held in memory.
        next(corpus)  # Refuses an empty file.
        corpus = LineCorpus(path, pretokenized=pretokenized, encoding=encoding)
    return PhraseTransformer(lowercase=not arguments.keep_case).fit_transform(corpus)


def _read_walks(arguments: argparse.Namespace) -> RandomWalks:
    _options.refuse(arguments, ["phrases", "pretokenized"], "does not apply to --edges.")
    weights, names = _graphs.read_edges(arguments.corpus, arguments, arguments.directed)
    spaced = next((name for name in names if " " in name), None)
    if spaced and _files.suffix_of(arguments.output) != ".skw2v":
        raise ValueError(
            f"The node {short_repr(spaced)} has a space, which word2vec's formats cannot hold. "
            "End --output in .skw2v."
        )
    settings = {name: getattr(arguments, name) for name in WALK_PARAMETERS}
    given = {name: value for name, value in settings.items() if value is not None}
    return random_walks(
        weights, nodes=names, n_jobs=arguments.n_jobs, random_state=arguments.random_state, **given
    )
