"""How a document becomes tokens."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skw2v._utils.validation import check_flag, short_repr
from skw2v.text._cpu.encode import Encoder, Respelling, decode, respell_words, split_words
from skw2v.text._documents import Token, as_token_list, is_ordered_collection
from skw2v.vectors._spelling import drop_second_dots

TokenizerFunction = Callable[[str], Iterable[Token]]
StopWords = str | Collection[Token] | None

# Hebrew and Arabic vowel marks, and the scripts from Devanagari to Sinhala. NFC has no quick
# check for much of this text and is some fifty times slower, so it is done word by word.
_SLOW_TO_COMPOSE = re.compile("[\u0591-\u05c7\u064b-\u0655\u0900-\u0dff]")
_N_CHARACTERS_CHECKED = 100
_NO_RESPELLING = frozenset[Token](), "", None


class Tokenizer:
    """A text estimator's `lowercase`, `tokenizer` and `stop_words`, checked.

    "İ" is lower-cased to "i", or with `dotted_i` to the two characters that `str.lower` gives.
    """

    def __init__(
        self,
        lowercase: bool = True,
        function: TokenizerFunction | None = None,
        stop_words: StopWords = None,
        dotted_i: bool = False,
    ) -> None:
        check_flag("lowercase", lowercase)
        if function is not None and not callable(function):
            raise ValueError(f"tokenizer must be a function or None; got {short_repr(function)}.")
        self._settings = lowercase, function, stop_words, dotted_i
        self._lowercase = lowercase
        self._drops_dots = lowercase and not dotted_i
        self._function = function
        self.stop_words = checked_words("stop_words", stop_words, ENGLISH_STOP_WORDS)
        # The stop word "US" drops "us" from strings, but not from the token lists beside them.
        # So in strings, "us" is read as a stop word that every document drops.
        self._respelled, self._stand_in, self._respelling = (
            _respell(self.stop_words, lowercase, dotted_i) if self.stop_words else _NO_RESPELLING
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, self._settings

    def tokens(self, document: Any) -> list[Token]:
        """List a document's tokens, without its stop words."""
        if isinstance(document, str) and self._function is None:
            words = split_words(self.normalize(document))
            return [w for w in words if w not in self.stop_words and w not in self._respelled]
        encoder = Encoder(np.zeros(0, np.uint8), np.zeros(1, np.int64))
        self.feed(encoder, document)
        ids = encoder.take_ids()[:-1].astype(np.int64)
        return [t for t in decode(*encoder.take_table(), ids) if t not in self.stop_words]

    def normalize(self, text: str) -> str:
        """Give each word one spelling: NFC, straight apostrophes and, if asked, lower case."""
        if not text.isascii() and _SLOW_TO_COMPOSE.search(text, 0, _N_CHARACTERS_CHECKED):
            return respell_words(text, self._normalize_whole, self._unchanged_words)
        return self._normalize_whole(text)

    def _normalize_whole(self, text: str) -> str:
        if self._lowercase:
            text = text.lower()
        text = unicodedata.normalize("NFC", text).replace("’", "'")
        return drop_second_dots(text) if self._drops_dots else text

    @cached_property
    def _unchanged_words(self) -> NDArray[np.uint64]:
        return np.zeros(1 << 18, np.uint64)

    def feed(self, encoder: Encoder, document: Any) -> None:
        """Add a document's tokens to `encoder`."""
        if not isinstance(document, str):
            encoder.add_tokens(as_token_list(document, encoder.n_documents))
            return
        text = self.normalize(document)
        if self._function is None:
            encoder.add_text(text, self._respelling)
            return
        tokens = self._function(text)
        if type(tokens) is not list and not is_ordered_collection(tokens):
            raise TypeError(
                f"tokenizer must return a list of tokens, but for document {encoder.n_documents} "
                f"it returned {tokens!r:.40} ({type(tokens).__name__})."
            )
        if self._respelled:
            tokens = [
                self._stand_in if isinstance(token, str) and token in self._respelled else token
                for token in tokens
            ]
        encoder.add_tokens(tokens if type(tokens) is list else list(tokens))


@lru_cache(maxsize=8)  # It takes longer than to transform one text.
def _respell(
    stop_words: frozenset[Token], lowercase: bool, dotted_i: bool
) -> tuple[frozenset[Token], str, Respelling | None]:
    """Give the stop words' other spellings in strings, and a stop word to stand in for them."""
    written = [word for word in stop_words if isinstance(word, str)]
    normalize = Tokenizer(lowercase, dotted_i=dotted_i).normalize
    respelled = [word for word in map(normalize, written) if word not in stop_words]
    stand_in = min(written, default="")
    return frozenset(respelled), stand_in, Respelling(respelled, stand_in) if respelled else None


def checked_words(name: str, words: Any, english: frozenset[str]) -> frozenset[Token]:
    """Read a parameter that is None, "english" or a collection of tokens."""
    if words is None:
        return frozenset()
    if isinstance(words, str) and words == "english":
        return english
    is_collection = isinstance(words, Collection) and not isinstance(words, str | bytes)
    if not is_collection or not all(
        issubclass(kind, str | Integral) and kind is not bool for kind in set(map(type, words))
    ):
        raise ValueError(f"{name} must be 'english', a list of tokens or None; got {words!r:.60}.")
    return frozenset(words)
