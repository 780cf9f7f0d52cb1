"""How a document becomes tokens."""

import unicodedata
from collections.abc import Callable, Collection, Iterable
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skw2v._runtime.validation import check_flag
from skw2v.text._encode import Encoder
from skw2v.text.documents import Document, Token, is_ordered_collection

TokenizerFunction = Callable[[str], Iterable[Token]]
StopWords = str | Collection[Token] | None


class Tokenizer:
    """A text estimator's `lowercase`, `tokenizer` and `stop_words`, checked."""

    def __init__(
        self,
        lowercase: bool = True,
        function: TokenizerFunction | None = None,
        stop_words: StopWords = None,
    ) -> None:
        check_flag("lowercase", lowercase)
        if function is not None and not callable(function):
            raise ValueError(f"tokenizer must be a function or None; got {function!r}.")
        self._lowercase = lowercase
        self._function = function
        self._stop_words = _checked_stop_words(stop_words)

    def normalize(self, text: str) -> str:
        """Make one spelling of the ways to write a word."""
        if self._lowercase:
            text = text.lower()
        return unicodedata.normalize("NFC", text).replace("’", "'")

    def stop_words(self, *, for_strings: bool) -> frozenset[Token]:
        """Give the tokens to drop. Strings were normalised, so their stop words must be too."""
        if not for_strings:
            return self._stop_words
        return self._stop_words | {
            self.normalize(word) for word in self._stop_words if isinstance(word, str)
        }

    def feed(self, encoder: Encoder, document: Document, position: int) -> None:
        """Add a document's tokens to `encoder`. `position` is for error messages."""
        if isinstance(document, str):
            text = self.normalize(document)
            if self._function is None:
                encoder.add_text(text)
                return
            tokens = self._function(text)
            if not is_ordered_collection(tokens):
                raise TypeError(
                    f"tokenizer must return a list of tokens, but for document {position} it "
                    f"returned {tokens!r:.40} ({type(tokens).__name__})."
                )
            document = list(tokens)
        try:
            encoder.add_tokens(document)
        except TypeError as error:
            raise TypeError(f"Document {position} {error}.") from None


def _checked_stop_words(stop_words: Any) -> frozenset[Token]:
    if stop_words is None:
        return frozenset()
    if isinstance(stop_words, str) and stop_words == "english":
        return ENGLISH_STOP_WORDS
    is_collection = isinstance(stop_words, Collection) and not isinstance(stop_words, str | bytes)
    if not is_collection or not all(
        isinstance(word, str) or hasattr(word, "__index__") for word in stop_words
    ):
        raise ValueError(
            f"stop_words must be 'english', a list of tokens or None; got {stop_words!r:.60}."
        )
    return frozenset(stop_words)
