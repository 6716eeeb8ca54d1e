"""Analyses that are made of several fits: comparisons, simulations, groups and two stages."""
