"""The front door to the numbers: declare a problem once, then solve it, sweep it or find its thresholds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from hjsym.errors import InputError
from hjsym.exact import Typed, positive
from hjsym.hopf.equation import Equation, Separable, Weight
from hjsym.hopf.hamiltonian import Hamiltonian
from hjsym.priors.base import Prior

if TYPE_CHECKING:
    from hjsym.curves import Sweep, Threshold
    from hjsym.hopf import Solution


class Problem(Equation):
    """A Hamilton–Jacobi equation ∂f/∂t = H(∇f) with its initial condition ψ."""

    @classmethod
    def nonsymmetric(cls, x: str | Prior, y: str | Prior | None = None, *, alpha: Typed = 1) -> Self:
        """The paper's model: H = p₁p₂ and ψ(h) = √α ψ_X(h₁) + ψ_Y(h₂)/√α, with α = m/n."""
        from hjsym.priors import prior

        if y is None:
            raise InputError("give two priors")
        ratio = positive(alpha, name="alpha")
        return cls(Hamiltonian.product(2), Separable((prior(x), prior(y)), (Weight(ratio), Weight(1 / ratio))))

    @classmethod
    def of(cls, priors: Sequence[str | Prior] = (), *, alpha: Typed | None = None, **rest: Any) -> Self:
        return cls.nonsymmetric(*priors, alpha=1 if alpha is None else alpha)

    def solve(self, t: Typed, h: Any = None, *, digits: int = 15, method: str = "arb") -> "Solution":
        """f(t, h) to `digits` significant digits, with a rigorous radius."""
        from hjsym.hopf.solve import solve

        return solve(self, t, h, digits=digits, method=method)

    def sweep(self, t: Any, h: Any = None, **options: Any) -> "Sweep":
        """f in float64, where t and each entry of h broadcast."""
        from hjsym.curves import sweep

        return sweep(self, t, h, **options)

    def thresholds(self, h: Any = None, *, digits: int = 15) -> "Sequence[Threshold]":
        """Every transition, spinodal and instability in t, in increasing order."""
        from hjsym.curves import thresholds

        return thresholds(self, h, digits=digits)
