"""The only code that can call a claim proved. It is exact, and uses neither sympy nor any search."""

from hjsym.calculus.kernel.domain import Outside
from hjsym.calculus.kernel.proof import Goal, Kernel

__all__ = ["Goal", "Kernel", "Outside"]
