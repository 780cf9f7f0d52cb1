"""`skw2v train`."""

import argparse
from pathlib import Path
from typing import Any

from skw2v import LineCorpus, PhraseTransformer, Word2VecTransformer
from skw2v.cli import _files, _options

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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        type=Path,
        metavar="CORPUS",
        help="a text file with a document a line; may end in .gz, .bz2 or .xz",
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


def run(arguments: argparse.Namespace) -> None:
    """Learn word vectors from a text file."""
    _files.check_output(arguments.output, _files.VECTOR_SUFFIXES, arguments.corpus)
    model = Word2VecTransformer(
        subwords=arguments.subwords,
        lowercase=not arguments.keep_case,
        **{name: getattr(arguments, name) for name in PARAMETERS},
        **_options.run_parameters(arguments),
    )
    path, encoding, pretokenized = arguments.corpus, arguments.encoding, arguments.pretokenized
    corpus: Any = _files.read_corpus(path, encoding, pretokenized)
    if arguments.phrases:
        if path.is_file():  # It is read twice. A pipe's tokens are held in memory.
            next(corpus)  # Refuses an empty file.
            corpus = LineCorpus(path, pretokenized=pretokenized, encoding=encoding)
        corpus = PhraseTransformer(lowercase=model.lowercase).fit_transform(corpus)
    words = model.fit(corpus).word_vectors_
    _files.write_vectors(words, arguments.output)
    print(f"Wrote {len(words):,} vectors of size {words.vector_size} to {arguments.output}")
