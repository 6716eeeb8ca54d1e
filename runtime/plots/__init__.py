"""Matplotlib pictures of results. Each draws on the axes that it is given, or on new ones, and returns them.

traces and pictures (numbers, which reports share) → canvas (axes and scales) → drawing → joint, likelihood → curves.
"""

from halfmax.plots.curves import comparison, curve, residuals
from halfmax.plots.joint import strategies
from halfmax.plots.likelihood import contour, profile

__all__ = ["comparison", "contour", "curve", "profile", "residuals", "strategies"]
