"""Matplotlib pictures of results. Each draws on the axes that it is given, or on new ones, and returns them.
One with several panels returns its figure.

traces and pictures (numbers, which reports share) → canvas (axes and scales) → drawing → joint, likelihood → curves.
"""

from halfmax.plots.curves import comparison, curve, residuals
from halfmax.plots.joint import strategies
from halfmax.plots.likelihood import contour, profile
from halfmax.plots.population import effects, individuals, observed, vpc, weighted_residuals

__all__ = ["comparison", "contour", "curve", "profile", "residuals", "strategies"]
__all__ += ["effects", "individuals", "observed", "vpc", "weighted_residuals"]
