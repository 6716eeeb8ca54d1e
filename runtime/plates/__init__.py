"""Plate assays: from readings and a layout to concentrations.

grids, instruments → readings; with layout → wells (one row a well) → calibration, on variance → analysis → summary.
"""
