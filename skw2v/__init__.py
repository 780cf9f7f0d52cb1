"""word2vec and the SNE family as scikit-learn estimators.

A name with a leading underscore is private, and each package's `__all__` lists the rest. A module
with no underscore defines a public class. Pickles name that module, so it never moves.
"""

from importlib import metadata as _metadata

from skw2v.cooccurrence import CooccurrenceTransformer
from skw2v.sne import SNE
from skw2v.text import DocumentPooler, LineCorpus, PhraseTransformer
from skw2v.vectors import WordVectors
from skw2v.word2vec import Word2VecTransformer

__all__ = [
    "SNE",
    "CooccurrenceTransformer",
    "DocumentPooler",
    "LineCorpus",
    "PhraseTransformer",
    "Word2VecTransformer",
    "WordVectors",
]
__version__ = _metadata.version("skw2v")
