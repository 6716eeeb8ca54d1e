"""Fits in which subjects or groups have some parameters of their own and share the rest.

model, design → posing → problem, likelihood → starts, search → information, bias → estimate → stage: the fit.
surface → target, holding → quantities → profile: its intervals, by the walk in `inference` that curves use.
"""
