# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""point-to-point: straight lines between the mean responses."""

from halfmax.kernel.contract import Spec


SPEC = Spec(
    name='point-to-point',
    formula='',
    inputs=('x',),
    description='straight lines between the mean responses',
    field_of_use='General',
    interpolation=1,
    parameters=(),
    kernels=None,
)
