"""`skw2v demo`: the whole product on one corpus, in under a minute."""

import argparse
import io
import itertools
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from skw2v import SNE, Word2VecTransformer, WordVectors
from skw2v._utils.atomic_write import check_folder
from skw2v._utils.optional import import_optional
from skw2v.cli import _files, _options
from skw2v.cli._demo_corpus import installed_paragraphs, read_start, sample_passages
from skw2v.cli._pictures import MAX_LABELS, save_picture
from skw2v.datasets import load_docstrings
from skw2v.exceptions import CollapsedEmbeddingWarning
from skw2v.metrics import make_mnp_scorer
from skw2v.model_selection import NoSplit
from skw2v.plot import EmbeddingDisplay

MIN_TOKENS = 200
MIN_WORDS = 12
MIN_PASSAGES = 20
N_EXAMPLES = 8
N_NEAREST = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        nargs="?",
        type=Path,
        metavar="CORPUS",
        help="a text file with a document a line; may end in .gz, .bz2 or .xz (default: the "
        "docstrings of Python, NumPy, SciPy and scikit-learn)",
    )
    _options.add_encoding(parser)
    _options.add_run_options(parser)


def run(arguments: argparse.Namespace) -> None:
    """Learn word vectors, run two searches, and draw their best maps in the current folder."""
    import_optional("matplotlib")
    try:
        check_folder(Path())
    except OSError as error:
        raise ValueError(
            f"The demo cannot write its map to the current folder ({error.strerror}). "
            "Run it from another."
        ) from None
    settings = _options.run_parameters(arguments)
    if arguments.corpus is None:
        print("Reading the docstrings of Python, NumPy, SciPy and scikit-learn.")
        documents = installed_paragraphs()
    else:
        documents = read_start(_files.read_corpus(arguments.corpus, arguments.encoding))
    words = _learn(documents, settings)

    # A small corpus knows only its commonest words well.
    n_mapped = min(MAX_LABELS, max(100, len(words) // 3))
    common = WordVectors(words.words[:n_mapped], words.vectors[:n_mapped])
    print("\nNearest words")
    examples = pick_examples(common)
    for word in examples:
        nearest = words.most_similar(word, topn=N_NEAREST, restrict_vocab=2 * n_mapped)
        print(f"  {word:<{max(map(len, examples))}}  {', '.join(str(w) for w, _ in nearest)}")

    settings["verbose"] = 0
    if arguments.corpus is None:
        docstrings = load_docstrings()
        _map_documents(docstrings.documents, docstrings.labels, settings)
    else:
        _map_documents(sample_passages(documents), None, settings)
    _map_words(common, settings)


def _map_documents(texts: list[str], subjects: list[str] | None, settings: dict) -> None:
    """Run the README's search. Like the next, it uses no labels, and knows no language."""
    if len(texts) < MIN_PASSAGES:
        print(f"\nNo map of texts: it needs {MIN_PASSAGES} different lines of four words or more.")
        return
    n_neighbors = min(40, len(texts) // 4)
    model = Word2VecTransformer(min_count=_min_count(texts), **settings)
    sne = SNE(perplexity=min(30, n_neighbors), **settings)
    grid = {"words__vector_size": [5, 100], "map__metric": ["euclidean", "cosine"]}
    print(
        f"\nA search over word2vec and the map of {len(texts):,} texts, by mnp@{n_neighbors}: the "
        f"share of\na text's {n_neighbors} nearest texts under TF-IDF that stay nearest in the map"
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CollapsedEmbeddingWarning)  # Its score will say so.
        sne = _search(Pipeline([("words", model), ("map", sne)]), grid, texts, n_neighbors)["map"]
    title = f"{len(texts):,} texts" + (", coloured by SciPy's subpackages" if subjects else "")
    _draw(EmbeddingDisplay(sne.embedding_, classes=subjects, texts=texts), title, "document-map")


def _map_words(words: WordVectors, settings: dict) -> None:
    n_neighbors = min(10, len(words) // 4)
    perplexity = min(30, (len(words) - 1) // 3)
    grid = {"method": ["tsne", "wtsne"], "perplexity": [perplexity // 3, perplexity]}
    print(
        f"\nA search over maps of the {len(words):,} commonest words, by mnp@{n_neighbors}: the "
        f"share of\na word's {n_neighbors} nearest words that stay nearest in the map"
    )
    sne = _search(SNE(metric="cosine", **settings), grid, words.vectors, n_neighbors)
    # Clusters of the vectors, so that colours check the map and don't just repeat it.
    n_clusters = np.clip(len(words) // 15, 2, 20)
    clusters = AgglomerativeClustering(n_clusters).fit_predict(normalize(words.vectors))
    display = EmbeddingDisplay(sne.embedding_, classes=clusters, labels=np.array(words.words))
    title = f"The {len(words):,} commonest words, coloured by clusters of their vectors"
    _draw(display, title, "word-map", legend=False)


def _search(estimator: Any, grid: dict, X: Any, n_neighbors: int) -> Any:
    """Print each candidate's score, and give the best one."""
    scorer = make_mnp_scorer(n_neighbors)
    search = GridSearchCV(estimator, grid, scoring=scorer, cv=NoSplit(), error_score="raise").fit(X)
    results = search.cv_results_
    for index, score in enumerate(results["mean_test_score"]):
        settings = ", ".join(f"{name}={value}" for name, value in results["params"][index].items())
        print(f"  {score:.3f}  {settings}{'  <- best' * int(index == search.best_index_)}")
    return search.best_estimator_


def pick_examples(words: WordVectors) -> list[str]:
    """Choose words that have close neighbours, each from another part of the vocabulary."""
    # The very commonest words are grammar, and all vectors share a direction with them.
    skipped = len(words) // 20
    directions = normalize(words.vectors[skipped:])
    directions = normalize(directions - directions.mean(axis=0))
    cosines = directions @ directions.T
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, : N_NEAREST + 1]
    closeness = np.take_along_axis(cosines, nearest, axis=1).mean(axis=1)
    chosen: list[str] = []
    is_covered = np.zeros(len(directions), bool)
    for row in np.argsort(-closeness, kind="stable"):
        if len(chosen) < N_EXAMPLES and not is_covered[nearest[row]].any():
            chosen.append(str(words.words[skipped + row]))
            is_covered[nearest[nearest[row]]] = True
    return chosen


def _min_count(documents: list[str]) -> int:
    return 5 if sum(map(len, documents)) > 100_000 else 2


def _learn(documents: list[str], settings: dict) -> WordVectors:
    advice = "It needs a few pages of text."
    analyze = Word2VecTransformer().build_analyzer()
    start = itertools.islice(filter(str.strip, documents), MIN_TOKENS)
    if sum(len(analyze(text[: 100 * MIN_TOKENS])) for text in start) < MIN_TOKENS:
        raise ValueError(f"The corpus has under {MIN_TOKENS} words, too few for the demo. {advice}")
    min_count = _min_count(documents)
    model = Word2VecTransformer(min_count=min_count, **settings).fit(documents)
    words = model.word_vectors_
    if len(words) < MIN_WORDS:
        raise ValueError(
            f"Only {len(words)} words occur {min_count} times or more, too few for the demo. "
            f"{advice}"
        )
    print(
        f"Learned vectors for {len(words):,} words from {np.asarray(words.counts).sum():,} tokens, "
        f"in {model.epochs_} epochs."
    )
    return words


def _draw(display: EmbeddingDisplay, title: str, name: str, legend: bool = True) -> None:
    """Write name.png, or name-2.png and so on if that is taken."""
    picture = io.BytesIO()
    save_picture(display, picture, "png", title, legend=legend)
    for number in itertools.count(1):
        path = Path(f"{name}.png" if number == 1 else f"{name}-{number}.png")
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(picture.getvalue())
            break
    print(f"Wrote the best map to {path}")
