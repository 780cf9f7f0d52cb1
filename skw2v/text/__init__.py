"""From documents to token ids, and from token ids to pooled rows."""

from skw2v.text.line_corpus import LineCorpus
from skw2v.text.phrases import PhraseTransformer
from skw2v.text.pooler import DocumentPooler

__all__ = ["DocumentPooler", "LineCorpus", "PhraseTransformer"]
