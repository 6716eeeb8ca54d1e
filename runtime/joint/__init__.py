"""Fits in which subjects or groups have some parameters of their own and share the rest.

model, table → design → posing, problem → compiled/ → search → information, bias → estimate → stage, profile →
question, interval, summary → result → fit, two_stage, groups, study.
"""
