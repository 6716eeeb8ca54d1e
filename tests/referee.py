"""Holds a fit and its intervals against an independent search. Nothing is reported until mpmath confirms it."""

from typing import NamedTuple

import numpy as np
from scipy.stats import f as f_distribution
from search import Curve, Search, in_order

from halfmax.kernel.contract import DOMAINS

# Relative margins: on the least sum of squares, on an end, and on the sum of squares past an end and at it.
SSE_MARGIN, END_MARGIN, INSIDE_MARGIN, ATTAINED_MARGIN = 1e-5, 2e-3, 1e-4, 2e-3
NEAR_ZERO = 1e-3  # the least size that a real parameter's margin is relative to


def threshold(sse, points, parameters, level=0.95):
    return sse * (1 + f_distribution.ppf(level, 1, points - parameters) / (points - parameters))


class Verdict(NamedTuple):
    disagreements: list
    # Ends that are reached along a limit that no float can stand for, and that the search cannot reach either.
    not_checkable: list


class End(NamedTuple):
    name: str
    side: int
    value: float
    witness: dict
    margin: float

    @property
    def beyond(self):
        return self.value + self.side * self.margin

    @property
    def within(self):
        return self.value - self.side * self.margin

    def __str__(self):
        return f"the {'upper' if self.side > 0 else 'lower'} end of {self.name}, {self.value},"


class Referee:
    """For one curve. Of the Spec it reads the formula's text, the order, and each parameter's kind and units.

    `twin` is the Spec of the same curves with another location, which stays finite where this one's overflows.
    """

    def __init__(self, spec, x, y, fixed=(), weights=1.0, twin=None):
        self.curve, self.fixed = Curve(spec, x, y, weights), dict(fixed)
        self.twin = twin and Referee(twin, x, y, fixed, weights)
        self.domains = {p.name: p.domain for p in spec.parameters}

    def least(self, **held):
        """The least sum of squares that can be found with some parameters held."""
        best = np.inf
        for point in self._search(held):
            if point.sse * (1 + SSE_MARGIN) < best:
                best = min(best, self.curve.exact_sse(point.params))
        return best

    def judge(self, fit):
        """Looks for a better optimum, a value past an end, and an end that its parameters do not attain."""
        if not np.isfinite(fit.sse):
            return Verdict([f"the fit is {fit.status}: {fit.reason}"], [])
        verdict, level = Verdict([], []), threshold(fit.sse, self.curve.y.size, len(fit.free))
        ends = list(self._ends(fit, verdict))
        points = self._search({}, fit.params)
        for end in ends:
            if self._is_interior(end.name, end.beyond):
                points += self._search({end.name: end.beyond}, fit.params, end.witness)
        points = sorted((self._in_phase(point, fit.params) for point in points), key=lambda point: point.sse)

        if better := self._confirmed(points, fit.sse / (1 + SSE_MARGIN)):
            return Verdict([f"the sse is {fit.sse}, but it is {better}"], [])
        if fit.status == "ok" and not self._attains(fit.params, fit.sse * (1 + SSE_MARGIN)):
            verdict.disagreements.append(f"the sse {fit.sse} is not attained: it is {self._described(fit.params)}")
        for end in ends:
            # Any of the searches may have come upon a further piece of the set.
            past = [point for point in points if end.side * (point.params[end.name] - end.beyond) >= 0]
            if inside := self._confirmed(past, level * (1 - INSIDE_MARGIN)):
                verdict.disagreements.append(f"{end} is too narrow: the cutoff is {level}, and the sse is {inside}")
            elif self._is_reached(end, level * (1 + ATTAINED_MARGIN), fit.params):
                continue
            elif all(self._is_interior(name, end.witness[name]) for name in fit.free):
                found = self._described(end.witness)
                verdict.disagreements.append(f"{end} is not attained: the cutoff is {level}, and the sse is {found}")
            else:
                verdict.not_checkable.append(f"{end} is said to be reached at {end.witness}")
        return verdict

    def _ends(self, fit, verdict):
        """The crossings. Unresolved ends go into the verdict."""
        for name in fit.free:
            interval = fit.interval(name)
            for side, word in (-1, "lower"), (1, "upper"):
                value, kind = getattr(interval, word), getattr(interval, f"{word}_kind")
                if kind == "unresolved":
                    verdict.disagreements.append(f"the {word} end of {name} is unresolved")
                elif kind == "crossing":
                    size = abs(value) + NEAR_ZERO * (self.domains[name] == "real")
                    yield End(name, side, value, getattr(interval, f"{word}_params"), END_MARGIN * size)

    def _search(self, held, *hints):
        return Search(self.curve, self.fixed | held).points(hints)

    def _in_phase(self, point, estimate):
        """The same curve, with each phase within half a period of the estimate's."""
        symmetries, params = self.curve.spec.symmetries, dict(point.params)
        for name, period in symmetries.periods.items() if symmetries else ():
            turn = period(*(np.array(params[own]) for own in self.domains))
            params[name] -= float(turn * np.round((params[name] - estimate[name]) / turn))
        return point._replace(params=params)

    def _is_interior(self, name, value):
        low, high = DOMAINS[self.domains[name]]
        return low < value < high

    def _described(self, params):
        order = "" if in_order(self.curve.spec, params) else ", which are out of order"
        return f"{self.curve.exact_sse(params)} at {params}{order}"

    def _confirmed(self, points, level):
        """In words, the first of the points whose sum of squares is truly below the level."""
        below = (point for point in points if point.sse < level and self.curve.exact_sse(point.params) < level)
        return next((self._described(point.params) for point in below), None)

    def _attains(self, params, level):
        return self.curve.rough_sse(params) <= level or self.curve.exact_sse(params) <= level

    def _is_reached(self, end, level, estimate):
        """By its witness, or else by the search: rounding a witness to floats can spoil it."""
        is_witness = abs(end.witness[end.name] - end.value) <= end.margin and in_order(self.curve.spec, end.witness)
        if is_witness and self._attains(end.witness, level):
            return True
        if self._is_found(end, level, estimate):
            return True
        twin = self.twin
        return twin and end.name != twin.curve.spec.transition.location and twin._is_found(end, level, estimate)

    def _is_found(self, end, level, estimate):
        values = (value for value in (end.within, end.value) if self._is_interior(end.name, value))
        return any(self._confirmed(self._search({end.name: value}, estimate, end.witness), level) for value in values)
