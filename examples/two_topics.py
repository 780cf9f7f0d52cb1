"""word2vec on a corpus whose right answer is known: two lists of words that never share a sentence.

It compares co-occurrence counts with skip-gram and CBOW, each under negative sampling and
hierarchical softmax. It then shows that two seeds agree on cosines but not on coordinates, and
draws the loss, which goes on falling after separation has peaked (two-topics.png).
"""

from itertools import product

import numpy as np
from sklearn.base import clone
from sklearn.metrics.pairwise import cosine_similarity

from skw2v import CooccurrenceTransformer, Word2VecTransformer
from skw2v.datasets import make_two_topic_corpus
from skw2v.metrics import group_cosines
from skw2v.plot import LossSeparationDisplay

corpus = make_two_topic_corpus()
group_of = {word: group for group, words in corpus.word_groups.items() for word in words}
model = Word2VecTransformer(
    12, window=3, sample=0, min_count=1, epochs=5, learning_rate=0.05, shuffle=False, random_state=0
)


def learn(estimator, **parameters):
    fitted = clone(estimator).set_params(**parameters).fit(corpus.documents)
    return fitted.word_vectors_[list(group_of)]


def report(name, vectors):
    within, across = group_cosines(vectors, list(group_of.values()))
    print(f"{name:<26}{within:8.4f}{across:8.4f}")


print(f"{'mean cosine':<26}{'within':>8}{'across':>8}")
report("counting", learn(CooccurrenceTransformer(window=3)))
for objective, architecture in product(["negative", "hierarchical"], ["skipgram", "cbow"]):
    vectors = learn(model, architecture=architecture, objective=objective)
    report(f"{architecture}, {objective}", vectors)
# word2vec's usual learning rate is too low for this corpus, and the fit warns of a collapse.
report("cbow, negative, rate 0.025", learn(model, architecture="cbow", learning_rate=0.025))

first, second = learn(model, random_state=0), learn(model, random_state=1)
pairs = np.triu_indices(len(group_of), 1)
agreement = np.corrcoef(cosine_similarity(first)[pairs], cosine_similarity(second)[pairs])[0, 1]
print(f"\nTwo seeds' cosines correlate at {agreement:.4f},")
print(f"while their coordinates differ by {np.abs(first - second).mean():.2f} on average.")

display = LossSeparationDisplay.from_estimator(
    model, corpus.documents, word_groups=corpus.word_groups, epochs=[2, 3, 5, 10, 20, 50]
)
display.figure_.savefig("two-topics.png")
print(f"\nThe loss is lowest after {display.epochs[display.losses.argmin()]} epochs,")
print(f"but separation is best after {display.epochs[display.separations.argmax()]}.")
