"""SymPy derivations: a model's algebra to read and to check against, and the generator of its kernels."""

from halfmax.derive.algebra import Algebra
from halfmax.derive.checking import check
from halfmax.derive.compare import Verdict
from halfmax.derive.joint_algebra import JointAlgebra
from halfmax.derive.noise_algebra import NoiseAlgebra

__all__ = ["Algebra", "JointAlgebra", "NoiseAlgebra", "Verdict", "check"]
