"""The ways to find topics. Each is a `fit(corpus, method)` that gives plain arrays."""
