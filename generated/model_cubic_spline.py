# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""cubic-spline: natural cubic spline through the mean responses."""

from halfmax.kernel.contract import Spec


SPEC = Spec(
    name='cubic-spline',
    formula='',
    inputs=('x',),
    description='natural cubic spline through the mean responses',
    field_of_use='General',
    interpolation=3,
    parameters=(),
    kernels=None,
)
