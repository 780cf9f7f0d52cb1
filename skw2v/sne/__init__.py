"""The stochastic neighbour embedding family."""
