"""The only code that can call a claim proved. It is exact, and uses neither sympy nor any search."""

from hjsym.calculus.limits import Outside
from hjsym.calculus.rewriter.proof import Goal, Kernel

__all__ = ["Goal", "Kernel", "Outside"]
