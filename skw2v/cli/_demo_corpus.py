"""The demo's texts: installed docstrings by default, and passages of a user's corpus."""

import sysconfig
from collections.abc import Iterable

import numpy
import scipy
import sklearn

from skw2v import Word2VecTransformer
from skw2v._utils.docstrings import docstrings, prose

#: About 20 million words of English, which train in half a minute on two cores.
MAX_CHARACTERS = 120_000_000
MAX_PASSAGES = 2_000
MIN_PASSAGE_WORDS, MAX_PASSAGE_WORDS = 4, 50


def installed_paragraphs() -> list[str]:
    """List the distinct paragraphs of prose of Python and of our dependencies."""
    roots = [sysconfig.get_path("stdlib"), *numpy.__path__, *scipy.__path__, *sklearn.__path__]
    found = (text for root in roots for docstring in docstrings(root) for text in prose(docstring))
    return list(dict.fromkeys(found))


def read_start(lines: Iterable, limit: int = MAX_CHARACTERS) -> list[str]:
    """List the lines up to `limit` characters, and say so if more follow."""
    documents, room = [], limit
    for line in lines:
        documents.append(line[:room])
        room -= len(line)
        if room < 0:
            print(f"Using the first {limit:,} characters; `skw2v train` reads a whole corpus.")
            break
    return documents


def sample_passages(documents: list[str]) -> list[str]:
    """Cut documents into passages, and take an even sample of the distinct ones."""
    analyze, passages = Word2VecTransformer().build_analyzer(), {}
    for document in documents[:: 1 + len(documents) // (2 * MAX_PASSAGES)]:
        words = list(map(str, analyze(document)))
        for start in range(0, len(words) - MIN_PASSAGE_WORDS + 1, MAX_PASSAGE_WORDS):
            passages[" ".join(words[start : start + MAX_PASSAGE_WORDS])] = True
    return list(passages)[:: 1 + len(passages) // MAX_PASSAGES]
