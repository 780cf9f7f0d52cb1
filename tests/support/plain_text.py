"""Plain Python twins of the text layer, and a way to see what it read."""

import re
import unicodedata

import numpy as np

from skw2v.text._corpus import END, EncodedCorpus
from skw2v.text._tokenizer import TOKENIZATION, Tokenizer


def plain_words(text, lowercase=True):
    """The built-in tokeniser, as a pattern over each character's kind. It cuts no n-grams."""
    text = re.sub("[\xad\u061c\u180e\u200e\u200f\u202a-\u202e\u2060\u2066-\u206f\ufeff]", "", text)
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    if lowercase:
        text = unicodedata.normalize("NFC", text.lower())
        text = unicodedata.normalize("NFC", re.sub("(?<=i)\u0307+", "", text))
    kinds = "".join("j" if c in "'_\u200c\u200d" else unicodedata.category(c)[0] for c in text)
    return [text[slice(*word.span())] for word in re.finditer("[LN](j?[LNM])*", kinds)]


def decoded(corpus):
    """Decode an EncodedCorpus into token lists."""
    ids = np.concatenate([np.zeros(0, np.int32), *corpus.batches()])
    tokens = iter(corpus.table.tokens(ids[ids != END]))
    documents = [[]]
    for token_id in ids:
        if token_id == END:
            documents.append([])
        else:
            documents[-1].append(next(tokens))
    assert documents.pop() == []
    return documents


def tokens_read(X, **tokenizer_options):
    """The token lists that an estimator reads from X, before its vocabulary applies."""
    with EncodedCorpus(X, Tokenizer(version=TOKENIZATION, **tokenizer_options)) as corpus:
        return decoded(corpus)
