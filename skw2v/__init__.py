"""word2vec and the SNE family as scikit-learn estimators."""

from skw2v._runtime.public import publish as _publish
from skw2v.cooccurrence import CooccurrenceTransformer
from skw2v.sne import SNE
from skw2v.text.line_corpus import LineCorpus
from skw2v.text.pooler import DocumentPooler
from skw2v.vectors import WordVectors
from skw2v.word2vec.estimator import Word2VecTransformer

__all__ = [
    "SNE",
    "CooccurrenceTransformer",
    "DocumentPooler",
    "LineCorpus",
    "Word2VecTransformer",
    "WordVectors",
]
_publish(globals())
