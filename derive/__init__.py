"""SymPy derivations: a model's algebra to read and to check against, and the generator of its kernels."""

from halfmax.derive.algebra import Algebra
from halfmax.derive.checking import check
from halfmax.derive.compare import Verdict
from halfmax.derive.joint_algebra import JointAlgebra

__all__ = ["Algebra", "JointAlgebra", "Verdict", "check"]
