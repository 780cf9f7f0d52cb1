"""WordVectors. Users' pickles name this module, so it must keep its name."""

from skw2v.vectors._queries import Queries


class WordVectors(Queries):
    """An immutable table of word vectors, with queries, files and evaluation.

    ``wv["king"]`` is a word's vector and ``wv[["a", "b"]]`` a row for each word. An integer is a
    token too: ``wv[7]`` is token 7, never row 7. An unknown word raises a KeyError that suggests
    close spellings. ``len``, ``in`` and iteration go over the words.

    Parameters
    ----------
    words : iterable of str or int
        Distinct words, the commonest first if their frequency is known.
    vectors : array-like of shape (n_words, vector_size)
        Finite numbers. They are copied as float32, unless they are already a read-only
        C-contiguous float32 array.
    counts : array-like of shape (n_words,), optional
        How often each word occurred.

    Attributes
    ----------
    words : tuple of str or int
    vectors : read-only ndarray of shape (n_words, vector_size)
    counts : read-only ndarray of shape (n_words,), or None
    vector_size : int
    key_to_index : read-only mapping of word to row

    Notes
    -----
    `sklearn.base.clone` returns the same object, so a search never copies the table.

    Examples
    --------
    >>> from skw2v import WordVectors
    >>> wv = WordVectors(["cat", "dog", "tax"], [[4, 3], [3, 4], [-4, 3]])
    >>> wv["cat"]
    array([4., 3.], dtype=float32)
    >>> wv.similarity("cat", "dog")
    0.96
    >>> [word for word, cosine in wv.most_similar("cat")]
    ['dog', 'tax']
    """
