"""Noise that grows with the signal: weights by a rule, and noise models by maximum likelihood."""
