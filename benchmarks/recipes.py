"""What the manual's advice buys on AG News: exaggeration, a kernel, an outlier test."""

import gzip
import json

import numpy as np
from harness import THREADS, data_folder, make_parser, print_header, print_row
from sklearn.cluster import HDBSCAN
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from skw2v import SNE, Word2VecTransformer


def load(name):
    """Give a set's texts and labels, in one shuffled order."""
    with gzip.open(data_folder() / "documents" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as f:
        records = np.random.default_rng(0).permutation([json.loads(line) for line in f])
    return [record["text"] for record in records], [record["label"] for record in records]


def words(seed):
    return Word2VecTransformer(pooling="idf", normalize=True, n_jobs=THREADS, random_state=seed)


def topics():
    """HDBSCAN on maps of 4,000 items, with each seed's result."""
    texts, labels = (column[:4000] for column in load("ag_news"))
    vectors = [words(seed).fit_transform(texts) for seed in range(6)]
    print_header("exaggeration", "max_cluster_size", "clusters", "mean noise", "mean AMI")
    for exaggeration in (1, 2, 3):
        sne = SNE(metric="cosine", exaggeration=exaggeration, n_jobs=THREADS, random_state=0)
        maps = [sne.fit_transform(rows) for rows in vectors]
        for largest in (None, 1000):
            model = HDBSCAN(min_cluster_size=50, max_cluster_size=largest, copy=True)
            found = np.array([model.fit_predict(points) for points in maps])
            agreement = np.mean([adjusted_mutual_info_score(labels, each) for each in found])
            figures = np.round([np.mean(found < 0), agreement], 2)
            print_row(exaggeration, largest, found.max(axis=1) + 1, *figures)


def classifiers():
    """Test accuracy on three stratified quarters."""
    texts, labels = load("ag_news")
    print_header("seed", "vectors, logistic", "vectors, RBF SVC", "TF-IDF, logistic", "TF-IDF, SVC")
    for seed in range(3):
        train, test, y, y_test = train_test_split(texts, labels, stratify=labels, random_state=seed)
        scores = []
        for features, svc in (words(seed), SVC()), (TfidfVectorizer(), LinearSVC()):
            X, X_test = features.fit_transform(train), features.transform(test)
            for classifier in LogisticRegression(C=10, max_iter=1000), svc:
                scores.append(classifier.fit(X, y).score(X_test, y_test))
        print_row(seed, *np.round(scores, 3))


def foreign():
    """The share of new rows that LocalOutlierFactor flags, in the data and in the map."""
    news, messages = load("ag_news")[0], load("sms_spam")[0]
    model = words(0).fit(news[:4000])
    digits, clothes = (
        np.random.default_rng(0).permutation(np.load(data_folder() / "points" / name)["X"])
        for name in ("mnist6k.npz", "fashion6k.npz")
    )
    cases = {
        ("news", "text messages"): (model.transform(news), model.transform(messages)),
        ("digits", "clothes"): (digits.astype(np.float32), clothes.astype(np.float32)),
    }
    print_header("fitted", "new", "flagged in the data", "flagged in the map")
    for names, (own, other) in cases.items():
        sne = SNE(n_jobs=THREADS, random_state=0).fit(own[:4000])
        in_data = LocalOutlierFactor(novelty=True, contamination=0.05).fit(own[:4000])
        in_map = LocalOutlierFactor(novelty=True, contamination=0.05).fit(sne.embedding_)
        for name, X in zip(names, (own[4000:5000], other[:1000]), strict=True):
            flags = in_data.predict(X), in_map.predict(sne.transform(X))
            print_row(names[0], name, *(np.mean(each < 0) for each in flags))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (topics, classifiers, foreign)}
    with threadpool_limits(1):  # These products are too small to share out.
        jobs[make_parser(__doc__, jobs).parse_args().job]()
