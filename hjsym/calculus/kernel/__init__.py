"""The only code that can call a claim proved. It is exact, and uses neither sympy nor any search."""

from hjsym.calculus.kernel.proof import Goal, Kernel
from hjsym.calculus.limits import Outside

__all__ = ["Goal", "Kernel", "Outside"]
