"""word2vec and the SNE family as scikit-learn estimators."""
