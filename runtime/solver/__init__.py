"""Levenberg-Marquardt over SIMD lanes. It knows no model.

step, stopping and coordinates are the one step rule. `projected` and `blocks` are the two ways of evaluating a trial
point for it, and walk finds where a profile crosses its cutoff.
"""
