"""Word2VecTransformer(subwords=(3, 6)) beside fastText and gensim's FastText."""

import pickle
import re
import tempfile
from pathlib import Path

import numpy as np
from harness import THREADS, make_parser, print_header, print_row, timed
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from word2vec_data import CORPORA, labelled_texts

from skw2v import Word2VecTransformer, WordVectors

FORTUNES = Path("/usr/share/games/fortunes")


def fit_ours(architecture, documents, _path):
    model = Word2VecTransformer(
        architecture=architecture,
        subwords=(3, 6),
        sample=1e-4,
        epochs=5,
        n_jobs=THREADS,
        random_state=0,
    ).fit(documents)
    return model.word_vectors_.words, model.word_vectors_, lambda: len(pickle.dumps(model))


def fit_fasttext(architecture, _documents, path):
    import fasttext

    model = fasttext.train_unsupervised(str(path), architecture, thread=THREADS, verbose=0)

    def size():
        model.save_model(str(path.with_suffix(".bin")))
        return path.with_suffix(".bin").stat().st_size

    return model.words, model, size


def fit_gensim(architecture, _documents, path):
    from gensim.models import FastText

    is_skipgram = architecture == "skipgram"
    model = FastText(corpus_file=str(path), sg=int(is_skipgram), sample=1e-4, workers=THREADS)
    return model.wv.index_to_key, model.wv, None


def speed(options):
    """Whole fits. Each is scored on its vocabulary alone, so that all cover the same questions."""
    corpus = CORPORA[options.corpus]()
    documents = corpus.documents[: 10_000 if options.quick else None]
    trainers = {"skw2v": fit_ours}
    if not options.no_peers:
        trainers |= {"fastText": fit_fasttext, "gensim": fit_gensim}
    print_header("architecture", "trainer", "seconds", "÷ skw2v's", "analogies", "mean", "MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        path.write_text("".join(" ".join(tokens) + "\n" for tokens in documents), encoding="utf-8")
        for architecture in ("skipgram", "cbow"):
            times = []
            for name, fit in trainers.items():
                (words, model, size), seconds = timed(fit, architecture, documents, path)
                times.append(seconds)
                scores = corpus.score(WordVectors(words, [model[word] for word in words]))
                analogies, *_, mean = (f"{score:.3f}" for score in scores.values())
                ratio, megabytes = seconds / times[0], f"{size() / 1e6:.0f}" if size else ""
                print_row(
                    architecture,
                    name,
                    f"{seconds:.1f}",
                    f"{ratio:.1f}×",
                    analogies,
                    mean,
                    megabytes,
                )


def tokenize(text):
    return re.findall(r"\w+", text.lower())


def fortunes(language):
    """Sayings, each with its file's name as its class, from the files with 200 or more."""
    texts, labels = [], []
    for index in sorted((FORTUNES / language).glob("*.dat")):
        sayings = index.with_suffix("").read_text(encoding="utf-8").split("\n%\n")
        if len(sayings) >= 200:
            texts += sayings
            labels += [index.stem] * len(sayings)
    if not texts:
        raise SystemExit(f"{FORTUNES / language} has no sayings; install fortunes-{language}.")
    return train_test_split(list(map(tokenize, texts)), labels, stratify=labels, random_state=0)


def news(typo_rate):
    """Half of the items are for testing. In those, some words lose an inner letter."""
    texts, labels = labelled_texts("ag_news")
    train, test, *both_labels = train_test_split(
        list(map(tokenize, texts)), labels, test_size=0.5, stratify=labels, random_state=0
    )
    rng = np.random.default_rng(0)

    def mistype(word):
        if len(word) < 4 or rng.random() >= typo_rate:
            return word
        at = rng.integers(1, len(word) - 1)
        return word[:at] + word[at + 1 :]

    return train, [list(map(mistype, tokens)) for tokens in test], *both_labels


def gensim_pooler(documents, epochs):
    from gensim.models import FastText

    keyed = FastText(documents, sg=1, epochs=epochs, workers=THREADS).wv
    return lambda texts: [keyed[tokens or [""]].mean(axis=0) for tokens in texts]


def accuracy(pool, train, test, train_labels, test_labels):
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300, tol=1e-3))
    with threadpool_limits(1):
        return f"{model.fit(pool(train), train_labels).score(pool(test), test_labels):.3f}"


def classify(options):
    """Test accuracy of mean-pooled skip-gram vectors. gensim gets as many epochs as skw2v takes."""
    splits = {f"fortunes-{language}": fortunes(language) for language in ("de", "cs", "pl")}
    splits |= {"AG News": news(0), "AG News, half the words mistyped": news(0.5)}
    print_header("data", "skw2v without subwords", "with", "gensim's FastText")
    for name, split in splits.items():
        models = [
            Word2VecTransformer(subwords=subwords, random_state=0).fit(split[0])
            for subwords in (None, (3, 6))
        ]
        poolers = [model.transform for model in models]
        if not options.no_peers:
            poolers.append(gensim_pooler(split[0], models[1].epochs_))
        print_row(name, *(accuracy(pool, *split) for pool in poolers))


if __name__ == "__main__":
    jobs = {"speed": speed, "classify": classify}
    parser = make_parser(__doc__, jobs)
    parser.add_argument("--corpus", choices=["wikipedia", "wikipedia-end"], default="wikipedia")
    options = parser.parse_args()
    jobs[options.job](options)
