"""`halfmax.kernel.statistics` for one curve, with the kernels run on NumPy arrays, which saves compiling them."""

import numpy as np

from halfmax.kernel import statistics
from halfmax.kernel.contract import symmetric


class Interpreted:
    """`x` is (inputs, points), and `values` has a number for each parameter."""

    def __init__(self, spec, x, values):
        self.spec, self.x, self.values = spec, np.array(x, float), np.array(list(values), float)

    def _terms(self, name, *data):
        """(quantities, points): with n = 1, a sum is the array of its terms."""
        rows = {}
        getattr(self.spec.statistics, name)(1, [*self.x, *data], self.values, rows, rows)
        return np.array(np.broadcast_arrays(self.x[0], *rows.values())[1:])

    def residual(self, y):
        return self._terms("residual", y)[0]

    def jacobian(self):
        return self._terms("jacobian")

    def score(self, pull):
        return self._terms("score", pull).sum(1)

    def expected_information(self, weight):
        return symmetric(self._terms("expected_information", weight).sum(1))

    def observed_information(self, bend, pull):
        return symmetric(self._terms("observed_information", bend, pull).sum(1))

    def profile_information(self, information):
        sums = np.empty(len(information))
        self.spec.statistics.profile_information(1, [], information[np.tril_indices(len(sums))], [], sums)
        return sums


class Compiled(Interpreted):
    """The same through the runtime's own functions."""

    def _call(self, function, *data):
        return function(self.spec, self.x[None], *(own[None] for own in data), self.values[:, None])

    def residual(self, y):
        return self._call(statistics.residual, y)[0]

    def jacobian(self):
        return self._call(statistics.jacobian)[:, 0]

    def score(self, pull):
        return self._call(statistics.score, pull)[0]

    def expected_information(self, weight):
        return self._call(statistics.expected_information, weight)[0]

    def observed_information(self, bend, pull):
        return self._call(statistics.observed_information, bend, pull)[0]

    def profile_information(self, information):
        return statistics.profile_information(self.spec, information[None], np.ones(len(information), bool))[0]


def curve(spec, x, values):
    """A few models' kernels are compiled, and the tests that use them share that cost."""
    return (Compiled if spec.name in ("4pl", "emax", "competitive-inhibition") else Interpreted)(spec, x, values)
