"""SymPy derivations: a model's algebra to read and to check against, and the generator of its kernels."""

from halfmax.derive.algebra import Algebra
from halfmax.derive.checking import check
from halfmax.derive.compare import Verdict

__all__ = ["Algebra", "Verdict", "check"]
